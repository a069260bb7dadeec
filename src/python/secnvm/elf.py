"""Reads the note by which secnvm.h says that a program can begin a region."""

import struct

_NOTE_SEGMENT = 4
_REGION_NOTE = struct.pack("<III", 7, 0, 1) + b"secnvm\0"
_MOST_NOTE_BYTES = 1 << 20


def announces_region(path: str) -> bool:
    """False for anything but a 64-bit ELF file that has the note."""
    try:
        with open(path, "rb") as file:
            magic, table, step, count = struct.unpack("<5s27xQ14xHH", file.read(58))
            for index in range(count if magic == b"\x7fELF\x02" else 0):
                file.seek(table + index * step)
                kind, offset, size = struct.unpack("<I4xQ16xQ", file.read(40))
                if kind == _NOTE_SEGMENT:
                    file.seek(offset)
                    if _REGION_NOTE in file.read(min(size, _MOST_NOTE_BYTES)):
                        return True
    except (OSError, OverflowError, ValueError, struct.error):
        # Whatever runs the program says what is wrong with it.
        pass
    return False
