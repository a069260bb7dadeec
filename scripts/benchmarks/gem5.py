"""What our SimObjects cost gem5: simulated cycles, and the host's CPU time."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks import Bench, Cost, one_thread, table
from secnvm.errors import InputError
from secnvm.gem5.binary import find_gem5

ROOT = Path(__file__).resolve().parents[2]
SYSTEMS = ("stock", "insecure", "secure_wb")


def _run(bench: Bench, system: str, *program: str) -> Cost:
    """Its output is the cycles."""
    gem5 = [str(find_gem5()), f"--outdir={bench.scratch / system}", "--dot-config="]
    command = [*gem5, str(ROOT / "tests/programs/own_system.py"), system, *program]
    return bench.median(command, lambda out: json.loads(out.splitlines()[-1])["cycles"])


def measure(bench: Bench) -> None:
    try:
        find_gem5()
    except InputError as error:
        print(f"\ngem5 is not measured: {error}")
        return
    text = bench.scratch / "text"
    text.write_bytes((ROOT / "src/tracer/COPYING").read_bytes()[: bench.scaled(1500)])
    program = ["/usr/bin/bzip2", "-c", str(text)]

    def rows() -> Iterator[list[str]]:
        for caches, suffix in (("the paper's", "+paper"), ("64 KiB LLC", "")):
            with one_thread(len(SYSTEMS)) as pool:
                runs = [pool.submit(_run, bench, s + suffix, *program) for s in SYSTEMS]
            costs = [each.result() for each in runs]
            stock = costs[0]
            for name, cost in zip(SYSTEMS, costs, strict=True):
                yield [
                    *(caches, name),
                    *(f"{cost.output:,}", f"{cost.output / stock.output:.4f}"),
                    *(f"{cost.cpu_s:.2f}", f"{cost.cpu_s / stock.cpu_s:.3f}"),
                ]

    # The first use compiles the plug-in.
    _run(replace(bench, repeats=1), "insecure", "/usr/bin/true")
    headings = ["Caches", "System", "Cycles", "Over stock", "CPU s", "Over stock"]
    table("gem5's O3 CPU on the whole of a short bzip2", headings, rows())
