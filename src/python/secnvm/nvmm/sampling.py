"""What a sampled run adds to its records: a slowdown's interval and its phases."""

import bisect
import itertools
import math
from collections.abc import Sequence

from secnvm._native import nvmm
from secnvm.core import values
from secnvm.core.mode import Metric
from secnvm.errors import InputError

Samples = int | str
"""A number of windows, or "auto"."""

AIM = 0.03
PHASE = "slowdown_phase_#"
PHASES = 20

_AUTO = 1000
# For 95%, with the fewest windows that ever make up the variance.
_STUDENT = 2.06
_LEAST, _MOST = 50, 100_000
# What warming may leave wrong in the queues, as a share of the slowdown.
BIAS = 0.01

METRICS = (
    *(
        Metric(
            f"slowdown_{end}",
            "ratio",
            f"With --samples, the {end} end of slowdown's 95% interval",
            "estimated",
        )
        for end in ("low", "high")
    ),
    Metric(
        "detailed_instructions",
        "count",
        "With --samples, those in the windows and on the way into them",
        "exact",
    ),
    Metric("sample_windows", "count", "With --samples, the windows", "exact"),
    *(
        Metric(
            PHASE.replace("#", str(number)),
            "ratio",
            f"With --samples, slowdown in part {number} of {PHASES} of the run",
            "estimated",
        )
        for number in range(1, PHASES + 1)
    ),
)


def parse(given: object) -> Samples:
    if values.canonical(str(given)) == "auto":
        return "auto"
    try:
        return values.count("samples", given, _LEAST, _MOST)
    except InputError as error:
        raise InputError(str(error).replace("must be", "must be auto or")) from None


def count(samples: Samples) -> int:
    return samples if isinstance(samples, int) else _AUTO


def enough_for_aim(margin: float) -> int:
    """The --samples at which this margin of auto's would fall to AIM."""
    needed = _AUTO * ((margin - BIAS) / (AIM - BIAS)) ** 2
    return min(_MOST, 500 * math.ceil(1.2 * needed / 500))


def derive(
    slowdown: float, instructions: float, own: nvmm.Sampling, baseline: nvmm.Sampling
) -> dict[str, int | float]:
    windows, against = own.windows, baseline.windows
    all_measured = all(
        sum(w.instructions for w in each) == instructions for each in (windows, against)
    )
    margin = 0.0 if own is baseline or all_measured else _margin(own, baseline)
    phases = zip(_phases(windows), _phases(against), strict=True)
    found = [
        slowdown / (1 + margin),
        slowdown * (1 + margin),
        own.detailed_instructions,
        len(windows) - 1,
        *(part / whole if whole else 0.0 for part, whole in phases),
    ]
    return {metric.name: value for metric, value in zip(METRICS, found, strict=True)}


def _margin(own: nvmm.Sampling, baseline: nvmm.Sampling) -> float:
    """Of the ratio, as a share of it."""
    sides = (own.windows, baseline.windows)
    places = [[(w.instructions, w.weight) for w in each] for each in sides]
    errors = [[w.error for w in each] for each in sides]
    # Without flushes, or run again for its baseline, a program has other windows.
    if places[0] == places[1]:
        errors = [[a - b for a, b in zip(*errors, strict=True)]]
    variance = sum(map(_variance, errors))
    return _STUDENT * math.sqrt(variance) + BIAS + unfilled(own, baseline)


def _variance(errors: Sequence[float]) -> float:
    """What neighbouring windows share is a phase, which the strata have covered."""
    return sum((a - b) ** 2 for a, b in itertools.pairwise([0, *errors, 0])) / 2


def unfilled(own: nvmm.Sampling, baseline: nvmm.Sampling) -> float:
    """The bias that queues which were still filling may leave in a slowdown."""
    return abs(own.unfilled - baseline.unfilled)


def _phases(windows: Sequence[nvmm.Window]) -> list[float]:
    """The cycles of each of PHASES parts with equal instructions."""
    places = [0, *itertools.accumulate(w.weight * w.instructions for w in windows)]
    times = [0, *itertools.accumulate(w.weight * w.cycles for w in windows)]

    def time_at(place: float) -> float:
        at = bisect.bisect_left(places, place)
        share = (places[at] - place) / max(1, places[at] - places[at - 1])
        return times[at] - share * (times[at] - times[at - 1])

    inner = [time_at(places[-1] * part / PHASES) for part in range(1, PHASES)]
    return [b - a for a, b in itertools.pairwise([0, *inner, times[-1]])]
