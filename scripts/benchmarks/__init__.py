"""What benchmarks share: timing a secnvm command, and printing a table."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from secnvm.core.markdown import table_lines


@dataclass(frozen=True)
class Cost:
    """CPU time includes children; memory is that of the largest process."""

    cpu_s: float
    wall_s: float
    peak_mb: float
    output: Any

    HEADINGS = ("CPU s", "Wall s", "M/s of CPU", "M/s of wall", "Peak MB")

    def cells(self, work: float) -> list[str]:
        rates = [f"{work / 1e6 / each:.3g}" for each in (self.cpu_s, self.wall_s)]
        return [
            f"{self.cpu_s:.2f}",
            f"{self.wall_s:.2f}",
            *rates,
            f"{self.peak_mb:.0f}",
        ]


@dataclass(frozen=True)
class Bench:
    scratch: Path
    repeats: int
    scale: float
    # The Python that has another release of secnvm, to compare with.
    against: str | None = None

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def once(self, *words: object, python: str | None = None) -> Cost:
        """The cost of one command, whose output is not JSON."""
        return _once(_command(python, *words), lambda _: None)

    def secnvm(
        self, command: str, *arguments: object, python: str | None = None
    ) -> Cost:
        """The median cost of a command, with its JSON output."""
        return self.median(_command(python, command, "--json", *arguments), json.loads)

    def median(self, command: list[str], parse: Callable[[bytes], Any]) -> Cost:
        """The median cost of any program, with what `parse` makes of its output."""
        runs = [_once(command, parse) for _ in range(self.repeats)]
        return Cost(
            statistics.median(run.cpu_s for run in runs),
            statistics.median(run.wall_s for run in runs),
            max(run.peak_mb for run in runs),
            runs[-1].output,
        )


def one_thread(workers: int) -> ThreadPoolExecutor:
    """Its commands share one thread of the host, so the noise is the same for each."""
    threads = {min(os.sched_getaffinity(0))}
    return ThreadPoolExecutor(workers, "", os.sched_setaffinity, (0, threads))


def table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n### {title}\n")
    for line in table_lines(headings, rows):
        print(line, flush=True)


def _command(python: str | None, *words: object) -> list[str]:
    """Another Python must not find this release through the environment."""
    start = [python, "-I"] if python else [sys.executable]
    return [*start, "-m", "secnvm", *map(str, words)]


def _once(command: list[str], parse: Callable[[bytes], Any]) -> Cost:
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        start = time.monotonic()
        child = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=out, stderr=errors
        )
        _, status, usage = os.wait4(child.pid, 0)
        wall_s = time.monotonic() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        errors.seek(0)
        if child.returncode != 0:
            sys.exit(f"{' '.join(command)} failed:\n{errors.read().decode()}")
        cpu_s = usage.ru_utime + usage.ru_stime
        output = parse(out.read())
        return Cost(cpu_s, wall_s, usage.ru_maxrss * 1024 / 1e6, output)
