"""The metrics of `secnvm crash`, alike for both engines."""

from collections.abc import Mapping
from typing import Any

from secnvm._native import nvmm
from secnvm._native.base import ParamSet
from secnvm.modes import Metric
from secnvm.nvmm import metrics
from secnvm.nvmm.engines import Stats

_FIRST = (
    *("points", "recovered", "wrong_plaintext", "mac_failures", "tree_failures"),
    *("order_violations", "recovery_time_s", "first_failing_cycle"),
)
_RECOVERY_TIME = Metric(
    "recovery_time_s", "s", "The longest recovery, with its blocks streamed at bus rate"
)


def default_params() -> ParamSet:
    params = nvmm.default_params()
    params.set("functional", "true")
    params.set("crash_points", "all")
    return params


def derive(stats: Stats, params: Mapping[str, Any]) -> Stats:
    stats = stats | {_RECOVERY_TIME.name: _recovery_seconds(stats, params)}
    return {name: stats[name] for name in _FIRST} | stats


def _recovery_seconds(stats: Stats, params: Mapping[str, Any]) -> float:
    """The bus and the pipelined hash unit work side by side, and then one path."""
    if not stats["recovery_hashes"]:
        return 0.0
    cycle_ns = 1 / params["clock_ghz"]
    block_ns = 0 if params["device"] == "ideal" else params["pcm_tburst"]
    streaming_ns = max(
        (stats["recovery_reads"] + stats["recovery_writes"]) * block_ns,
        stats["recovery_hashes"] * cycle_ns,
    )
    path_ns = params["tree_levels"] * params["mac_latency"] * cycle_ns
    return float(streaming_ns + path_ns) / 1e9


def declared() -> list[Metric]:
    counted = metrics.counted(default_params()) | {_RECOVERY_TIME.name: _RECOVERY_TIME}
    return [*(counted.pop(name) for name in _FIRST), *counted.values()]
