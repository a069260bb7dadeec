"""Warns of what would make a disk's figures mislead."""

import logging
from collections.abc import Callable, Mapping

from secnvm._native import block
from secnvm._native.base import ParamSet
from secnvm.block.workloads import Workload
from secnvm.core import unused

_Metrics = Mapping[str, float]
_Values = Mapping[str, bool | int | float | str]
_PAGE_BYTES = 4096
_POLICY_PARAMS = {
    "batch": ("batch_size",),
    "pac": ("queue_entries", "queue_low_mark", "background_rate", "queue_override"),
}
_warn = logging.getLogger(__name__).warning


def point_out(load: Workload, params: ParamSet, stats: Mapping[str, _Metrics]) -> None:
    _unused(load, params, stats)
    given = params.values()

    def schemes(test: Callable[[_Metrics], object]) -> str:
        return ", ".join(name for name, metrics in stats.items() if test(metrics))

    if given["attack"] != "none" and (spared := schemes(lambda m: not m["attacks"])):
        needs = (
            "an update that waits for PAC's worker"
            if given["attack"] == "delay"
            else "a read that it can spoil"
        )
        _warn(
            f"attack={given['attack']} never struck {spared}: it needs {needs} after "
            f"attack_after={given['attack_after']} I/Os"
        )
    if bound := schemes(lambda m: m["time_metadata_us"] > _work(m) / 2):
        _warn(
            f"metadata I/O takes most of the time of {bound}, so the result depends on "
            "the cache, metadata_layout and warmup_ios more than on hashing"
        )
    asked = given["cache_size"]
    if asked != "auto" and (larger := schemes(lambda m: m["cache_bytes"] > int(asked))):
        _warn(
            f"the cache of {larger} is larger than cache_size, since each shard's "
            "holds at least one path of whole pages; see cache_bytes"
        )
    channels = int(given["device_channels"])
    if greedy := schemes(lambda m: _channels_used(m) > 1.1 * channels):
        _warn(
            f"{greedy} would keep more than device_channels={channels} busy, since "
            "metadata I/O takes no channel; set device_iops to bound it"
        )
    timed = given["arrival"] == "trace"
    if slow := schemes(lambda m: m["overloaded"]):
        _warn(
            f"{slow} cannot keep up with the trace at speed={given['speed']:g}, so "
            "its latency grows with the trace's length"
        )
    queued = timed or int(given["io_depth"]) > 1
    if queued and int(given["threads"]) < channels and not given["overlap"]:
        _warn(
            "without overlap=true a thread has one request at the device at a time, "
            f"so device_channels={channels} are not all used"
        )
    if not timed and (stalled := schemes(lambda m: m["flush_share"] > 0.1)):
        _warn(
            f"flushes take over a tenth of the run of {stalled}, and with "
            "arrival=closed the latency of reads and writes leaves them out; see "
            "flush_share and flush_latency_mean_us"
        )
    if owing := schemes(_owes_much):
        _warn(
            f"the dirty pages left by {owing} would add over a tenth to the time or "
            "the bytes written, and are not counted; see unpaid_s, and compare "
            "designs with fsync_period or a longer warmup_ios"
        )
    if short := schemes(lambda m: _cannot_reach_limits(m, given)):
        _warn(
            f"{short} cannot reach device_mb_s or device_iops with at most "
            f"{_at_device(given)} I/O at the device at a time; raise device_channels, "
            "and threads or io_depth with overlap=true"
        )
    fitted = given["lookup_us"] == _usual()["lookup_us"]
    if fitted and int(given["tree_arity"]) > 2 and _trees(stats):
        _warn(
            f"a wide tree's time depends on lookup_us={given['lookup_us']:g}, which is "
            "fitted to the DMT authors' code and not measured; try lookup_us=0 too"
        )
    if schemes(lambda m: m.get("points") and not m["flushes"] + m["fua_writes"]):
        _warn(
            "the measured I/Os have no flush and no write with FUA, so "
            "silent_corruptions=0 tests nothing about them; set fsync_period"
        )


def _work(metrics: _Metrics) -> float:
    return sum(value for name, value in metrics.items() if name.startswith("time_"))


def _ios(metrics: _Metrics) -> float:
    return metrics["reads"] + metrics["writes"] + metrics["trims"]


def _channels_used(metrics: _Metrics) -> float:
    each = metrics["time_device_us"] + metrics["time_metadata_us"]
    busy = _ios(metrics) * (each - metrics["wait_limits_us"]) / 1e6
    return busy / metrics["elapsed_s"] if metrics["elapsed_s"] else 0


def _owes_much(metrics: _Metrics) -> bool:
    sent = metrics["write_amplification"] * metrics["bytes_written"]
    return (
        metrics["unpaid_s"] > metrics["elapsed_s"] / 10
        or metrics["unpaid_writes"] * _PAGE_BYTES > sent / 10
    )


def _at_device(given: _Values) -> int:
    """The most requests that can be at the device together."""
    channels, threads = int(given["device_channels"]), int(given["threads"])
    if not given["overlap"]:
        return min(channels, threads)
    if given["arrival"] == "trace":
        return channels
    return min(channels, threads * int(given["io_depth"]))


def _cannot_reach_limits(metrics: _Metrics, given: _Values) -> bool:
    # A measured device has gaps, and its limits are the best of any size and depth.
    if given["device_read_gap_us"] != "none" or given["device_write_gap_us"] != "none":
        return False
    each_us = metrics["time_device_us"]
    if metrics["wait_limits_us"] >= each_us / 100:
        return False
    least_us = _ios(metrics) * each_us / _at_device(given)
    ios = _ios(metrics) + metrics["metadata_reads"] + metrics["metadata_writes"]
    most = {
        "device_mb_s": (metrics["bytes_read"] + metrics["bytes_written"]) / least_us,
        "device_iops": 1e6 * ios / least_us,
    }
    shares = [rate / float(given[name]) for name, rate in most.items() if given[name]]
    return bool(shares) and max(shares) < 0.99


def _trees(stats: Mapping[str, _Metrics]) -> bool:
    """Whether any scheme has a tree of `tree_arity`."""
    return any(m["verifies_freshness"] for name, m in stats.items() if name != "verity")


def _usual() -> _Values:
    params = block.default_params()
    block.resolve_params(params)
    return params.values()


def _unused(load: Workload, params: ParamSet, stats: Mapping[str, _Metrics]) -> None:
    given, defaults = params.values(), block.default_params()

    def note(applies: object, why: str, *names: str) -> None:
        if applies:
            unused.warn(params, defaults, names, why)

    note(load.format, "on a trace", "io_size", "read_ratio")
    note(not load.format, "on a generated workload", "scale_to_capacity")
    note(load.name.strip().lower() == "oltp", "on oltp", "io_size")
    note(given["arrival"] == "trace", "with arrival=trace", "io_depth")
    note(given["arrival"] != "trace", "without arrival=trace", "speed")
    note(given["cache_size"] != "auto", "with cache_size", "cache_ratio")
    usual = _usual()
    for scheme in stats:
        own = block.params_for(scheme, params).values()
        ignored = [name for name in usual if usual[name] != given[name] != own[name]]
        note(ignored, f"on {scheme}", *ignored)
    tags = ("integrity_mode", "integrity_tag_size")
    note("integrity" not in stats, "without the scheme integrity", *tags)
    splays = [name for name in usual if name.startswith("splay_")]
    # A plug-in's tree may splay too.
    still = stats.keys() <= block.schemes().keys() - {"dmt"}
    note(still, "without the scheme dmt", *splays)
    trees = any(metrics["verifies_freshness"] for metrics in stats.values())
    note(not trees, "without a tree", "shards")
    for policy, names in _POLICY_PARAMS.items():
        note(given["policy"] != policy, f"without policy={policy}", *names)
