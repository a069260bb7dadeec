"""Turns the runs of both engines into rows, and the rows into a page."""

from collections.abc import Callable, Sequence
from statistics import mean
from typing import Any

from secnvm.core.markdown import table

from .runs import INSTRUCTIONS, SCHEMES, WARMUP, WORKLOADS, Stats, Workload

Row = dict[str, Any]

TRACES = {"recording": "gem5 recordings", "valgrind": "Valgrind traces"}
COLUMNS = ("instructions", "persistent_stores", "cycles")


def rows_of(workload: Workload, sources: dict[str, dict[str, Stats]]) -> list[Row]:
    rows = []
    for scheme in SCHEMES:
        part = "calibration" if workload.calibration else "held out"
        row: Row = {"workload": workload.name, "set": part, "scheme": scheme}
        for source, stats in sources.items():
            row |= {f"{source}_{name}": stats[scheme][name] for name in COLUMNS}
            slowdown = stats[scheme]["cycles"] / stats["insecure"]["cycles"]
            row[f"{source}_slowdown"] = round(slowdown, 4)
        rows.append(row)
    return rows


def _error(row: Row, trace: str, name: str) -> float:
    return float(row[f"{trace}_{name}"] / row[f"gem5_{name}"] - 1)


def _summary(rows: Sequence[Row], trace: str, part: str) -> list[str]:
    cells = [TRACES[trace], part]
    # The slowdown of `insecure` is 1 in both engines, and would flatter the mean.
    secure = [row for row in rows if row["scheme"] != "insecure"]
    for name, among in (("slowdown", secure), ("cycles", rows)):
        errors = [abs(_error(row, trace, name)) for row in among]
        cells += [f"{mean(errors):.1%}", f"{max(errors):.1%}"]
    same = sum(_error(row, trace, "persistent_stores") == 0 for row in rows)
    return [*cells, f"{same} of {len(rows)}"]


def _by_scheme(rows: Sequence[Row], cell: Callable[[Row], str]) -> str:
    cells: dict[str, list[str]] = {}
    for row in rows:
        name = row["workload"] + " (c)" * (row["set"] == "calibration")
        cells.setdefault(name, [name]).append(cell(row))
    return table(["Workload", *(f"`{each}`" for each in SCHEMES)], cells.values())


def page(rows: Sequence[Row], origin: str) -> str:
    parts = {"all": rows} | {
        part: [row for row in rows if row["set"] == part]
        for part in ("calibration", "held out")
    }
    head = ["Replay of", "Workloads", "Slowdown, mean error", "worst"]
    head += ["Cycles, mean error", "worst", "Same persistent stores"]
    summary = [
        _summary(among, trace, part)
        for trace in TRACES
        for part, among in parts.items()
        if among
    ]
    sections = [
        "# Replay against gem5",
        origin,
        f"Each run measures {INSTRUCTIONS:,} instructions after a warm-up of "
        f"{WARMUP:,}. An error is replay's figure over gem5's, less one.\n"
        "(c) marks the workloads on which the core was calibrated. "
        "[The manual](../../docs/accuracy.md) explains the method and the gaps.",
        table(head, summary),
        "## Slowdown in gem5",
        _by_scheme(rows, lambda row: f"{row['gem5_slowdown']:.2f}"),
    ]
    for trace, title in TRACES.items():
        for name in ("slowdown", "cycles"):
            sections += [
                f"## Error of the {name}, on {title}",
                _by_scheme(rows, _percentage(trace, name)),
            ]
    commands = {each.name: each for each in WORKLOADS}
    regions = [
        [
            row["workload"],
            f"`{each.command}`" if each.command else "built-in kernel",
            f"{each.skip:,}" if each.command else "to its marker",
            f"{row['valgrind_instructions']:,}",
            *(f"{row[f'{s}_persistent_stores']:,}" for s in ("gem5", *TRACES)),
        ]
        for row in rows
        if row["scheme"] == "insecure" and (each := commands[row["workload"]])
    ]
    head = ["Workload", "Command", "Skip", "Valgrind's instructions"]
    head += ["Persistent stores, gem5", "recording", "Valgrind"]
    return "\n\n".join([*sections, "## The regions", table(head, regions)]) + "\n"


def _percentage(trace: str, name: str) -> Callable[[Row], str]:
    return lambda row: f"{_error(row, trace, name):+.1%}"
