"""The published designs, each on as much of its paper's machine as we know.

What the page says of an order comes from the runs. simulator.md is fixed text.
"""

import itertools
import statistics
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from reproduction.parts import Part, Table, Tables
from secnvm.core import markdown

# A column's heading, and its number for a scheme.
Columns = Mapping[str, Callable[[str], float]]

_INTRODUCTION = """\
[The designs](../../docs/rivals.md) are our own code. Tests hold each to the counts that
follow from its paper, and [the checker](../../docs/check.md) to its guarantee. This
page adds two checks from outside.

## The order of the designs on each paper's machine

Each study has as much of a paper's machine as we know. We have neither its programs nor
its run lengths, so only the order can be compared. Each table is in the paper's order,
from the fastest. The baseline of AMNT's and Anubis's papers is a secure write-back
memory that overlaps its tree updates. Their workloads here make no flushes, so `eadr`
is just that.

`bfs` is only the start of a search here, the league's `bfs_start`. That is a test of
evictions, and [a whole search](../limits/README.md#a-whole-search) can have another
order. Take slowdowns within 3% of each other as [tied](../../docs/league.md#method)."""


def _slowdown(runs: Table, **where: object) -> Callable[[str], float]:
    return lambda scheme: runs.one("slowdown", scheme=scheme, **where)


def _by_workload(runs: Table) -> Columns:
    return {f"`{w}`": _slowdown(runs, workload=w) for w in runs.labels("workload")}


def order(schemes: Sequence[str], columns: Columns) -> str:
    """Says where ours is not the order of `schemes`, in which the numbers rise."""
    breaks = [
        f'`{first}` is not ahead of `{second}` under "{heading}"'
        + (", but ties with it" if number(first) < 1.03 * number(second) else "")
        for heading, number in columns.items()
        for first, second in itertools.combinations(schemes, 2)
        if number(first) >= number(second)
    ]
    if breaks:
        return f"The order differs from the paper's: {'; '.join(breaks)}."
    return "The order is the paper's."


def _table(corner: str, schemes: Sequence[str], columns: Columns, digits: int) -> str:
    rows = [
        [f"`{scheme}`", *(f"{each(scheme):.{digits}f}" for each in columns.values())]
        for scheme in schemes
    ]
    return markdown.table([corner, *columns], rows)


def _amnt(runs: Table) -> list[str]:
    published = {"leaf": 1.08, "amnt": 1.16, "strict": 2.39}
    maps = {"Pages together": "first_touch", "Pages at random": "random"}
    ours = {name: _slowdown(runs, page_map=each) for name, each in maps.items()}

    def share(part: str, whole: str, scheme: str) -> list[float]:
        own = (runs.at(scheme=scheme, page_map=each).one for each in maps.values())
        return [one(part) / max(one(whole), 1) for one in own]

    together, scattered = share("subtree_persists", "persists", "amnt")
    merged = max(share("pcm_merged_writes", "nvm_writes", "strict"))
    text = (
        f"{order(list(published), ours)} With pages together {together:.0%} of the "
        f"writes fall in the fast subtree, and with pages at random {scattered:.0%}. "
        "Inside that subtree `amnt` makes `leaf`'s writes, and can be a little faster "
        "because its updates stop at the subtree's root."
    )
    if max(runs.values("slowdown", scheme="strict")) < published["strict"]:
        text += (
            " `strict` costs less than published. Nothing here waits for an eviction, "
            f"and the device merges as many as {merged:.0%} of its writes."
        )
    columns = {"Published, on PARSEC": published.__getitem__} | ours
    return [_table("`bfs`, over `eadr`", list(published), columns, 3), text]


def _anubis(runs: Table) -> list[str]:
    schemes, ours = ("osiris", "agit", "agit, read", "strict"), _by_workload(runs)
    return [
        _table("Slowdown over `eadr`", schemes, ours, 3),
        f"{order(schemes, ours)} `agit, read` has `agit_mode=read`. The paper's "
        "abstract puts Anubis 2% behind Osiris. The rest of the order, and the "
        "machine, are as we recall them.",
    ]


def _star(runs: Table) -> list[str]:
    published = {"star": 1.08, "asit": 2, "strict": 9}
    kernels = [runs.at(workload=each) for each in runs.labels("workload")]

    def ratio(own: Table, metric: str) -> Callable[[str], float]:
        return lambda s: own.one(metric, scheme=s) / own.one(metric, scheme="sgx")

    def share(own: Table) -> float:
        hits, misses = (
            own.one(f"bitmap_{x}", scheme="star") for x in ("hits", "misses")
        )
        return hits / max(hits + misses, 1)

    ours = {
        f"`{own.fixed['workload']}` {word}": ratio(own, metric)
        for word, metric in (("writes", "nvm_writes"), ("slowdown", "cycles"))
        for own in kernels
    }
    gaps = sorted(
        own.one("cycles", scheme="sgx") / own.one("persists", scheme="sgx")
        for own in kernels
    )
    each_line = statistics.fmean(
        own.one("nvm_writes", scheme="strict") / own.one("persists", scheme="strict")
        for own in kernels
    )
    columns = {"Published writes": published.__getitem__} | ours
    return [
        _table("Over `sgx`", list(published), columns, 2),
        "The published 9 is not over `sgx` but for each line written, and counted so "
        f"ours is {each_line:.1f}. {order(list(published), ours)}",
        "The cache of STAR's bitmap covers 3.5 MiB of data, and "
        "these kernels write at random over about 50 MiB. It hits at most "
        f"{max(map(share, kernels)):.0%} of the time, where the paper has 75%, and "
        "each miss is a read and a write.",
        "The paper's `star` and `asit` lose 2% and 11% of their speed. Eight of our "
        f"kernels persist a line every {gaps[0]:.0f} to {gaps[-1]:.0f} cycles under "
        "`sgx`, and [one channel cannot take more]"
        "(../limits/README.md#star-with-more-channels), so each further write costs "
        "time.",
    ]


def _morphable(runs: Table) -> list[str]:
    schemes, ours = (
        ("morphable", "SC-64", "vault", "synergy", "sgx"),
        _by_workload(runs),
    )
    overflows = max(runs.values("counter_overflows"))
    return [
        _table("Slowdown over `insecure`", schemes, ours, 2),
        "The first three have MACs that cost nothing. Their paper has `morphable` 6.3% "
        f"faster than SC-64 and 13.5% faster than VAULT. {order(schemes[:3], ours)}",
        "Synergy's paper has it 20% faster than an SGX-style memory. "
        f"{order(schemes[3:], ours)}",
        "These runs are far shorter than the paper's, and "
        + (
            f"at most {overflows:,} counter blocks overflow in one."
            if overflows
            else "no counter block overflows."
        ),
    ]


def _forests(runs: Table) -> list[str]:
    schemes, ours = ("dbmf", "sbmf", "sp"), _by_workload(runs)
    return [
        _table("Synthetic profiles, over `secure_wb`", schemes, ours, 1),
        "The paper's point is that each takes fewer hashes a persist than the next. "
        f"{order(schemes, ours)} We could not read its figures for 4 KiB. The tree "
        "has `tree_levels=auto`, which is a level fewer than in [PLP's study]"
        "(../plp/README.md), so `sp` costs less than there.",
    ]


def _text(tables: Tables) -> str:
    sections = {
        "AMNT": _amnt(tables["amnt"]),
        "Anubis": _anubis(tables["anubis"]),
        "STAR": _star(tables["star"]),
        "Morphable Counters and Synergy": _morphable(tables["morphable"]),
        "Bonsai Merkle Forests": _forests(tables["forests"]),
    }
    text = [_INTRODUCTION]
    for title, paragraphs in sections.items():
        text += [f"### {title}", *paragraphs]
    return "\n\n".join([*text, Path(__file__).with_name("simulator.md").read_text()])


PART = Part(title="The published designs, checked against their sources", text=_text)
