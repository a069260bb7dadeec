"""Records the memory trace of an unmodified Linux x86-64 program."""

import fcntl
import json
import logging
import os
import resource
import select
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import IO

from secnvm.building import elf, gem5_operations
from secnvm.core.children import guard
from secnvm.core.files import atomic_output, refuse_overwrite
from secnvm.core.values import choose
from secnvm.errors import InputError, RunError
from secnvm.tracing.build import valgrind_command
from secnvm.tracing.summary import TraceSummary

_log = logging.getLogger(__name__)

ENGINES = ("valgrind", "gem5")

_MAX_COUNT = 10**18
_STANDARD_ERROR = 2
_MIB = 1 << 20
_POLL_SECONDS = 0.02
# How long a program may take to end, once it has been told to.
_GRACE_SECONDS = 30.0
# The states of a region, as src/tracer/tool.h numbers them.
_NO_REGION, _AWAITED, _BEGUN, _UNANNOUNCED = range(4)


@dataclass(frozen=True)
class _Request:
    program: Sequence[str]
    skip: int
    instructions: int | None
    stdin: str | Path | None
    stdout: str | Path | None
    values: bool
    finish: bool
    interleave: bool
    awaits_gem5: bool = True

    def __post_init__(self) -> None:
        if isinstance(self.program, str) or not self.program:
            raise InputError("name the program to trace, as a list with its arguments")
        _check_count("skip", self.skip, 0)
        if self.instructions is not None:
            _check_count("instructions", self.instructions, 1)
        _check_program(os.fspath(self.program[0]))
        refuse_overwrite(self.stdout, self.stdin, shutil.which(self.program[0]))

    @cached_property
    def binary(self) -> str:
        return shutil.which(self.program[0]) or self.program[0]

    @cached_property
    def marks_region(self) -> bool:
        return elf.announces_region(self.binary)

    @cached_property
    def may_begin_region(self) -> bool:
        """Whether it holds one of gem5's operations for that, and may never run it."""
        return (
            self.awaits_gem5
            and not self.marks_region
            and gem5_operations.can_begin_region(self.binary)
        )

    def command(self, trace_fd: int, status_fd: int) -> list[str]:
        stack, _ = resource.getrlimit(resource.RLIMIT_STACK)
        if not 0 < stack < 1024 * _MIB:
            stack = 1024 * _MIB
        limit = [f"--last={self.skip + self.instructions}"] if self.instructions else []
        waits = self.marks_region or self.may_begin_region
        return [
            *valgrind_command(),
            "--command-line-only=yes",
            "--quiet",
            "--vgdb=no",
            "--fair-sched=try",
            "--trace-children=yes",
            f"--main-stacksize={stack}",
            f"--trace-fd={trace_fd}",
            f"--status-fd={status_fd}",
            f"--skip={self.skip}",
            *limit,
            f"--region={_AWAITED if waits else _NO_REGION}",
            f"--values={'yes' if self.values else 'no'}",
            f"--finish={'yes' if self.finish else 'no'}",
            f"--interleave={'yes' if self.interleave else 'no'}",
            "--",
            *self.program,
        ]


def trace(
    program: Sequence[str],
    output: str | Path,
    *,
    skip: int = 0,
    instructions: int | None = None,
    stdin: str | Path | None = None,
    stdout: str | Path | None = None,
    values: bool = False,
    finish: bool = False,
    engine: str = "valgrind",
    params: Mapping[str, bool | int | float | str] | None = None,
    interleave: bool = False,
    stop: Callable[[], bool] | None = None,
) -> TraceSummary:
    """Runs `program` and writes its trace to `output`, whole or not at all.

    The first `skip` instructions are not recorded. After `instructions` more
    the program is stopped, or with `finish` runs on to its end unrecorded.
    If it marks a region, only that is recorded, and these count from its begin.
    `values` adds the bytes of each store. The program reads `stdin`, else our
    own input unless that is a terminal; it writes to `stdout`, else to our
    standard error. With `engine="gem5"` it runs on the system that `params`
    describe, and the trace also holds the timing of gem5's core. Under Valgrind,
    once `stop()` is true the trace ends and is kept, and the program gets SIGTERM.
    `interleave` makes its threads take short turns, for a replay on several cores.
    """
    request = _Request(
        program, skip, instructions, stdin, stdout, values, finish, interleave
    )
    refuse_overwrite(output, stdin, shutil.which(program[0]))
    if stdout and os.path.realpath(stdout) == os.path.realpath(output) != os.devnull:
        raise InputError(f"{output} cannot hold the trace and the program's output")
    if choose("engine", engine, ENGINES) == "gem5":
        if finish:
            raise InputError("gem5 stops the program with the trace; leave out finish")
        from secnvm.tracing.gem5 import record

        return record(
            program,
            output,
            params or {},
            skip=skip,
            instructions=instructions,
            stdin=stdin,
            stdout=stdout,
            values=values,
        )
    if params:
        raise InputError("parameters describe gem5's system; add --engine gem5")
    return _record(request, output, stop)


class _NoRegionError(InputError):
    """The program ran none of the operations of gem5's that it holds."""


def _record(
    request: _Request, output: str | Path, stop: Callable[[], bool] | None = None
) -> TraceSummary:
    try:
        with (
            _whole_file(output) as file,
            _start(request, file, f"the trace {output}") as recording,
        ):
            if stop:
                recording.watch(stop)
            return recording.result()
    except _NoRegionError as error:
        stdin = request.stdin
        if not (
            Path(stdin).is_file() if stdin else Path("/dev/stdin").is_char_device()
        ):
            raise InputError(
                f"{error}, and its input cannot be read twice; to trace all of it, run "
                f"it as: env {request.program[0]}"
            ) from None
        _log.warning(f"{error}, so it runs again, and is traced whole")
    return _record(replace(request, awaits_gem5=False), output, stop)


@contextmanager
def stream(
    program: Sequence[str],
    *,
    skip: int = 0,
    instructions: int | None = None,
    stdin: str | Path | None = None,
    stdout: str | Path | None = None,
    values: bool = False,
    finish: bool = False,
    interleave: bool = False,
) -> Iterator[str]:
    """Runs `program` as trace() does, and yields the path of its trace's pipe.

    Leaving the block before the trace's end stops the program. If the program
    failed, its error replaces whatever the reader made of the trace.
    """
    request = _Request(
        program, skip, instructions, stdin, stdout, values, finish, interleave
    )
    if request.may_begin_region:
        with tempfile.TemporaryDirectory(prefix="secnvm-") as folder:
            _record(request, f"{folder}/trace")
            yield f"{folder}/trace"
        return
    read_fd, write_fd = os.pipe()
    with (
        open(read_fd, "rb", buffering=0) as reader,
        open(write_fd, "wb", buffering=0) as writer,
        _start(request, writer) as recording,
    ):
        writer.close()
        # A larger pipe lets the two sides overlap, but it is only a wish.
        with suppress(OSError):
            fcntl.fcntl(reader, fcntl.F_SETPIPE_SZ, _MIB)
        try:
            yield f"/proc/{os.readlink('/proc/self')}/fd/{read_fd}"
        except Exception:
            if _writer_is_gone(reader):
                recording.result()
            raise
        if finish:
            while reader.read(_MIB):
                pass
        if _writer_is_gone(reader):
            recording.result()


@dataclass
class _Recording:
    request: _Request
    process: subprocess.Popen[bytes]
    status: IO[bytes]
    output: str | Path

    def watch(self, stop: Callable[[], bool]) -> None:
        """Returns at the program's end, which it brings about once `stop()`."""
        if self._ends_before(stop):
            return
        os.write(self.status.fileno(), b'{"terminated":1}\n')
        # Few programs handle SIGPWR, and Valgrind ends the trace as one dies of it.
        for number in (signal.SIGTERM, signal.SIGPWR, signal.SIGKILL):
            os.kill(self.process.pid, number)
            due = time.monotonic() + _GRACE_SECONDS
            if self._ends_before(lambda: time.monotonic() > due):  # noqa: B023
                return

    def _ends_before(self, condition: Callable[[], bool]) -> bool:
        flags = os.WEXITED | os.WNOWAIT | os.WNOHANG
        while not os.waitid(os.P_PID, self.process.pid, flags):
            if condition():
                return False
            time.sleep(_POLL_SECONDS)
        return True

    def result(self) -> TraceSummary:
        """Waits for the program's end. Raises if the trace is no good."""
        # The process stays unreaped, so that its group's number is not reused.
        end = os.waitid(os.P_PID, self.process.pid, os.WEXITED | os.WNOWAIT)
        assert end is not None
        request, name = self.request, self.request.program[0]
        self.status.seek(0)
        counts = {k: v for line in self.status for k, v in json.loads(line).items()}
        terminated = bool(counts.pop("terminated", 0))
        if error := counts.pop("write_error", 0):
            raise RunError(f"cannot write {self.output}: {os.strerror(error)}")
        region = counts.pop("region", _NO_REGION)
        if region == _UNANNOUNCED:
            raise InputError(
                f"a region began that the file of {name} does not announce; call "
                "secnvm_region_begin() or gem5's operation in the program itself, "
                "not in a shared library, and run it with no wrapper"
            ) from None
        if terminated and not counts.get("instructions"):
            raise RunError(f"{name} was stopped with nothing recorded") from None
        if end.si_code != os.CLD_EXITED and not terminated:
            raise RunError(_describe_signal(name, end.si_status)) from None
        if not counts:
            raise RunError(
                f"Valgrind could not run {name} (exit status {end.si_status})"
            ) from None
        if end.si_status != 0 and not terminated:
            raise RunError(f"{name} failed with exit status {end.si_status}") from None

        executed = counts.pop("executed")
        children = (
            f"{name} started child processes, which are not traced; "
            "name the program that does the work, or exec it"
        )
        if region == _AWAITED and not request.marks_region:
            raise _NoRegionError(
                f"{name} holds m5_work_begin or m5_reset_stats, but ran neither"
            ) from None
        if region == _AWAITED:
            raise InputError(
                f"{name} ended without calling secnvm_region_begin()"
                + (f" ({children})" if counts["forks"] else "")
            ) from None
        if executed <= request.skip:
            subject = f"the region of {name}" if region == _BEGUN else name
            raise InputError(
                f"{subject} ended after {executed:,} instructions, so a skip of "
                f"{request.skip:,} leaves nothing to record"
                + (f" ({children})" if counts["forks"] else "")
            ) from None
        ran_on = executed > request.skip + counts["instructions"]
        _point_out(name, counts, region)
        summary = TraceSummary(
            **counts, stopped=ran_on and not request.finish, terminated=terminated
        )
        if terminated:
            _log.warning("%s was told to stop, and its trace ends there", name)
        if summary.forks:
            _log.warning("%s", children)
        if summary.stopped and str(request.stdout) != os.devnull:
            _log.warning(
                "%s was stopped at the instruction limit, so its output may be "
                "incomplete",
                name,
            )
        return summary


# In the order of the tool's `Unseen`.
_UNSEEN = (
    "syncs a file that it writes with system calls; only stores to a mapping are "
    "traced, so those writes persist nothing here",
    "has a system call such as read fill a shared file mapping; only the program's "
    "own stores are traced, so those bytes persist nothing here",
    "maps over 500,000 files, or one beyond 16 TiB; replay may take two of their "
    "pages for one",
)


def _point_out(name: str, counts: dict[str, int], region: int) -> None:
    """Takes out of `counts` what only calls for a warning."""
    unseen = counts.pop("unseen")
    for bit, what in enumerate(_UNSEEN):
        if unseen >> bit & 1:
            _log.warning(f"{name} {what}")
    # A reset that comes right after m5_work_begin changes nothing.
    if (early := counts.pop("reset_after")) > counts["instructions"] / 1000:
        _log.warning(
            f"{name} resets gem5's statistics {early:,} instructions into its trace; "
            "to leave those out, make them the warm-up"
        )
    if counts.pop("ended_by_gem5") and region == _NO_REGION:
        _log.warning(f"the trace ends where {name} dumps gem5's statistics or exits it")
    if counts.pop("another_region", 0):
        _log.warning(f"{name} marks several regions, and only the first is traced")


@contextmanager
def _start(
    request: _Request, sink: IO[bytes], written: str | Path = "the trace"
) -> Iterator[_Recording]:
    """Neither the program nor its children outlive the block."""
    with ExitStack() as stack:
        status = stack.enter_context(tempfile.TemporaryFile())
        command = request.command(sink.fileno(), status.fileno())
        # In a session of its own, the program could not share our terminal.
        stdin: IO[bytes] | int | None = subprocess.DEVNULL if os.isatty(0) else None
        stdout: IO[bytes] | int = _STANDARD_ERROR
        if request.stdin is not None:
            stdin = stack.enter_context(_open(request.stdin, "rb"))
        if request.stdout is not None:
            stdout = stack.enter_context(_whole_file(request.stdout))
        # With this variable, Valgrind would download debugging information.
        env = {k: v for k, v in os.environ.items() if k != "DEBUGINFOD_URLS"}
        try:
            process = subprocess.Popen(
                command,
                stdin=stdin,
                stdout=stdout,
                env=env,
                pass_fds=(sink.fileno(), status.fileno()),
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise RunError(f"cannot start {request.program[0]}: {error}") from None
        try:
            with guard(-process.pid):
                yield _Recording(request, process, status, written)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _writer_is_gone(reader: IO[bytes]) -> bool:
    poll = select.poll()
    poll.register(reader, select.POLLHUP)
    return bool(poll.poll(0))


def _describe_signal(name: str, number: int) -> str:
    message = f"{name} was killed by signal {number} ({signal.strsignal(number)})"
    if number == signal.SIGILL:
        message += (
            "; Valgrind lacks AVX-512 and some other new instructions, so compile "
            "for -march=x86-64-v3 or older; of gem5's operations, only those that "
            "mark a region can run"
        )
    return message


def _check_count(name: str, count: object, least: int) -> None:
    if type(count) is not int or not least <= count <= _MAX_COUNT:
        raise InputError(
            f"{name} must be a whole number from {least} to 10^18, not {count!r}"
        )


def _check_program(name: str) -> None:
    found = shutil.which(name)
    if found is None:
        if os.sep in name and os.path.exists(name):
            raise InputError(f"cannot run {name}: it is not an executable file")
        hint = f"; for the file here, say ./{name}" if os.path.isfile(name) else ""
        raise InputError(f"cannot find the program {name!r}{hint}")
    with _open(found, "rb") as file:
        is_script = file.read(2) == b"#!"
    if not is_script and elf.machine(found) != elf.X86_64:
        raise InputError(f"{name} is neither a Linux x86-64 program nor a #! script")


def _open(path: str | Path, mode: str) -> IO[bytes]:
    try:
        return open(path, mode)
    except OSError as error:
        verb = "read" if mode == "rb" else "write"
        raise InputError(f"cannot {verb} {path}: {error.strerror}") from None


@contextmanager
def _whole_file(path: str | Path) -> Iterator[IO[bytes]]:
    with atomic_output(path) as partial, _open(partial, "wb") as file:
        yield file
