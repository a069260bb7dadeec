"""Checks the program that a config script is to run, and makes its Process."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import m5

from secnvm.building import elf, gem5_operations

from .errors import BadInputError, translated

# As the names of gem5's classes begin.
_ISAS: dict[int | None, str] = {elf.X86_64: "X86", elf.RISCV: "Riscv"}


def _is_utf8(text: str) -> bool:
    return text.encode(errors="replace").decode() == text


def isa_of(path: str) -> str:
    """The prefix of this gem5's classes for the program, such as X86."""
    isa = _ISAS.get(elf.machine(path))
    if isa is None:
        raise BadInputError(
            f"{path} is not an x86-64 ELF program, nor one for 64-bit RISC-V; for a "
            "script, name its interpreter"
        )
    if not hasattr(m5.objects, f"{isa}O3CPU"):
        raise BadInputError(
            f"this gem5 was built without the {isa.upper()} ISA, which {path} needs; "
            f"use a build for {isa.upper()}, or for ALL"
        )
    return isa


def find_executable(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        problem = "is not executable" if os.path.exists(name) else "was not found"
        if "/" not in name:
            problem = "is not on PATH"
        raise BadInputError(f"the program {name} {problem}")
    if not os.access(path, os.R_OK):
        raise BadInputError(f"cannot read {path}")
    if isa_of(path) == "Riscv" and elf.is_dynamic(path):
        raise BadInputError(
            f"{path} needs RISC-V's libraries, and gem5 would load this host's; link "
            "it with -static"
        )
    return os.path.abspath(path)


@dataclass(frozen=True)
class Program:
    """A stream that is None is gem5's own."""

    executable: str
    command: Sequence[str]
    stdin: str | None = None
    stdout: str | None = None
    stderr: str | None = None
    empty_environment: bool = False

    def announces_region(self) -> bool:
        """Whether it carries the note that secnvm_region_begin() leaves."""
        return elf.announces_region(self.executable)

    def holds_operations(self) -> bool:
        """Whether it holds one of gem5's operations that begin a region."""
        with translated():
            return gem5_operations.can_begin_region(self.executable)

    def process(self) -> Any:
        if not all(map(_is_utf8, [self.executable, os.getcwd(), *self.command])):
            raise BadInputError(
                "gem5 takes only UTF-8 for a program's paths and arguments"
            )
        environment = [f"{key}={value}" for key, value in os.environ.items()]
        process = m5.objects.Process(
            executable=self.executable,
            cmd=list(self.command),
            cwd=os.getcwd(),
            env=[] if self.empty_environment else list(filter(_is_utf8, environment)),
        )
        if self.stdin and not os.access(self.stdin, os.R_OK):
            raise BadInputError(f"cannot read --stdin {self.stdin}")
        for param, path in (
            ("input", self.stdin),
            ("output", self.stdout),
            ("errout", self.stderr),
        ):
            if path:
                setattr(process, param, os.path.abspath(path))
        return process
