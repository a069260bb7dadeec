"""Warns of a baseline or a setting that flatters the schemes."""

import logging
from collections.abc import Mapping

from secnvm.core.plugins import Use
from secnvm.nvmm.engines import Stats
from secnvm.nvmm.job import Job

# Trees that agree in these differ in height only because they were told to.
_SHAPE = ("tree", "counters", "tree_arity", "capacity")
# With fewer flushes to an instruction, a walk of the tree for each takes under 2% of
# even the quickest run.
_RARE_FLUSHES = 1e-5

_warn = logging.getLogger(__name__).warning


def matters(stats: Stats, bulk: str) -> bool:
    """Whether the long runs that this statistic counts are too many to ignore."""
    return stats[bulk] > _RARE_FLUSHES * stats["instructions"]


def point_out(job: Job, name: str, baseline: Use, stats: Stats) -> None:
    theirs = baseline.params
    lower = [
        scheme
        for scheme in job.schemes
        if (own := job.use(scheme).params)
        and all(own[key] == theirs.get(key) for key in _SHAPE)
        and int(own["tree_levels"]) < int(theirs["tree_levels"])
    ]
    if lower:
        _warn(
            f"the tree of {', '.join(lower)} has fewer levels than the "
            f"{theirs['tree_levels']} of the baseline, {name}, so part of any gain "
            "is due to that; --set tree_levels=auto gives all the same tree"
        )
    if matters(stats, "bulk_flushes"):
        _warn(
            "there are runs of 16 flushes or more to a fence. The simulated core "
            "makes them one at a time, where a real one overlaps them, so the "
            "baseline is too slow and hides part of each scheme's cost"
        )


def point_out_empty_epochs(job: Job, stats: Mapping[str, Stats]) -> None:
    if job.params.values()["flush"] != "explicit":
        return
    spared = [
        scheme
        for scheme in job.schemes
        if job.use(scheme).params["persist_on"] == "store"
        and (own := stats[scheme])["persistent_stores"]
        and not own["flushes"]
        and own["persists"] == own["writeback_persists"]
    ]
    if spared:
        _warn(
            "the measured run flushes nothing, so with flush=explicit no epoch of "
            f"{', '.join(spared)} persists any of its stores"
        )
