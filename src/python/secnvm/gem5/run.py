"""Runs a program in gem5 under each of several schemes.

The first scheme runs alone: it compiles the plug-in, makes the fast-forward,
gives the program's output, and shows whether the program changes files. If it
changes none, the others restore that fast-forward and run side by side.
"""

import logging
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from secnvm._native import nvmm
from secnvm.building.plugins import Library
from secnvm.core import files, values
from secnvm.errors import InputError, RunError
from secnvm.gem5.binary import find_gem5
from secnvm.gem5.simulation import Simulation, plugin_options
from secnvm.gem5.syscalls import changes_files

Params = Mapping[str, bool | int | float | str]

_POLL_SECONDS = 0.05
_STANDARD_ERROR = 2
_SHARED = ".checkpoint"
_SYSCALL_LOG = "syscalls.log"
_WHOLE = "--whole-program"
# Of all loads. Schemes further apart than this are not compared fairly.
_HELD_LOADS_GAP = 0.25

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Gem5Results:
    """gem5's version, and each scheme's statistics under the model's names."""

    version: str
    stats: dict[str, dict[str, int | float]]
    sampled: dict[str, nvmm.Sampling] = field(default_factory=dict)


def run_program(
    program: Sequence[str],
    schemes: Sequence[str],
    params: Params,
    *,
    skip: int = 0,
    warmup: int = 0,
    instructions: int | None = None,
    samples: int = 0,
    stdin: Path | None = None,
    stdout: Path | None = None,
    outdir: Path | None = None,
    checkpoint: Path | None = None,
    progress: Callable[[str], None] | None = None,
    jobs: int = 0,
    script_options: Sequence[str] = (),
    plugins: Sequence[Library] = (),
) -> Gem5Results:
    """Runs `program` once for each scheme, in the caller's folder and environment.

    Its output goes once to `stdout`, by default to standard error. gem5's own
    files are kept in `outdir`/SCHEME, if that is given. The end of the
    fast-forward is restored from `checkpoint`, or else saved there. At most
    `jobs` copies of gem5 run at once; 0 means one for each core.
    """
    if not program or not schemes:
        raise InputError("gem5 needs a program and at least one scheme")
    gem5 = find_gem5()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory("", "secnvm-")))
        output = stack.enter_context(files.atomic_output(stdout)) if stdout else None
        options = [
            *_settings(params, plugins),
            *(f"--skip={skip}", f"--warmup={warmup}"),
            *([f"--instructions={instructions}"] if instructions else []),
            *([f"--samples={samples}"] if samples else []),
            f"--stdin={_rereadable(stdin, scratch)}",
            *plugin_options(plugins),
            *script_options,
            *("--", *program),
        ]
        batch = _Batch(gem5, options, (outdir or scratch).absolute(), progress)
        stack.callback(batch.stop)

        first, *others = schemes
        # gem5.fast has no debug flags, so its runs always take turns.
        watch = bool(others) and gem5.suffix != ".fast"
        kept = [f"--checkpoint={checkpoint.absolute()}"] if checkpoint else []
        shared = kept or [f"--checkpoint={scratch / _SHARED}", "--checkpoint-optional"]
        try:
            batch.run_first(first, shared if watch else kept, log_syscalls=watch)
        except InputError as error:
            raise _explained(error) from None
        finally:
            batch.stop()
            _pass_on(batch.started[:1], output, stdout)

        if watch and not _changed_files(batch.started[0]):
            batch.run(others, jobs or len(os.sched_getaffinity(0)), shared)
        else:
            try:
                batch.run(others, 1, kept)
            except RunError as error:
                raise RunError(
                    f"{error}; it ran well under {first}, but each scheme runs it "
                    "again, on the files that the run before has left"
                ) from None
        said = (text for run in batch.started for text in run.warnings())
        for text in dict.fromkeys(said):
            _log.warning(text)
    results = batch.results
    _compare_predictors({name: results[name]["held_loads"] for name in schemes})
    return Gem5Results(
        results[first]["gem5"],
        {name: results[name]["stats"] for name in schemes},
        {name: _sampling(**results[name]["sampling"]) for name in schemes if samples},
    )


def _compare_predictors(held: Mapping[str, float]) -> None:
    least, most = min(held, key=held.__getitem__), max(held, key=held.__getitem__)
    if held[most] - held[least] > _HELD_LOADS_GAP:
        _log.warning(
            f"gem5's store-set predictor made {held[most]:.0%} of the loads wait for "
            f"older stores under {most}, and {held[least]:.0%} under {least}; one load "
            "that ran too early can train it so, and the difference in cycles is then "
            "partly the predictor's and not the schemes'"
        )


def _sampling(windows: Sequence[Mapping[str, Any]], **summary: Any) -> nvmm.Sampling:
    return nvmm.Sampling([nvmm.Window(**each) for each in windows], **summary)


class _Batch:
    """Simulations that differ only in their scheme."""

    def __init__(
        self,
        gem5: Path,
        options: Sequence[str],
        folder: Path,
        progress: Callable[[str], None] | None,
    ) -> None:
        self._gem5 = gem5
        self._options = options
        self._folder = folder
        self._progress = progress
        self._said = ""
        self.started: list[Simulation] = []
        self.results: dict[str, dict[str, Any]] = {}

    def run_first(self, scheme: str, more: Sequence[str], log_syscalls: bool) -> None:
        """Linking libm5 brings in operations that a program may never run."""
        try:
            self.run([scheme], 1, more, log_syscalls=log_syscalls)
        except InputError:
            if not self.started or not self.started[0].missed_region():
                raise
            _log.warning(
                "the program holds gem5's operations and began no region with them, so "
                "it runs again, and counts are from its start"
            )
            self.started.clear()
            self._options = [_WHOLE, *self._options]
            self.run([scheme], 1, more, log_syscalls=log_syscalls)

    def run(
        self,
        schemes: Sequence[str],
        jobs: int,
        more: Sequence[str],
        *,
        log_syscalls: bool = False,
    ) -> None:
        """Returns when all have succeeded, and raises the first failure."""
        gem5 = [str(self._gem5)]
        if log_syscalls:
            gem5 += ["--debug-flags=SyscallBase", f"--debug-file={_SYSCALL_LOG}"]
        waiting = list(schemes)
        active: list[Simulation] = []
        while waiting or active:
            while waiting and len(active) < jobs:
                name = waiting.pop(0)
                options = [*more, *self._options]
                active.append(Simulation(gem5, name, options, self._folder / name))
                self.started.append(active[-1])
            self._report(active[0])
            time.sleep(_POLL_SECONDS)
            for ended in [each for each in active if not each.running()]:
                active.remove(ended)
                self.results[ended.scheme] = ended.result()

    def _report(self, run: Simulation) -> None:
        if self._progress is None:
            return
        text = f"gem5, {run.scheme}: {run.activity()}"
        if text != self._said:
            self._said = text
            self._progress(text)

    def stop(self) -> None:
        for run in self.started:
            run.stop()


def _settings(params: Params, plugins: Sequence[Library]) -> list[str]:
    """Only what differs from its default, since gem5 lacks some parameters."""
    usual = nvmm.default_params([os.fsencode(each.path) for each in plugins])
    # A scheme may have another default for the rest.
    defaults = {
        s.name: usual.values()[s.name] for s in usual.specs() if not s.by_scheme
    }
    # Left unset, these would follow an older checkpoint, or the NVMain config.
    always: tuple[str, ...] = ("metadata_placement",)
    if params.get("nvmain_config"):
        always += ("pcm_", "endurance")
    return [
        f"--set={name}={os.fsdecode(values.as_text(name, value))}"
        for name, value in params.items()
        if name not in defaults or value != defaults[name] or name.startswith(always)
    ]


def _explained(error: InputError) -> InputError:
    """Names for what it is a parameter that secnvm knows and gem5 does not."""
    unknown = re.match(r"unknown parameter '(\w+)'", str(error))
    if unknown and unknown[1] in nvmm.default_params().values():
        return InputError(
            f"{unknown[1]} has no effect in gem5: "
            "it is a parameter of the replay engine only"
        )
    return error


def _rereadable(stdin: Path | None, scratch: Path) -> Path:
    """The input as a file, since a pipe could serve only the first scheme."""
    if stdin is None:
        return Path(os.devnull)
    try:
        with open(stdin, "rb") as source:
            # /dev/stdin and its like name another file in another process.
            if source.seekable():
                return stdin.resolve()
            with open(scratch / "stdin", "wb") as copy:
                shutil.copyfileobj(source, copy)
    except OSError as error:
        raise InputError(f"cannot read {stdin}: {error.strerror}") from None
    return scratch / "stdin"


def _changed_files(run: Simulation) -> bool:
    with open(run.folder / _SYSCALL_LOG, errors="replace") as log:
        return changes_files(log)


def _pass_on(
    runs: Sequence[Simulation], output: Path | None, name: Path | None
) -> None:
    """Gives the program's own output, and nothing of gem5's, to the caller."""
    sys.stderr.flush()
    for run in runs:
        if run.stdout.exists():
            files.fill(output or _STANDARD_ERROR, run.stdout, name or "standard error")
        if run.stderr.exists():
            files.fill(_STANDARD_ERROR, run.stderr, "standard error")
