import typer

from secnvm.cli import options


def command(
    scheme: options.Scheme = None,
    plugins: options.Plugin = None,
    assignments: options.Set = None,
    seed: options.Seed = None,
    config: options.Config = None,
    as_json: options.Json = False,
    output: options.Output = None,
) -> None:
    """Test schemes against their guarantees; by default, all."""
    from secnvm.cli.output import simulate_and_print
    from secnvm.core.files import refuse_overwrite
    from secnvm.modes.check import check

    params = options.parameters(assignments, seed)
    refuse_overwrite(output, *options.inputs(config, plugins, params))
    results = simulate_and_print(
        lambda progress: check(
            scheme or None,
            plugins=plugins or None,
            config=config,
            params=params,
            progress=progress,
        ),
        as_json,
        output,
    )
    if failed := [record.scheme for record in results if record.failures]:
        typer.echo(f"secnvm: a guarantee is broken by {', '.join(failed)}", err=True)
        raise typer.Exit(1)
