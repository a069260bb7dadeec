"""The measurements behind the manual's limits and advice.

The prose says only what was run. What came out is in the tables.
"""

import subprocess
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from reproduction import ROOT, STUDIES, needed
from reproduction.parts import Part, Table, Tables
from secnvm.building import nvmain
from secnvm.core import markdown
from secnvm.gem5.binary import find_gem5


def _prepare() -> Sequence[str]:
    with needed():
        find_gem5()
        nvmain.load()
    program = ROOT / "build/inputs/stream"
    program.parent.mkdir(parents=True, exist_ok=True)
    gcc = ["gcc", "-O2", "-static", f"-I{ROOT}/include"]
    subprocess.run([*gcc, STUDIES / "inputs/stream.c", "-o", program], check=True)
    return []


def _table(runs: Table, by: str, columns: Mapping[str, Callable[[Any], str]]) -> str:
    """A row for each label of one dimension. A column makes its cell from the label."""
    rows = [
        [f"`{label}`", *(cell(label) for cell in columns.values())]
        for label in runs.labels(by)
    ]
    return markdown.table([by.capitalize(), *columns], rows)


def _longer(league: Table, longer: Table) -> str:
    def slowdown(runs: Table, workload: str) -> float:
        return runs.one("slowdown", scheme="agit", workload=workload)

    columns: dict[str, Callable[[str], str]] = {
        "The league's length": lambda w: f"{slowdown(league, w):.3f}x",
        "Longer": lambda w: f"{slowdown(longer, w):.3f}x",
        "Change": lambda w: f"{slowdown(longer, w) / slowdown(league, w) - 1:+.1%}",
    }
    return _table(longer, "workload", columns)


def _search(league: Table, search: Table) -> str:
    start = league.at(workload="bfs_start")
    columns: dict[str, Callable[[str], str]] = {
        "`bfs_start`": lambda s: f"{start.one('slowdown', scheme=s):.2f}x",
        "Whole search": lambda s: f"{search.one('slowdown', scheme=s):.2f}x",
        "Its 95% interval": lambda s: " to ".join(
            f"{search.one(f'slowdown_{end}', scheme=s):.2f}x" for end in ("low", "high")
        ),
    }
    return _table(search, "scheme", columns)


def _amnt(league: Table) -> str:
    def own(metric: str, workload: str, scheme: str = "amnt") -> float:
        return league.one(metric, workload=workload, scheme=scheme)

    columns: dict[str, Callable[[str], str]] = {
        "Persists in the fast subtree": lambda w: (
            f"{own('subtree_persists', w) / own('persists', w):.0%}"
        ),
        "NVM writes, over those of `leaf`": lambda w: (
            f"{own('nvm_writes', w) / own('nvm_writes', w, 'leaf'):.2f}x"
        ),
    }
    return _table(league, "workload", columns)


def _scheduler(runs: Table) -> str:
    def spread(device: str) -> Callable[[str], str]:
        def cell(scheme: str) -> str:
            found = runs.values("slowdown", scheme=scheme, device=device)
            return f"{min(found):.3f}x to {max(found):.3f}x"

        return cell

    columns = {f"`device={each}`": spread(each) for each in runs.labels("device")}
    return _table(runs, "scheme", columns)


def _channels(runs: Table) -> str:
    def gap(**where: object) -> Callable[[str], str]:
        one = runs.at(**where).one
        return lambda s: f"{one('cycles', scheme=s) / one('persists', scheme=s):.1f}"

    columns = {
        f"`{workload}`, `channels={count}`": gap(workload=workload, channels=count)
        for workload in runs.labels("workload")
        for count in runs.labels("channels")
    }
    return _table(runs, "scheme", columns)


def _nontemporal(runs: Table) -> str:
    def cycles(scheme: str) -> Callable[[str], str]:
        return lambda e: f"{runs.one('cycles', scheme=scheme, engine=e):,}"

    def over(baseline: str) -> Callable[[str], str]:
        ours, theirs = (runs.at(scheme=each).one for each in ("sp", baseline))
        return lambda e: f"{ours('cycles', engine=e) / theirs('cycles', engine=e):.1f}x"

    columns = {f"Cycles, `{each}`": cycles(each) for each in runs.labels("scheme")}
    columns |= {f"`sp` over `{each}`": over(each) for each in ("insecure", "secure_wb")}
    return _table(runs, "engine", columns)


def _placement(runs: Table) -> str:
    def change(seed: int) -> Callable[[str], str]:
        new, old = (
            runs.at(seed=seed, page_map=each).one for each in ("random", "first_touch")
        )
        return lambda d: f"{new('cycles', device=d) / old('cycles', device=d) - 1:+.1%}"

    return _table(runs, "device", {f"Seed {s}": change(s) for s in runs.labels("seed")})


def _text(tables: Tables) -> str:
    league = tables["league"]
    return f"""
Each section backs a limit or a piece of advice in the manual. The first four use
[the league's machine](../../docs/league.md#method), and their slowdowns are over
`insecure`. Unless a section names seeds, it has one, so its last digit may differ from
the league's mean of three.

## A longer stretch

The slowdown of `agit` on the league's workloads, and on longer stretches of the same
kernels. [The last table](#studies) has the lengths.

{_longer(league, tables["longer"])}

## A whole search

The slowdown on the start of `bfs`, which the league runs, and on a whole search of the
same graph. The whole search is [sampled](../../docs/sampling.md).

{_search(league, tables["search"])}

## AMNT with pages at random

`amnt` writes more for a persist outside its fast subtree. The league places the pages
of `btree` and `pagerank` at random, and those of the other two together.

{_amnt(league)}

## The device's scheduler

The lowest and the highest slowdown over the seeds, on the start of `bfs`. It makes no
flushes, and with `ideal_metadata=true` no metadata cache misses, so these schemes only
delay the requests of a plain memory. Below 1, the secure memory is the faster one. The
ideal device has no scheduler.

{_scheduler(tables["scheduler"])}

## STAR with more channels

The cycles from one persist to the next, with eight cores on
[the STAR paper's machine](../rivals/README.md#star). A number that falls with more
channels was bound by the device. `star` and `asit` also update a small tree for each
persist, and so cannot go below the time of one hash, `mac_latency`.

{_channels(tables["channels"])}

## Non-temporal stores

[A loop of nothing but non-temporal stores](../../configs/studies/inputs/stream.c) runs
in both engines. Only gem5 fetches the line of each store.

{_nontemporal(tables["nontemporal"])}

## NVMain and the placement of pages

The change in cycles from the default placement to `page_map=random`, for a short run of
`hash_table` under `coalescing`. The built-in device, `pcm`, and NVMain read
[the same config](../../configs/nvmain/pcm.config).

{_placement(tables["placement"])}
"""


PART = Part(title="The measurements behind the limits", text=_text, prepare=_prepare)
