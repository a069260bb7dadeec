"""What secnvm must know of a program's file. Whatever runs it reports its faults."""

import os
import struct
from collections.abc import Iterator
from contextlib import suppress

X86_64 = 62
RISCV = 243

_MAGIC = b"\x7fELF"
_64_BITS = _MAGIC + b"\x02"
_HEADER = struct.Struct("<5s13xH12xQ14xHH")
_LOAD_SEGMENT, _INTERPRETER_SEGMENT, _NOTE_SEGMENT = 1, 3, 4
_EXECUTABLE = 1
_REGION_NOTE = struct.pack("<III", 7, 0, 1) + b"secnvm\0"
_MOST_NOTE_BYTES = 1 << 20


def _read(path: str, offset: int, size: int) -> bytes:
    """Zeros for what is not there. A pipe is left unread."""
    found = b""
    if os.path.isfile(path):
        with suppress(OSError, OverflowError, ValueError), open(path, "rb") as file:
            file.seek(offset)
            found = file.read(size)
    return found.ljust(size, b"\0")


def machine(path: str) -> int | None:
    """The ISA of a 64-bit ELF file, 0 for any other ELF file, and else None."""
    magic, isa, *_ = _HEADER.unpack(_read(path, 0, _HEADER.size))
    if not magic.startswith(_MAGIC):
        return None
    return int(isa) if magic == _64_BITS else 0


def _segments(path: str) -> Iterator[tuple[int, int, int, int]]:
    """The kind, flags, offset and size of each."""
    magic, _, table, step, count = _HEADER.unpack(_read(path, 0, _HEADER.size))
    for index in range(count if magic == _64_BITS else 0):
        yield struct.unpack("<IIQ16xQ", _read(path, table + index * step, 40))


def code(path: str) -> Iterator[bytes]:
    """The content of each executable segment."""
    for kind, flags, offset, size in _segments(path):
        if kind == _LOAD_SEGMENT and flags & _EXECUTABLE:
            yield _read(path, offset, min(size, os.path.getsize(path)))


def is_dynamic(path: str) -> bool:
    return any(kind == _INTERPRETER_SEGMENT for kind, *_ in _segments(path))


def announces_region(path: str) -> bool:
    """Whether it has the note by which secnvm.h says that it can begin a region."""
    for kind, _, offset, size in _segments(path):
        size = min(size, _MOST_NOTE_BYTES)
        if kind == _NOTE_SEGMENT and _REGION_NOTE in _read(path, offset, size):
            return True
    return False
