from typing import Annotated

import typer

from secnvm.cli import options
from secnvm.cli.options import option


def command(
    context: typer.Context,
    workload: options.NvmmWorkload = None,
    outputs: Annotated[
        list[str] | None,
        option(
            "FILE",
            "A .json for Perfetto, or a .png, .pdf or .svg. Repeatable.",
            "-o",
            "--output",
        ),
    ] = None,
    scheme: options.Scheme = None,
    persists: Annotated[
        str | None, option("N", "Show the first N persists that are measured (24).")
    ] = None,
    assignments: options.Set = None,
    seed: options.Seed = None,
    config: options.Config = None,
    engine: options.Engine = None,
    skip: options.Skip = None,
    warmup: options.Warmup = None,
    instructions: options.Instructions = None,
    stdin: options.Stdin = None,
    stdout: options.Stdout = None,
) -> None:
    """Export a run's persists as a Perfetto timeline or a figure."""
    from secnvm import timelines
    from secnvm.cli.output import progress_bar
    from secnvm.errors import InputError

    load = options.workload_or_program(context, workload)
    if not outputs:
        raise InputError("name a file to write, with -o FILE.json or -o FILE.png")
    options.protect_inputs(outputs, load, config, stdin)
    for output in outputs:
        timelines.check_output(output)
    with progress_bar() as progress:
        recorded = timelines.timeline(
            load,
            scheme or None,
            persists=persists,
            engine=engine,
            skip=skip,
            warmup=warmup,
            instructions=instructions,
            config=config,
            params=options.parameters(assignments, seed),
            stdin=stdin,
            stdout=stdout,
            progress=progress,
        )
    for output in outputs:
        recorded.save(output)
        print(f"wrote {output}")
