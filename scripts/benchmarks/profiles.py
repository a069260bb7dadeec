"""The PLP paper's whole comparison: fifteen profiles under six schemes."""

from benchmarks import Bench, Cost, table
from secnvm._native import nvmm

SCHEMES = ("secure_wb", "unordered", "sp", "pipeline", "o3", "coalescing")


def measure(bench: Bench) -> None:
    length = bench.scaled(100_000_000)
    names = nvmm.profile_names()
    study = bench.scratch / "profiles.toml"
    study.write_text(
        f'mode = "run"\nworkloads = {names!r}\nschemes = {list(SCHEMES)!r}\n'
        f"instructions = {length}\n"
    )
    runs = len(names) * len(SCHEMES)
    # Once only: a second sweep would find the first one's results.
    cost = bench.once("sweep", study, "-o", bench.scratch / "profiles")
    table(
        f"One sweep of all profiles, at {length:,} instructions a run",
        ["Runs", *Cost.HEADINGS],
        [[str(runs), *cost.cells(runs * length)]],
    )
