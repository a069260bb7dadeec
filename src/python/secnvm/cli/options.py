"""The options that commands share. Values stay text, for the API to check."""

import dataclasses
import inspect
import os
from collections.abc import Callable, Iterable
from typing import Annotated, Any

import typer

from secnvm.core.files import refuse_overwrite, refuse_sharing
from secnvm.errors import InputError

Load = str | list[str] | dict[str, list[str | list[str]]]


def option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


Scheme = Annotated[
    list[str] | None,
    option("A,B,C", "The schemes to run; 'secnvm list' shows them.", "--scheme"),
]
Plugin = Annotated[
    list[str] | None,
    option("FILE.cc", "Load your own schemes and parts. Repeatable.", "--plugin"),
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

# Of the commands that run studies.
Folder = Annotated[
    str | None, option("DIR", "The folder for the results.", "-o", "--output")
]
Processes = Annotated[
    str | None, option("N", "Local processes; one a core by default.", "--jobs")
]
Scheduler = Annotated[
    str | None, option("ADDRESS", "Use a Dask scheduler: an address or its file.")
]
Scale = Annotated[
    str | None, option("X", "Multiply the study's lengths, as in 0.1 or 50.")
]
Cache = Annotated[
    str | None, option("DIR", "Keep finished runs here, not in DIR/cache.")
]


NvmmWorkload = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="WORKLOAD",
        help="A trace file, a kernel, a statistical profile, or -- PROGRAM ARGS... "
        "Up to eight run side by side, each on a core.",
        show_default=False,
    ),
]
Instructions = Annotated[
    str | None, option("N", "Measure N instructions: all, or 10M of a profile.")
]
Baseline = Annotated[
    str | None, option("SCHEME", "What slowdown divides by; secure_wb by default.")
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


@dataclasses.dataclass(frozen=True, kw_only=True)
class Nvmm:
    """The options of every command that simulates secure NVMM."""

    context: typer.Context
    workload: NvmmWorkload = None
    scheme: Scheme = None
    plugins: Plugin = None
    assignments: Set = None
    seed: Seed = None
    config: Config = None
    engine: Engine = None
    skip: Skip = None
    warmup: Warmup = None
    instructions: Instructions = None
    stdin: Stdin = None
    stdout: Stdout = None

    def arguments(self, outputs: Iterable[str | None]) -> dict[str, Any]:
        """As the API takes them. Refuses an output that is also an input."""
        from secnvm.nvmm.workloads import files_of

        given = {
            name: None if value == [] else value for name, value in vars(self).items()
        }
        del given["context"], given["assignments"], given["seed"]
        load = workload_or_program(self.context, self.workload)
        params = parameters(self.assignments, self.seed)
        read = [self.stdin, *inputs(self.config, self.plugins, params), *files_of(load)]
        written = [each for each in (*outputs, self.stdout) if each is not None]
        for output in written:
            refuse_overwrite(output, *read)
        exports = _named_files(self.config, params, "export_")
        refuse_sharing(*written, *exports)
        for output in exports:
            refuse_overwrite(output, *read)
        return given | {"workload": load, "params": params}


def with_nvmm(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command those options, which it takes together as its first."""
    shared = inspect.signature(Nvmm).parameters
    _, *own = inspect.signature(command).parameters.values()
    listed = [each.replace(kind=each.KEYWORD_ONLY) for each in [*shared.values(), *own]]

    def whole(**given: Any) -> None:
        command(Nvmm(**{name: given.pop(name) for name in shared}), **given)

    whole.__doc__ = command.__doc__
    whole.__annotations__ = {each.name: each.annotation for each in listed}
    vars(whole)["__signature__"] = inspect.Signature(listed)
    return whole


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


def inputs(
    config: str | None, plugins: list[str] | None, params: dict[str, str]
) -> list[str | None]:
    """The files that these options make a command read."""
    named = _named_files(config, params, "nvmain_config", "host", "plugin")
    return [config, *(plugins or []), *named]


def _named_files(config: str | None, params: dict[str, str], *keys: str) -> list[str]:
    """The values of the settings whose names begin with one of `keys`."""
    from secnvm.core.config import TomlFile
    from secnvm.core.values import canonical

    given: dict[str, object] = {}
    # A pipe can be read only once.
    if config is not None and os.path.isfile(config):
        file = TomlFile(config)
        top = file.settings()
        table = file.settings(top["set"]) if "set" in top else {}
        given = {name: setting.value for name, setting in (top | table).items()}
    given |= {canonical(name): value for name, value in params.items()}
    return [
        str(path)
        for name, value in given.items()
        if name.startswith(keys) and value
        for path in (value if isinstance(value, list) else [value])
    ]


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
