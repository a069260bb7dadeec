"""What our SimObjects cost gem5: simulated cycles, and the host's CPU time."""

import json
import resource
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import Bench, table
from secnvm.errors import InputError
from secnvm.gem5.binary import find_gem5

ROOT = Path(__file__).resolve().parents[2]
SYSTEMS = ("stock", "insecure", "secure_wb")


def _once(command: list[str]) -> tuple[int, float]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return json.loads(done.stdout.splitlines()[-1])["cycles"], seconds


def measure(bench: Bench) -> None:
    try:
        gem5 = [str(find_gem5()), f"--outdir={bench.scratch}", "--dot-config="]
    except InputError as error:
        print(f"\ngem5 is not measured: {error}")
        return
    script = str(ROOT / "tests/programs/own_system.py")
    text = bench.scratch / "text"
    text.write_bytes((ROOT / "src/tracer/COPYING").read_bytes()[: bench.scaled(1500)])
    program = ["/usr/bin/bzip2", "-c", str(text)]

    def rows() -> Iterator[list[str]]:
        for caches, suffix in (("the paper's", "+paper"), ("64 KiB LLC", "")):
            # In turns, so that a change in the host's load falls on all alike.
            rounds = [
                [_once([*gem5, script, name + suffix, *program]) for name in SYSTEMS]
                for _ in range(bench.repeats)
            ]
            cycles = [count for count, _ in rounds[0]]
            seconds = [
                statistics.median(time for _, time in runs)
                for runs in zip(*rounds, strict=True)
            ]
            for name, count, time in zip(SYSTEMS, cycles, seconds, strict=True):
                yield [
                    *(caches, name, f"{count:,}", f"{count / cycles[0]:.4f}"),
                    *(f"{time:.2f}", f"{time / seconds[0]:.3f}"),
                ]

    # The first use compiles the plug-in.
    _once([*gem5, script, "insecure", "/usr/bin/true"])
    headings = ["Caches", "System", "Cycles", "Over stock", "CPU s", "Over stock"]
    table("gem5's O3 CPU on the whole of a short bzip2", headings, rows())
