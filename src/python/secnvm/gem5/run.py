"""Runs a program in gem5 under each of several schemes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from secnvm.errors import RunError


@dataclass(frozen=True)
class Gem5Results:
    """gem5's version, and each scheme's statistics under the model's names."""

    version: str
    stats: dict[str, dict[str, int | float]]


def run_program(
    program: Sequence[str],
    schemes: Sequence[str],
    params: Mapping[str, bool | int | float | str],
    *,
    skip: int = 0,
    warmup: int = 0,
    instructions: int | None = None,
    stdin: Path | None = None,
    stdout: Path | None = None,
    outdir: Path | None = None,
    progress: Callable[[str], None] | None = None,
) -> Gem5Results:
    """Runs `program` once for each scheme."""
    raise RunError("the gem5 engine is not available in this version")
