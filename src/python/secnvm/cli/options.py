"""The options that commands share. Values stay text, for the API to check."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import typer

from secnvm.errors import InputError
from secnvm.files import refuse_overwrite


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
        help="A trace file, a kernel, a statistical profile, or -- PROGRAM ARGS...",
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
    outputs: Iterable[str | None], load: Sequence[str], *inputs: str | None
) -> None:
    """Refuses an output that is the workload, a word of it, or another input."""
    for output in outputs:
        refuse_overwrite(output, *inputs, *([load] if isinstance(load, str) else load))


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


def workload_or_program(
    context: typer.Context, words: list[str] | None
) -> str | list[str]:
    command = program(context)
    if command is not None and words:
        raise InputError(f"give the workload {words[0]!r} or a program, not both")
    if command is not None:
        return command
    if not words:
        raise InputError(
            "name a workload: a trace file, a statistical profile such as gamess, "
            "or -- PROGRAM ARGS..."
        )
    if len(words) > 1:
        raise InputError(
            f"one workload at a time, but {words[1]!r} follows {words[0]!r}; to run "
            "a program, put -- before it"
        )
    return words[0]
