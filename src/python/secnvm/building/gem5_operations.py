"""Finds the instructions with which a program for gem5 begins its region."""

import re
import shutil
import subprocess
import tempfile

from secnvm.building import elf
from secnvm.errors import RunError

# m5_reset_stats, m5_dump_reset_stats, m5_work_begin and m5_hypercall.
_BEGIN = re.compile(rb"\x0f\x04[\x40\x42\x5a\x71]\x00")
_ANY = re.compile(rb"\x0f\x04.\x00", re.DOTALL)
# The same four on RISC-V, whose instructions lie at even addresses.
_RISCV_BEGIN = re.compile(rb"\x7b\x00\x00[\x80\x84\xb4\xe2]")
# A disassembly that starts anywhere falls into step well within this.
_LEAD_BYTES = 256


def can_begin_region(path: str) -> bool:
    """The same four bytes occur by chance in the operands of a large program."""
    if elf.machine(path) == elf.RISCV:
        places = (
            found for code in elf.code(path) for found in _RISCV_BEGIN.finditer(code)
        )
        return any(found.start() % 2 == 0 for found in places)
    return any(
        _starts_instruction(code[max(0, found.start() - _LEAD_BYTES) : found.start()])
        for code in elf.code(path)
        for found in _BEGIN.finditer(code)
    )


def _starts_instruction(before: bytes) -> bool:
    """Whether an instruction ends where these bytes do."""
    if not shutil.which("objdump"):
        raise RunError(
            "finding gem5's operations needs objdump; install it with: "
            "sudo apt install binutils"
        )
    # objdump does not know the length of gem5's other operations.
    before = _ANY.sub(b"\x90" * 4, before)
    with tempfile.NamedTemporaryFile() as file:
        file.write(before + b"\x90" * 16)
        file.flush()
        command = ["objdump", "-Dz", "-bbinary", "-mi386:x86-64", "--insn-width=16"]
        listing = subprocess.run([*command, file.name], capture_output=True, check=True)
    return re.search(rb"^ *%x:" % len(before), listing.stdout, re.MULTILINE) is not None
