"""`secnvm run`: what crash-consistent integrity costs a workload on secure NVMM."""

import logging
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from secnvm._native import nvmm
from secnvm.files import StrPath
from secnvm.modes import Mode
from secnvm.nvmm import metrics, workloads
from secnvm.nvmm.job import Job
from secnvm.progress import Reporter
from secnvm.records import Record, Results
from secnvm.settings import Settings, Value
from secnvm.values import Count

if TYPE_CHECKING:
    from secnvm.tables import Block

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
    engine: str | None = None,
    skip: Count | None = None,
    warmup: Count | None = None,
    instructions: Count | None = None,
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
        engine: "replay" (the default) or "gem5".
        skip: Instructions to pass over first.
        warmup: Instructions to simulate after those, unmeasured.
        instructions: Instructions to measure: all, or 10M of a profile.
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
    options = {
        "scheme": scheme,
        "engine": engine,
        "skip": skip,
        "warmup": warmup,
        "instructions": instructions,
    }
    settings = Settings(nvmm.default_params(), config, options, params, overrides)
    job = Job(
        workload, settings, DEFAULT_SCHEMES, stdin=stdin, stdout=stdout, jobs=jobs
    )
    schemes = list(dict.fromkeys([*job.schemes, metrics.BASELINE]))
    stats = job.simulate(schemes, outdir, progress, checkpoint)
    params_used = job.params.values()
    fault = params_used["fault"]
    if fault != "none" and params_used["crash_points"] == "none":
        logging.getLogger(__name__).warning(
            f"fault={fault} was never injected: no line that it alters was read"
        )
    return Results(
        job.record("run", name, metrics.derive(stats[name], stats[metrics.BASELINE]))
        for name in job.schemes
    )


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
    metrics=metrics.declared,
    describe=_describe,
)
