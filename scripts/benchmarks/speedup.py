"""Replay against gem5's O3 CPU, on the start of one program."""

import os
import sys
from collections.abc import Iterator

from benchmarks import Bench, table
from benchmarks.nvmm import programs
from secnvm import InputError
from secnvm.gem5.binary import find_gem5


def measure(bench: Bench) -> None:
    try:
        find_gem5()
    except InputError as error:
        print(f"SKIPPED speedup: {error}", file=sys.stderr)
        return
    trace = bench.scratch / "speedup.trace"
    program = ("--stdout", os.devnull, "--", *programs()["bzip2"])
    short, long = bench.scaled(1_000_000), bench.scaled(100_000_000)
    bench.secnvm("trace", "-o", trace, "--instructions", long, *program)
    # The first use compiles the plug-in.
    bench.once(
        "run",
        "--engine",
        "gem5",
        "--scheme",
        "secure_wb",
        "--instructions",
        1,
        *program,
    )

    def rate(scheme: str, count: int, *workload: object) -> float:
        """Instructions a CPU second, less what a run of a thousand costs."""
        empty, whole = (
            bench.secnvm(
                "run", "--scheme", scheme, "--instructions", each, *workload
            ).cpu_s
            for each in (1000, count)
        )
        return count * len({scheme, "secure_wb"}) / (whole - empty)

    def rows() -> Iterator[list[str]]:
        for scheme in ("secure_wb", "sp", "coalescing"):
            gem5 = rate(scheme, short, "--engine", "gem5", *program)
            replay = rate(scheme, long, trace)
            yield [
                scheme,
                f"{gem5 / 1e6:.3f}",
                f"{replay / 1e6:.1f}",
                f"{replay / gem5:.0f}x",
            ]

    table(
        "Millions of instructions a CPU second, over a scheme and its baseline",
        ["Scheme", "gem5 O3", "Replay", "Ratio"],
        rows(),
    )
