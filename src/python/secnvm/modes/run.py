"""`secnvm run`: what crash-consistent integrity costs a workload on secure NVMM."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from secnvm._native import nvmm
from secnvm._native.base import ParamSet
from secnvm.core import values
from secnvm.core.files import StrPath
from secnvm.core.mode import Metric, Mode
from secnvm.core.plugins import Libraries, PluginPaths, Use
from secnvm.core.record import Record
from secnvm.core.results import Results
from secnvm.core.settings import Settings, Value
from secnvm.core.values import Count
from secnvm.errors import InputError
from secnvm.nvmm import fairness, metrics, released, sampling, windows, workloads
from secnvm.nvmm.engines import Stats
from secnvm.nvmm.job import Job, job_settings
from secnvm.nvmm.metrics import BASELINE
from secnvm.progress import Reporter

if TYPE_CHECKING:
    from secnvm.core.tables import Block

# Fixed, so that a scheme added later does not change what a script prints.
DEFAULT_SCHEMES = (
    "insecure",
    "secure_wb",
    "unordered",
    "sp",
    "pipeline",
    "o3",
    "coalescing",
)


def run(
    workload: workloads.WorkloadName,
    scheme: str | Sequence[str] | None = None,
    *,
    baseline: str | Mapping[str, Any] | None = None,
    engine: str | None = None,
    skip: Count | None = None,
    warmup: Count | None = None,
    instructions: Count | None = None,
    samples: Count | None = None,
    plugins: PluginPaths | None = None,
    config: StrPath | None = None,
    params: Mapping[str, Value] | None = None,
    stdin: StrPath | None = None,
    stdout: StrPath | None = None,
    outdir: StrPath | None = None,
    checkpoint: StrPath | None = None,
    jobs: Count | None = None,
    progress: Reporter | None = None,
    **overrides: Value,
) -> Results:
    """Simulates a workload under each scheme, and returns a record for each.

    Args:
        workload: A kernel's or a statistical profile's name, a trace's path, a
            list that holds a program and its arguments, or a mix() of those.
        scheme: One name, "a,b" or a list. The default is DEFAULT_SCHEMES.
        baseline: The scheme by whose cycles `slowdown` divides: "secure_wb", or
            what a record's provenance holds under this name.
        engine: "replay" (the default) or "gem5".
        skip: Instructions to pass over first.
        warmup: Instructions to simulate after those, unmeasured.
        instructions: Instructions to measure: all, or 10M of a profile.
        samples: "auto" or a number: covers those with short detailed windows, as
            finely as so many evenly spaced ones would, and adds an interval.
        plugins: C++ files of your own schemes and parts, compiled on first use.
        config: A TOML file of parameters and of the options above.
        params: Parameters, which override the file's.
        stdin: The file that a program reads as its standard input.
        stdout: The file for a program's output, in place of standard error.
        outdir: A folder in which to keep gem5's own output.
        checkpoint: A folder from which gem5 restores the end of the
            fast-forward, or else in which it saves it.
        jobs: Threads of replay, or copies of gem5. Results do not depend on it.
        progress: Called now and then with a Progress.
        **overrides: Parameters, which override all others: mac_latency=80.

    Raises:
        InputError: Something given here, or in a file, is wrong.
        RunError: The input was good, but the run failed.
    """
    given = dict(locals())
    settings = job_settings(given, nvmm.default_params, "baseline", "samples")
    if checkpoint is not None:
        released.follow_checkpoint(settings.params, checkpoint)
    job = Job(
        workload, settings, DEFAULT_SCHEMES, stdin=stdin, stdout=stdout, jobs=jobs
    )
    found = against_baseline(
        job,
        settings,
        given,
        lambda each: job.simulate(each, outdir, progress, checkpoint),
    )
    windows.point_out(job, found.baseline_stats)
    fairness.point_out(job, *found.baseline, found.baseline_stats)
    fairness.point_out_empty_epochs(job, found.stats)
    if found.baseline_windows is not None:
        windows.point_out_estimates(job, found.stats, found.baseline_windows)
    _point_out_attacks(job.params, found.stats)
    return Results(
        job.record("run", each, found.stats[each], found.baseline)
        for each in job.schemes
    )


@dataclass(frozen=True)
class Comparison:
    """The metrics of a job's schemes, and the baseline that `slowdown` divides by."""

    stats: dict[str, Stats]
    baseline: tuple[str, Use]
    baseline_stats: Stats
    baseline_windows: nvmm.Sampling | None


def against_baseline(
    job: Job,
    settings: Settings,
    given: Mapping[str, Any],
    simulate: Callable[[list[str]], Mapping[str, Stats]],
) -> Comparison:
    name, stored = settings.option(
        "baseline", partial(_baseline, job), _baseline(job, BASELINE)
    )
    if _fits(job, name, stored):
        stats = simulate(list(dict.fromkeys([*job.schemes, name])))
        other, against = job, stats[name]
    else:
        stats = simulate(job.schemes)
        other = _job_apart(given, name, stored)
        against = other.simulate([name], None, given["progress"])[name]
    derived = {k: metrics.derive(each, against["cycles"]) for k, each in stats.items()}
    for scheme, own in job.sampled.items():
        each = derived[scheme]
        each |= sampling.derive(
            each["slowdown"], each["instructions"], own, other.sampled[name]
        )
    used = other.use(name)
    if other is not job:
        used = replace(used, params=dict(stored))
    return Comparison(derived, (name, used), against, other.sampled.get(name))


def _baseline(job: Job, given: object) -> tuple[str, Mapping[str, Any]]:
    """Its name, and the parameters that a record has stored for it."""
    stored: Mapping[str, Any] = (
        given if isinstance(given, Mapping) else {"scheme": given}
    )
    known = nvmm.schemes(job.plugins.libraries)
    return values.choose("scheme", stored.get("scheme"), known), stored.get(
        "params", {}
    )


def _fits(job: Job, name: str, stored: Mapping[str, Any]) -> bool:
    """Whether the baseline gets its stored parameters from the job's."""
    with suppress(InputError):
        return stored.items() <= job.use(name).params.items()
    return not stored


def _job_apart(given: Mapping[str, Any], name: str, params: Mapping[str, Any]) -> Job:
    """A baseline with other parts than the scheme's cannot share its settings."""
    quiet = {k: v for k, v in params.items() if not k.startswith("export_")}
    own = {
        "scheme": name,
        "baseline": name,
        "params": released.PARAMS | quiet,
        "overrides": {},
    }
    arguments = {"samples": None, **given, **own}
    settings = job_settings(arguments, nvmm.default_params, "baseline", "samples")
    return Job(
        given["workload"],
        settings,
        [name],
        stdin=given["stdin"],
        stdout=None,
        jobs=given["jobs"],
    )


def _point_out_attacks(params: ParamSet, stats: Mapping[str, Stats]) -> None:
    """An attack that is detected ends the run, so this run has detected none."""
    fault = params.values()["fault"]
    if fault == "none" or params.values()["crash_points"] != "none":
        return
    warn = logging.getLogger(__name__).warning
    if missed := [name for name, each in stats.items() if each.get("attacks")]:
        warn(f"fault={fault} went undetected under {', '.join(missed)}")
    else:
        warn(f"fault={fault} was never injected: no line that it alters was read")


def _metrics(plugins: Libraries) -> list[Metric]:
    return [*metrics.declared(plugins), *sampling.METRICS]


def _describe(records: Sequence[Record]) -> list["Block"]:
    # Rich is slow to import, and a run for JSON never needs it.
    from secnvm.nvmm.report import describe

    return describe(records)


MODE = Mode(
    name="run",
    summary="What crash-consistent integrity costs a workload on secure NVMM.",
    simulate=run,
    default_schemes=DEFAULT_SCHEMES,
    schemes=nvmm.schemes,
    workloads=workloads.built_in,
    default_params=nvmm.default_params,
    metrics=_metrics,
    params_for=nvmm.params_for,
    guarantee=nvmm.guarantee,
    baseline=BASELINE,
    released_params=released.PARAMS,
    describe=_describe,
)
