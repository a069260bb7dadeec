"""Sampled runs against detailed ones in gem5, on two short whole programs."""

import os
import random
from collections.abc import Iterator

from benchmarks import Bench, table
from secnvm.errors import InputError
from secnvm.gem5.binary import find_gem5

SCHEMES = "sp,coalescing"
SAMPLES = 400


def measure(bench: Bench) -> None:
    try:
        find_gem5()
    except InputError as error:
        print(f"\ngem5 is not measured: {error}")
        return
    chance = random.Random(1)
    letters = "abcdefghijklmnopqrstuvwxyz"
    words = [
        "".join(chance.choices(letters, k=chance.randint(2, 12))) for _ in range(2000)
    ]

    def text(name: str, lines: int) -> str:
        lines = bench.scaled(lines)
        made = (" ".join(chance.choices(words, k=3)) for _ in range(lines))
        (bench.scratch / name).write_text("\n".join(made))
        return str(bench.scratch / name)

    programs = {
        "bzip2": ["--", "bzip2", "-c", text("few", 700)],
        # It would open a file through its folder, which gem5's openat cannot.
        "gzip": ["--stdin", text("many", 2500), "--", "gzip"],
    }
    run = ["run", "--engine", "gem5", "--jobs", "1", "--stdout", os.devnull]

    def rows() -> Iterator[list[str]]:
        for name, command in programs.items():
            rest = ["--scheme", SCHEMES, *command]
            whole = bench.secnvm(*run, *rest)
            sampled = bench.secnvm(*run, "--samples", SAMPLES, *rest)
            for true, record in zip(whole.output, sampled.output, strict=True):
                slowdown, found = true["metrics"]["slowdown"], record["metrics"]
                yield [
                    *(name, f"{found['instructions'] / 1e6:.1f}M", record["scheme"]),
                    *(f"{slowdown:.3f}", f"{found['slowdown']:.3f}"),
                    f"{found['slowdown'] / slowdown - 1:+.1%}",
                    f"{found['slowdown_high'] / found['slowdown'] - 1:.1%}",
                    f"{found['cycles'] / true['metrics']['cycles'] - 1:+.1%}",
                    f"{found['detailed_instructions'] / found['instructions']:.0%}",
                    f"{whole.cpu_s / sampled.cpu_s:.1f}x",
                ]

    # The first use compiles the plug-in.
    bench.once(*run, "--scheme", "secure_wb", "--", "true")
    headings = [
        *("Program", "Instructions", "Scheme", "Detailed", "Sampled", "Error"),
        *("Margin", "Error of cycles", "In detail", "Speed-up"),
    ]
    table(f"Slowdown in gem5, with --samples {SAMPLES}", headings, rows())
