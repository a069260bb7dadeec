"""Reads the text files that users write, and writes files whole or not at all."""

import codecs
import hashlib
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from secnvm.errors import InputError, RunError

StrPath = str | os.PathLike[str]


def read_text(path: StrPath, limit_mib: int) -> str:
    """The file's text with plain line ends, from UTF-8 or marked UTF-16."""
    try:
        with open(path, "rb") as file:
            data = file.read((limit_mib << 20) + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > limit_mib << 20:
        raise InputError(f"{path} is larger than the limit of {limit_mib} MiB")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: this is not UTF-8 text") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def sha256(path: StrPath) -> str | None:
    """A regular file's hash. A pipe or a device has none: reading would drain it."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            return None
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def refuse_overwrite(output: StrPath | None, *inputs: StrPath | None) -> None:
    """Stops a command from replacing a file that it also reads."""
    if output is None or not os.path.isfile(output):
        return
    for path in inputs:
        if path is not None and os.path.exists(path) and os.path.samefile(path, output):
            raise InputError(f"{output} is also an input; write to another file")


def check_writable(path: StrPath) -> None:
    """Refuses now what atomic_output() would refuse after the long work."""
    if (partial := _create_partial(path)) is not None:
        partial.unlink()


@contextmanager
def atomic_output(path: StrPath) -> Iterator[Path]:
    """Yields a file to fill, which becomes `path` only if the block succeeds."""
    if (partial := _create_partial(path)) is None:
        yield Path(path)
        return
    target = Path(os.path.realpath(path))
    try:
        yield partial
        try:
            if target.exists():
                partial.chmod(stat.S_IMODE(target.stat().st_mode))
            partial.replace(target)
        except OSError as error:
            raise RunError(f"cannot write {path}: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)


def _create_partial(path: StrPath) -> Path | None:
    """None for a pipe or a device, which must be written and not replaced."""
    target = Path(os.path.realpath(path))
    if os.path.isdir(target):
        raise InputError(f"cannot write {os.fspath(path)!r}: it is a folder")
    if os.path.exists(path) and not os.path.isfile(path):
        return None
    partial = target.with_name(f".secnvm-{os.urandom(6).hex()}.part")
    try:
        partial.touch(exist_ok=False)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    return partial
