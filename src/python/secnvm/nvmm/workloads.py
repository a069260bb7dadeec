"""What a user may name as a workload, and how each becomes a stream of records."""

import hashlib
import json
import logging
import os
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from secnvm import kernels
from secnvm._native import block, nvmm
from secnvm._native.base import ParamSet
from secnvm.building import elf
from secnvm.core import files, values
from secnvm.core.files import StrPath
from secnvm.errors import InputError
from secnvm.nvmm import standard_input

SingleName = StrPath | Sequence[StrPath]
"""A built-in's name, a trace's path, or a program with its arguments as a list."""
WorkloadName = SingleName | Mapping[str, Sequence[SingleName]]
"""One of those, or what mix() makes of several."""

PROFILE_INSTRUCTIONS = 10_000_000
MOST_CORES = 8
_LARGEST_HASHED_ARGUMENT = 1 << 30


@dataclass(frozen=True)
class Region:
    """The instructions to drop, to simulate unmeasured, and to measure (0: all)."""

    skip: int
    warmup: int
    instructions: int

    @property
    def simulated(self) -> int | None:
        """The instructions after the skip; None for all."""
        return self.warmup + self.instructions if self.instructions else None


@dataclass(frozen=True)
class Stream:
    source: nvmm.TraceSource
    # What the replay engine has still to drop.
    skip: int


class Profile:
    kind: ClassVar = "statistical profile"
    default_instructions: ClassVar = PROFILE_INSTRUCTIONS

    def __init__(self, name: str) -> None:
        self.name = name

    @contextmanager
    def open(self, params: ParamSet, region: Region) -> Iterator[Stream]:
        yield Stream(nvmm.open_profile(self.name, params), region.skip)

    def arguments(self) -> dict[str, Any]:
        return {"workload": self.name}

    def identity(self) -> dict[str, Any]:
        """The provenance of the input. A profile is its name and its parameters."""
        return {"input_sha256": None}


class Trace:
    kind: ClassVar = "trace"
    default_instructions: ClassVar = 0

    def __init__(self, path: str, name: str | None = None) -> None:
        self.name = name or path
        self.path = path
        self._identity: dict[str, Any] = {"input_sha256": None}

    @contextmanager
    def open(self, params: ParamSet, region: Region) -> Iterator[Stream]:
        label = "" if self.name == self.path else self.name
        try:
            file = nvmm.open_trace(os.fsencode(self.path), os.fsencode(label))
            yield Stream(file, region.skip)
        except InputError as error:
            if name := self._block_format():
                raise InputError(
                    f"{error}. {self.name} looks like a block trace ({name}), which "
                    "'secnvm disk' runs"
                ) from None
            raise
        # A mix opens its traces once for each scheme.
        if "trace_notes" not in self._identity:
            _warn(file)
        self._identity = {
            "input_sha256": self._identity["input_sha256"] or file.sha256(),
            "trace_format": file.format(),
            "cache_filtered": file.filtered(params),
            "trace_notes": [
                n.decode(errors="replace") for n in file.notes(params) + file.warnings()
            ],
        }

    def _block_format(self) -> str | None:
        with suppress(InputError):
            if not self.is_pipe():
                return block.format_of(os.fsencode(self.path))
        return None

    def is_pipe(self) -> bool:
        """Whether it can be read only once."""
        path = Path(self.path)
        return self.path == "-" or path.is_fifo() or path.is_char_device()

    def arguments(self) -> dict[str, Any]:
        return {"workload": "-" if self.name == "-" else os.path.abspath(self.name)}

    def identity(self) -> dict[str, Any]:
        return self._identity


class Program:
    kind: ClassVar[str] = "program"
    default_instructions: ClassVar = 0

    def __init__(
        self, command: Sequence[StrPath], stdin: StrPath | None, stdout: StrPath | None
    ) -> None:
        self.command = [
            os.fspath(word) if isinstance(word, os.PathLike) else str(word)
            for word in command
        ]
        if not self.command:
            raise InputError("no program is named")
        self.name = shlex.join(self.command)
        self.stdin = None if stdin is None else Path(stdin).absolute()
        self.stdout = None if stdout is None else Path(stdout).absolute()
        # The engines say why a program cannot be run.
        binary = shutil.which(self.command[0])
        files.refuse_overwrite(stdout, stdin, binary)
        self._identity: dict[str, Any] = {
            "input_sha256": None if binary is None else files.sha256(binary),
            "stdin_sha256": None if stdin is None else files.sha256(stdin),
            "files_sha256": {
                word: files.sha256(word)
                for word in files.of_arguments(self.command[1:])
                if os.path.isfile(word)
                and os.access(word, os.R_OK)
                and os.path.getsize(word) <= _LARGEST_HASHED_ARGUMENT
            },
            "folder": os.getcwd(),
        }
        if stdin is None and standard_input.has_data():
            self._identity["stdin_unrecorded"] = True

    def command_line(self, params: ParamSet) -> list[str]:
        return self.command

    @contextmanager
    def open(self, params: ParamSet, region: Region) -> Iterator[Stream]:
        from secnvm.tracing import build, tracer

        with tracer.stream(
            self.command_line(params),
            skip=region.skip,
            instructions=region.simulated,
            stdin=self.stdin,
            stdout=self.stdout,
            values=bool(params.values()["functional"]),
            interleave=params.values()["cores"] != 1,
        ) as pipe:
            name = f"the trace of {self.command[0]}"
            file = nvmm.open_trace(os.fsencode(pipe), os.fsencode(name))
            yield Stream(file, 0)
            self._identity["trace_sha256"] = file.sha256()
            self._identity["tracer_sha256"] = build.tracer_sha256()
        _warn(file)

    def record(self, params: ParamSet, region: Region, path: str) -> None:
        """Writes what open() would stream to a file."""
        from secnvm.tracing import tracer

        tracer.trace(
            self.command_line(params),
            path,
            skip=region.skip,
            instructions=region.simulated,
            stdin=self.stdin,
            stdout=self.stdout,
            values=bool(params.values()["functional"]),
        )

    def arguments(self) -> dict[str, Any]:
        return {"workload": self.command, "stdin": self.stdin and str(self.stdin)}

    def identity(self) -> dict[str, Any]:
        # The FILE of key=FILE was an output, if the program has changed it.
        hashes = self._identity.get("files_sha256", {})
        for word in hashes.keys() - self.command:
            if not os.path.isfile(word) or files.sha256(word) != hashes[word]:
                del hashes[word]
        return self._identity


class Kernel(Program):
    kind: ClassVar[str] = "kernel"

    def __init__(self, name: str, stdout: StrPath | None) -> None:
        super().__init__([kernels.binary(name)], None, stdout)
        self.name = name
        self._identity = {"input_sha256": self._identity["input_sha256"]}

    def command_line(self, params: ParamSet) -> list[str]:
        command = kernels.command(self.name, params.values())
        # Some parameters are compiled into the program.
        self._identity["input_sha256"] = files.sha256(command[0])
        return command

    def arguments(self) -> dict[str, Any]:
        return {"workload": self.name}


Single = Profile | Trace | Program


class Mix:
    kind: ClassVar = "mix"

    def __init__(self, members: Sequence[Single]) -> None:
        self.members = members
        self.name = " + ".join(each.name for each in members)
        self.default_instructions = max(each.default_instructions for each in members)

    def arguments(self) -> dict[str, Any]:
        own = [each.arguments() for each in self.members]
        stdin = next((each["stdin"] for each in own if each.get("stdin")), None)
        return {"workload": mix(*(each["workload"] for each in own)), "stdin": stdin}

    def identity(self) -> dict[str, Any]:
        """Its one hash changes with that of any member's file."""
        own = [each.identity() for each in self.members]
        hashed = [{k: v for k, v in each.items() if k != "folder"} for each in own]
        digest = hashlib.sha256(json.dumps(hashed, sort_keys=True).encode())
        return {"input_sha256": digest.hexdigest(), "members": own}


Workload = Single | Mix


def mix(*workloads: SingleName) -> dict[str, list[SingleName]]:
    """Two to eight workloads as one, for run(): each gets a core of its own."""
    return {"mix": list(workloads)}


def built_in() -> dict[str, str]:
    return kernels.KERNELS | {
        name: f"statistical profile of SPEC CPU2006 {name}, not a recording"
        for name in nvmm.profile_names()
    }


def files_of(name: object) -> list[str]:
    """Whatever in a workload's name may be a file that it reads."""
    if isinstance(name, Mapping):
        return [path for each in name.get("mix", ()) for path in files_of(each)]
    if isinstance(name, list | tuple):
        return files.of_command(name)
    if isinstance(name, str) and values.canonical(name) in map(
        values.canonical, built_in()
    ):
        return []
    return [str(name)]


def find(name: WorkloadName, stdin: StrPath | None, stdout: StrPath | None) -> Workload:
    """A lone program takes `< FILE` as its `stdin`, so that its record names it."""
    redirected = standard_input.whole_file() if stdin is None else stdin
    if not isinstance(name, Mapping):
        is_path = isinstance(name, str | os.PathLike)
        return _find_single(name, stdin if is_path else redirected, stdout)
    names = name.get("mix")
    if len(name) != 1 or not isinstance(names, list | tuple):
        raise InputError(f"a mix is what secnvm.mix() returns, not {name!r}")
    # A name that is wrong says more than their number does.
    members = [_find_single(each, None, None) for each in names[: MOST_CORES + 1]]
    if not 2 <= len(names) <= MOST_CORES:
        raise InputError(f"a mix has 2 to {MOST_CORES} workloads, not {len(names)}")
    pipes = [
        each.name for each in members if isinstance(each, Trace) and each.is_pipe()
    ]
    if len(set(pipes)) < len(pipes):
        raise InputError("a pipe can feed only one core of a mix")
    programs = [at for at, each in enumerate(members) if type(each) is Program]
    if len(programs) == 1:
        members[programs[0]] = _find_single(names[programs[0]], redirected, stdout)
    elif stdin is not None or stdout is not None:
        raise InputError("--stdin and --stdout need a mix with just one program")
    return Mix(members)


def _find_single(
    name: SingleName, stdin: StrPath | None, stdout: StrPath | None
) -> Single:
    """A built-in's name wins over a file's, as in a shell: say ./gcc."""
    if not isinstance(name, str | os.PathLike):
        if isinstance(name, bytes) or not isinstance(name, Sequence):
            raise InputError(f"a workload is a name, a path or a list, not {name!r}")
        return Program(name, stdin, stdout)
    if isinstance(name, str) and values.canonical(name) in kernels.KERNELS:
        if stdin is not None:
            raise InputError(f"the kernel {name} reads no input, so drop --stdin")
        return Kernel(values.canonical(name), stdout)
    if stdin is not None or stdout is not None:
        raise InputError("--stdin and --stdout apply only to a program, given after --")

    profiles = {values.canonical(each): each for each in nvmm.profile_names()}
    if isinstance(name, str) and values.canonical(name) in profiles:
        return Profile(profiles[values.canonical(name)])
    path = os.fspath(name)
    if path == "-":
        return Trace(path)
    if _is_program(path):
        raise InputError(
            f"{path} is a program, not a trace; put -- before it, or in Python give "
            "it in a list"
        )
    if not os.path.lexists(path) and os.sep not in path and "." not in path:
        raise InputError(
            f"there is no file, kernel or statistical profile named {path!r}; the "
            f"nearest built-in is '{values.nearest(path, built_in())}'"
        )
    return Trace(path)


def _warn(file: nvmm.TraceFile) -> None:
    for warning in file.warnings():
        logging.getLogger(__name__).warning(warning.decode(errors="replace"))


def _is_program(path: str) -> bool:
    if not os.path.exists(path):
        return shutil.which(path) is not None
    return elf.machine(path) is not None


def reads_once(load: Workload) -> bool:
    """Whether a second pass would find its input used up."""
    if isinstance(load, Trace):
        return load.is_pipe()
    return bool(load.identity().get("stdin_unrecorded"))
