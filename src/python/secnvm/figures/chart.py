"""The numbers of a figure. A mean that lacks a workload is left out, never guessed."""

import itertools
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from secnvm.figures import styles
from secnvm.figures.styles import Style
from secnvm.nvmm.sampling import PHASE, PHASES
from secnvm.studies.intervals import Estimate, estimate
from secnvm.studies.plot_spec import (
    NUMBER,
    PlotSpec,
    causes,
    latency_families,
    numbers_in,
    shown,
)
from secnvm.studies.table import Row, Sweep, has_metrics, unrecovered

_UNRECOVERED, _VIOLATED = "\N{DAGGER}", "\N{DOUBLE DAGGER}"
_SYNTHETIC = "*"
# Of the tallest stack: about the width of a bar's outline.
_THIN = 0.004
_MARKS = {
    _UNRECOVERED: "did not recover from every crash",
    _VIOLATED: "broke its scheme's guarantee",
}
_DEVICE_COSTS = ("persist_amplification", "wear_per_minstr", "cell_writes", "energy_nj")

# One for each label along x; None where a run failed.
Values = list[Estimate | None]


@dataclass(frozen=True)
class Panel:
    title: str
    # By series and metric.
    values: dict[tuple[str, str], Values]
    # By series, along x: a sign if a run behind the value did not recover.
    marks: dict[str, list[str]]


@dataclass(frozen=True, kw_only=True)
class Chart:
    spec: PlotSpec
    labels: list[str]
    series: list[str]
    styles: dict[str, Style]
    # By label, where x is the scheme and no series needs the colours.
    label_styles: dict[str, Style]
    # The metrics of a stack that are too thin to see throughout.
    hidden: list[str]
    panels: list[Panel]
    # Whether the last label is the mean of the others.
    has_mean: bool
    # What a reader must know: what was averaged, and what the error bars are.
    note: str
    # Of the metrics and the axes.
    units: dict[str, str]
    baseline: str


def default_plots(sweep: Sweep) -> list[PlotSpec]:
    """For a study without [[plot]]: each kind that its results allow."""
    dimensions, metrics = sweep.dimensions, list(sweep.metrics)
    axes = [n for n in list(dimensions)[2:] if n != "seed" and len(dimensions[n]) > 1]
    apart = "workload" if len(dimensions["workload"]) <= 3 else ""
    (headline,) = PlotSpec().checked(dimensions, metrics).metric
    found = [row[headline] for row in sweep.rows if headline in row]
    log = 0 < 20 * min(found, default=0) < max(found, default=0)
    plots = [PlotSpec(kind="bars", log=log)]
    plots += [PlotSpec(kind="lines", x=axis, panels=apart, log=log) for axis in axes]
    if PHASE.replace(NUMBER, "1") in metrics:
        plots.append(
            PlotSpec(
                kind="lines",
                metric=[PHASE],
                panels="workload",
                log=True,
                name="slowdown-over-the-run",
                xlabel=f"part of the run's instructions, of {PHASES}",
            )
        )
    if causes(metrics):
        plots.append(PlotSpec(kind="stack", panels="" if axes else apart))
    if any("latency" in name for name in latency_families(metrics)):
        plots.append(PlotSpec(kind="latency", log=True))
    if headline == "slowdown":
        given = [m for m in _DEVICE_COSTS if any(row.get(m) for row in sweep.rows)]
        plots += [PlotSpec(kind="bars", metric=[each]) for each in given]
    return plots


class Cells:
    """A sweep's values by their coordinates, averaged over workloads and seeds."""

    def __init__(self, sweep: Sweep, spec: PlotSpec) -> None:
        self._spec = spec
        self._metrics = sweep.metrics
        self._names = list(sweep.dimensions)
        self._rows: dict[tuple[Any, ...], Row] = {
            tuple(row[name] for name in self._names): row for row in sweep.rows
        }
        self.levels: dict[str, list[Any]] = sweep.dimensions | spec.where
        if spec.x == NUMBER:
            self.levels[NUMBER] = numbers_in(spec.metric[0], list(sweep.metrics))

    def mean(
        self, at: Mapping[str, Any], metric: str, geometric: bool
    ) -> Estimate | None:
        """Over the workloads, unless `at` names one. The interval is over seeds."""
        workloads = [at["workload"]] if "workload" in at else self.levels["workload"]
        samples = []
        for seed in self.levels.get("seed", [None]):
            places = ({**at, "workload": each, "seed": seed} for each in workloads)
            found = [self._relative(place, metric) for place in places]
            known = [each for each in found if each is not None]
            if len(known) == len(found):
                samples.append(_average(known, geometric))
        if len(samples) == 1 and self.shows_sampling(metric):
            high = self.mean(at, f"{metric}_high", geometric)
            return Estimate(samples[0], high.mean - samples[0] if high else None)
        return estimate(samples) if samples else None

    def shows_sampling(self, metric: str) -> bool:
        """Whether the runs bring intervals of their own, which suit the figure."""
        spec = self._spec
        return f"{metric}_high" in self._metrics and not (spec.per or spec.relative_to)

    def mark(self, at: Mapping[str, Any]) -> str:
        """For the worst of the runs that mean() takes."""
        rows = self._behind(at)
        if any(row.get("status") == "violated" for row in rows):
            return _VIOLATED
        return _UNRECOVERED * any(map(unrecovered, rows))

    def all_ran(self, at: Mapping[str, Any]) -> bool:
        return all(map(has_metrics, self._behind(at)))

    def _behind(self, at: Mapping[str, Any]) -> list[Row]:
        labels = [[at[n]] if n in at else self.levels[n] for n in self._names]
        return [self._rows.get(key, {}) for key in itertools.product(*labels)]

    def all_positive(self) -> bool:
        chosen = (dict(zip(self._names, key, strict=True)) for key in self._rows)
        return all(
            (value := self._relative(at, metric)) is None or value > 0
            for at in chosen
            if all(at[name] in labels for name, labels in self._spec.where.items())
            for metric in filter(None, [*self._spec.metric, self._spec.against])
        )

    def _relative(self, at: Mapping[str, Any], metric: str) -> float | None:
        value = self._value(at, metric)
        if value is None or not self._spec.relative_to:
            return value
        reference = self._value({**at, **self._spec.relative_to}, metric)
        return value / reference if reference else None

    def _value(self, at: Mapping[str, Any], metric: str) -> float | None:
        row = self._rows.get(tuple(at[name] for name in self._names), {})
        value: float | None = row.get(metric)
        if NUMBER in at and has_metrics(row):
            # A histogram leaves out its empty bins.
            empty = None if metric == PHASE else 0
            value = row.get(metric.replace(NUMBER, str(at[NUMBER])), empty)
        if value is None or not self._spec.per:
            return value
        whole: float | None = row.get(self._spec.per)
        return value / whole if whole else None


def _average(samples: Sequence[float], geometric: bool) -> float:
    if len(samples) == 1:
        return samples[0]
    return (statistics.geometric_mean if geometric else statistics.fmean)(samples)


def chart(sweep: Sweep, spec: PlotSpec) -> Chart:
    """Whatever is neither x nor a series becomes panels, but workloads are averaged."""
    spec = spec.checked(sweep.dimensions, list(sweep.metrics))
    # A part's height would not be its share.
    spec = replace(spec, log=spec.log and spec.kind != "stack")
    cells = Cells(sweep, spec)
    levels, workloads = cells.levels, len(cells.levels["workload"])
    rest = [name for name in levels if name not in (spec.x, spec.series, "seed")]
    may_average = spec.mean != "none" and workloads > 1
    averaged = may_average and "workload" in rest and spec.panels != "workload"
    if averaged:
        rest.remove("workload")
    has_mean = may_average and spec.x == "workload" and spec.kind != "lines"
    # The parts of a stack must still add up, and zero has no logarithm.
    geometric = spec.mean == "geometric" and spec.kind != "stack"
    geometric = geometric and spec.x != NUMBER and cells.all_positive()

    places: list[dict[str, Any]] = [{spec.x: label} for label in levels[spec.x]]
    labels = [_name(sweep, spec.x, label) for label in levels[spec.x]]
    if has_mean:
        places.append({})
        labels.append("geomean" if geometric else "mean")
    series = {
        _name(sweep, spec.series, each): {spec.series: each}
        for each in levels.get(spec.series, [])
    } or {"": {}}
    # A figure with a title of its own says there what it has chosen.
    among = levels if spec.title else sweep.dimensions
    panels = []
    for combination in itertools.product(*(levels[name] for name in rest)):
        fixed = dict(zip(rest, combination, strict=True))
        title = ", ".join(
            _name(sweep, name, label)
            if name in ("workload", "scheme")
            else f"{name} = {shown(label)}"
            for name, label in fixed.items()
            if len(among[name]) > 1
        )
        values = {
            (name, metric): [
                cells.mean(fixed | at | x, metric, geometric) for x in places
            ]
            for name, at in series.items()
            for metric in filter(None, [*spec.metric, spec.against])
        }
        marks = {
            name: [cells.mark(fixed | at | x) for x in places]
            for name, at in series.items()
        }
        panels.append(Panel(title, values, marks))

    empty = [
        name
        for name, at in series.items()
        if cells.all_ran(at) and all(_is_empty(panel, name) for panel in panels)
    ]
    empty = empty if len(empty) < len(series) else []
    panels = [_without(panel, empty) for panel in panels]
    kept = [name for name in series if name not in empty]
    hidden = _thin(panels, spec.metric) if spec.kind == "stack" else []

    notes = []
    if averaged:
        kind = "geometric" if geometric else "arithmetic"
        notes.append(f"{kind} mean of {workloads} workloads")
    named = "workload" in (spec.x, spec.series, *(n for n in rest if len(among[n]) > 1))
    if count := sum(each in sweep.synthetic for each in levels["workload"]):
        some = "all are" if count == workloads else f"{count} of them are"
        unnamed = f"{some} synthetic profiles" if averaged else "a synthetic profile"
        notes.append(f"{_SYNTHETIC} a synthetic profile" if named else unnamed)
    drawn = [v for panel in panels for each in panel.values.values() for v in each]
    has_bars = spec.kind in ("bars", "lines")
    if (seeds := len(levels.get("seed", []))) > 1:
        notes.append(
            f"mean of {seeds} seeds" + ", with 95% confidence intervals" * has_bars
        )
    elif has_bars and any(each and each.margin for each in drawn):
        notes.append("sampled, with 95% intervals")
    if None in drawn:
        notes.append("a cross marks a missing value")
    if empty:
        notes.append(f"left out, with nothing to show: {', '.join(empty)}")
    used = {mark for panel in panels for each in panel.marks.values() for mark in each}
    notes += [f"{mark} {meaning}" for mark, meaning in _MARKS.items() if mark in used]
    by_label = spec.x == "scheme" and len(series) == 1 and spec.kind == "bars"
    return Chart(
        spec=spec,
        labels=labels,
        series=kept,
        styles=_styles(sweep, spec.series),
        label_styles=_styles(sweep, "scheme") if by_label else {},
        hidden=hidden,
        panels=panels,
        has_mean=has_mean,
        note="; ".join(notes),
        units=sweep.metrics | sweep.axis_units,
        baseline=sweep.baseline,
    )


def _name(sweep: Sweep, dimension: str, label: object) -> str:
    synthetic = dimension == "workload" and label in sweep.synthetic
    return shown(label) + _SYNTHETIC * synthetic


def _styles(sweep: Sweep, dimension: str) -> dict[str, Style]:
    """Over the whole dimension, so that `where` changes no colour."""
    names = [_name(sweep, dimension, x) for x in sweep.dimensions.get(dimension, [""])]
    return (styles.of_schemes if dimension == "scheme" else styles.of_values)(names)


def _thin(panels: list[Panel], metrics: Sequence[str]) -> list[str]:
    heights = {
        m: [abs(v.mean) if v else 0 for each in panels for v in each.values["", m]]
        for m in metrics
    }
    tallest = max(map(sum, zip(*heights.values(), strict=True)))
    return [m for m in metrics if max(heights[m]) <= _THIN * tallest]


def _is_empty(panel: Panel, series: str) -> bool:
    own = (
        v for (name, _), each in panel.values.items() if name == series for v in each
    )
    return not any(panel.marks[series]) and not any(v and v.mean for v in own)


def _without(panel: Panel, series: list[str]) -> Panel:
    return replace(
        panel,
        values={key: v for key, v in panel.values.items() if key[0] not in series},
        marks={name: v for name, v in panel.marks.items() if name not in series},
    )
