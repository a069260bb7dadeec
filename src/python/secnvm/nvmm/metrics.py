"""The ratios that are derived from an engine's statistics, alike for both."""

from secnvm._native import nvmm
from secnvm._native.base import ParamSet
from secnvm.modes import Metric
from secnvm.nvmm.engines import Stats
from secnvm.nvmm.workloads import MOST_CORES

BASELINE = "secure_wb"

_DERIVED = (
    Metric("ipc", "ratio", "instructions / cycles"),
    Metric("slowdown", "ratio", f"cycles / the cycles of {BASELINE}"),
    Metric("ppki", "ratio", "persists a thousand instructions"),
    Metric(
        "write_amplification",
        "ratio",
        "nvm_writes / nvm_writes_data; 0 if no data was written",
    ),
)


def derive(stats: Stats, baseline: Stats) -> Stats:
    instructions, cycles = stats["instructions"], stats["cycles"]
    return {
        "instructions": instructions,
        "cycles": cycles,
        "ipc": _ratio(instructions, cycles),
        "slowdown": _ratio(cycles, baseline["cycles"]),
        "ppki": _ratio(1000 * stats["persists"], instructions),
        "write_amplification": _ratio(stats["nvm_writes"], stats["nvm_writes_data"]),
    } | stats


def declared() -> list[Metric]:
    found = counted(nvmm.default_params())
    first = [found.pop(name) for name in ("instructions", "cycles")]
    return [*first, *_DERIVED, *found.values(), *_of_each_core(found)]


def _of_each_core(known: dict[str, Metric]) -> list[Metric]:
    params, profile = nvmm.default_params(), nvmm.profile_names()[0]
    params.set("llc", "2KiB")
    nvmm.resolve_params(params)
    members = [(nvmm.open_profile(profile, params), 0) for _ in range(MOST_CORES)]
    return [
        Metric(stat.name, stat.unit, stat.help)
        for stat, _ in nvmm.replay_mix(members, params, BASELINE, instructions=1)
        if stat.name not in {*known, "instructions", "cycles"}
    ]


def counted(params: ParamSet) -> dict[str, Metric]:
    """Components declare statistics as they are built, so this builds them all."""
    nvmm.resolve_params(params)
    source = nvmm.open_profile(nvmm.profile_names()[0], params)
    results = nvmm.replay(source, params, list(nvmm.schemes()), instructions=1)
    return {
        stat.name: Metric(stat.name, stat.unit, stat.help)
        for stats in results.values()
        for stat, _ in stats
    }


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
