"""Draws a chart with matplotlib, in sizes and type that suit a two-column paper."""

import itertools
import math
import textwrap
from collections.abc import Callable
from typing import Any

from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from secnvm.figures.chart import Chart, Panel, Values
from secnvm.figures.labels import dimension, part_names, x_label, y_label
from secnvm.figures.styles import Style, of_part
from secnvm.studies.plot_spec import NUMBER, shown

_LONGEST_LABEL = 32

STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "figure.titlesize": 9,
    "figure.labelsize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "grid.color": "#dddddd",
    "grid.linewidth": 0.5,
    "hatch.linewidth": 0.4,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.5,
    "savefig.dpi": 200,
    # Publishers refuse Type 3 fonts.
    "pdf.fonttype": 42,
    # A label is the user's text, never TeX.
    "text.parse_math": False,
    "text.usetex": False,
}


def draw(chart: Chart) -> Figure:
    """Call it, and save its figure, with STYLE in force."""
    spec, count = chart.spec, len(chart.panels)
    marks = len(chart.labels) * (len(chart.series) + 1)
    wide = spec.kind in ("bars", "latency") and marks > 24
    wide = wide or len(chart.labels) > 10
    columns = 1 if wide else 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    width = spec.width or (7.0 if wide or columns > 1 else 3.5)
    keys = _keys(chart)
    longest = max((len(label) for label in keys[1]), default=0)
    across = max(1, min(len(keys[1]), int(width / (0.42 + 0.062 * longest))))
    key_rows = math.ceil(len(keys[1]) / across)
    title = textwrap.wrap(shown(spec.title), int(width * 14))
    note = textwrap.wrap(_note(chart), int(width * 17))
    extra = 0.17 * (key_rows + len(title) + len(note))
    figure = Figure(
        (width, spec.height or 0.3 + 1.85 * rows + extra), layout="constrained"
    )
    if title:
        figure.suptitle("\n".join(title))
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False).flatten()
    for axes, panel in zip(grid, chart.panels, strict=False):
        if spec.against:
            _curves(axes, chart, panel)
        else:
            _KINDS[spec.kind](axes, chart, panel)
            _mark_missing(axes, chart, panel)
            _frame(axes, chart, width / columns)
        _mark_unrecovered(axes, chart, panel)
        axes.set_title(textwrap.fill(panel.title, int(width / columns * 13)))
    for axes in grid[count:]:
        axes.remove()
    _scale(grid[0], chart)
    for axes in grid[:count:columns]:
        axes.set_ylabel(textwrap.fill(y_label(chart), 22))
    if keys[1] or note:
        legend = figure.legend(
            *keys,
            loc="outside lower center",
            ncols=math.ceil(len(keys[1]) / max(1, key_rows)) or 1,
            title="\n".join(note) or None,
            title_fontsize=7,
        )
        legend.get_title().set_color("#444444")
    return figure


def _note(chart: Chart) -> str:
    faint = [
        name
        for name, metric in zip(part_names(chart), chart.spec.metric, strict=True)
        if metric in chart.hidden
        and any(v and v.mean for each in chart.panels for v in each.values["", metric])
    ]
    said = f"too thin to see: {', '.join(faint)}" if faint else ""
    return "; ".join(filter(None, [chart.note, said]))


def _fill(style: Style) -> dict[str, Any]:
    return {
        "facecolor": style.colour,
        "hatch": style.hatch,
        "edgecolor": "black",
        "linewidth": 0.4,
    }


def _stroke(style: Style) -> dict[str, Any]:
    return _point(style) | {"linestyle": style.dashes, "linewidth": 1.1}


def _point(style: Style) -> dict[str, Any]:
    size = {"markersize": 4, "markeredgewidth": 0.4, "markeredgecolor": "black"}
    return {"color": style.colour, "marker": style.marker, "linestyle": ""} | size


def _dot(index: int) -> dict[str, Any]:
    return {"marker": "o_v^sD"[index % 6], "markersize": 3.5, "linestyle": ""}


def _keys(chart: Chart) -> tuple[list[Any], list[str]]:
    """Made by hand, since matplotlib drops a label that starts with _."""
    spec, parts = chart.spec, part_names(chart)
    if spec.kind == "stack":
        drawn = [n for n, name in enumerate(spec.metric) if name not in chart.hidden]
        return [Patch(**_fill(of_part(n))) for n in drawn], [parts[n] for n in drawn]
    # A figure with a title of its own says there what it has chosen.
    bare = chart.series == [""] or (chart.label_styles and spec.title)
    named = [] if bare else chart.series
    handles = [_handle(chart, chart.styles[name]) for name in named]
    labels = [_short(name) for name in named]
    if named and spec.series not in ("workload", "scheme"):
        labels[0] = f"{dimension(chart, spec.series, named)}: {labels[0]}"
    if spec.kind == "latency":
        handles += [Line2D([], [], color="black", **_dot(n)) for n in range(len(parts))]
        labels += parts
    return handles, labels


def _handle(chart: Chart, style: Style) -> Line2D | Patch:
    if chart.label_styles:
        return Line2D([], [], linestyle="")
    if chart.spec.kind == "latency":
        return Patch(color=style.colour)
    if chart.spec.kind == "lines":
        return Line2D([], [], **_stroke(style))
    return Line2D([], [], **_point(style)) if chart.spec.log else Patch(**_fill(style))


def _short(label: str) -> str:
    if len(label) <= _LONGEST_LABEL:
        return label
    half = _LONGEST_LABEL // 2 - 1
    return f"{label[:half]}\N{HORIZONTAL ELLIPSIS}{label[-half:]}"


def _means(values: Values) -> list[float]:
    return [math.nan if each is None else each.mean for each in values]


def _positions(chart: Chart, series: int) -> list[float]:
    if chart.spec.kind in ("lines", "stack"):
        return [float(x) for x in range(len(chart.labels))]
    offset = 0.8 * ((series + 0.5) / len(chart.series) - 0.5)
    return [x + offset for x in range(len(chart.labels))]


def _intervals(axes: Axes, xs: list[float], values: Values, colour: str) -> None:
    margins = [(each and each.margin) or math.nan for each in values]
    if not all(map(math.isnan, margins)):
        style: dict[str, Any] = {"elinewidth": 0.6, "capsize": 1.2, "capthick": 0.6}
        axes.errorbar(xs, _means(values), margins, fmt="none", ecolor=colour, **style)


def _bars(axes: Axes, chart: Chart, panel: Panel) -> None:
    """A log axis has no zero for a bar to stand on, so it gets dots."""
    for number, name in enumerate(chart.series):
        values, xs = panel.values[name, chart.spec.metric[0]], _positions(chart, number)
        own = [chart.label_styles.get(x, chart.styles[name]) for x in chart.labels]
        if chart.spec.log:
            for x, y, style in zip(xs, _means(values), own, strict=True):
                axes.plot(x, y if y > 0 else math.nan, **_point(style))
        else:
            bars = axes.bar(xs, _means(values), 0.8 / len(chart.series))
            for bar, style in zip(bars, own, strict=True):
                bar.set(**_fill(style))
        _intervals(axes, xs, values, "black")
    if chart.spec.log and len(chart.series) > 1:
        for x in range(1, len(chart.labels), 2):
            axes.axvspan(x - 0.5, x + 0.5, color="#f3f3f3", linewidth=0, zorder=0)


def _lines(axes: Axes, chart: Chart, panel: Panel) -> None:
    for number, name in enumerate(chart.series):
        values, xs = panel.values[name, chart.spec.metric[0]], _positions(chart, number)
        style = _stroke(chart.styles[name])
        axes.plot(xs, _means(values), **style)
        _intervals(axes, xs, values, style["color"])


def _curves(axes: Axes, chart: Chart, panel: Panel) -> None:
    """One metric against another. A point without a place is left out."""
    spec = chart.spec
    for name in chart.series:
        values = panel.values[name, spec.metric[0]]
        xs = _means(panel.values[name, spec.against])
        if spec.log:
            xs = [x if x > 0 else math.nan for x in xs]
        style = _stroke(chart.styles[name])
        axes.plot(xs, _means(values), **style)
        _intervals(axes, xs, values, style["color"])
    if spec.log and axes.dataLim.x1 > 0:
        axes.set_xscale("log")
        axes.xaxis.set_minor_formatter(ticker.NullFormatter())
        if axes.dataLim.x1 < 100 * axes.dataLim.x0:
            axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(ticker.FuncFormatter(lambda x, _: _tick(x)))
    axes.grid()
    axes.set_xlabel(x_label(chart))


def _stack(axes: Axes, chart: Chart, panel: Panel) -> None:
    below = [0.0] * len(chart.labels)
    for number, metric in enumerate(chart.spec.metric):
        heights = [each.mean if each else 0.0 for each in panel.values["", metric]]
        if metric not in chart.hidden or any(heights):
            style = _fill(of_part(number))
            axes.bar(_positions(chart, 0), heights, 0.7, bottom=below, **style)
        below = [a + b for a, b in zip(below, heights, strict=True)]
    axes.use_sticky_edges = False


def _latency(axes: Axes, chart: Chart, panel: Panel) -> None:
    for number, name in enumerate(chart.series):
        xs, colour = _positions(chart, number), chart.styles[name].colour
        levels = [_means(panel.values[name, metric]) for metric in chart.spec.metric]
        if chart.spec.log:
            levels = [[y if y > 0 else math.nan for y in each] for each in levels]
        axes.vlines(xs, levels[0], levels[-1], colour, linewidth=1.2)
        for index, level in enumerate(levels):
            axes.plot(xs, level, color=colour, **_dot(index))


_KINDS: dict[str, Callable[[Axes, Chart, Panel], None]] = {
    "bars": _bars,
    "lines": _lines,
    "stack": _stack,
    "latency": _latency,
}


def _mark_missing(axes: Axes, chart: Chart, panel: Panel) -> None:
    for number, name in enumerate(chart.series):
        values = panel.values[name, chart.spec.metric[0]]
        for x, value in zip(_positions(chart, number), values, strict=True):
            if value is None:
                where = axes.get_xaxis_transform()
                axes.text(
                    x, 0.02, "\N{MULTIPLICATION SIGN}", transform=where, ha="center"
                )


def _mark_unrecovered(axes: Axes, chart: Chart, panel: Panel) -> None:
    spec = chart.spec
    for number, name in enumerate(chart.series):
        xs = (
            _means(panel.values[name, spec.against])
            if spec.against
            else _positions(chart, number)
        )
        parts = zip(
            *(_means(panel.values[name, each]) for each in spec.metric), strict=True
        )
        tops = [sum(each) if spec.kind == "stack" else max(each) for each in parts]
        for x, y, mark in zip(xs, tops, panel.marks[name], strict=True):
            if not mark:
                continue
            # A value that a log axis cannot show still gets its mark.
            shown_at = y > 0 or (y == 0 and not spec.log)
            where = axes.transData if shown_at else axes.get_xaxis_transform()
            axes.annotate(
                mark,
                (x, y if shown_at else 0),
                (0, 2),
                where,
                "offset points",
                ha="center",
                color="#A33C00",
                fontsize=10,
            )


def _frame(axes: Axes, chart: Chart, inches: float) -> None:
    spec, labels = chart.spec, [_short(label) for label in chart.labels]
    step = math.ceil(len(labels) / 20) if spec.x == NUMBER else 1
    places, labels = range(0, len(labels), step), labels[::step]
    widest = max((len(a + b) / 2 for a, b in itertools.pairwise(labels)), default=0)
    crowded = (widest + 1) * len(labels) * 0.066 > inches - 0.6
    slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(places, labels, **(slant if crowded else {}))
    margin = 0.3 if spec.kind == "lines" else 0.6
    axes.set_xlim(-margin, len(chart.labels) - 1 + margin)
    axes.grid(axis="y")
    axes.set_xlabel(x_label(chart))
    if chart.has_mean:
        axes.axvline(len(labels) - 1.5, color="#888888", linewidth=0.6, linestyle=":")
        axes.get_xticklabels()[-1].set_fontweight("bold")
    if _is_ratio(chart):
        axes.axhline(1, color="black", linewidth=0.6, zorder=1.5)


def _is_ratio(chart: Chart) -> bool:
    """Whether 1, not 0, is what the values are read against."""
    return bool(chart.spec.relative_to) or chart.spec.metric == ["slowdown"]


def _scale(axes: Axes, chart: Chart) -> None:
    """The panels share one y axis."""
    drawn = [
        each.mean
        for panel in chart.panels
        for (_, metric), values in panel.values.items()
        if metric in chart.spec.metric
        for each in values
        if each is not None
    ]
    positive = [each for each in drawn if each > 0]
    if chart.spec.log and positive:
        low, high = min(positive), max(positive)
        base = 2 if high / low <= 300 and 0.1 < low < 50 else 10
        axes.set_yscale("log", base=base)
        if base == 2:
            axes.yaxis.set_major_locator(ticker.LogLocator(2, numticks=12))
        elif high / low < 100:
            axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_minor_formatter(ticker.NullFormatter())
    elif min(drawn, default=0) >= 0 and not (
        chart.spec.kind == "lines" and _is_ratio(chart)
    ):
        axes.set_ylim(0, axes.get_ylim()[1] * 1.02)
    axes.yaxis.set_major_formatter(ticker.FuncFormatter(lambda y, _: _tick(y)))


def _tick(value: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "K")):
        if abs(value) >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"
