"""A published number beside ours, and how ours is read from a sweep."""

import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from secnvm import RunError, Sweep

TOLERANCE = 0.25


class Table:
    """One study's results. It notes the metrics that are read, to publish them."""

    def __init__(self, sweep: Sweep) -> None:
        self.sweep = sweep
        self.read: set[str] = set()

    def labels(self, dimension: str) -> list[Any]:
        return list(self.sweep.dimensions[dimension])

    def values(self, metric: str, **where: object) -> list[float]:
        """The metric of each row that matches, as in values("ipc", scheme="sp")."""
        self.read.add(metric)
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
        for name, labels in self.sweep.dimensions.items():
            if len(labels) > 1 and name not in ("workload", "seed", *where):
                raise RunError(f"{self.sweep.title}: a mean must fix {name}")
        return self.values(metric, **where)


@dataclass(frozen=True)
class Experiment:
    """What was changed to find a gap's cause, and the claim's value with that change.

    The scorecard works out whether that closes the gap, so `text` need not say.
    """

    text: str
    value: float


@dataclass(frozen=True)
class Claim:
    # Where the paper says it, such as "Fig. 8".
    source: str
    what: str
    published: float
    ours: float
    _: KW_ONLY
    # "x", "%" (of values given as fractions), or a unit such as "MB/s".
    unit: str = ""
    # "input": the model was given it. "implied": arithmetic on inputs gives it.
    role: Literal["input", "implied", "prediction"] = "prediction"
    # The paper says "over" or "at most", so all on that side agrees.
    bound: Literal["", "over", "at most"] = ""
    # Required where the gap exceeds TOLERANCE.
    experiments: Sequence[Experiment] = ()

    def gap(self, value: float) -> float:
        """Relative to the published number; the plain difference if that is 0."""
        gap = (value - self.published) / (abs(self.published) or 1)
        return {"": gap, "over": min(gap, 0), "at most": max(gap, 0)}[self.bound]

    def show(self, value: float) -> str:
        value = value * 100 if self.unit == "%" else value
        steps = ((1e9, 1e9, "G"), (1e6, 1e6, "M"), (1e4, 1e3, "K"), (0, 1, ""))
        size, suffix = next(step[1:] for step in steps if abs(value) >= step[0])
        digits = f"{float(f'{value / size:.3g}'):g}{suffix}"
        return digits + (self.unit if self.unit in ("x", "%", "") else f" {self.unit}")


@dataclass(frozen=True, kw_only=True)
class Paper:
    title: str
    # Authors and venue.
    citation: str
    year: int
    # How our set-up stands to the paper's, in Markdown.
    method: str
    # Takes the tables by study: "capacity" for configs/studies/NAME-capacity.toml.
    claims: Callable[[dict[str, Table]], Iterable[Claim]]
    # Makes the studies' inputs, and returns the programs that are missing.
    prepare: Callable[[], Sequence[str]] = list
    # Markdown for the README, between <!-- NAME --> and <!-- end NAME -->.
    headline: Callable[[dict[str, Table]], str] | None = None
