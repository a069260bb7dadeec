"""Sampled runs against detailed ones, on whole programs, whatever --scale says."""

import os
import random
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks import Bench, Cost, nvmm, one_thread, table

SEEDS = range(1, 6)
# The method was chosen on these alone.
TUNING = ("bzip2", "gnugo", "xz", "perl")

_COUNT_WORDS = "$n{$_}++ for split; END { print scalar keys %n }"
_SORT_WORDS = "import sys; print(sorted(open(sys.argv[1]).read().split())[0])"


def programs(folder: Path) -> dict[str, list[object]]:
    """Each runs 200M instructions or more. Their inputs are written to the folder."""
    chance = random.Random(1)
    letters = "abcdefghijklmnopqrstuvwxyz"
    known = [
        "".join(chance.choices(letters, k=chance.randint(2, 12))) for _ in range(10**5)
    ]
    lines = [" ".join(chance.choices(known, k=3)) + "\n" for _ in range(150_000)]
    few, many, binary, source = (folder / name for name in ("few", "many", "bin", "ii"))
    few.write_text("".join(lines[:45_000]))
    many.write_text("".join(lines))
    binary.write_bytes(Path("/bin/bash").read_bytes()[:160_000])
    source.write_bytes(
        subprocess.check_output(["g++", "-E", "-xc++", "-"], input=b"#include <vector>")
    )
    compiler = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True)
    return {
        "bzip2": ["bzip2", "-c", "/bin/bash"],
        "gnugo": [
            nvmm.programs()["gnugo"][0],
            "--benchmark=2",
            "--seed=1",
            "--level=1",
        ],
        "xz": ["xz", "-T1", "-c", binary],
        "perl": ["perl", "-ne", _COUNT_WORDS, few],
        "cc1plus": [compiler.strip(), "-quiet", "-fpreprocessed", source, "-o", "-"],
        "python": [sys.executable, "-IS", "-c", _SORT_WORDS, few],
        "sort": ["env", "LC_ALL=C", "sort", "--parallel=1", many],
        "zstd": ["zstd", "--single-thread", "--no-asyncio", "-c", many],
    }


@dataclass(frozen=True)
class Runs:
    name: str
    detailed: Cost
    sampled: list[Cost]
    # The other release's detailed run.
    other: Cost | None

    def accuracy(self) -> list[str]:
        pairs = [
            (true["metrics"]["slowdown"], record["metrics"])
            for run in self.sampled
            for true, record in zip(self.detailed.output, run.output, strict=True)
            if record["scheme"] != "secure_wb"
        ]
        errors = [abs(m["slowdown"] / true - 1) for true, m in pairs]
        margins = [m["slowdown_high"] / m["slowdown"] - 1 for _, m in pairs]
        held = sum(m["slowdown_low"] <= t <= m["slowdown_high"] for t, m in pairs)
        return [
            self.name,
            f"{self.detailed.output[0]['metrics']['instructions'] / 1e6:,.0f}M",
            *(f"{statistics.fmean(errors):.1%}", f"{max(errors):.1%}"),
            *(f"{statistics.fmean(margins):.1%}", f"{max(margins):.1%}"),
            f"{held} of {len(pairs)}",
        ]

    def speed(self) -> list[str]:
        sampled_s = statistics.fmean(run.cpu_s for run in self.sampled)
        times = [(self.other or self.detailed).cpu_s, self.detailed.cpu_s, sampled_s]
        shares = [each / times[0] for each in times[1:]]
        return [self.name, *(f"{t:.1f}" for t in times), *(f"{s:.2f}" for s in shares)]


def run(bench: Bench, name: str, command: list[object]) -> Runs:
    trace = bench.scratch / "trace"
    # An older release may not read what this one records.
    record = ("trace", "-o", trace, "--stdout", os.devnull, "--", *command)
    bench.once(*record, python=bench.against)
    words = (trace, "--jobs", 1)
    with one_thread(3) as pool:
        detailed = pool.submit(bench.secnvm, "run", *words)
        other = None
        if bench.against:
            other = pool.submit(bench.secnvm, "run", *words, python=bench.against)
        sampled = pool.submit(
            lambda: [
                bench.secnvm("run", *words, "--samples", "auto", "--seed", seed)
                for seed in SEEDS
            ]
        )
    theirs = other.result() if other else None
    return Runs(name, detailed.result(), sampled.result(), theirs)


def measure(bench: Bench) -> None:
    done = []
    for name, command in programs(bench.scratch).items():
        done.append(run(bench, name, command))
        print(*done[-1].accuracy(), *done[-1].speed()[1:], sep=", ", file=sys.stderr)
    headings = [
        *("Program", "Instructions", "Mean error", "Worst error", "Mean margin"),
        *("Widest margin", "Intervals that hold"),
    ]
    titles = {True: "The programs on which the method was chosen", False: "The others"}
    for tuning, title in titles.items():
        chosen = [each for each in done if (each.name in TUNING) == tuning]
        table(title, headings, map(Runs.accuracy, chosen))
    headings = [
        *("Program", "Reference CPU s", "Detailed CPU s", "Sampled CPU s"),
        *("Detailed share", "Sampled share"),
    ]
    reference = bench.against or "this release"
    table(f"Against a detailed run of {reference}", headings, map(Runs.speed, done))
