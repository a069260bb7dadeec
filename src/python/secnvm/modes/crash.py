"""`secnvm crash`: crashes a run at many cycles, recovers, and judges the result."""

import logging
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from secnvm._native import nvmm
from secnvm._native.base import ParamSet
from secnvm.core import caveats, files, unused, values
from secnvm.core.files import StrPath
from secnvm.core.mode import Mode
from secnvm.core.plugins import PluginPaths
from secnvm.core.record import Record
from secnvm.core.results import Results
from secnvm.core.settings import Settings, Value
from secnvm.core.values import Count
from secnvm.errors import InputError, RunError
from secnvm.modes.run import against_baseline
from secnvm.nvmm import crash_metrics, metrics, released, violations, workloads
from secnvm.nvmm.engines import Stats
from secnvm.nvmm.job import Job, job_settings
from secnvm.progress import Reporter

if TYPE_CHECKING:
    from secnvm.core.tables import Block

DEFAULT_SCHEMES = ("sp", "pipeline")


def crash(
    workload: workloads.WorkloadName,
    scheme: str | Sequence[str] | None = None,
    *,
    baseline: str | Mapping[str, Any] | None = None,
    points: Count | Literal["all"] | None = None,
    at: Count | None = None,
    dump: StrPath | None = None,
    engine: str | None = None,
    skip: Count | None = None,
    warmup: Count | None = None,
    instructions: Count | None = None,
    plugins: PluginPaths | None = None,
    config: StrPath | None = None,
    params: Mapping[str, Value] | None = None,
    stdin: StrPath | None = None,
    stdout: StrPath | None = None,
    outdir: StrPath | None = None,
    jobs: Count | None = None,
    progress: Reporter | None = None,
    **overrides: Value,
) -> Results:
    """Crashes the workload under each scheme, and returns a record for each.

    A violation is a result and raises nothing: see secnvm.violation().

    Args:
        points: How many seeded crash points to try, or "all" (the default).
        at: Crash only at the end of this cycle.
        dump: With `at` and one scheme, a file for the recovered plaintext, which
            secnvm.MemoryImage reads.

    The other arguments and the errors are those of run(). The default schemes
    are DEFAULT_SCHEMES.
    """
    given = dict(locals())
    settings = job_settings(
        given, crash_metrics.default_params, "baseline", "points", "at"
    )
    _choose_points(settings)
    job = Job(
        workload, settings, DEFAULT_SCHEMES, stdin=stdin, stdout=stdout, jobs=jobs
    )

    def simulate(schemes: list[str]) -> dict[str, Stats]:
        if dump is None:
            return job.simulate(schemes, outdir, progress)
        if job.params.values()["crash_cycle"] == "any" or len(job.schemes) > 1:
            raise InputError("--dump saves one crash, so it needs --at and one scheme")
        files.check_writable(dump)
        with tempfile.TemporaryDirectory() as folder:
            job.params.set("probe_dir", folder)
            done = job.simulate(schemes, outdir, progress)
            job.params.set("probe_dir", "")
            try:
                with files.atomic_output(dump) as out:
                    files.fill(out, Path(folder, f"{job.schemes[0]}.image"), dump)
            except RunError as error:
                caveats.postpone(error)
        return done

    found = against_baseline(job, settings, given, simulate)
    stats, used = found.stats, found.baseline
    _point_out_empty_checks(job.params, {name: stats[name] for name in job.schemes})
    return Results(
        job.record("crash", name, crash_metrics.derive(stats[name], job.params), used)
        for name in job.schemes
    )


def _choose_points(settings: Settings) -> None:
    params = settings.params
    settings.option("points", lambda given: _set_points(params, given), None)
    if (cycle := settings.count("at", -1)) >= 0:
        params.set("crash_cycle", str(cycle))
    if params.values()["crash_points"] == "none":
        raise InputError("crash_points=none tries nothing; use `secnvm run` for that")


def _point_out_empty_checks(params: ParamSet, stats: Mapping[str, Stats]) -> None:
    """Each of these passes more easily than the check that the user had in mind."""
    warn = logging.getLogger(__name__).warning
    if not any(
        each["persistent_stores"] or each["persists"] for each in stats.values()
    ):
        warn("nothing that was measured had to persist, so recovering proves little")
    if (cycle := params.values()["crash_cycle"]) == "any":
        return
    unused.warn(params, crash_metrics.default_params(), ["crash_points"], "beside --at")
    for name, each in stats.items():
        if int(cycle) > each["cycles"]:
            warn(f"{name} ended at cycle {each['cycles']}, before the crash at {cycle}")


def _set_points(params: ParamSet, given: object) -> None:
    try:
        params.set("crash_points", values.as_text("points", given))
    except InputError as error:
        message = str(error).replace("crash_points", "points").replace(", or none", "")
        raise InputError(message) from None


def _describe(records: Sequence[Record]) -> list["Block"]:
    from secnvm.nvmm.crash_report import describe

    return describe(records)


MODE = Mode(
    name="crash",
    summary="Whether a scheme recovers from a crash at any cycle, and at what cost.",
    simulate=crash,
    default_schemes=DEFAULT_SCHEMES,
    schemes=nvmm.schemes,
    workloads=workloads.built_in,
    default_params=crash_metrics.default_params,
    metrics=crash_metrics.declared,
    params_for=nvmm.params_for,
    guarantee=nvmm.guarantee,
    baseline=metrics.BASELINE,
    broken_promise=violations.broken_promise,
    released_params=released.PARAMS,
    describe=_describe,
)
