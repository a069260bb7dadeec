"""The simulator's own speed: a section for each benchmark of scripts/benchmarks.

The benchmarks are long, so each replaces only its own section of the page.
"""

import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from reproduction import MADE_WITH, ROOT, Missing, needed
from secnvm.core.files import atomic_output
from secnvm.errors import RunError
from secnvm.gem5.binary import find_gem5

_INTRODUCTION = """\
# Performance

`scripts/results performance` writes this page from what `scripts/benchmark NAME`
prints. Each section names its command, its host and its model. Run a benchmark on a
quiet machine, after `scripts/setup test`. `--scale 0.1` shortens its runs, and
`--repeats N` sets the runs behind each median.

Each figure is for a whole command, Python's start-up included. CPU time includes the
traced program, and memory is the peak resident size of the largest process. M/s is
millions of instructions, I/Os or operations a second.

Times on [our host](../README.md#limits) are noisy. On such a host, compare two builds
by starting the same command of each at once, pinned to one hardware thread with
`taskset`, and dividing their CPU times."""


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    scale: float = 1
    repeats: int = 1
    needs_gem5: bool = False


SECTIONS = {
    "setup": Section(
        "Set-up",
        "`scripts/setup` makes the virtual environment and compiles the model. It runs "
        "twice for the last commit while it runs once for the first release, all on "
        "one hardware thread, so that they see the same noise. It needs the "
        "repository's history, and Python's package index.",
    ),
    "nvmm": Section(
        "Tracing and replay",
        "Two programs are traced, and each trace is replayed under one scheme. The "
        "baseline runs on another thread, so the CPU time is for two. Strict "
        "persistency simulates each tree level of every persistent store, so "
        "a stretch with more of them than these is slower. Time follows the length of "
        "a trace, and memory only its footprint.",
        scale=0.5,
    ),
    "footprint": Section(
        "Memory against the footprint",
        "The seven default schemes run together. Each keeps a record for every page, "
        "which grows as the page's lines wear.",
    ),
    "profiles": Section(
        "A sweep of the profiles", "The fifteen profiles run under six schemes."
    ),
    "sampling": Section(
        "Sampled runs",
        "Whole programs run in detail, and then with `--samples auto` on several "
        "seeds, under the seven default schemes. Each slowdown but the baseline's is "
        "compared, and a margin is half an interval. Only the first table's programs "
        "had a part in the choice of [the method](../../docs/sampling.md#method).\n\n"
        "All the runs of a program share one hardware thread, so that they see the "
        "same noise. The time of a detailed run is spread thinly over the core, the "
        "controller, the tree and the device. A sampled run must still read the "
        "trace and warm the caches, which both see every access.",
    ),
    "gem5_sampling": Section(
        "Sampled runs in gem5",
        "Two short whole programs run in detail, and then sampled on one seed.",
        needs_gem5=True,
    ),
    "speedup": Section(
        "Replay against gem5",
        "Both run the start of bzip2, and replay a hundred times as much of it. The "
        "cost of starting is taken off. The ratio depends on "
        "[how gem5 was compiled](../README.md#limits).",
        scale=0.3,
        needs_gem5=True,
    ),
    "gem5": Section(
        "gem5 against stock",
        "One system runs with and without our SimObjects. The three runs start at once "
        "and share one hardware thread, so that they see the same noise.",
        repeats=1,
        needs_gem5=True,
    ),
    "crash": Section(
        "Crashes", "The memory has 8 GiB, and the runs have `epoch_commit=atomic`."
    ),
    "check": Section(
        "Checks",
        "A seed passes if the scheme keeps all that it declares, which for some, such "
        "as `insecure`, `secure_wb` and `unordered`, does not include recovery.",
        scale=0.4,
    ),
    "league": Section(
        "The league",
        "The manual's `stop_loss` joins the whole league. It starts with no run kept, "
        "and with neither the tracer nor the kernels compiled. The command is then "
        "repeated after an edit.",
    ),
    "disk": Section("Block layer", "Memory follows the blocks that are touched."),
    "kv": Section("Key-value store", "Only `functional=true` computes real hashes."),
}


def is_first_release(python: str) -> bool:
    """It is the only release without sampled runs."""
    if not shutil.which(python):
        return False
    asked = [python, "-I", "-m", "secnvm", "run", "--help"]
    done = subprocess.run(asked, capture_output=True, text=True)
    return done.returncode == 0 and "--samples" not in done.stdout


def write(output: Path, name: str, scale: float, against: str | None) -> None:
    made = _measure(name, scale, against)
    path = output / "performance/README.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    old = path.read_text().split("\n## ")[1:] if path.exists() else []
    bodies = dict(each.split("\n", 1) for each in old) | {SECTIONS[name].title: made}
    titles = [each.title for each in SECTIONS.values() if each.title in bodies]
    text = [_INTRODUCTION, *(f"## {t}\n\n{bodies[t].strip()}" for t in titles)]
    with atomic_output(path) as partial:
        partial.write_text("\n\n".join(text) + "\n")


def _measure(name: str, scale: float, against: str | None) -> str:
    section, makers = SECTIONS[name], [MADE_WITH]
    words = [name, f"--scale={section.scale * scale:g}", f"--repeats={section.repeats}"]
    shown = " ".join(["scripts/benchmark", *words])
    if name == "sampling":
        if not against:
            raise Missing("it needs --against PYTHON")
        words, shown = [*words, f"--against={against}"], f"{shown} --against=PYTHON"
    if section.needs_gem5:
        with needed():
            about = subprocess.check_output([find_gem5(), "--build-info"], text=True)
        makers += [f"gem5 {each}" for each in re.findall(r"gem5 version (\S+)", about)]
    command = [sys.executable, str(ROOT / "scripts/benchmark"), *words]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        raise RunError(f"{shown} failed")
    host, tables = done.stdout.split("\n", 1)
    if against:
        tables = tables.replace(f"run of {against}", "run of the first release")
    stamp = f"`{shown}`, with {'; '.join(makers)}. {host}"
    return "\n\n".join([section.text, tables.strip(), stamp])
