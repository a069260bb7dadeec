"""The other scripts that write into results/."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from reproduction import ROOT
from reproduction.regenerate import Missing
from secnvm import InputError, RunError
from secnvm.gem5.binary import find_gem5
from secnvm.nvmm.devices import load_nvmain


def _require_devices() -> None:
    try:
        find_gem5()
        load_nvmain()
    except InputError as error:
        raise Missing(str(error)) from None


def _require_gem5() -> None:
    try:
        find_gem5()
    except InputError as error:
        raise Missing(str(error)) from None


# Each script, and a function that raises Missing if it cannot run here.
SCRIPTS: dict[str, tuple[str, Callable[[], None]]] = {
    "crashes": ("scripts/crash-results", lambda: None),
    "block": ("scripts/block-results", lambda: None),
    "devices": ("scripts/compare-devices", _require_devices),
    "engines": ("scripts/compare-engines", _require_gem5),
}


def run(name: str, output: Path) -> None:
    script, require = SCRIPTS[name]
    require()
    if output.resolve() != ROOT / "results":
        raise Missing(f"{script} writes only into results/")
    print(f"== {script}", file=sys.stderr)
    if status := subprocess.run([sys.executable, script], cwd=ROOT).returncode:
        raise RunError(f"{script} ended with status {status}")
