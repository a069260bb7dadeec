from typing import Annotated

import typer

from secnvm.cli import options
from secnvm.cli.options import option


def command(
    workload: Annotated[
        str,
        typer.Argument(
            metavar="WORKLOAD",
            help="A trace file (- for a pipe), zipf:THETA, uniform, or phases: A+B.",
            show_default=False,
        ),
    ],
    scheme: options.Scheme = None,
    assignments: options.Set = None,
    seed: options.Seed = None,
    config: options.Config = None,
    engine: options.Engine = None,
    format: Annotated[
        str | None,
        option(
            "NAME",
            "fio, blkparse, alibaba, msr, spc, tencent, disksim or cloudphysics; "
            "by default the content tells.",
        ),
    ] = None,
    outdir: Annotated[
        str | None, option("DIR", "Keep gem5's own output, such as stats.txt.")
    ] = None,
    as_json: options.Json = False,
    output: options.Output = None,
) -> None:
    """Compare integrity designs for a disk on a workload."""
    from secnvm.cli.output import simulate_and_print
    from secnvm.files import refuse_overwrite
    from secnvm.modes.disk import disk

    params = options.parameters(assignments, seed)
    refuse_overwrite(output, config, workload, params.get("host"))
    simulate_and_print(
        lambda progress: disk(
            workload,
            scheme or None,
            engine=engine,
            format=format,
            config=config,
            params=params,
            outdir=outdir,
            progress=progress,
        ),
        as_json,
        output,
    )
