"""Threads and the three flushes: marked loops, which both engines run whole."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import secnvm
from reproduction import ROOT
from secnvm.core.files import atomic_output
from secnvm.core.markdown import table
from secnvm.gem5 import run_program

from .runs import SCHEMES, Stats

# The program, its arguments and the cores.
LOOPS = {
    "`clwb`": ("reuse", ["w"], 1),
    "`clflushopt`": ("reuse", ["o"], 1),
    "`clflush`": ("reuse", ["f"], 1),
    "2 threads": ("threads", ["join", "2"], 2),
    "2 threads, one round": ("threads", ["once", "2"], 2),
    "4 threads": ("threads", ["join", "4"], 4),
}


def _compiled(name: str) -> str:
    source = ROOT / f"tests/programs/persistence/{name}.c"
    flags = ["-O2", "-static", "-pthread", "-mclwb", "-mclflushopt"]
    subprocess.run(["gcc", *flags, f"-I{ROOT}/include", source, "-o", name], check=True)
    return f"./{name}"


def _in_gem5(command: list[str], cores: int) -> dict[str, Stats]:
    kept = Path(f"{'-'.join(command)}.json")
    if not kept.exists():
        print(f"gem5: {' '.join(command)}", file=sys.stderr)
        quiet = Path(os.devnull)
        done = run_program(command, SCHEMES, {"cores": cores}, stdout=quiet, jobs=1)
        with atomic_output(kept) as partial:
            partial.write_text(json.dumps(done.stats))
    stats: dict[str, Stats] = json.loads(kept.read_text())
    return stats


def sections() -> Iterator[str]:
    cycles, errors = [], []
    for title, (name, arguments, cores) in LOOPS.items():
        command = [_compiled(name), *arguments]
        gem5 = _in_gem5(command, cores)
        replay = secnvm.run(command, list(SCHEMES), params={"cores": cores})
        pairs = [(replay[s].metrics["cycles"], gem5[s]["cycles"]) for s in SCHEMES]
        cycles.append([title, *(f"{theirs:,}" for _, theirs in pairs)])
        errors.append([title, *(f"{ours / theirs - 1:+.1%}" for ours, theirs in pairs)])
    head = ["Loop", *(f"`{each}`" for each in SCHEMES)]
    yield "## Flushes and threads"
    yield (
        "These are whole marked regions of `reuse.c` and of `threads.c`, in "
        "`tests/programs/persistence`. First the cycles in "
        "gem5, and then their error on Valgrind traces."
    )
    yield table(head, cycles)
    yield table(head, errors)
