import sys
from typing import Annotated

import typer

from secnvm.cli import options
from secnvm.cli.options import option


def command(
    context: typer.Context,
    workload: options.NvmmWorkload = None,
    scheme: options.Scheme = None,
    points: Annotated[
        str | None, option("N|all", "Try N seeded crash points, or all (default).")
    ] = None,
    at: Annotated[str | None, option("CYCLE", "Crash only at this cycle.")] = None,
    dump: Annotated[
        str | None, option("FILE", "With --at, save the recovered plaintext.")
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
    outdir: options.Outdir = None,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
    output: options.Output = None,
) -> None:
    """Crash secure NVMM, recover it, and report what survived."""
    from secnvm.cli.output import simulate_and_print
    from secnvm.modes.crash import crash
    from secnvm.nvmm.violations import violation

    load = options.workload_or_program(context, workload)
    params = options.parameters(assignments, seed)
    options.protect_inputs([output, dump], load, config, stdin)
    results = simulate_and_print(
        lambda progress: crash(
            load,
            scheme or None,
            points=points,
            at=at,
            dump=dump,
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
    violations = [found for record in results if (found := violation(record))]
    if not violations:
        return
    if as_json:
        print(*violations, sep="\n", file=sys.stderr)
    else:
        print("\nTo see it again:", *(each.command for each in violations), sep="\n  ")
    raise typer.Exit(1)
