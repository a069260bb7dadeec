"""The words on a figure. An axis names its unit, and a ratio what it divides by."""

import itertools
import re

from secnvm.figures.chart import Chart
from secnvm.nvmm.sampling import PHASE
from secnvm.studies.plot_spec import percentile_of, shown

# Metrics whose declared unit says too little.
_SPELLED = {
    "ipc": "instructions per cycle",
    "ppki": "persists per 1,000 instructions",
    "wear_per_minstr": "writes to the hottest line per million instructions",
    "ops_per_s": "operations per second",
    "iops": "I/Os per second",
}


def y_label(chart: Chart) -> str:
    spec = chart.spec
    if spec.ylabel:
        return shown(spec.ylabel)
    name = spec.metric[0]
    if len(spec.metric) > 1 or spec.kind == "latency":
        columns = zip(*(each.split("_") for each in spec.metric), strict=False)
        shared = itertools.takewhile(lambda words: len(set(words)) == 1, columns)
        name = "_".join(words[0] for words in shared) or "total"
    unit = chart.units.get(spec.metric[0], "")
    if spec.relative_to:
        words = "time" if name == "cycles" else _bare(name)
        words = f"({words} / {_bare(spec.per)})" if spec.per else words
        reference = ", ".join(
            f"under {shown(label)}" if key == "scheme" else f"at {key}={shown(label)}"
            for key, label in spec.relative_to.items()
        )
        return f"{words} / {words} {reference}"
    if spec.per:
        above = _quantity(name, unit)
        return f"{above} / {_quantity(spec.per, chart.units.get(spec.per, ''))}"
    if name in ("slowdown", PHASE):
        return f"time / time under {chart.baseline or 'the baseline'}"
    return _quantity(name, unit)


def x_label(chart: Chart) -> str:
    """Empty where the ticks say it all."""
    spec = chart.spec
    if spec.xlabel:
        return shown(spec.xlabel)
    if spec.against:
        return _quantity(spec.against, chart.units.get(spec.against, ""))
    if spec.x in ("workload", "scheme"):
        return ""
    return dimension(chart, spec.x, chart.labels)


def dimension(chart: Chart, name: str, labels: list[str]) -> str:
    """With its unit, unless the labels bring their own, as 4KiB does."""
    unit = chart.units.get(name)
    bare = all(re.fullmatch(r"[\d.]+[KMG]?", each) for each in labels)
    return shown(f"{name} ({unit})" if unit and bare and unit != name else name)


def part_names(chart: Chart) -> list[str]:
    """The metrics without the words that all of them share."""
    if chart.spec.kind == "latency":
        return [f"p{percentile_of(metric)}" for metric in chart.spec.metric]
    words = [metric.split("_") for metric in chart.spec.metric]
    for end in (0, -1):
        while min(map(len, words)) > 1 and len({each[end] for each in words}) == 1:
            for each in words:
                each.pop(end)
    return [" ".join(each) for each in words]


def _bare(metric: str) -> str:
    return re.sub(r"_(mb_s|per_s|us|ms|s|nj|cycles)$", "", metric).replace("_", " ")


def _quantity(metric: str, unit: str) -> str:
    if metric in _SPELLED:
        return _SPELLED[metric]
    if unit in ("", metric):
        return metric.replace("_", " ")
    return f"{_bare(metric)} ({unit})"
