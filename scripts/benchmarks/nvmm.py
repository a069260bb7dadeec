"""Tracing speed, replay speed for one scheme, and memory against trace length."""

import os
import shutil
import sys
from collections.abc import Iterator

from benchmarks import Bench, Cost, table

SCHEMES = ("secure_wb", "sp", "pipeline", "o3", "coalescing")


def programs() -> dict[str, list[str]]:
    gnugo = shutil.which("gnugo", path=f"{os.environ['PATH']}:/usr/games")
    if gnugo is None:
        sys.exit("the benchmark needs gnugo: sudo apt-get install gnugo")
    return {
        "bzip2": ["bzip2", "-c", gnugo],
        "gnugo": [gnugo, "--benchmark", "10", "--seed", "1"],
    }


def measure(bench: Bench) -> None:
    skip, length = bench.scaled(200_000_000), bench.scaled(100_000_000)
    commands = programs()

    def record(name: str, start: int, count: int) -> Cost:
        return bench.secnvm(
            *("trace", "-o", bench.scratch / name, "--stdout", os.devnull),
            *("--skip", start, "--instructions", count, "--", *commands[name]),
        )

    def replay(name: str, scheme: str) -> list[str]:
        cost = bench.secnvm("run", bench.scratch / name, "--scheme", scheme)
        instructions = cost.output[0]["metrics"]["instructions"]
        return [name, scheme, f"{instructions:,}", *cost.cells(instructions)]

    def tracing() -> Iterator[list[str]]:
        for name in commands:
            cost = record(name, skip, length)
            count = cost.output["instructions"]
            size = (bench.scratch / name).stat().st_size / count
            yield [name, f"{count:,}", f"{size:.2f}", *cost.cells(count)]

    def growing() -> Iterator[list[str]]:
        for count in (length // 10, length, length * 10):
            record("bzip2", 0, count)
            yield replay("bzip2", "coalescing")

    # The first use compiles the tracer.
    record("bzip2", 0, 1000)
    table(
        f"Tracing, with the time to skip {skip:,} instructions included",
        ["Program", "Instructions", "Bytes each", *Cost.HEADINGS],
        tracing(),
    )
    headings = ["Trace", "Scheme", "Instructions", *Cost.HEADINGS]
    table(
        "Replay; a run of any other scheme also simulates secure_wb, its baseline",
        headings,
        (replay(name, scheme) for name in commands for scheme in SCHEMES),
    )
    table("Memory against the length of the trace", headings, growing())
