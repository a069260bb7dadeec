"""Slowdown against recovery time, in a panel for each `persist_on`.

A scheme is a line from the smaller capacity to the larger, and is named at the
right, since many schemes lie close together. Its times stand beside its name,
which tells apart those of one slowdown. Its colour is that of every other figure,
and the shape of its markers is its guarantee.
"""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from secnvm._native import nvmm
from secnvm.figures import styles
from secnvm.leagues import tables
from secnvm.leagues.standings import Standings
from secnvm.studies.table import Row

# Shorter recoveries are drawn here: nothing boots that fast.
_LEAST_S = 1e-6
_LABEL_INCHES = 0.135
_GREY = "#555555"
_SHAPES = "osD^vP<>Xph*"
_FAILED = "\N{DOUBLE DAGGER}"


def draw(league: Standings) -> Figure:
    panels = [
        (kind, known)
        for kind, rows in tables.by_persist_on(league)
        if (known := [row for row in rows if "slowdown" in row])
    ]
    rows = [row for _, each in panels for row in each]
    shown = dict.fromkeys(map(tables.guarantee_of, rows))
    order = [*dict.fromkeys([*tables.USUAL_GUARANTEES, *shown])]
    shapes = {g: _SHAPES[order.index(g) % len(_SHAPES)] for g in shown}
    looks = styles.of_schemes([row["scheme"] for row in rows])
    longest = max((t for row in rows for t in _times(league, row)), default=1.0)
    last = math.ceil(math.log10(max(longest, 1.0)))
    never = 10.0 ** (last + 1)

    heights = [0.4 + 1.3 * _LABEL_INCHES * len(each) for _, each in panels] or [1]
    size = (7.5, sum(heights) + 0.4 * len(heights) + 1.1)
    figure = Figure(size, layout="constrained")
    grid = figure.subplots(
        len(heights), sharex=True, squeeze=False, height_ratios=heights
    ).flatten()
    _time_axis(grid[-1], last)
    for axes, inches, (kind, own) in zip(grid, heights, panels, strict=False):
        axes.set_title(tables.title_of(kind), loc="left")
        axes.axvline(never / 10**0.5, color="#888888", linewidth=0.6, linestyle=":")
        heights_of = _scale(axes, own)
        places = _spread(heights_of, _LABEL_INCHES / inches)
        for row, place in zip(own, places, strict=True):
            colour, shape = (
                looks[row["scheme"]].colour,
                shapes[tables.guarantee_of(row)],
            )
            times = _times(league, row)
            seconds = [never] if row["recovers"] == "never" else times
            _line(axes, row, seconds, colour, shape)
            _label(axes, row, times, place, colour)
    figure.supylabel("slowdown, against insecure memory")
    _legend(figure, league, shapes)
    return figure


def _times(league: Standings, row: Row) -> list[float]:
    """One for each capacity, or none if a run failed."""
    keys = [f"recovery_time_s_{each}" for each in league.capacities]
    return [row[key] for key in keys] if row.keys() >= {*keys} else []


def _interval(row: Row) -> tuple[float, float]:
    mean: float = row["slowdown"]
    return row.get("slowdown_low", mean), row.get("slowdown_high", mean)


def _scale(axes: Axes, rows: Sequence[Row]) -> list[float]:
    """Gives the height of each row, from 0 to 1."""
    ends = [value for row in rows for value in _interval(row)]
    low, high = min(1, *ends), max(1, *ends)
    # On a linear axis, one slow scheme would crowd all the others together.
    low, high = max(low, 0.1) / 1.04, high * 1.06
    axes.set_yscale("log")
    axes.set_ylim(low, high)
    if high / low < 3:
        axes.yaxis.set_major_locator(
            ticker.MaxNLocator(min(8, 2 + len(rows)), steps=[1, 2, 5])
        )
    else:
        axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 1.5, 2, 3, 4, 5, 7)))
    axes.yaxis.set_minor_locator(ticker.NullLocator())
    axes.yaxis.set_major_formatter("{x:g}x")
    axes.grid(axis="x")
    return [math.log(row["slowdown"] / low, high / low) for row in rows]


def _spread(heights: Sequence[float], gap: float) -> list[float]:
    """The nearest places between 0 and 1, in the same order and `gap` apart."""
    order = sorted(range(len(heights)), key=heights.__getitem__)
    # Less the gaps below it, a place must only not be under the one before.
    bare = [heights[index] - n * gap for n, index in enumerate(order)]
    raised, lowered = accumulate(bare, max), [*accumulate(bare[::-1], min)][::-1]
    places, room = list(heights), 1 - len(heights) * gap
    for n, (index, up, down) in enumerate(zip(order, raised, lowered, strict=True)):
        places[index] = min(max((up + down - gap) / 2, 0), room) + (n + 0.5) * gap
    return places


def _line(
    axes: Axes, row: Row, seconds: Sequence[float], colour: str, shape: str
) -> None:
    y, edge = row["slowdown"], axes.get_xlim()[1]
    if times := [max(each, _LEAST_S) for each in seconds]:
        axes.plot(times, [y] * len(times), color=colour, linewidth=1.1)
        axes.plot(times[0], y, color=colour, **_dot(shape, hollow=True))
        axes.plot(times[-1], y, color=colour, **_dot(shape, hollow=False))
        axes.plot([max(times), edge], [y, y], ":", color=colour, linewidth=0.5)
        axes.vlines(times[-1], *_interval(row), colour, linewidth=0.8)


def _label(
    axes: Axes, row: Row, times: Sequence[float], place: float, colour: str
) -> None:
    name = row["scheme"] + f" {_FAILED}" * (row.get("verdict") == "fail")
    span = " to ".join(dict.fromkeys(map(tables.duration, times)))
    axes.annotate(
        f"{name} ({span})" if span else name,
        (1, row["slowdown"]),
        (1.06, place),
        axes.get_yaxis_transform(),
        "axes fraction",
        color=colour,
        weight="normal" if row["scheme"] in nvmm.schemes() else "bold",
        va="center",
        arrowprops={"arrowstyle": "-", "color": colour, "lw": 0.5, "relpos": (0, 0.5)}
        | {"shrinkA": 0, "shrinkB": 0},
    )


def _dot(shape: str, hollow: bool) -> dict[str, Any]:
    face = {"markerfacecolor": "white", "markersize": 6} if hollow else {}
    return {
        "marker": shape,
        "linestyle": "",
        "markersize": 3.5,
        "clip_on": False,
    } | face


def _time_axis(axes: Axes, last: int) -> None:
    powers = range(round(math.log10(_LEAST_S)), last + 1)
    labels = [tables.duration(10.0**n) if n < 0 else f"{10**n}s" for n in powers]
    labels[0] += "\nor less"
    axes.set_xscale("log")
    axes.set_xticks([10.0**n for n in (*powers, last + 1)], [*labels, "never"])
    axes.xaxis.set_minor_locator(ticker.NullLocator())
    axes.set_xlim(_LEAST_S / 10**0.5, 10 ** (last + 1.5))
    axes.set_xlabel("recovery time, with its blocks streamed")


def _legend(figure: Figure, league: Standings, shapes: dict[str, str]) -> None:
    keys = {
        name: Line2D([], [], color=_GREY, marker=shape, linestyle="", markersize=5)
        for name, shape in shapes.items()
    }
    for capacity, hollow in zip(league.capacities, (True, False), strict=True):
        name = f"{'Hollow' if hollow else 'Filled'}: at {capacity}"
        keys[name] = Line2D([], [], color=_GREY, **_dot("o", hollow))
    if any(row.get("verdict") == "fail" for row in league.rows):
        keys[f"{_FAILED} Broke its guarantee"] = Line2D([], [], linestyle="")
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=2)
