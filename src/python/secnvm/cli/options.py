"""The options that commands share. Values stay text, for the API to check."""

from collections.abc import Iterable
from typing import Annotated, Any

import typer

from secnvm.errors import InputError
from secnvm.files import refuse_overwrite

Load = str | list[str] | dict[str, list[str | list[str]]]


def option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


Scheme = Annotated[
    list[str] | None,
    option("A,B,C", "The schemes to run; 'secnvm list' shows them.", "--scheme"),
]
Set = Annotated[
    list[str] | None, option("KEY=VALUE", "Set a parameter. Repeatable.", "--set")
]
Seed = Annotated[str | None, option("N", "Short for --set seed=N.", "--seed")]
Config = Annotated[
    str | None,
    option("FILE.toml", "Read parameters and options from a file.", "--config"),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")]
Output = Annotated[
    str | None, option("FILE", "Also save the records as JSON.", "-o", "--output")
]
Engine = Annotated[str | None, option("NAME", "replay (default) or gem5.", "--engine")]
Skip = Annotated[
    str | None, option("N", "Pass over N instructions first, as in 200M.", "--skip")
]
Warmup = Annotated[
    str | None, option("N", "Then simulate N instructions unmeasured.", "--warmup")
]
Stdin = Annotated[
    str | None, option("FILE", "The program's standard input.", "--stdin")
]
Stdout = Annotated[
    str | None,
    option("FILE", "The program's output; standard error by default.", "--stdout"),
]


NvmmWorkload = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="WORKLOAD",
        help="A trace file, a kernel, a statistical profile, or -- PROGRAM ARGS... "
        "Up to four run side by side, each on a core.",
        show_default=False,
    ),
]
Instructions = Annotated[
    str | None, option("N", "Measure N instructions: all, or 10M of a profile.")
]
Outdir = Annotated[
    str | None, option("DIR", "Keep gem5's own output, such as stats.txt.")
]
Checkpoint = Annotated[
    str | None, option("DIR", "Restore gem5's fast-forward from here, or save it here.")
]
Jobs = Annotated[
    str | None, option("N", "Replay threads or gem5 copies; one a core by default.")
]


def protect_inputs(
    outputs: Iterable[str | None], load: Load, *inputs: str | None
) -> None:
    """Refuses an output that is the workload, a word of it, or another input."""
    for output in outputs:
        for each in load["mix"] if isinstance(load, dict) else [load]:
            words = [each] if isinstance(each, str) else each
            refuse_overwrite(output, *inputs, *words)


def parameters(assignments: list[str] | None, seed: str | None) -> dict[str, str]:
    """--set and --seed as a mapping, in which the last word on a key is last."""
    given: dict[str, str] = {}
    for each in [*(assignments or []), *([] if seed is None else [f"seed={seed}"])]:
        key, equals, value = each.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--set takes KEY=VALUE, not {each!r}")
        given.pop(key, None)
        given[key] = value
    return given


def program(context: typer.Context) -> list[str] | None:
    """The words after `--`, or None if there was no `--`."""
    words: list[str] | None = context.obj
    if words == []:
        raise InputError("no program follows --")
    return words


def workload_or_program(context: typer.Context, words: list[str] | None) -> Load:
    """Several workloads are a mix, in which a program comes last."""
    command = program(context)
    loads: list[str | list[str]] = [*(words or []), *([command] if command else [])]
    if not loads:
        raise InputError(
            "name a workload: a trace file, a kernel such as btree, a statistical "
            "profile such as gamess, or -- PROGRAM ARGS..."
        )
    return loads[0] if len(loads) == 1 else {"mix": loads}
