import sys

from secnvm.cli import options
from secnvm.errors import InputError, RunError

_PROBLEMS_SHOWN = 10


def command(
    output: options.Folder = None,
    scheme: options.Scheme = None,
    plugins: options.Plugin = None,
    assignments: options.Set = None,
    scale: options.Scale = None,
    jobs: options.Processes = None,
    scheduler: options.Scheduler = None,
    cache: options.Cache = None,
) -> None:
    """Compare all schemes, and yours, in one table and figure."""
    from secnvm.cli.estimate import progress_with_estimate
    from secnvm.leagues import league
    from secnvm.studies.plot_spec import shown

    if not output:
        raise InputError("name a folder for the results with -o DIR")
    with progress_with_estimate() as report:
        done = league(
            output,
            scheme or None,
            plugins=plugins or [],
            params=options.parameters(assignments, None),
            scale=1 if scale is None else scale,
            jobs=jobs,
            scheduler=scheduler,
            cache=cache,
            progress=report,
        )
    print(f"{done}\n\nWrote league.md, .csv, .pdf and .png into {shown(output)}")
    for problem in done.problems[:_PROBLEMS_SHOWN]:
        print(shown(problem), file=sys.stderr)
    if done.problems:
        raise RunError("a run failed, or a scheme broke its guarantee; see league.md")
