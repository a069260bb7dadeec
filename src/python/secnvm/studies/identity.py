"""The hashes under which finished work is kept. Equal hashes mean equal results."""

import functools
import hashlib
import json
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from secnvm._native.base import SOURCE_DIGEST
from secnvm._version import __version__
from secnvm.building.paths import source_root
from secnvm.core import files
from secnvm.errors import InputError
from secnvm.tracing.build import tracer_sha256

_PACKAGE = Path(__file__).resolve().parent.parent
# These cannot change a metric.
_PRESENTATION = ("cli", "figures", "leagues", "studies", "_source")

Stamps = dict[Path, tuple[int, ...]]


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


@functools.cache
def simulator() -> str:
    """The version, the model, the kernels, and the Python that derives metrics."""
    python = [
        path
        for path in _PACKAGE.rglob("*.py")
        if path.relative_to(_PACKAGE).parts[0] not in _PRESENTATION
    ]
    kernels = source_root().glob("src/kernels/*.[ch]")
    return digest(SOURCE_DIGEST, tracer(), _content(python), _content(kernels))


def tracer() -> str:
    return digest(__version__, tracer_sha256())


def gem5() -> str:
    """Its binary can be a gigabyte, so size and time stand for its content."""
    from secnvm.gem5.binary import find_gem5

    binary, root = find_gem5().stat(), source_root()
    sources = [*root.glob("configs/**/*.py"), *root.glob("src/mem/secure/gem5/**/*.*")]
    ours = [path for path in sources if path.suffix in (".py", ".cc", ".hh")]
    return digest(binary.st_size, binary.st_mtime_ns, _content(ours))


def _content(paths: Iterable[Path]) -> list[str | None]:
    return [files.sha256(path) for path in sorted(paths)]


def _stamp(path: Path) -> tuple[int, ...]:
    """It differs after any write, even one that puts the old content back."""
    try:
        now = path.stat()
    except OSError:
        return ()
    return now.st_ino, now.st_size, now.st_mtime_ns, now.st_ctime_ns


def changed(stamps: Stamps) -> str | None:
    """Says which file is no longer the one that was hashed, if any."""
    for path, stamp in stamps.items():
        if _stamp(path) != stamp:
            return f"{path} has changed since the sweep began"
    return None


def rewritten(hashes: dict[Path, str]) -> str | None:
    """The same by content, for files that a program may write just as they were."""
    for path, before in hashes.items():
        if not os.access(path, os.R_OK) or files.sha256(path) != before:
            return f"{path} has changed since the sweep began"
    return None


class Inputs:
    """Hashes the files that a study names, each once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._hashes: dict[str, str | None] = {}
        self._stamps: Stamps = {}
        self._inputs: Stamps = {}
        self._arguments: dict[Path, str] = {}

    def take_seen(self) -> tuple[Stamps, dict[Path, str]]:
        """The inputs' stamps and the arguments' hashes, since the last call."""
        taken = self._inputs, self._arguments
        self._inputs, self._arguments = {}, {}
        return taken

    def word(self, word: object, argument: bool = False) -> str | None:
        """The hash of the file that a value or an argument names, if it names one."""
        if not isinstance(word, str):
            return None
        path = self._folder / word
        if word not in self._hashes:
            self._stamps[path] = _stamp(path) if os.path.isfile(path) else ()
            self._hashes[word] = files.sha256(path) if os.path.isfile(path) else None
        if (found := self._hashes[word]) and argument:
            self._arguments[path] = found
        elif found:
            self._inputs[path] = self._stamps[path]
        return found

    def file(self, name: str) -> str:
        """The hash of an input that must be there."""
        if (found := self.word(name)) is None:
            files.sha256(self._folder / name)
            raise InputError(
                f"{self._folder / name} is not a regular file, and a sweep reads its "
                "input many times"
            )
        return found

    def program(self, command: tuple[str, ...]) -> list[object]:
        name = command[0]
        found = shutil.which(self._folder / name if os.sep in name else name)
        if found is None:
            raise InputError(f"cannot find the program {name!r}")
        # An argument such as --input=FILE names a file too.
        words = [*command[1:], *(each.partition("=")[2] for each in command[1:])]
        hashes = [self.word(each, argument=True) for each in words]
        return [command, self.file(os.path.abspath(found)), hashes]
