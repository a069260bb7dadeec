"""The Python module and the C++ test programs, which share their objects.

Objects are linked directly, never through an archive: schemes and bindings
register themselves, and a linker would drop a member that nothing names.
"""

import os
import shlex
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import prerequisites
import units

from secnvm.building import sources

MODULE = "src/python/secnvm/_native/_module" + sysconfig.get_config_var("EXT_SUFFIX")
LANGUAGE_FLAGS = ["-std=c++17", "-Wall", "-Wextra"]
# A user's plug-in calls the model, yet the model's own calls may be inlined.
# GCC is slow to inline what is exported, so attributes guide it on the hot paths.
EXPORTED = ["-fvisibility-inlines-hidden", "-fno-semantic-interposition"]
# -O3 compiles for longer, and runs no faster. A wide load of fields that were
# just stored one by one stalls the host, and GCC's guesses at the target of a
# virtual call, such as the ideal device, are mostly wrong.
OPTIMISED = ["-O2", "-fno-tree-slp-vectorize", "-fno-devirtualize-speculatively"]
# GCC's garbage collector takes a tenth of its time, to save a third of its memory.
UNCOLLECTED = "--param=ggc-min-heapsize=524288"
# Folders with fewer files share a unit, since headers are most of their time.
FEWEST_FILES = 10


def python_includes() -> list[str]:
    try:
        import pybind11
    except ImportError:
        sys.exit(
            f"secnvm: {sys.executable} lacks pybind11. Run scripts/setup, and then "
            "use .venv/bin/scons"
        )
    folders = (pybind11.get_include(), sysconfig.get_path("include"))
    return [f"-isystem{folder}" for folder in folders]


def add_targets(env: Any, wanted: Sequence[str]) -> Any:
    """Declares the targets, and returns the default one.

    Only what `wanted` needs has to be installed: the module builds without
    GoogleTest, and the tests without Python's headers.
    """
    user_flags = shlex.split(os.environ.get("CXXFLAGS", ""))
    env.Append(
        CPPPATH=["#src", "#"],
        # Contraction would make results depend on the host's instruction set.
        CXXFLAGS=[*LANGUAGE_FLAGS, "-ffp-contract=off", *EXPORTED, UNCOLLECTED],
        CCFLAGS=user_flags,
        LINKFLAGS=["-pthread", *shlex.split(os.environ.get("LDFLAGS", ""))],
        LIBS=["crypto", "z", "lzma", "zstd", "dl"],
    )
    folders = sources.core_folders(Path())
    small = [each for each in folders if len(_files(each)) < FEWEST_FILES]
    core = _unit(env, Path("common"), OPTIMISED, _files(*small))
    for folder in (each for each in folders if each not in small):
        hidden = [] if folder.is_relative_to("src/mem") else ["-fvisibility=hidden"]
        core += _unit(env, folder, [*OPTIMISED, *hidden])

    headers = dict(prerequisites.CORE)
    includes = []
    if any("tests" in target for target in wanted):
        headers |= prerequisites.TESTS
    _add_tests(env.Clone(), core)
    if any("tests" not in target for target in wanted):
        headers |= prerequisites.PYTHON
        includes = python_includes()
        _add_module(env.Clone(), core, includes)
    prerequisites.require(env["CXX"], user_flags + includes, headers)
    return env.Alias("python")


def _files(*folders: Path) -> list[Path]:
    return [file for folder in folders for file in sorted(folder.rglob("*.cc"))]


def _unit(env: Any, name: Path, flags: list[str], files: Sequence[Path] = ()) -> Any:
    """Of `files`, or else of the folder that it is named for."""
    unit = Path("build/obj", name.with_suffix(".cc"))
    return units.compiled(env, unit, list(files) or _files(name), flags, Path())


def _add_tests(env: Any, core: list[Any]) -> None:
    env.Append(CPPPATH=["#tests/cpp"])
    env.Prepend(LIBS=["gtest_main", "gtest"])
    for suite in sorted(Path("tests/cpp").glob("*/")):
        # GoogleTest's macros are slow to optimise, and the work is in the core.
        if any(suite.rglob("*.cc")):
            objects = _unit(env, suite, ["-Og"])
            env.Alias("tests", env.Program(f"build/tests/{suite.name}", core + objects))


def _add_module(env: Any, core: list[Any], includes: list[str]) -> None:
    import pybind11

    # pip puts pybind11 in a new folder for every build, so its version stands
    # in for its path when SCons decides what is out of date.
    flags = ["-Og", "-fvisibility=hidden", "$(", *includes, "$)"]
    bindings = _unit(env, Path("src/python/bindings"), flags)
    env.Depends(bindings, env.Value(f"{pybind11.__version__} {sys.version}"))

    digest = env.Textfile(
        "build/obj/source_digest.cc",
        [f'extern const char SourceDigest[] = "{sources.digest(Path())}";'],
    )
    env.Append(LINKFLAGS=["-shared", "-Wl,-Bsymbolic"])
    module = env.Program(
        env.File(MODULE),
        core + bindings + env.Object(digest, CCFLAGS=["-fPIC"]),
        PROGSUFFIX="",
    )
    env.Alias("python", module)
