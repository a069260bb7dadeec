"""The league of all the schemes that ship."""

import shutil
from pathlib import Path

import secnvm
from reproduction import ROOT
from secnvm.cli.estimate import progress_with_estimate
from secnvm.errors import RunError

_ORIGIN = """`scripts/results league` generated this folder. The
[manual](../../docs/league.md) has the method, and [league.csv](league.csv) the numbers.
"""


def write(output: Path) -> None:
    work, folder = ROOT / "build/results/league", output / "league"
    with progress_with_estimate() as report:
        done = secnvm.league(work, progress=report)
    if done.problems:
        raise RunError(f"{done.problems[0]}; see {work / 'league.md'}")
    folder.mkdir(exist_ok=True)
    for name in ("league.csv", "league.png"):
        shutil.copy(work / name, folder)
    title, rest = (work / "league.md").read_text().split("\n", 1)
    (folder / "README.md").write_text(f"{title}\n\n{_ORIGIN}{rest}")
