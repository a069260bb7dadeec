from typing import Annotated

import typer

from secnvm.cli import options
from secnvm.cli.options import option


def command(
    context: typer.Context,
    workload: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="WORKLOAD",
            help="A trace file, a statistical profile, or -- PROGRAM ARGS...",
            show_default=False,
        ),
    ] = None,
    scheme: options.Scheme = None,
    assignments: options.Set = None,
    seed: options.Seed = None,
    config: options.Config = None,
    engine: options.Engine = None,
    skip: options.Skip = None,
    warmup: options.Warmup = None,
    instructions: Annotated[
        str | None, option("N", "Measure N instructions: all, or 10M of a profile.")
    ] = None,
    stdin: options.Stdin = None,
    stdout: options.Stdout = None,
    outdir: Annotated[
        str | None, option("DIR", "Keep gem5's own output, such as stats.txt.")
    ] = None,
    jobs: Annotated[
        str | None, option("N", "Replay threads or gem5 copies; one a core by default.")
    ] = None,
    as_json: options.Json = False,
    output: options.Output = None,
) -> None:
    """Compare schemes for secure NVMM on a workload."""
    from secnvm.cli.output import simulate_and_print
    from secnvm.files import refuse_overwrite
    from secnvm.modes.run import run

    load = options.workload_or_program(context, workload)
    params = options.parameters(assignments, seed)
    refuse_overwrite(
        output, config, stdin, *([load] if isinstance(load, str) else load)
    )
    simulate_and_print(
        lambda progress: run(
            load,
            scheme or None,
            engine=engine,
            skip=skip,
            warmup=warmup,
            instructions=instructions,
            config=config,
            params=params,
            stdin=stdin,
            stdout=stdout,
            outdir=outdir,
            jobs=jobs,
            progress=progress,
        ),
        as_json,
        output,
    )
