"""Warns of a run whose slowdown may not be its workload's."""

import logging
from collections.abc import Mapping

from secnvm._native import nvmm
from secnvm.nvmm import fairness, sampling, workloads
from secnvm.nvmm.engines import Stats
from secnvm.nvmm.job import Job

# Fewer than these cannot fill the default LLC at a usual rate of misses.
_WARM = 50_000_000
# A whole workload shorter than this is a test of a mechanism, and not a program.
_REAL = 1_000_000
# In a smaller metadata cache, what is evicted depends on the persists in flight.
_ROOMY = 32 << 10
# Of a time of the PCM, whose write takes over 200 ns.
_SLOWER_NS = 10

_warn = logging.getLogger(__name__).warning


def point_out(job: Job, baseline: Stats) -> None:
    # A profile has no phases, and begins warm.
    if not isinstance(job.load, workloads.Program | workloads.Trace):
        return
    region, measured = job.region, baseline["instructions"]
    how = "without --skip and --instructions" if job.samples else "with --samples auto"
    whole = f"run all of it {how}"
    cut = measured >= region.instructions > 0
    if cut:
        _warn(
            f"these {measured:,} instructions are one window of the {job.load.kind}, "
            f"and another may give a far other slowdown; {whole}"
        )
    if region.skip and region.warmup + measured < _WARM:
        _warn(f"--skip leaves the caches cold; add --warmup 50M, or {whole}")
    if measured >= _REAL and not baseline["persists"]:
        advice = f"; {whole}" if cut or region.skip else ""
        _warn(
            "the baseline wrote nothing back, since all that was written still lay "
            f"in the caches at the end, so it paid for no write{advice}"
        )


def _has_slow_device(job: Job) -> bool:
    values = job.params.values()
    if values["device"] != "pcm":
        return False
    usual = job.plugins.default_params().values()
    times = [n for n in values if n.startswith("pcm_t") and n != "pcm_trefi"]
    return str(values["pcm_page_policy"]).startswith("close") or any(
        float(values[name]) > float(usual[name]) + _SLOWER_NS for name in times
    )


def point_out_estimates(
    job: Job, stats: Mapping[str, Stats], baseline: nvmm.Sampling
) -> None:
    if cold := [name for name in job.schemes if not job.sampled[name].warmed_scheme]:
        _warn(
            f"under {', '.join(cold)}, any state of the scheme's own was warmed only "
            "in the windows: wear is left out, and of its own statistics only counts "
            "are scaled to the whole run"
        )
    values = job.params.values()
    caches = ["metadata_cache"]
    if values["metadata_cache"] == "separate":
        caches = ["counter_cache", "mac_cache", "bmt_cache"]
    if tiny := [name for name in caches if int(values[name]) < _ROOMY]:
        _warn(
            f"with so small a {' and '.join(tiny)}, evictions depend on timing, which "
            "warming lacks, so the metadata's misses, writes and wear may be far off; "
            "leave --samples out to count them"
        )
    if baseline.uncut_share > sampling.AIM:
        _warn(
            f"{baseline.uncut_share:.0%} of the work lies in long string instructions, "
            "which gem5 cannot cut into windows, so no interval holds; raise "
            "sample_window, or leave --samples out"
        )
    if blind := [name for name in job.schemes if job.sampled[name].seen_traffic < 0.5]:
        _warn(
            f"under {', '.join(blind)} the windows missed most of the device's reads "
            "or writes, so its own figures, such as cell writes, may be far off; "
            "leave --samples out to count them"
        )
    # A scheme that ignores flushes counts none.
    if synced := any(
        fairness.matters(each, "bulk_lines")
        and each["detailed_instructions"] < each["instructions"]
        for each in stats.values()
    ):
        _warn(
            "flushed or non-temporal lines come in long runs, as at a sync, and the "
            "windows may miss how the queues fill around those; so an interval or "
            "another estimate may not hold: confirm the result without --samples"
        )
    if slow := _has_slow_device(job) and any(
        each["detailed_instructions"] < each["instructions"] for each in stats.values()
    ):
        _warn(
            "on a PCM that is slower than the default, windows may not bring its "
            "write queue to the true state, so a slowdown may lie far outside its "
            "interval: confirm the result without --samples"
        )
    margins = {}
    # A rough price for a persist.
    hash_cycles = int(values["mac_latency"])
    for name in job.schemes:
        unfilled = sampling.unfilled(job.sampled[name], baseline)
        unseen = job.sampled[name].unseen_persists
        if abs(unseen) * hash_cycles > sampling.AIM * stats[name]["cycles"]:
            _warn(
                f"under {name} the persists come in bursts that too few windows saw, "
                "so neither its interval nor its other estimates hold; leave "
                "--samples out"
            )
        elif unfilled > sampling.BIAS:
            _warn(
                f"queues were still filling in the windows, which widens the interval "
                f"of {name} by {unfilled:.0%}; raise sample_lead"
            )
        elif not (synced or slow) and (slowdown := stats[name]["slowdown"]):
            margins[name] = stats[name]["slowdown_high"] / slowdown - 1
    widest = max(margins, key=margins.__getitem__, default=None)
    if job.samples == "auto" and widest and round(margins[widest], 3) > sampling.AIM:
        _warn(
            f"the interval of {widest} is {margins[widest]:.1%} either way, and auto "
            f"aims at {sampling.AIM:.0%}; try --samples "
            f"{sampling.enough_for_aim(margins[widest])}, where auto is "
            f"{sampling.count('auto')}"
        )
