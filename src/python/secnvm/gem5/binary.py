"""Finds the user's gem5."""

import os
import shutil
from pathlib import Path

from secnvm.errors import InputError


def find_gem5() -> Path:
    """The binary that $GEM5 names, else gem5.opt on PATH, with links followed."""
    chosen = os.environ.get("GEM5")
    found = shutil.which(os.path.expanduser(chosen or "gem5.opt"))
    if found:
        return Path(found).resolve()
    if chosen:
        raise InputError(
            f"GEM5={chosen} is not an executable file; it must name gem5's binary, "
            "such as build/X86/gem5.opt"
        )
    raise InputError(
        "gem5 was not found: set GEM5 to the path of your gem5.opt, put that on "
        "PATH, or use --engine replay"
    )
