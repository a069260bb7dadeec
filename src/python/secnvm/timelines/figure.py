"""A timeline as a figure: a panel a scheme, a row a persist, a bar a step."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from secnvm.errors import InputError
from secnvm.timelines.spans import MEANINGS, Kind, Life, Recording, spans

MOST_PERSISTS = 2000

# Okabe and Ito's colours for what costs time, and greys for mere waiting.
_COLOURS: dict[Kind, str] = {
    "queued": "#E8E8E8",
    "overflow": "#CC79A7",
    "miss": "#D55E00",
    "held": "#B4B4B4",
    "hash": "#0072B2",
    "coalesced": "#009E73",
    "commit": "#F0E442",
}
# Every other level, so that the steps can be counted.
_PALE_HASH = "#56B4E9"
_ROOT = "#000000"
_STYLE: dict[Any, Any] = {"font.size": 8, "pdf.fonttype": 42, "text.parse_math": False}


def draw(timeline: Recording) -> Figure:
    if max(map(len, timeline.persists.values())) > MOST_PERSISTS:
        raise InputError(
            f"a figure holds at most {MOST_PERSISTS} persists; a .json holds more"
        )
    with matplotlib.rc_context(_STYLE):
        count = len(timeline.persists)
        figure = Figure(figsize=(7, 0.9 + 1.7 * count), layout="constrained")
        shown: set[Kind] = set()
        for index, (scheme, lives) in enumerate(timeline.persists.items(), 1):
            axes = figure.add_subplot(count, 1, index)
            axes.set_title(scheme, loc="left", fontweight="bold")
            shown |= _panel(axes, lives, timeline.params["mac_latency"])
        figure.axes[-1].set_xlabel(
            "cycles since the first persist; each panel has its own scale"
        )
        keys = [
            Patch(color=_COLOURS[kind], label=text)
            for kind, text in MEANINGS.items()
            if kind in shown
        ]
        keys.append(Patch(color=_ROOT, label="hashing the root"))
        figure.legend(handles=keys, loc="outside lower center", ncols=4, frameon=False)
        figure.suptitle(
            timeline.workload + ", a synthetic profile" * timeline.synthetic
        )
    return figure


def save(timeline: Recording, path: Path, kind: str) -> None:
    with matplotlib.rc_context(_STYLE):
        draw(timeline).savefig(path, format=kind, dpi=200)


def _panel(axes: Axes, lives: Sequence[Life], mac_latency: int) -> set[Kind]:
    shown: set[Kind] = set()
    rows = [list(spans(life, mac_latency)) for life in lives]
    # The roots of a forest lie below level 1.
    top = min((span.level for row in rows for span in row if span.level), default=1)
    for row, parts in enumerate(rows, 1):
        origin = lives[0]["captured"]
        shown.update(span.kind for span in parts)
        axes.broken_barh(
            [(span.start - origin, span.end - span.start) for span in parts],
            (row - 0.42, 0.84),
            facecolors=[_colour(span.kind, span.level, top) for span in parts],
            linewidth=0,
        )
    axes.set_xlim(left=0)
    axes.set_ylim(max(len(lives), 1) + 0.6, 0.4)
    axes.set_ylabel("persist")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    for side in ("top", "right"):
        axes.spines[side].set_visible(False)
    return shown


def _colour(kind: Kind, level: int, top: int) -> str:
    if level == top:
        return _ROOT
    return _PALE_HASH if level and level % 2 == 0 else _COLOURS[kind]
