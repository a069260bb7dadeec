"""Secure NVMM for gem5 config scripts. This package runs inside gem5.

`load()` makes the SimObjects appear in `m5.objects`. After it, `table3` builds
the PLP paper's system and `region` measures a part of a program on it.
"""

from . import _package  # noqa: F401

# isort: split
from . import region, table3
from .errors import BadInputError, FailedRunError
from .plugin import load, load_nvmain, load_plugins

__all__ = [
    "BadInputError",
    "FailedRunError",
    "load",
    "load_nvmain",
    "load_plugins",
    "region",
    "table3",
]
