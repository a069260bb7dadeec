"""The compiled module. Each .pyi file here declares one of its submodules."""

import sys
from importlib import import_module
from types import ModuleType

from secnvm.errors import RunError

try:
    _module = import_module(f"{__name__}._module")
except ImportError as error:
    raise RunError(
        f"cannot load the compiled model ({error}); in a checkout, run scripts/setup"
    ) from None

for _name, _part in vars(_module).items():
    if isinstance(_part, ModuleType):
        globals()[_name] = sys.modules[f"{__name__}.{_name}"] = _part
