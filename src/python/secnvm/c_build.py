"""Compiles the C programs that secnvm builds on first use."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from secnvm.errors import RunError


def require(program: str, purpose: str) -> str:
    """Finds a program whose Debian package has the same name."""
    if found := shutil.which(program):
        return found
    raise RunError(
        f"{purpose} needs {program}; install it with: sudo apt install {program}"
    )


def compile_c(what: str, arguments: list[str], binary: Path) -> None:
    """Several processes may do this at once: each renames a whole file."""
    compiler = require("gcc", what)
    try:
        binary.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=binary.parent) as scratch:
            built = Path(scratch, binary.name)
            result = subprocess.run(
                [compiler, *arguments, "-o", str(built)],
                capture_output=True,
                text=True,
                errors="replace",
                check=False,
            )
            if result.returncode != 0:
                raise RunError(f"cannot compile {what}:\n{result.stderr.strip()}")
            os.replace(built, binary)
    except OSError as error:
        raise RunError(
            f"cannot build {what} in {binary.parent}: {error.strerror}"
        ) from None
