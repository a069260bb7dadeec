"""The one way in which a file is compiled on first use: hash, build and keep."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from secnvm.building.paths import cache_dir
from secnvm.errors import RunError


class CompileError(RunError):
    def __init__(self, what: str, output: str) -> None:
        super().__init__(f"cannot compile {what}:\n{output}")
        self.output = output


def require(program: str, purpose: str, package: str = "") -> str:
    """Finds a program. Its Debian package has the same name, unless one is given."""
    if found := shutil.which(program):
        return found
    raise RunError(
        f"{purpose} needs {program}; install it with: sudo apt install "
        + (package or program)
    )


def cxx(purpose: str) -> list[str]:
    """The C++ compiler's command, which is $CXX if that is set."""
    return shlex.split(os.environ.get("CXX", "")) or [require("g++", purpose)]


def key(parts: Iterable[object]) -> str:
    """A name for what is made from these. A Path stands for its content."""
    digest = hashlib.sha256()
    for part in parts:
        content = part.read_bytes() if isinstance(part, Path) else ascii(part).encode()
        digest.update(hashlib.sha256(content).digest())
    return digest.hexdigest()[:16]


def with_includes(sources: Iterable[Path], *folders: Path) -> list[Path]:
    """These files, and all that they include from beside them or from `folders`."""
    found = list(sources)
    # Every start of gem5 does this for hundreds of files, and a Path is slow.
    tried = set(map(str, found))
    for path in found:
        text = path.read_bytes()
        for name in re.findall(rb'#\s*include\s*"([^"\0]+)"', text):
            for folder in (os.path.dirname(path), *map(str, folders)):
                header = os.path.normpath(os.path.join(folder, os.fsdecode(name)))
                if header not in tried and os.path.isfile(header):
                    found.append(Path(header))
                tried.add(header)
    return found


def compiled(
    what: str, name: str, command: Sequence[str], inputs: Iterable[object]
) -> Path:
    """The output of a compiler's command, which runs unless the cache has that.

    In `name`, "{key}" stands for a hash of the command and of `inputs`. Several
    processes may do this at once: each renames a whole file.
    """
    inputs = [command, *inputs]
    made_from = key(inputs)
    target = cache_dir() / name.format(key=made_from)
    if target.exists():
        return target
    try:
        target.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            built = Path(scratch, target.name)
            done = subprocess.run(
                [*command, "-o", str(built)],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
            )
            if done.returncode != 0:
                raise CompileError(what, done.stderr.strip() or "no message")
            if key(inputs) != made_from:
                raise RunError(f"{what} changed while it was compiled; run again")
            built.replace(target)
    except OSError as error:
        raise RunError(f"cannot build {what} in {target.parent}: {error}") from None
    return target
