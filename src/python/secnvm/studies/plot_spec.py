"""What a [[plot]] table may say. It imports no matplotlib, so a sweep can check it."""

import dataclasses
import fnmatch
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from secnvm.core import values
from secnvm.errors import InputError

KINDS = ("bars", "lines", "stack", "latency")
# In a metric's name, it stands for a number that then runs along the x axis.
NUMBER = "#"
MEANS = ("geometric", "arithmetic", "none")

# The first that a mode has is its headline.
_HEADLINES = (
    "throughput_mb_s",
    "ops_per_s",
    "recovered_share",
    "recovered",
    "slowdown",
)
_PERCENTILE = re.compile(r"(.+)_p(\d\d)(\d*)(_[a-z]+)?")
_CAUSES = (
    [f"stall_{each}_cycles" for each in ("tree", "metadata", "device", "overflow")],
    ["time_*"],
)


def shown(value: object) -> str:
    """A label as text, with whatever cannot be printed spelled out."""
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def percentile_of(metric: str) -> str:
    """99.9 for latency_p999_us."""
    found = _PERCENTILE.fullmatch(metric)
    assert found is not None
    return f"{found[2]}.{found[3]}".rstrip(".")


def latency_families(metrics: Sequence[str]) -> dict[str, list[str]]:
    """The percentile metrics, under the name that they share. Latencies first."""
    families: dict[str, list[str]] = {}
    for name in metrics:
        if found := _PERCENTILE.fullmatch(name):
            families.setdefault(found[1], []).append(name)
    return {
        name: sorted(each, key=lambda metric: float(percentile_of(metric)))
        for name, each in sorted(families.items(), key=lambda x: "latency" not in x[0])
    }


def numbers_in(pattern: str, metrics: Sequence[str]) -> list[int]:
    """From the least to the greatest number for which there is such a metric."""
    shape = re.compile(r"(\d{1,4})".join(map(re.escape, pattern.split(NUMBER))))
    found = [int(each[1]) for each in map(shape.fullmatch, metrics) if each]
    if not found:
        raise InputError(f"no metric is named like {pattern!r}")
    return list(range(min(found), max(found) + 1))


def causes(metrics: Sequence[str]) -> list[str]:
    """The metrics that split a mode's lost time by cause, if it has such."""
    for patterns in _CAUSES:
        if found := [m for each in patterns for m in fnmatch.filter(metrics, each)]:
            return found
    return []


@dataclass(frozen=True, kw_only=True)
class PlotSpec:
    kind: str = ""
    metric: list[str] = field(default_factory=list)
    per: str = ""
    against: str = ""
    x: str = ""
    series: str = ""
    panels: str = ""
    where: dict[str, Any] = field(default_factory=dict)
    relative_to: dict[str, Any] = field(default_factory=dict)
    mean: str = "geometric"
    log: bool = False
    name: str = ""
    title: str = ""
    caption: str = ""
    xlabel: str = ""
    ylabel: str = ""
    width: float = 0.0
    height: float = 0.0

    @classmethod
    def parse(cls, content: object) -> "PlotSpec":
        if not isinstance(content, Mapping):
            raise InputError("a plot is a table, opened by [[plot]]")
        defaults = vars(cls())
        given = {}
        for key, value in content.items():
            name = values.choose("key", key, defaults)
            kind = type(defaults[name])
            if name == "metric" and isinstance(value, str):
                value = re.findall(r"[^,\s]+", value)
            if kind is float and type(value) is int:
                value = float(min(value, 1000))
            if not isinstance(value, kind):
                what = {bool: "true or false", dict: "a table", float: "a number"}
                raise InputError(f"{name} must be {what.get(kind, 'text')}")
            if isinstance(value, float) and not 1 <= value <= 40:
                raise InputError(f"{name} must be from 1 to 40 inches")
            given[name] = value
        return cls(**given)

    def to_dict(self) -> dict[str, Any]:
        defaults = vars(PlotSpec())
        return {k: v for k, v in dataclasses.asdict(self).items() if v != defaults[k]}

    def checked(
        self, dimensions: Mapping[str, Sequence[Any]], metrics: Sequence[str]
    ) -> "PlotSpec":
        """The same with every name known to the sweep, and every default chosen."""
        if self.name and not re.fullmatch(r"\w[\w.-]{0,99}", self.name):
            raise InputError(
                f"name is a file's name, of letters, digits, . and -; not {self.name!r}"
            )
        names = [name for name in dimensions if name != "seed"]
        numbered = len(self.metric) == 1 and NUMBER in str(self.metric[0])
        x, series, panels = (
            each and values.choose("dimension", each, names)
            for each in ("" if numbered else self.x, self.series, self.panels)
        )
        if numbered:
            if self.x not in ("", NUMBER) or self.kind in ("stack", "latency"):
                raise InputError(f"a metric with {NUMBER} is the x of bars or lines")
            x = NUMBER
        on_axis = x not in ("", "workload", "scheme")
        kind = self.kind or ("lines" if on_axis else "bars")
        kind = values.choose("kind", kind, KINDS)
        usual = {"lines": [*names[2:], "workload"], "stack": ["scheme"]}.get(kind, [])
        x = x or next((n for n in usual + names if n not in (series, panels)), names[0])
        if kind == "stack" and series:
            raise InputError("a stack's colours are its metrics, so it has no series")
        if kind != "stack" and not series:
            free = [n for n in ("scheme", *names[2:]) if n not in (x, panels)]
            series = free[0] if free else ""
        roles = [each for each in (x, series, panels) if each]
        if len(set(roles)) < len(roles):
            raise InputError("x, series and panels must differ")
        where = _selection(self.where, dimensions)
        reference = _selection(self.relative_to, {n: dimensions[n] for n in names})
        if any(len(labels) != 1 for labels in reference.values()):
            raise InputError("relative_to takes one value for each name")
        if reference and kind in ("stack", "latency"):
            raise InputError(f"relative_to is for bars and lines, not {kind}")
        chosen = [str(self.metric[0])] if numbered else self._metrics(kind, metrics)
        per = self.per and values.choose("metric", self.per, metrics)
        if not self.metric and chosen[0].endswith("_cycles") and "cycles" in metrics:
            per = per or "cycles"
        against = self.against and values.choose("metric", self.against, metrics)
        if against and (kind != "lines" or per or reference or numbered):
            raise InputError("against is for lines, without per or relative_to")
        return replace(
            self,
            against=against,
            kind=kind,
            metric=chosen,
            per=per,
            x=x,
            series=series,
            panels=panels,
            where=where,
            relative_to={name: labels[0] for name, labels in reference.items()},
            mean=values.choose("mean", self.mean, MEANS),
        )

    def _metrics(self, kind: str, known: Sequence[str]) -> list[str]:
        asked = [str(each) for each in self.metric]
        if kind == "latency":
            families = latency_families(known)
            if not families:
                raise InputError("this mode reports no percentiles")
            members = [metric for each in families.values() for metric in each]
            if asked and set(asked) <= set(members):
                return asked
            first = asked[0] if asked else next(iter(families))
            return families[values.choose("latency", first, families)]
        if kind == "stack" and not (asked := asked or causes(known)):
            raise InputError("name the metrics to stack")
        found = []
        for name in asked or [next((m for m in _HEADLINES if m in known), known[0])]:
            if not (matches := fnmatch.filter(known, values.canonical(name))):
                near = values.nearest(name, known)
                raise InputError(f"unknown metric {name!r}; the nearest is '{near}'")
            found += matches
        if kind != "stack" and len(found) > 1:
            raise InputError(f"{kind} show one metric, not {', '.join(found)}")
        return list(dict.fromkeys(found))


def _selection(
    given: Mapping[str, Any], dimensions: Mapping[str, Sequence[Any]]
) -> dict[str, list[Any]]:
    """The study's own labels for those given, in the order given."""
    chosen = {}
    for key, wanted in given.items():
        name = values.choose("dimension", key, dimensions)
        labels = {shown(label): label for label in dimensions[name]}
        texts = list(map(shown, wanted if isinstance(wanted, list) else [wanted]))
        if not texts:
            raise InputError(f"no {name} is chosen")
        texts = [t if t in labels else values.choose(name, t, labels) for t in texts]
        chosen[name] = [labels[text] for text in dict.fromkeys(texts)]
    return chosen
