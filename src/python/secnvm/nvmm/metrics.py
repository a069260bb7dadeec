"""The ratios that are derived from an engine's statistics, alike for both."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from secnvm._native import nvmm
from secnvm._native.base import ParamSet
from secnvm.core.mode import Metric
from secnvm.core.plugins import Declare, Libraries
from secnvm.errors import SecnvmError
from secnvm.nvmm.engines import Stats
from secnvm.nvmm.workloads import MOST_CORES

BASELINE = "secure_wb"

_DERIVED = (
    Metric("ipc", "ratio", "instructions / cycles"),
    Metric(
        "slowdown", "ratio", f"cycles / those of the baseline, by default {BASELINE}"
    ),
    Metric("ppki", "ratio", "persists a thousand instructions"),
    Metric(
        "write_amplification",
        "ratio",
        "nvm_writes / nvm_writes_data; 0 if no data was written",
    ),
    Metric(
        "persist_amplification",
        "ratio",
        "The same without reencryption_writes in the divisor, so overflows raise it",
    ),
    Metric(
        "wear_per_minstr",
        "ratio",
        "Cell writes to the hottest line, for a million instructions; given with "
        "cell_writes",
        "absent",
    ),
)
_THREAD_WAIT = Metric(
    "thread_wait_cycles",
    "cycles",
    "With cores in replay, the time that they waited for each other",
    "absent",
)


def derive(stats: Stats, baseline_cycles: float) -> Stats:
    instructions, cycles = stats["instructions"], stats["cycles"]
    writes, lines = stats["nvm_writes"], stats["nvm_writes_data"]
    derived = {
        "instructions": instructions,
        "cycles": cycles,
        "ipc": _ratio(instructions, cycles),
        "slowdown": _ratio(cycles, baseline_cycles),
        "ppki": _ratio(1000 * stats["persists"], instructions),
        "write_amplification": _ratio(writes, lines),
        "persist_amplification": _ratio(writes, lines - stats["reencryption_writes"]),
    }
    if "cell_writes" in stats and knows_cell_wear(stats):
        derived["wear_per_minstr"] = _ratio(1e6 * hottest_line(stats)[1], instructions)
    return derived | stats


def knows_cell_wear(stats: Mapping[str, float]) -> bool:
    """A sampled run lacks it, where the device's queue merges writes."""
    return ("pcm_wear_data" if "pcm_merged_writes" in stats else "wear_data") in stats


def hottest_line(stats: Mapping[str, float]) -> tuple[str, float]:
    """Its kind and its writes: those that reached its cells, if the device tells."""
    prefix = "pcm_wear_" if "pcm_wear_data" in stats else "wear_"
    kinds = ("data", "counter", "mac", "tree", "scheme")
    kind = max(kinds, key=lambda each: stats.get(prefix + each, 0))
    return kind, stats.get(prefix + kind, 0)


def declared(
    plugins: Libraries, declare: Declare = nvmm.default_params
) -> list[Metric]:
    found = _counted(declare(plugins), plugins)
    first = [found.pop(name) for name in ("instructions", "cycles")]
    derived = [replace(each, sampled=each.sampled or "estimated") for each in _DERIVED]
    return [*first, *derived, *found.values(), *_of_each_core(found), _THREAD_WAIT]


def _of_each_core(known: dict[str, Metric]) -> list[Metric]:
    params, profile = nvmm.default_params(), nvmm.profile_names()[0]
    params.set("llc", "2KiB")
    nvmm.resolve_params(params)
    members = [(nvmm.open_profile(profile, params), 0) for _ in range(MOST_CORES)]
    return [
        Metric(stat.name, stat.unit, stat.help, "absent")
        for stat, _ in nvmm.replay_mix(members, params, BASELINE, instructions=1)
        if stat.name not in {*known, "instructions", "cycles"}
    ]


def _counted(params: ParamSet, plugins: Libraries) -> dict[str, Metric]:
    """Components declare statistics as they are built, so this builds them all."""

    def build(scheme: str) -> list[nvmm.RunResult]:
        source = nvmm.open_profile(nvmm.profile_names()[0], params)
        return nvmm.replay(source, params, [scheme], instructions=1)

    results = [each for name in nvmm.schemes() for each in build(name)]
    for name in sorted(nvmm.schemes(plugins).keys() - nvmm.schemes().keys()):
        # What keeps a user's scheme from running is reported when it is run.
        with suppress(SecnvmError):
            results += build(name)
    return {
        stat.name: Metric(stat.name, stat.unit, stat.help, stat.sampled)
        for each in results
        for stat, _ in each.stats
    }


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
