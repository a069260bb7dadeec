from typing import Annotated

import typer

from secnvm.cli import options


def command(
    workload: Annotated[
        str,
        typer.Argument(
            metavar="WORKLOAD",
            help="ycsb-a, ycsb-b, ycsb-c or ycsb-e.",
            show_default=False,
        ),
    ],
    scheme: options.Scheme = None,
    assignments: options.Set = None,
    seed: options.Seed = None,
    config: options.Config = None,
    as_json: options.Json = False,
    output: options.Output = None,
) -> None:
    """Compare ways to verify a key-value store."""
    from secnvm.cli.output import simulate_and_print
    from secnvm.files import refuse_overwrite
    from secnvm.modes.kv import kv
    from secnvm.values import canonical

    params = options.parameters(assignments, seed)
    hosts = [value for key, value in params.items() if canonical(key) == "host"]
    refuse_overwrite(output, config, *hosts)
    simulate_and_print(
        lambda progress: kv(
            workload, scheme or None, config=config, params=params, progress=progress
        ),
        as_json,
        output,
    )
