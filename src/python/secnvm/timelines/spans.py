"""Cuts the life of one persist into consecutive spans, each with its cause."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Life = dict[str, Any]
"""A persist's `id`, `line` and `epoch`, the cycle of each event, and its `steps`."""

Kind = Literal["queued", "overflow", "miss", "held", "hash", "coalesced", "commit"]

MEANINGS: dict[Kind, str] = {
    "queued": "on the way to the WPQ",
    "overflow": "page re-encryption",
    "miss": "metadata miss",
    "held": "waiting for its turn",
    "hash": "hashing a node",
    "coalesced": "coalesced",
    "commit": "waiting to commit",
}


@dataclass(frozen=True)
class Recording:
    """Each scheme's persists, in persist order."""

    workload: str
    params: Mapping[str, Any]
    persists: Mapping[str, Sequence[Life]]
    # Whether the workload is a statistical profile.
    synthetic: bool = False


class Span(NamedTuple):
    kind: Kind
    start: int
    end: int
    # Of a hash; 1 is the root.
    level: int = 0


def spans(life: Life, mac_latency: int) -> Iterator[Span]:
    """From its capture until it is durable, without gaps or overlaps."""
    start = life["captured"]
    for kind, end, level in _ends(life, mac_latency):
        if end > start:
            yield Span(kind, start, end, level)
            start = end


def _ends(life: Life, mac_latency: int) -> Iterator[tuple[Kind, int, int]]:
    yield "queued", life["reencryption" if "reencryption" in life else "admitted"], 0
    yield "overflow", life["admitted"], 0
    yield "miss", life.get("counter_ready", 0), 0
    for level, requested, ready, done in life["steps"]:
        yield "held", requested, 0
        yield "miss", ready, 0
        yield "held", done - mac_latency, 0
        yield "hash", done, level
    yield "held", life.get("handed_over", 0), 0
    yield "coalesced" if "heir" in life else "commit", life["durable"], 0
