import typer

from secnvm.cli import options


def command(
    context: typer.Context,
    workload: options.NvmmWorkload = None,
    scheme: options.Scheme = None,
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
    checkpoint: options.Checkpoint = None,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
    output: options.Output = None,
) -> None:
    """Compare schemes for secure NVMM on a workload."""
    from secnvm.cli.output import simulate_and_print
    from secnvm.modes.run import run

    load = options.workload_or_program(context, workload)
    params = options.parameters(assignments, seed)
    options.protect_inputs([output], load, config, stdin)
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
            checkpoint=checkpoint,
            jobs=jobs,
            progress=progress,
        ),
        as_json,
        output,
    )
