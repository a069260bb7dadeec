"""The kinds of simulation. A module here defines MODE, and is found by its name.

`secnvm list`, the reference page, printed results and repeat() then serve it.
"""

import logging
import os
import re
from collections.abc import Mapping
from contextlib import ExitStack, chdir
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import Any

from secnvm.core.mode import Metric as Metric
from secnvm.core.mode import Mode as Mode
from secnvm.core.mode import find_mode
from secnvm.core.record import Record
from secnvm.errors import InputError

_PIPE = re.compile(r"-|/dev/stdin|/(dev|proc/self)/fd/\d+")


def repeat(record: Record) -> Record:
    """Runs a record again, and refuses the result if its input has changed.

    If the workload was a program, this runs the command that the record names, in
    the folder where it ran. Traces that the run exported are not written again.
    """
    if "arguments" not in record.provenance:
        raise InputError("the record's provenance has no 'arguments' to repeat")
    pipes = _pipes(record.provenance["arguments"])
    try:
        if os.isatty(0) and {"-", "/dev/stdin"} & set(pipes):
            raise InputError("standard input is a terminal")
        again = _run_again(record)
    except InputError as error:
        if not pipes:
            raise
        raise InputError(
            f"the record's input came through a pipe ({pipes[0]}), which a record "
            f"does not keep; give it the same input again, or use a file ({error})"
        ) from None
    _compare_programs(record, again)
    return again


def _run_again(record: Record) -> Record:
    before = record.provenance
    baseline = {"baseline": before["baseline"]} if "baseline" in before else {}
    mode = find_mode(record.mode)
    exports = {k: v for k, v in record.params.items() if k.startswith("export_") and v}
    with ExitStack() as stack:
        # A program's words are relative to where it ran.
        for each in _sources(before):
            if os.path.isdir(each.get("folder", "")):
                stack.enter_context(chdir(each["folder"]))
        scratch = stack.enter_context(TemporaryDirectory("", "secnvm-"))
        params = {**mode.released_params, **record.params}
        params |= {name: f"{scratch}/{name}" for name in exports}
        (again,) = mode.simulate(
            **before["arguments"], **baseline, scheme=record.scheme, params=params
        )
    now = _input_hashes(again.provenance, record.workload)
    for name, digest in _input_hashes(before, record.workload).items():
        if digest is not None and now.get(name) != digest:
            raise InputError(f"{name} has changed since the record was made")
    return replace(
        again,
        workload=record.workload,
        params=again.params | exports,
        provenance=again.provenance | (baseline if exports else {}),
    )


def _pipes(arguments: Mapping[str, Any]) -> list[str]:
    load = arguments.get("workload")
    names = [
        *(load["mix"] if isinstance(load, dict) else [load]),
        arguments.get("stdin"),
    ]
    return [name for name in names if isinstance(name, str) and _PIPE.fullmatch(name)]


def _compare_programs(record: Record, again: Record) -> None:
    """A program may read what no hash covers, and then its trace differs."""
    pairs = zip(_sources(record.provenance), _sources(again.provenance), strict=True)
    for before, now in pairs:
        if before.get("trace_sha256") in (None, now.get("trace_sha256")):
            continue
        if before.get("tracer_sha256") != now.get("tracer_sha256"):
            logging.getLogger(__name__).warning(
                f"{record.workload} was traced by another version of the tracer, so "
                "its accesses cannot be compared; see Upgrading in the manual"
            )
            continue
        if before.get("stdin_unrecorded"):
            raise InputError(
                f"{record.workload} ran differently, and its standard input was a "
                "pipe or part of a file, which a record does not keep; use --stdin FILE"
            )
        logging.getLogger(__name__).warning(
            f"{record.workload} made other accesses than in the record: its "
            "environment differs, or an input or output that the record does not hold"
        )


def _sources(provenance: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    return list(provenance.get("members") or [provenance])


def _input_hashes(provenance: Mapping[str, Any], workload: str) -> dict[str, object]:
    found = {
        "the NVMain config": provenance.get("nvmain_config_sha256"),
        "the NVMain library": provenance.get("nvmain_sha256"),
        **provenance.get("plugins_sha256", {}),
    }
    for core, each in enumerate(_sources(provenance)):
        of = f" on core {core}" if "members" in provenance else ""
        found[f"the file behind {workload}{of}"] = each.get("input_sha256")
        found[f"the standard input{of}"] = each.get("stdin_sha256")
        found |= each.get("files_sha256", {})
    return found
