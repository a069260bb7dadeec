"""Means over seeds, with Student's 95% confidence intervals."""

import functools
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    mean: float
    # Half the interval's width; None from one sample.
    margin: float | None = None


def estimate(samples: Sequence[float]) -> Estimate:
    if len(samples) == 1:
        return Estimate(samples[0])
    error = statistics.stdev(samples) / math.sqrt(len(samples))
    return Estimate(statistics.fmean(samples), student_t95(len(samples) - 1) * error)


@functools.cache
def student_t95(freedom: int) -> float:
    """The t that |T| stays below with probability 0.95."""
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        middle = (low + high) / 2
        if _central_probability(middle, freedom) < 0.95:
            low = middle
        else:
            high = middle
    return math.sqrt(freedom) * math.tan(low)


def _central_probability(angle: float, freedom: int) -> float:
    """P(|T| < sqrt(freedom) tan(angle)): a finite series for whole degrees."""
    odd = freedom % 2
    term, total = math.cos(angle) if odd else 1.0, 0.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    total *= math.sin(angle)
    return (angle + total) * 2 / math.pi if odd else total
