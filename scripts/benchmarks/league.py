"""Time until the manual's scheme is in the league table, from nothing and once more."""

import csv
import os
import re
from collections.abc import Iterator
from unittest.mock import patch

from benchmarks import Bench, table
from secnvm.building.paths import source_root


def measure(bench: Bench) -> None:
    manual = (source_root() / "docs/schemes.md").read_text()
    code = re.findall(r"```cpp\n(.*?)```", manual, re.DOTALL)[0]
    plugin, folder = bench.scratch / "stop_loss.cc", bench.scratch / "league"

    def rows() -> Iterator[list[str]]:
        for name, text in [
            ("Nothing compiled or kept", code),
            ("An edit of the scheme", f"{code}\n"),
        ]:
            plugin.write_text(text)
            cost = bench.once(
                *("league", "-o", folder, "--plugin", plugin),
                *("--jobs", 2, "--scale", bench.scale),
            )
            with open(folder / "league.csv") as file:
                verdicts = {r["scheme"]: r["verdict"] for r in csv.DictReader(file)}
            yield [
                *(name, str(len(verdicts)), verdicts["stop_loss"]),
                *(f"{each:.0f}" for each in (cost.cpu_s, cost.wall_s, cost.peak_mb)),
            ]

    # The tracer, the kernels and the plug-in are compiled anew too.
    with patch.dict(os.environ, SECNVM_CACHE=str(bench.scratch / "cache")):
        table(
            "secnvm league --plugin stop_loss.cc --jobs 2",
            ["Start", "Schemes", "Its verdict", "CPU s", "Wall s", "Peak MB"],
            rows(),
        )
