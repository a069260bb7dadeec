"""Replay against gem5.

gem5's runs are kept for each model and each gem5, so a second call only replays.
"""

import csv
from collections.abc import Iterable
from pathlib import Path

from reproduction import MADE_WITH, MODEL, ROOT, needed
from secnvm.core.files import atomic_output
from secnvm.gem5.binary import find_gem5
from secnvm.studies import identity

from . import loops, report, runs


def kept() -> Path:
    return ROOT / "build/engines" / f"{MODEL}-{identity.gem5()[:12]}"


def compare(
    workloads: Iterable[runs.Workload], params: dict[str, str], keep: Path, command: str
) -> tuple[str, list[report.Row]]:
    """The page and its rows. `params` are for replay alone."""
    rows, versions = [], set()
    with runs.inside(keep, find_gem5()):
        for workload in workloads:
            gem5 = {scheme: runs.in_gem5(workload, scheme) for scheme in runs.SCHEMES}
            versions |= {run["gem5"] for run in gem5.values()}
            sources = {
                "gem5": gem5,
                "recording": runs.from_recording(workload, params),
                "valgrind": runs.from_valgrind(workload, params),
            }
            rows += report.rows_of(workload, sources)
    origin = f"Made by `{command}`, with {MADE_WITH}; gem5 {', '.join(versions)}."
    return report.page(rows, origin), rows


def write(output: Path) -> None:
    with needed():
        find_gem5()
    page, rows = compare(runs.WORKLOADS, {}, kept(), "scripts/results engines")
    with runs.inside(kept(), find_gem5()):
        page += "\n" + "\n\n".join(loops.sections()) + "\n"
    folder = output / "engines"
    folder.mkdir(exist_ok=True)
    with atomic_output(folder / "README.md") as partial:
        partial.write_text(page)
    with (
        atomic_output(folder / "engines.csv") as partial,
        partial.open("w", newline="") as file,
    ):
        table = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        table.writeheader()
        table.writerows(rows)
