"""Crash points a second, at 8 GiB with a footprint of 1 MiB."""

import random
from collections.abc import Iterator

from benchmarks import Bench, table

FOOTPRINT = 1 << 20


def measure(bench: Bench) -> None:
    rng = random.Random(1)
    scattered = (rng.randrange(0, FOOTPRINT, 8) for _ in range(bench.scaled(200_000)))
    trace = bench.scratch / "crash.trace"
    stores = (*range(0, FOOTPRINT, 64), *scattered)
    trace.write_text("".join(f"I 10\nS {address:#x} 8\n" for address in stores))

    def rows() -> Iterator[list[str]]:
        for scheme in ("sp", "coalescing"):
            for points in ("1000", "all"):
                options = ("--scheme", scheme, "--points", points)
                cost = bench.secnvm(
                    "crash", trace, *options, "--set", "epoch_commit=atomic"
                )
                tried = cost.output[0]["metrics"]["points"]
                yield [
                    scheme,
                    f"{tried:,}",
                    f"{cost.cpu_s:.2f}",
                    f"{tried / cost.cpu_s:,.0f}",
                    f"{cost.peak_mb:.0f}",
                ]

    table(
        f"Crashes of {len(stores):,} stores to 1 MiB, the simulation included",
        ["Scheme", "Points", "CPU s", "Points a CPU second", "Peak MB"],
        rows(),
    )
