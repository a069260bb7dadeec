"""Finds, compiles and loads the plug-in that fits the running gem5."""

import ctypes
import fcntl
import functools
import importlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import _m5
import m5.objects
from m5.util import warn

from secnvm.building import nvmain, plugins
from secnvm.building.paths import cache_dir

from ._package import ROOT
from .errors import FailedRunError, translated

TESTED_RELEASES = ("25.1", "24.0")


@functools.cache
def _recipe() -> Any:
    """site_scons/gem5_plugin.py. Unlike an import, this leaves no cache there."""
    module = sys.modules["gem5_plugin"] = ModuleType("gem5_plugin")
    path = module.__file__ = str(ROOT / "site_scons/gem5_plugin.py")
    exec(compile(Path(path).read_text(), path, "exec"), vars(module))
    return module


def _compile(binary: Path, library: Path, scons: Sequence[str]) -> None:
    """Makes `library` appear whole, or not at all. The caller holds the lock."""
    # The objects stay, so that the next change compiles only what it touches.
    build = library.with_name("objects")
    command = [*scons, "-Q", "-s", "-C", str(ROOT), "gem5-plugin"]
    done = subprocess.run(
        [*command, f"GEM5={binary}", f"BUILD={build}"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    )
    if done.returncode != 0:
        log = library.with_suffix(".log")
        log.write_text(done.stdout)
        lines = done.stdout.strip().splitlines() or ["no message"]
        cause = next((line for line in lines if "error" in line), lines[-1])
        raise FailedRunError(f"cannot compile the plug-in: {cause} (see {log})")
    built = build / library.name
    if not built.exists() or _recipe().library_name(binary) != library.name:
        # An object may hold other text than SCons has noted for it.
        shutil.rmtree(build, ignore_errors=True)
        raise FailedRunError(
            "gem5 or secnvm's sources changed while the plug-in was compiled; run again"
        )
    built.replace(library)


def _provide(
    folder: Path, scons: Sequence[str] | None, notify: Callable[[str], None]
) -> Path:
    binary = Path("/proc/self/exe").resolve()
    library = folder / str(_recipe().library_name(binary))
    if library.exists():
        return library
    if not scons and not shutil.which("scons"):
        raise FailedRunError("compiling the plug-in needs scons on PATH")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with open(folder / "lock", "w") as lock:
            notify("compiling the plug-in for this gem5, once")
            # Of several runs that start together, one compiles.
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not library.exists():
                _compile(binary, library, scons or ["scons"])
    except OSError as error:
        raise FailedRunError(f"cannot build the plug-in in {folder}: {error}") from None
    return library


def say(text: str) -> None:
    """Reports progress, in the form that `secnvm run` passes on."""
    print(f"secnvm: {text}", file=sys.stderr, flush=True)


def caution(text: str) -> None:
    """Warns, in the form that `secnvm run` passes on."""
    warn("secnvm: %s", text)


@functools.cache
def _check_release() -> None:
    version = _m5.core.gem5Version
    if ".".join(version.split(".")[:2]) not in TESTED_RELEASES:
        caution(
            f"this is gem5 {version}, and secnvm is tested only on "
            f"{' and '.join(TESTED_RELEASES)}; it will try all the same"
        )


def load(
    folder: Path | str | None = None,
    *,
    scons: Sequence[str] | None = None,
    notify: Callable[[str], None] = say,
) -> None:
    """Adds our SimObjects to `m5.objects`, unless this gem5 has them already.

    The plug-in is taken from `folder`, by default secnvm's cache. If none there
    fits this gem5 and these sources, the command `scons` compiles one first.
    """
    _check_release()
    if hasattr(m5.objects, "SecureMemCtrl"):
        return
    with translated():
        folder = Path(folder or cache_dir() / "gem5").absolute()
    library = _provide(folder, scons, notify)
    known = set(vars(_m5))
    try:
        ctypes.PyDLL(str(library), mode=os.RTLD_NOW)
    except OSError as error:
        raise FailedRunError(
            f"cannot load the plug-in: {error}; delete {library} to compile it again"
        ) from None

    # gem5 filled these two modules when it started. 25.1 has only the second.
    if params := sys.modules.get("m5.internal.params"):
        for name in set(vars(_m5)) - known:
            if name.startswith("param_"):
                _export(getattr(_m5, name), params)
    modules = ROOT / "src/mem/secure/gem5"
    m5.objects.__path__.append(str(modules))
    # The sources may be those of an installed package, which is not ours to write.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    for path in sorted(modules.glob("*.py")):
        # A class takes the place of a module of its own name, as in gem5.
        module = importlib.import_module(f"m5.objects.{path.stem}")
        delattr(m5.objects, path.stem)
        _export(module, m5.objects)
    sys.dont_write_bytecode = before


def load_plugins(*paths: Path | str) -> None:
    """Adds a user's schemes and parts, after load(). A path is a source file, or
    the library that secnvm has compiled from one.
    """
    for path in paths:
        with translated():
            compiled = Path(path).suffix == ".so"
            library = Path(path).absolute() if compiled else plugins.build(path).path
            _m5.secnvm.load_plugin(os.fsencode(library), os.fsencode(path))


def load_nvmain() -> None:
    """Lets a SecureMemCtrl use `nvmain_device`."""
    with translated():
        nvmain.load()


def _export(source: ModuleType, target: ModuleType) -> None:
    for name, value in vars(source).items():
        if not name.startswith("_") and not hasattr(target, name):
            setattr(target, name, value)
