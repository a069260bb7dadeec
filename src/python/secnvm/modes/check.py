"""`secnvm check`: holds each scheme to the guarantee that it declares."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from secnvm._native import nvmm
from secnvm.checking import examination
from secnvm.checking.examination import Subject
from secnvm.core.files import StrPath
from secnvm.core.mode import Metric, Mode
from secnvm.core.plugins import Libraries, PluginPaths
from secnvm.core.record import Record, provenance
from secnvm.core.results import Results
from secnvm.core.settings import Settings, Value
from secnvm.errors import InputError
from secnvm.nvmm import coverage, crash_metrics, released
from secnvm.nvmm.violations import CHECKS
from secnvm.progress import Progress, Reporter

if TYPE_CHECKING:
    from secnvm.core.tables import Block

# The battery chooses these.
_OWN = ("functional", "fault", "crash_", "timeline_", "probe_dir", "export_", "cores")

_COUNTED = (
    Metric("runs", "count", "Runs of the battery, without those that shrink a trace"),
    Metric("live_attacks", "count", "Kinds of attack tried while the machine ran"),
)
_KEPT = (
    *("points", "recovered", *CHECKS, "fresh_recoveries", "offline_attacks"),
    *("live_pad_reuses", "second_crashes", "resumes", *examination.LONGEST),
)


def check(
    scheme: str | Sequence[str] | None = None,
    *,
    plugins: PluginPaths | None = None,
    config: StrPath | None = None,
    params: Mapping[str, Value] | None = None,
    fixed: Sequence[str] | None = None,
    progress: Reporter | None = None,
    **overrides: Value,
) -> Results:
    """Runs the battery on each scheme, and returns a record with its `verdicts`.

    A scheme that fails raises nothing: see its record's `failures`.

    Args:
        scheme: One name, "a,b" or a list. The default is all, also the plug-ins'.
        fixed: The parameters that no scenario may change. The default is all that
            are set; repeat() needs it to set the others too.

    The other arguments and the errors are those of run().
    """
    settings = Settings(
        nvmm.default_params,
        config,
        {"scheme": scheme, "plugins": plugins},
        params,
        overrides,
    )
    given, loaded = settings.params, settings.plugins
    if fixed is None:
        fixed = [name for name in given.values() if given.is_set(name)]
    if refused := [name for name in fixed if name.startswith(_OWN)]:
        raise InputError(f"check chooses {refused[0]} itself; use `secnvm crash`")
    chosen = {name: value for name, value in given.values().items() if name in fixed}
    nvmm.resolve_params(given)
    names = settings.schemes(nvmm.schemes, list(nvmm.schemes(loaded.libraries)))
    promised = {name: nvmm.guarantee(name, given) for name in names}
    report = progress or (lambda _: None)

    def record(name: str) -> Record:
        use = loaded.use(name, nvmm.params_for(name, given))
        own = {key: value for key, value in chosen.items() if key in use.params}
        found = examination.examine(
            Subject(name, use.sources, promised[name], use.params, own),
            lambda doing: report(
                Progress(f"{name}: {doing}", names.index(name), len(names), "schemes")
            ),
        )
        made = Record(
            mode="check",
            engine="replay",
            workload="battery",
            scheme=name,
            params=use.params,
            metrics=found.metrics,
            guarantee=promised[name],
            verdicts=found.verdicts,
            failures=found.failures,
            provenance=provenance(
                source="battery",
                input_sha256=None,
                arguments={"fixed": list(chosen)},
                plugins=[use],
            ),
        )
        if not found.failures and (paths := coverage.untaken(made)):
            logging.getLogger(__name__).warning(
                f"never taken under {name}: {'; '.join(paths)}"
            )
        kept = (*(each.name for each in _COUNTED), *_KEPT)
        return replace(made, metrics={k: found.metrics.get(k, 0) for k in kept})

    return Results(map(record, names))


def _metrics(plugins: Libraries) -> list[Metric]:
    return [*_COUNTED, *(m for m in crash_metrics.declared(plugins) if m.name in _KEPT)]


def _broken_promise(record: Record) -> str | None:
    failures = (record.failures or {}).items()
    return "; ".join(f"fails {name}: {each['why']}" for name, each in failures) or None


def _describe(records: Sequence[Record]) -> list["Block"]:
    from secnvm.checking.report import describe

    return describe(records)


MODE = Mode(
    name="check",
    summary="Whether a scheme keeps its guarantee, with no workload of yours.",
    simulate=check,
    default_schemes=list(nvmm.schemes()),
    schemes=nvmm.schemes,
    workloads=dict,
    default_params=nvmm.default_params,
    metrics=_metrics,
    params_for=nvmm.params_for,
    guarantee=nvmm.guarantee,
    broken_promise=_broken_promise,
    released_params=released.PARAMS,
    describe=_describe,
)
