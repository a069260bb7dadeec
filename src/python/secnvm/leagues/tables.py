"""The league for people: a table for each `persist_on`, on a terminal or a page."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from secnvm.core import markdown, tables
from secnvm.leagues.standings import Standings
from secnvm.studies.table import Row

_PERSISTS = {
    "writeback": "lines that are flushed or evicted are the persists",
    "store": "each persistent store is a persist, at once or with its epoch",
}
_RECOVERS = {
    "any_cycle": "Recovers at any cycle",
    "boundaries": "Recovers at epoch boundaries",
    "never": "Does not recover",
}
_DETECTS = {"all": "all three attacks", "none": "no attack"}
_LEGEND = (
    "Slowdown and writes are against insecure, as geometric means of {workloads}, "
    "with a 95% interval over {seeds} seeds. Wear is the cell writes to the hottest "
    "line in a million instructions, on the worst workload. Recovery is calculated, "
    "with its blocks streamed. The bytes are those on chip that must survive a crash, "
    "and the metadata in NVM."
)
_DRAINS = (
    "With a battery ({}), flushes are ignored and every completed store survives. Only "
    "evicted lines are written until the crash, and then the battery writes the rest: "
    "the drain in league.md and league.csv, which is no part of the recovery time."
)
_FRESH = (
    "Every counter starts at 0. That flatters schemes that persist a counter only "
    "every few writes, such as osiris and agit, and those whose counters overflow "
    "early, such as vault and morphable. Pages that lie together are packed as they "
    "are first touched, which flatters amnt. The manual's Method says by how much."
)
_CLOSE = (
    "Take slowdowns within 3% of each other as tied: the device's scheduler alone can "
    "move one by that much. bfs_start is the start of a search, which writes far more "
    "than the rest; over a whole search strict is nearly as fast as leaf."
)
_BELOW_ONE = (
    "On some workload, insecure is slower than {}. That can be right: it too writes "
    "each flushed line to the device and waits at a fence, which a scheme may avoid."
)


@dataclass(frozen=True)
class Column:
    heading: str
    key: str
    show: Callable[[float], str]

    def cell(self, row: Row) -> str:
        return self.show(row[self.key]) if self.key in row else "-"


def title_of(persist_on: str) -> str:
    meaning = _PERSISTS.get(persist_on)
    return f"persist_on={persist_on}" + (f": {meaning}" if meaning else "")


def guarantee_of(row: Row) -> str:
    detects = _DETECTS.get(row["detects"], row["detects"])
    return f"{_RECOVERS[row['recovers']]}; detects {detects}"


USUAL_GUARANTEES = [
    guarantee_of({"recovers": recovers, "detects": detects})
    for recovers in ("any_cycle", "never", "boundaries")
    for detects in _DETECTS
]
"""In a fixed order, so that each has the same marker in every league."""


def by_persist_on(league: Standings) -> Iterator[tuple[str, list[Row]]]:
    for kind, rows in itertools.groupby(league.rows, lambda row: row["persist_on"]):
        yield kind, list(rows)


def duration(seconds: float) -> str:
    units = [(3600, "h"), (60, "min"), (1, "s"), (1e-3, "ms"), (1e-6, "us")]
    return _in_units(seconds, [*units, (1e-9, "ns")])


def _size(count: float) -> str:
    names = ("B", "KiB", "MiB", "GiB", "TiB")
    return _in_units(count, [(1024**n, name) for n, name in enumerate(names)][::-1])


def _in_units(value: float, units: Sequence[tuple[float, str]]) -> str:
    """To three digits, in the first unit of which there is one."""
    size, name = next((each for each in units if value >= each[0]), units[-1])
    return f"{float(f'{value / size:.3g}'):g}{name}" if value else "0"


def _ratio(value: float) -> str:
    return f"{value:.2f}x"


def _by_capacity(
    league: Standings, heading: str, metric: str, show: Callable[[float], str]
) -> list[Column]:
    return [Column(f"{heading}\n{c}", f"{metric}_{c}", show) for c in league.capacities]


def _summary(league: Standings) -> list[Column]:
    return [
        Column("slowdown", "slowdown", lambda value: f"{value:.3f}x"),
        Column("+/-", "margin", lambda value: f"{value:.3f}"),
        Column("NVM\nwrites", "relative_writes", _ratio),
        Column("wear", "wear_per_minstr", tables.short_count),
        *_by_capacity(league, "recovery", "recovery_time_s", duration),
        Column("on chip", "persistent_bytes", _size),
        Column("in NVM", "metadata_bytes", _size),
        Column("check", "verdict", lambda v: "pass" if str(v) == "pass" else "FAIL"),
    ]


def _details(league: Standings, rows: Sequence[Row]) -> list[Column]:
    drain = [
        Column("drain blocks", "drain_blocks", lambda value: f"{value:,.0f}"),
        Column("drain mJ", "drain_energy_nj", lambda value: f"{value / 1e6:.3g}"),
    ]
    return [
        *(Column(each, f"slowdown_{each}", _ratio) for each in league.workloads),
        Column("cell writes", "relative_cell_writes", _ratio),
        *_by_capacity(league, "serial recovery", "recovery_serial_time_s", duration),
        *(drain if any("drain_blocks" in row for row in rows) else ()),
    ]


def _cells(row: Row, columns: Sequence[Column]) -> list[str]:
    if "slowdown_high" in row:
        row = row | {"margin": row["slowdown_high"] - row["slowdown"]}
    return [row["scheme"], *(column.cell(row) for column in columns)]


def _remarks(league: Standings) -> list[str]:
    legend = _LEGEND.format(
        workloads=", ".join(league.workloads),
        seeds=len(league.speed.dimensions["seed"]),
    )
    keys = [f"slowdown_{each}" for each in league.workloads]
    faster = [
        r["scheme"] for r in league.rows if any(r.get(k, 1) < 0.995 for k in keys)
    ]
    below = [_BELOW_ONE.format(", ".join(faster))] if faster else []
    draining = [row["scheme"] for row in league.rows if "drain_blocks" in row]
    drains = [_DRAINS.format(", ".join(draining))] if draining else []
    return [legend, _CLOSE, *below, *drains, _FRESH, *league.notes]


def as_text(league: Standings) -> str:
    columns = _summary(league)
    headings = ["scheme", *(column.heading for column in columns)]
    lines = []
    for kind, rows in by_persist_on(league):
        table = tables.number_table(headings, (_cells(r, columns) for r in rows))
        drawn = tables.as_text([table]).splitlines()
        lines += [title_of(kind), "", *drawn[: -len(rows)]]
        # A guarantee's line spans the columns, which a cell cannot.
        pairs = zip(rows, drawn[-len(rows) :], strict=True)
        for guarantee, group in itertools.groupby(pairs, lambda p: guarantee_of(p[0])):
            lines += [f"{guarantee}:", *(line for _, line in group), ""]
    return "\n".join([*lines, tables.as_text(map(tables.plain, _remarks(league)))])


def as_markdown(league: Standings, figure: str) -> str:
    def table(rows: Sequence[Row], columns: Sequence[Column]) -> str:
        cells: list[list[str]] = []
        for guarantee, group in itertools.groupby(rows, guarantee_of):
            cells.append([f"**{guarantee}**", *[""] * len(columns)])
            cells += [_cells(row, columns) for row in group]
        headings = [column.heading.replace("\n", " ") for column in columns]
        return markdown.table(["scheme", *headings], cells)

    parts = ["# The league", f"Made by {league.speed.made_by}.", *_remarks(league)]
    if league.problems:
        parts.append("\n".join(f"- {each}" for each in league.problems))
    parts.append(f"![Slowdown against recovery time]({figure})")
    parts.append(
        "Lower and further left is better. A scheme's line goes from its recovery time "
        f"at {' to that at '.join(league.capacities)}."
    )
    for kind, rows in by_persist_on(league):
        parts += [
            f"## {title_of(kind)}",
            table(rows, _summary(league)),
            "The slowdown on each workload, the writes that reach the cells, and "
            "recovery with one block after another:",
            table(rows, _details(league, rows)),
        ]
    return "\n\n".join(parts) + "\n"
