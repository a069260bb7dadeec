"""Simulates the cost and the correctness of secure memory and storage.

>>> import secnvm
>>> results = secnvm.run("gamess", scheme="sp", mac_latency=80)
>>> slowdown = results["sp"].metrics["slowdown"]
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

from secnvm._moved import MovedModules
from secnvm._version import __version__ as __version__

sys.meta_path.append(MovedModules())

# Each name is imported when first used, so a command pays only for its own.
_HOMES = {
    "HostProfile": "core.hosts",
    "InputError": "errors",
    "League": "leagues",
    "OutputError": "errors",
    "Record": "core.record",
    "Results": "core.results",
    "IntegrityError": "errors",
    "RunError": "errors",
    "SecnvmError": "errors",
    "Sweep": "studies.table",
    "TraceSummary": "tracing.summary",
    "calibrate": "calibration",
    "catalog": "reference",
    "check": "modes.check",
    "kv": "modes.kv",
    "disk": "modes.disk",
    "league": "leagues",
    "load": "core.results",
    "load_frame": "studies.table",
    "load_sweep": "studies.table",
    "plot": "figures.report",
    "mix": "nvmm.workloads",
    "repeat": "modes",
    "run": "modes.run",
    "MemoryImage": "nvmm.memory_image",
    "Timeline": "timelines",
    "Violation": "nvmm.violations",
    "crash": "modes.crash",
    "timeline": "timelines",
    "violation": "nvmm.violations",
    "sweep": "studies.runner",
    "trace": "tracing.tracer",
}

if TYPE_CHECKING:
    from secnvm.calibration import calibrate as calibrate
    from secnvm.core.hosts import HostProfile as HostProfile
    from secnvm.core.record import Record as Record
    from secnvm.core.results import Results as Results
    from secnvm.core.results import load as load
    from secnvm.errors import InputError as InputError
    from secnvm.errors import IntegrityError as IntegrityError
    from secnvm.errors import OutputError as OutputError
    from secnvm.errors import RunError as RunError
    from secnvm.errors import SecnvmError as SecnvmError
    from secnvm.figures.report import plot as plot
    from secnvm.leagues import League as League
    from secnvm.leagues import league as league
    from secnvm.modes import repeat as repeat
    from secnvm.modes.check import check as check
    from secnvm.modes.crash import crash as crash
    from secnvm.modes.disk import disk as disk
    from secnvm.modes.kv import kv as kv
    from secnvm.modes.run import run as run
    from secnvm.nvmm.memory_image import MemoryImage as MemoryImage
    from secnvm.nvmm.violations import Violation as Violation
    from secnvm.nvmm.violations import violation as violation
    from secnvm.nvmm.workloads import mix as mix
    from secnvm.reference import catalog as catalog
    from secnvm.studies.runner import sweep as sweep
    from secnvm.studies.table import Sweep as Sweep
    from secnvm.studies.table import load_frame as load_frame
    from secnvm.studies.table import load_sweep as load_sweep
    from secnvm.timelines import Timeline as Timeline
    from secnvm.timelines import timeline as timeline
    from secnvm.tracing.summary import TraceSummary as TraceSummary
    from secnvm.tracing.tracer import trace as trace
else:
    __all__ = list(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'secnvm' has no attribute {name!r}")
        home = import_module(f"secnvm.{_HOMES[name]}")
        is_mode = _HOMES[name] == f"modes.{name}"
        return home.MODE.simulate if is_mode else getattr(home, name)

    def __dir__():
        return [*globals(), *_HOMES]
