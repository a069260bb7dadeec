"""A folder of results/ that studies fill, and how numbers are read from a study."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from secnvm import RunError, Sweep

RATE = "throughput_mb_s"


@dataclass(frozen=True)
class Table:
    """One study's results. It notes the metrics that are read, to publish them."""

    sweep: Sweep
    fixed: dict[str, object] = field(default_factory=dict)
    read: set[str] = field(default_factory=set)

    def at(self, **where: object) -> "Table":
        """The same with these values as defaults of every `where`."""
        return replace(self, fixed=self.fixed | where)

    def labels(self, dimension: str) -> list[Any]:
        return list(self.sweep.dimensions[dimension])

    def values(self, metric: str, **where: object) -> list[float]:
        """The metric of each row that matches, as in values("ipc", scheme="sp")."""
        self.read.add(metric)
        where = self.fixed | where
        rows = [row for row in self.sweep.rows if where.items() <= row.items()]
        if not rows:
            raise RunError(f"{self.sweep.title} has no run with {where}")
        return [row[metric] for row in rows]

    def one(self, metric: str, **where: object) -> float:
        if len(found := self.values(metric, **where)) != 1:
            raise RunError(f"{self.sweep.title} has {len(found)} runs with {where}")
        return found[0]

    def mean(self, metric: str, **where: object) -> float:
        """Over the workloads and seeds; `where` must fix all else."""
        return statistics.fmean(self._across(metric, where))

    def geomean(self, metric: str, **where: object) -> float:
        return statistics.geometric_mean(self._across(metric, where))

    def _across(self, metric: str, where: dict[str, object]) -> list[float]:
        known = ("workload", "seed", *where, *self.fixed)
        for name, labels in self.sweep.dimensions.items():
            if len(labels) > 1 and name not in known:
                raise RunError(f"{self.sweep.title}: a mean must fix {name}")
        return self.values(metric, **where)


def speedup(table: Table, scheme: str, over: str, **where: object) -> float:
    """One scheme's throughput over another's."""
    ours, theirs = (table.one(RATE, scheme=name, **where) for name in (scheme, over))
    return ours / theirs


def step(table: Table, axis: str, to: object, start: object, **where: object) -> float:
    """The throughput at one value of an axis over that at another."""
    after, before = (table.one(RATE, **{axis: at}, **where) for at in (to, start))
    return after / before


# By study: "capacity" for configs/studies/PREFIX-capacity.toml.
Tables = dict[str, Table]


@dataclass(frozen=True, kw_only=True)
class Part:
    title: str
    # Of its studies' names; the part's own name by default.
    prefix: str = ""
    # Markdown for its page, above the figures.
    text: Callable[[Tables], str] = lambda _: ""
    # Makes the studies' inputs, and returns the programs that are missing.
    prepare: Callable[[], Sequence[str]] = list
    # Markdown for the README, between <!-- NAME --> and <!-- end NAME -->.
    headline: Callable[[Tables], str] | None = None
