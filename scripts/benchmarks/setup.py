"""scripts/setup in fresh clones of HEAD and of the first release."""

import statistics
from pathlib import Path

from benchmarks import Bench, Cost, one_thread, table

ROOT = Path(__file__).resolve().parents[2]
FIRST_RELEASE = "be9bb68"
# One after another, they last about as long as the release's one run.
RUNS = 2

_SET_UP = """
rm -rf "$2" && git clone -q --shared --no-checkout "$0" "$2" &&
git -C "$2" checkout -q "$1" &&
env -u SECNVM_BUILD_CACHE -u PYTHONDONTWRITEBYTECODE "$2/scripts/setup"
"""


def measure(bench: Bench) -> None:
    def set_up(commit: str) -> Cost:
        words = ["sh", "-c", _SET_UP, str(ROOT), commit, str(bench.scratch / commit)]
        return bench.median(words, lambda _: None)

    with one_thread(2) as pool:
        theirs = pool.submit(set_up, FIRST_RELEASE)
        ours = pool.submit(lambda: [set_up("HEAD") for _ in range(RUNS)])
    before, now = theirs.result().cpu_s, [run.cpu_s for run in ours.result()]
    table(
        "A fresh clone, against one of the first release",
        ["Reference CPU s", "Mean CPU s", "Mean share", "Worst share", "Peak MB"],
        [
            [
                *(f"{each:.0f}" for each in (before, statistics.fmean(now))),
                *(f"{each / before:.2f}" for each in (statistics.fmean(now), max(now))),
                f"{max(run.peak_mb for run in ours.result()):.0f}",
            ]
        ],
    )
