"""The command line. Each module of `commands` defines `command` and is found by name.

Only the command that is asked for is imported, which keeps start-up short.
"""

import os
import pkgutil
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from secnvm._version import __version__
from secnvm.cli import commands
from secnvm.cli.process import handle_signals, show_warnings
from secnvm.errors import RunError, SecnvmError

# For the other commands, `--` only ends the options.
_RUN_PROGRAMS = ("run", "crash", "timeline", "trace")


def main(argv: Sequence[str] | None = None) -> NoReturn:
    words = list(sys.argv[1:] if argv is None else argv)
    if words and not words[0].startswith("-"):
        words[0] = words[0].lower()
    # The parser would drop the `--` that tells a program from a workload.
    program = None
    if "--" in words and words[0] in _RUN_PROGRAMS:
        at = words.index("--")
        words, program = words[:at], words[at + 1 :]

    handle_signals()
    show_warnings()
    try:
        _application(words[:1])(words, prog_name="secnvm", obj=program)
    except SecnvmError as error:
        _fail(error)
    except MemoryError:
        _fail(RunError("out of memory"))
    except OSError as error:
        # What is still buffered would fail again, and loudly, at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        place = f"{error.filename}: " if error.filename else ""
        _fail(RunError(f"{place}{error.strerror or error}"))
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    sys.exit(0)


def _fail(error: SecnvmError) -> NoReturn:
    print(f"secnvm: error: {error}", file=sys.stderr)
    sys.exit(error.exit_status)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"secnvm {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_show_version, help="Print the version and exit."
        ),
    ] = False,
) -> None:
    """Simulate the cost and the correctness of secure memory and storage."""


def _application(asked: list[str]) -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    names = sorted(module.name for module in pkgutil.iter_modules(commands.__path__))
    for name in [name for name in asked if name in names] or names:
        app.command(name)(import_module(f"{commands.__name__}.{name}").command)
    return app
