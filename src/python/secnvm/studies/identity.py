"""The hashes under which finished work is kept. Equal hashes mean equal results."""

import functools
import hashlib
import json
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from secnvm import files
from secnvm._native.base import SOURCE_DIGEST
from secnvm._version import __version__
from secnvm.errors import InputError
from secnvm.paths import source_root

_PACKAGE = Path(__file__).resolve().parent.parent
# These cannot change a metric.
_PRESENTATION = ("cli", "figures", "studies", "_source")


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


@functools.cache
def tracer() -> str:
    root = source_root()
    sources = [*root.glob("src/tracer/*.[ch]"), root / "src/replay/trace/format.h"]
    return digest(__version__, _content(sources))


def gem5() -> str:
    """Its binary can be a gigabyte, so size and time stand for its content."""
    from secnvm.gem5.binary import find_gem5

    binary, root = find_gem5().stat(), source_root()
    sources = [*root.glob("configs/**/*.py"), *root.glob("src/mem/secure/gem5/**/*.*")]
    ours = [path for path in sources if path.suffix in (".py", ".cc", ".hh")]
    return digest(binary.st_size, binary.st_mtime_ns, _content(ours))


def _content(paths: Iterable[Path]) -> list[str | None]:
    return [files.sha256(path) for path in sorted(paths)]


class Inputs:
    """Hashes the files that a study names, each once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._hashes: dict[str, str | None] = {}

    def word(self, word: object) -> str | None:
        """The hash of the file that a value or an argument names, if it names one."""
        if not isinstance(word, str):
            return None
        if word not in self._hashes:
            path = self._folder / word
            self._hashes[word] = files.sha256(path) if os.path.isfile(path) else None
        return self._hashes[word]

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
        return [command, self.file(os.path.abspath(found)), [*map(self.word, words)]]
