"""The kinds of simulation. A module here defines MODE, and is found by its name.

`secnvm list`, the reference page, printed results and repeat() then serve it.
"""

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from secnvm import values
from secnvm._native.base import ParamSet
from secnvm.errors import InputError
from secnvm.records import Record, Results

if TYPE_CHECKING:
    from secnvm.tables import Block


@dataclass(frozen=True)
class Metric:
    name: str
    unit: str
    help: str


@dataclass(frozen=True, kw_only=True)
class Mode:
    name: str
    summary: str
    # The API's function. It takes `scheme`, `params`, and the `arguments` that
    # its records' provenance holds. It calls `progress` once its input is checked
    # and before the long work, which is how a sweep validates a study.
    simulate: Callable[..., Results]
    default_schemes: Sequence[str]
    # Names with their help.
    schemes: Callable[[], Mapping[str, str]]
    workloads: Callable[[], Mapping[str, str]]
    default_params: Callable[[], ParamSet]
    metrics: Callable[[], Sequence[Metric]]
    # Lays out the records of one run.
    describe: Callable[[Sequence[Record]], Sequence["Block"]]


def mode_names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(__path__))


def find_mode(name: str) -> Mode:
    module = import_module(f"{__name__}.{values.choose('mode', name, mode_names())}")
    mode: Mode = module.MODE
    return mode


def repeat(record: Record) -> Record:
    """Runs a record again, and refuses the result if its input has changed.

    If the workload was a program, this runs the command that the record names.
    """
    before = record.provenance
    if "arguments" not in before:
        raise InputError("the record's provenance has no 'arguments' to repeat")
    (again,) = find_mode(record.mode).simulate(
        **before["arguments"], scheme=record.scheme, params=record.params
    )
    now = _input_hashes(again)
    for name, digest in _input_hashes(record).items():
        if now.get(name) != digest:
            raise InputError(f"{name} has changed since the record was made")
    return again


def _input_hashes(record: Record) -> dict[str, str | None]:
    return {
        f"the file behind {record.workload}": record.provenance.get("input_sha256"),
        "the standard input": record.provenance.get("stdin_sha256"),
        "the NVMain config": record.provenance.get("nvmain_config_sha256"),
        "the NVMain library": record.provenance.get("nvmain_sha256"),
        **record.provenance.get("files_sha256", {}),
    }
