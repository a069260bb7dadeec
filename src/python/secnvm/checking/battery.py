"""Seeded traces and machines that force the controller's rare paths.

A scenario sets sizes, latencies and the program's way of persisting. It never sets
a scheme's parts or its own parameters.
"""

import random
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

Params = Mapping[str, bool | int | float | str]

LINE, PAGE = 64, 4096
_HEAP, _STACK = 0x10000000, 0x7FFF0000


@dataclass(frozen=True)
class Step:
    """An operation of a text trace, with the instructions before it."""

    text: str
    core: int

    @property
    def operation(self) -> str:
        return self.text.splitlines()[-1][0]


@dataclass(frozen=True)
class Scenario:
    name: str
    steps: list[Step] = field(repr=False)
    params: Params


def _store(draw: random.Random, line: int, gap: int = 2) -> str:
    stack = " stack" * (line >= _STACK)
    return f"I {gap}\nS {line + 8 * draw.randrange(8):#x} 8{stack}\n"


def _persist(draw: random.Random, line: int) -> str:
    return f"{_store(draw, line)}C {line:#x}\nF\n"


def _scattered(draw: random.Random, pages: int, lines: int = 64) -> int:
    return _HEAP + PAGE * draw.randrange(pages) + LINE * draw.randrange(lines)


def _mixed(draw: random.Random, count: int, pages: int) -> Iterator[str]:
    """Every kind of operation, in bursts and pauses. Stack lines share a set."""
    for _ in range(count):
        line = _scattered(draw, pages, 12)
        yield draw.choices(
            [
                _store(draw, line),
                _store(draw, line, draw.randrange(1, 3000)),
                _store(draw, _STACK + PAGE * draw.randrange(12)),
                _persist(draw, line),
                f"{_store(draw, line)}C {line:#x}\n",
                f"I 1\nL {line:#x} 8\n",
                f"I 1\nC {line:#x}\n",
                "I 1\nF\n",
            ],
            [8, 1, 3, 2, 2, 4, 1, 1],
        )[0]


def _hot(draw: random.Random, count: int, company: float = 1) -> Iterator[str]:
    """One line overflows its counter, with another of its page in the same epoch."""
    for _ in range(count):
        if draw.random() < company:
            yield _store(draw, _scattered(draw, 1))
        yield _persist(draw, _HEAP + 9 * LINE)
        if draw.random() < 0.2:
            yield _persist(draw, _scattered(draw, 3))


def _evicted(draw: random.Random, count: int) -> Iterator[str]:
    """One line overflows with no flush: loads in its set push it out each time."""
    for _ in range(count):
        yield _store(draw, _HEAP)
        yield from (f"I 9\nL {_HEAP + PAGE * page:#x} 8\n" for page in range(1, 11))


def _long(draw: random.Random, count: int) -> Iterator[str]:
    for _ in range(count):
        yield _persist(draw, _scattered(draw, 4, 16))


def _fenced(draw: random.Random, count: int) -> Iterator[str]:
    """Tight loops of stores, their flushes and a fence."""
    for _ in range(count):
        lines = [_scattered(draw, 3, 4) for _ in range(draw.choice([1, 1, 2, 6]))]
        stores = "".join(_store(draw, line) for line in lines)
        yield stores + "".join(f"C {line:#x}\n" for line in lines) + "F\n"
        if draw.random() < 0.2:
            yield _store(draw, _STACK)


def _read_back(draw: random.Random, count: int) -> Iterator[str]:
    """Lines that persist twice, and are read again once they have left the chip."""
    lines = [_scattered(draw, 40) for _ in range(count)]
    yield from (_persist(draw, line) for line in lines * 2)
    yield "I 100K\n"
    yield from (f"I 50\nL {line:#x} 8\n" for line in lines)


def _bursts(draw: random.Random, pages: int) -> Iterator[str]:
    """With all on chip, each page's first store finds the device refusing writes."""
    lines = [_HEAP + PAGE * page + LINE * n for page in range(pages) for n in range(48)]
    yield from (f"I 2\nL {line:#x} 8\n" for line in lines)
    for order in (lines, draw.sample(lines, 60)):
        yield "I 100K\n"
        yield from (_store(draw, line) for line in order)


_SMALL_CPU: Params = {
    "l1": "1KiB",
    "l1_ways": 2,
    "l2": "2KiB",
    "l2_ways": 2,
    "llc": "4KiB",
    "llc_ways": 4,
}
_SMALL_METADATA: Params = {
    **dict.fromkeys(["counter_cache", "mac_cache", "bmt_cache"], "512B"),
    "page_map": "random",
}
_SMALL: Params = {**_SMALL_CPU, **_SMALL_METADATA}
_SLOW_DEVICE: Params = {"pcm_write_queue": 8, "pcm_min_writes": 2}
_DURABLE: Params = {"fence": "durable", "epoch_size": 0}
_SHARED: Params = {**_SMALL_CPU, "address_space": "shared"}

Program = Callable[[random.Random], Iterator[str]]

# Each with a program for each core.
_SCENARIOS: dict[str, tuple[list[Program], Params]] = {
    "the default machine": ([lambda d: _mixed(d, 300, 6)], {}),
    "tiny caches": ([lambda d: _mixed(d, 400, 24)], _SMALL),
    "tiny queues": (
        [lambda d: _mixed(d, 300, 8)],
        {**_SMALL, **_SLOW_DEVICE, "wpq_entries": 2, "ptt_entries": 2},
    ),
    "a slow device": ([lambda d: _mixed(d, 300, 16)], {**_SMALL, **_SLOW_DEVICE}),
    "bursts that outrun the device": (
        [lambda d: _bursts(d, 4)],
        {**_SLOW_DEVICE, "mac_latency": 4},
    ),
    "tuples that are later than their roots": (
        [lambda d: _mixed(d, 200, 8)],
        {
            "mac_cache": "64B",
            "aes_latency": 900,
            "mac_latency": 4,
            "epoch_size": 4,
            "ett_entries": 4,
        },
    ),
    "epochs larger than the WPQ": (
        [lambda d: (_store(d, _scattered(d, 5)) for _ in range(250))],
        {**_SMALL_CPU, "epoch_size": 64, "wpq_entries": 8},
    ),
    "one hot line": ([lambda d: _hot(d, 280, 0.3)], {"wpq_entries": 2}),
    "one hot line, with tiny caches": (
        [lambda d: _hot(d, 140)],
        {**_SMALL, **_SLOW_DEVICE},
    ),
    "one hot line that is only evicted": ([lambda d: _evicted(d, 132)], _SMALL_CPU),
    "overflows that cost nothing": (
        [lambda d: _hot(d, 140)],
        {"charge_overflow": False, "wpq_entries": 2},
    ),
    "durable fences": ([lambda d: _fenced(d, 100)], _DURABLE),
    "explicit flushes": (
        [lambda d: _mixed(d, 300, 6)],
        {**_SMALL_CPU, **_DURABLE, "flush": "explicit"},
    ),
    "two cores on the same lines": (
        [lambda d: _mixed(d, 150, 2)] * 2,
        {**_SHARED, "epoch_size": 8, "wpq_entries": 4},
    ),
    "two cores with durable fences": (
        [lambda d: _fenced(d, 50), lambda d: _mixed(d, 150, 3)],
        {**_SHARED, **_DURABLE, "flush": "explicit"},
    ),
    "a long run": ([lambda d: _long(d, 5000)], {}),
}


def scenarios(seed: int) -> Iterator[Scenario]:
    """The runs that are crashed."""
    for name, (programs, params) in _SCENARIOS.items():
        yield _scenario(name, programs, params, seed)
    yield reading(seed)


def varied_params() -> set[str]:
    """Those that a scenario sets, unless the user has."""
    return {name for _, params in _SCENARIOS.values() for name in params}


def reading(seed: int) -> Scenario:
    """The one that is also attacked while the power is on."""
    return _scenario(
        "lines that are read back", [lambda d: _read_back(d, 120)], _SMALL, seed
    )


def _scenario(
    name: str, programs: list[Program], params: Params, seed: int
) -> Scenario:
    draw = random.Random(f"{seed} {name}")
    steps = [
        Step(text, core)
        for core, program in enumerate(programs)
        for text in re.findall(r"(?:I .*\n)*.*\n", "".join(program(draw)))
    ]
    return Scenario(name, steps, params)
