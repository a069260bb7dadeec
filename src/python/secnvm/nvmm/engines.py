"""The two engines behind one call. Both give the same statistics by name."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from secnvm import kernels
from secnvm._native import nvmm
from secnvm._native.base import ParamSet
from secnvm.building.plugins import Library
from secnvm.core.files import StrPath
from secnvm.errors import InputError
from secnvm.nvmm.passes import Stats as Stats
from secnvm.nvmm.passes import by_name
from secnvm.nvmm.workloads import (
    Mix,
    Profile,
    Program,
    Region,
    Trace,
    Workload,
    reads_once,
)
from secnvm.progress import Progress, Reporter

ENGINES = ("replay", "gem5")


@dataclass(frozen=True)
class Outcome:
    stats: dict[str, Stats]
    gem5_version: str | None = None
    sampled: dict[str, nvmm.Sampling] = field(default_factory=dict)


def on_replay(
    workload: Workload,
    schemes: list[str],
    params: ParamSet,
    region: Region,
    jobs: int,
    progress: Reporter,
    samples: int,
) -> Outcome:
    if params.values()["cores"] != 1:
        from secnvm.nvmm import threads

        return Outcome(
            threads.replay(workload, schemes, params, region, jobs, progress)
        )
    if isinstance(workload, Mix):
        from secnvm.nvmm import mixes

        return Outcome(mixes.replay(workload, schemes, params, region, jobs, progress))
    # The caches hold other lines where flushes are ignored.
    ignoring = [each for each in schemes if nvmm.ignores_flushes(each, params)]
    heeding = [each for each in schemes if each not in ignoring]
    if ignoring and heeding and reads_once(workload):
        raise InputError(
            f"{ignoring[0]} ignores flushes and {heeding[0]} does not, so each needs "
            f"its own pass, and the input of {workload.name} can be read only once; "
            "give a file"
        )
    results = {
        each.scheme: each
        for some in (heeding, ignoring)
        if some
        for each in _one_pass(workload, some, params, region, jobs, progress, samples)
    }
    return Outcome(
        {name: by_name(results[name].stats) for name in schemes},
        sampled={
            name: each.sampling for name, each in results.items() if each.sampling
        },
    )


def _one_pass(
    workload: Trace | Program | Profile,
    schemes: list[str],
    params: ParamSet,
    region: Region,
    jobs: int,
    progress: Reporter,
    samples: int,
) -> list[nvmm.RunResult]:
    progress(Progress("skipping" if region.skip else "starting"))
    with workload.open(params, region) as stream:
        end = stream.skip + region.warmup + region.instructions
        total = end if region.instructions else None
        return nvmm.replay(
            stream.source,
            params,
            schemes,
            skip=stream.skip,
            warmup=region.warmup,
            instructions=region.instructions,
            samples=samples,
            threads=jobs,
            progress=lambda done: progress(
                Progress("replaying", done, total, "instructions")
            ),
        )


def on_gem5(
    workload: Workload,
    schemes: list[str],
    params: ParamSet,
    region: Region,
    jobs: int,
    outdir: StrPath | None,
    progress: Reporter,
    checkpoint: StrPath | None,
    plugins: Sequence[Library],
    samples: int = 0,
) -> Outcome:
    if not isinstance(workload, Program):
        raise InputError(
            f"gem5 runs programs, and {workload.name} is a {workload.kind}; give a "
            "kernel, or a program after --, or use --engine replay"
        )
    from secnvm import gem5

    progress(Progress("starting"))
    unset = [
        s.name for s in params.specs() if s.by_scheme and not params.is_set(s.name)
    ]
    results = gem5.run_program(
        workload.command_line(params),
        schemes,
        {
            k: v
            for k, v in params.values().items()
            if k not in (*kernels.PARAMS, *unset)
        },
        skip=region.skip,
        warmup=region.warmup,
        instructions=region.instructions or None,
        samples=samples,
        stdin=workload.stdin,
        stdout=workload.stdout,
        outdir=None if outdir is None else Path(outdir),
        checkpoint=None if checkpoint is None else Path(checkpoint),
        jobs=jobs,
        plugins=plugins,
        progress=lambda activity: progress(Progress(activity)),
        # A kernel then gives the same cycles in any shell.
        script_options=["--empty-environment"] if workload.kind == "kernel" else [],
    )
    return Outcome(results.stats, results.version, results.sampled)
