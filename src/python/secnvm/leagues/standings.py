"""The league's numbers: a row for each scheme, from the three sweeps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from secnvm.core.record import guarantee_cells
from secnvm.figures.chart import Cells
from secnvm.leagues.entrants import BASELINE, Entrant
from secnvm.studies.plot_spec import PlotSpec
from secnvm.studies.table import Row, Sweep, has_metrics

if TYPE_CHECKING:
    import pandas

_RECOVERS = ("any_cycle", "boundaries", "never")
_RECOVERY = (
    *("recovery_time_s", "recovery_serial_time_s"),
    *("recovery_reads", "recovery_writes"),
)
_DRAIN = ("drain_blocks", "drain_energy_nj")


@dataclass(frozen=True, kw_only=True)
class Standings:
    """A row for each scheme, in the order of the tables.

    A number whose run failed, or a recovery that is not promised, is absent.
    """

    rows: list[Row]
    # The sweeps behind the rows.
    speed: Sweep = field(repr=False)
    recovery: Sweep = field(repr=False)
    check: Sweep = field(repr=False)
    # What a reader must know of how it was run.
    notes: list[str]

    @property
    def workloads(self) -> list[str]:
        return list(map(str, self.speed.dimensions["workload"]))

    @property
    def capacities(self) -> list[str]:
        return list(map(str, self.recovery.dimensions["capacity"]))

    @property
    def columns(self) -> list[str]:
        return [
            *("persist_on", "recovers", "detects", "scheme"),
            *("slowdown", "slowdown_low", "slowdown_high"),
            *(f"slowdown_{each}" for each in self.workloads),
            *("relative_writes", "relative_cell_writes", "wear_per_minstr"),
            *(f"{name}_{each}" for name in _RECOVERY for each in self.capacities),
            *(*_DRAIN, "persistent_bytes", "metadata_bytes", "verdict"),
        ]

    @property
    def problems(self) -> list[str]:
        """Each run that failed, and each guarantee that was broken."""
        found = (
            f"{row['scheme']}, on {row['workload']}: {row['message']}"
            for sweep in (self.speed, self.recovery, self.check)
            for row in (*sweep.failed, *sweep.violated)
        )
        return list(dict.fromkeys(found))

    def __getitem__(self, scheme: str) -> Row:
        return {row["scheme"]: row for row in self.rows}[scheme]

    def frame(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self.rows, columns=self.columns)


def rank(
    entrants: Sequence[Entrant], speed: Sweep, recovery: Sweep, check: Sweep
) -> list[Row]:
    def row(entrant: Entrant) -> Row:
        crashes = [r for r in recovery.rows if r["scheme"] == entrant.name]
        checks = [r for r in check.rows if r["scheme"] == entrant.name]
        cells = {
            "persist_on": entrant.persist_on,
            **guarantee_cells(entrant.guarantee),
            "scheme": entrant.name,
            **_speed(speed, entrant.name),
            **_recovery(crashes, entrant.guarantee["recovers"] != "never"),
            "verdict": _verdict(checks, crashes),
        }
        return {name: value for name, value in cells.items() if value is not None}

    def place(each: Row) -> tuple[object, ...]:
        kind, promised = each["persist_on"], by_name[each["scheme"]].guarantee
        return (
            (kind != "writeback", kind != "store", kind),
            (_RECOVERS.index(each["recovers"]), -len(promised["detects"])),
            each["detects"],
            each.get("slowdown", math.inf),
        )

    by_name = {each.name: each for each in entrants}
    return sorted(map(row, entrants), key=place)


def _speed(sweep: Sweep, scheme: str) -> Row:
    own = Cells(sweep, PlotSpec())
    relative = Cells(sweep, PlotSpec(relative_to={"scheme": BASELINE}))

    def whole(**at: object) -> bool:
        """A mean of the seeds that are left would pass for one of them all."""
        return all(own.all_ran({"scheme": s, **at}) for s in (scheme, BASELINE))

    def mean(cells: Cells, metric: str, **at: object) -> float | None:
        found = cells.mean({"scheme": scheme, **at}, metric, geometric=True)
        return found.mean if found and whole(**at) else None

    workloads = sweep.dimensions["workload"]
    wear = [mean(own, "wear_per_minstr", workload=each) for each in workloads]
    known = [each for each in wear if each is not None]
    runs = [row for row in sweep.rows if row["scheme"] == scheme]
    cells: Row = {
        **{f"slowdown_{w}": mean(own, "slowdown", workload=w) for w in workloads},
        "wear_per_minstr": max(known) if known == wear else None,
        "metadata_bytes": runs[0].get("metadata_bytes"),
    }
    for name, metric in (("writes", "nvm_writes"), ("cell_writes", "cell_writes")):
        # A geometric mean has no room for a run that wrote nothing.
        if all(row.get(metric, 1) for row in runs):
            cells[f"relative_{name}"] = mean(relative, metric)
    if whole() and (found := own.mean({"scheme": scheme}, "slowdown", geometric=True)):
        cells["slowdown"] = found.mean
        if found.margin is not None:
            cells["slowdown_low"] = found.mean - found.margin
            cells["slowdown_high"] = found.mean + found.margin
    return cells


def _recovery(crashes: Sequence[Row], promised: bool) -> Row:
    cells = {name: crashes[0].get(name) for name in ("persistent_bytes", *_DRAIN)}
    for row in crashes if promised else ():
        cells |= {f"{name}_{row['capacity']}": row.get(name) for name in _RECOVERY}
    return cells


def _verdict(checks: Sequence[Row], crashes: Sequence[Row]) -> str | None:
    """The crashes of the recovery study count too."""
    runs = [*checks, *crashes]
    if any(row["status"] == "violated" for row in runs):
        return "fail"
    return "pass" if all(map(has_metrics, runs)) else None
