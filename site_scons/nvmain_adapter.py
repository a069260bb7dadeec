"""Finds the NVMain library that the user built, and loads our adapter to it.

secnvm and the gem5 config script both run this file, so it imports from neither.
"""

import ctypes
import functools
import hashlib
import os
import shlex
import subprocess
import tempfile
from pathlib import Path

SOURCES = Path(__file__).resolve().parent.parent / "src"
ADAPTER = "libsecnvm-nvmain.so"
LIBRARY_NAMES = ("libnvmain.so", "libnvmain.a")
STANDARD_FOLDERS = ("~/.local/lib", "/usr/local/lib", "/usr/lib")
_OURS = (
    "nvmain/adapter.cc",
    "mem/secure/device/nvmain_api.hh",
    "mem/secure/base/random.hh",
    "mem/secure/base/types.hh",
)


class UnusableError(Exception):
    """NVMain is missing, or cannot be used. The message says what to do."""


def find_library() -> Path:
    """The file that $NVMAIN names or holds, else one in a standard folder."""
    chosen = os.environ.get("NVMAIN")
    places = [Path(os.path.expanduser(each)) for each in STANDARD_FOLDERS]
    if chosen:
        places = [Path(os.path.expanduser(chosen)).absolute()]
    for place in places:
        for path in (place, *(place / name for name in LIBRARY_NAMES)):
            if os.path.isfile(path):
                return path
    where = f"at $NVMAIN ({chosen})" if chosen else f"in {', '.join(STANDARD_FOLDERS)}"
    raise UnusableError(
        f"device=nvmain needs NVMain as a library, and there is no libnvmain.so "
        f"{where}; set NVMAIN to the path of yours (see docs/nvmain.md), or use "
        "device=pcm"
    )


def find_headers(library: Path) -> Path:
    """NVMain's source folder: above the library, or include/nvmain beside it."""
    for path in (library, library.resolve()):
        for folder in (*path.parents, path.parent.parent / "include/nvmain"):
            if os.path.isfile(folder / "NVM/nvmain.h"):
                return folder
    raise UnusableError(
        f"device=nvmain needs the headers of {library}; keep the library inside "
        f"NVMain's source folder, or link that as "
        f"{library.parent.parent / 'include/nvmain'}"
    )


@functools.cache
def load(cache: Path) -> str:
    """Makes device=nvmain work in this process. Returns the library's SHA-256."""
    library = find_library()
    headers = find_headers(library)
    try:
        digest = hashlib.sha256(library.read_bytes()).hexdigest()
        key = hashlib.sha256(os.fsencode(f"{library.resolve()} {digest}"))
        for name in _OURS:
            key.update((SOURCES / name).read_bytes())
        adapter = cache / f"nvmain-{key.hexdigest()[:16]}.so"
        if not adapter.exists():
            _compile(library.resolve(), headers, adapter)
        ctypes.CDLL(str(adapter))
    except OSError as error:
        raise UnusableError(f"cannot use NVMain from {library}: {error}") from None
    return digest


def _compile(library: Path, headers: Path, adapter: Path) -> None:
    """Several processes may do this at once: each renames a whole file."""
    adapter.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=adapter.parent) as scratch:
        built = Path(scratch, ADAPTER)
        done = subprocess.run(
            [
                *shlex.split(os.environ.get("CXX", "g++")),
                *("-std=c++17", "-O1", "-fPIC", "-shared", "-DTRACE"),
                *("-I", str(SOURCES), "-isystem", str(headers)),
                *(str(SOURCES / _OURS[0]), str(library), "-o", str(built)),
                *(f"-Wl,-soname,{ADAPTER}", "-Wl,--no-undefined"),
                *("-Xlinker", "-rpath", "-Xlinker", str(library.parent)),
            ],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
        )
        if done.returncode != 0:
            lines = done.stderr.strip().splitlines() or ["no message"]
            signs = ("error:", "undefined", "-fPIC", "not recognized")
            cause = next((s for s in lines if any(w in s for w in signs)), lines[0])
            raise UnusableError(
                f"cannot build the adapter to {library}, which must hold all of "
                f"NVMain as position-independent code: {cause}"
            )
        built.replace(adapter)
