"""Compiles many files as one unit, so that their headers are parsed once."""

from pathlib import Path
from typing import Any

SOURCES = Path(__file__).resolve().parent.parent / "src"

_COMPILE = "$CXX $CXXFLAGS $CCFLAGS $_CCCOMCOM"
# A unit fails if a file has an error, or if two files use one private name. The
# first is reported from that file alone, and is likeliest in the newest. The
# second is no fault of a user's new scheme, so the files are then compiled apart.
_TOGETHER_OR_APART = (
    f"if {_COMPILE} -o $TARGET -c $SOURCE 2>${{TARGET}}.log; "
    "then cat ${TARGET}.log >&2; else "
    f"for each in `ls -t $APART`; do {_COMPILE} -fsyntax-only $$each || exit; done; "
    "echo secnvm: private names clash, see ${TARGET}.log: compiling file by file; "
    f"{_COMPILE} -o $TARGET -r -nostdlib $APART; fi"
)


def text(env: Any, path: Path, lines: list[str]) -> Any:
    return env.Textfile(str(path), [env.Value(line) for line in [*lines, ""]])


def includes(sources: list[Path], root: Path = SOURCES) -> list[str]:
    return [f'#include "{each.relative_to(root)}"' for each in sources]


def compiled(
    env: Any, unit: Path, sources: list[Path], flags: list[str], root: Path = SOURCES
) -> Any:
    """The object of `sources`, which lie under `root`, a folder of $CPPPATH."""
    return env.Object(
        text(env, unit, includes(sources, root)),
        CXXCOM=_TOGETHER_OR_APART,
        CXXCOMSTR=f"secnvm: compiling {unit.stem}",
        CCFLAGS=["-fPIC", *flags, *env["CCFLAGS"]],
        APART=[env.File(str(each)) for each in sources],
    )
