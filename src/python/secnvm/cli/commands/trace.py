from typing import Annotated

import typer

from secnvm.cli import options
from secnvm.cli.options import option
from secnvm.errors import InputError


def command(
    context: typer.Context,
    output: Annotated[str, option("FILE", "The trace to write.", "-o", "--output")],
    stray: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="KERNEL | -- PROGRAM",
            help="A built-in kernel, or a program and its arguments.",
            show_default=False,
        ),
    ] = None,
    engine: Annotated[
        str, option("NAME", "valgrind (default), or gem5 to record its core's timing.")
    ] = "valgrind",
    skip: options.Skip = None,
    instructions: Annotated[
        str | None, option("N", "Record N instructions; all by default.")
    ] = None,
    assignments: options.Set = None,
    seed: options.Seed = None,
    stdin: options.Stdin = None,
    stdout: options.Stdout = None,
    store_values: Annotated[
        bool, typer.Option("--values", help="Record the bytes of each store.")
    ] = False,
    finish: Annotated[
        bool, typer.Option("--finish", help="Let the program run on to its end.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Record a program's memory trace, for 'secnvm run' to replay."""
    import dataclasses
    import json
    from contextlib import nullcontext

    from secnvm import kernels
    from secnvm.cli.output import progress_bar
    from secnvm.cli.process import noting_sigterm
    from secnvm.core import files, values
    from secnvm.nvmm.workloads import MOST_CORES
    from secnvm.progress import Progress
    from secnvm.tracing import tracer

    program = options.program(context)
    params = options.parameters(assignments, seed)
    in_gem5 = values.choose("engine", engine, tracer.ENGINES) == "gem5"
    interleave = False
    if not in_gem5 and "cores" in params:
        interleave = values.count("cores", params.pop("cores"), 1, MOST_CORES) > 1
    words = [values.canonical(word) for word in stray or []]
    if program is None and len(words) == 1 and words[0] in kernels.KERNELS:
        # gem5 checks the others, which describe its system.
        own = params if in_gem5 else kernels.own_params(params)
        program = kernels.command(words[0], own)
        params = {k: v for k, v in params.items() if k not in kernels.PARAMS}
    elif program is None or stray:
        raise InputError(
            "give the program last, after --: trace -o FILE -- PROGRAM; or name a "
            f"kernel: {', '.join(kernels.KERNELS)}"
        )
    elif params and not in_gem5:
        raise InputError(
            "--set and --seed apply to a kernel or gem5; a program takes only cores"
        )
    if output == "-":
        raise InputError("-o takes a file or a named pipe, not '-'")
    inputs = [*files.of_command(program), *options.inputs(None, None, params)]
    for written in (output, stdout):
        files.refuse_overwrite(written, *inputs)
    first = 0 if skip is None else values.count("skip", skip)
    limit = (
        None if instructions is None else values.count("instructions", instructions, 1)
    )
    sigterm = nullcontext() if in_gem5 else noting_sigterm()
    with progress_bar() as report, sigterm as stop:
        if report is not None:
            report(Progress("tracing"))
        summary = tracer.trace(
            program,
            output,
            skip=first,
            instructions=limit,
            stdin=stdin,
            stdout=stdout,
            values=store_values,
            finish=finish,
            engine=engine,
            params=params if in_gem5 else None,
            interleave=interleave,
            stop=stop,
        )
    if as_json:
        print(json.dumps(dataclasses.asdict(summary), indent=2), flush=True)
        return
    from secnvm.core import tables

    counts = (
        f"{summary.loads:,} loads, {summary.stores:,} stores "
        f"({summary.stack_stores:,} to the stack)",
        f"{summary.flushes:,} flushes, {summary.fences:,} fences, "
        f"{summary.syncs:,} syncs",
    )
    title = tables.plain(f"{output}: {summary.instructions:,} instructions", "bold")
    tables.show([title, *map(tables.plain, counts)])
