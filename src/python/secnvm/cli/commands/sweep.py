import sys
from typing import Annotated

import typer

from secnvm.cli import options
from secnvm.errors import InputError, RunError

_FAILURES_SHOWN = 10


def command(
    study: Annotated[
        str, typer.Argument(metavar="STUDY.toml", help="The study.", show_default=False)
    ],
    output: options.Folder = None,
    jobs: options.Processes = None,
    scheduler: options.Scheduler = None,
    scheme: options.Scheme = None,
    plugins: options.Plugin = None,
    assignments: options.Set = None,
    scale: options.Scale = None,
    cache: options.Cache = None,
    check: Annotated[
        bool, typer.Option("--check", help="Validate and count, but run nothing.")
    ] = False,
) -> None:
    """Run a study: workloads, schemes and swept parameters. It resumes if killed."""
    from pathlib import Path

    from secnvm.cli.estimate import progress_with_estimate
    from secnvm.studies.plot_spec import shown
    from secnvm.studies.runner import sweep

    if not output and not check:
        raise InputError("name a folder for the results with -o DIR")
    with progress_with_estimate() as report:
        done = sweep(
            study,
            output or ".",
            jobs=jobs,
            scheduler=scheduler,
            params=options.parameters(assignments, None),
            scale=1 if scale is None else scale,
            cache=cache,
            schemes=scheme or None,
            plugins=plugins or [],
            check=check,
            progress=report,
        )
    runs, failed = len(done.rows), done.failed
    if check:
        print(f"The study is valid: {runs:,} runs, {done.reused:,} of them kept.")
        return
    table = shown(Path(output or ".") / "results.csv")
    print(
        f"{runs:,} runs: {runs - done.reused - len(failed):,} made, "
        f"{done.reused:,} kept from before, {len(failed):,} failed. Wrote {table}"
    )
    for row in [*failed[:_FAILURES_SHOWN], *done.violated[:_FAILURES_SHOWN]]:
        where = ", ".join(f"{name}={shown(row[name])}" for name in done.dimensions)
        print(f"{row['status']}: {where}: {shown(row['message'])}", file=sys.stderr)
    if failed:
        raise RunError(f"{len(failed):,} of {runs:,} runs failed; see {table}")
    if done.violated:
        raise RunError(
            f"in {len(done.violated):,} of {runs:,} runs a scheme broke its guarantee; "
            f"see {table}"
        )
