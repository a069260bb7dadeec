"""Explains the first crash point that a record failed."""

import os
import shlex
from dataclasses import dataclass

from secnvm import values
from secnvm.nvmm import crash_metrics
from secnvm.records import Record

# In the order of the bits of first_failing_checks.
_CHECKS = (
    "a line decrypts to a value that it may not hold",
    "a MAC does not verify",
    "the rebuilt tree does not match the root",
    "the lines together break the persistency model",
)
_ORDER_ONLY = 8
_ITEMS = ("data", "counter", "MAC", "root")


@dataclass(frozen=True)
class Violation:
    """What went wrong at one crash point. It prints as a few lines of text."""

    scheme: str
    cycle: int
    checks: tuple[str, ...]
    # Of the line to blame. The virtual address is None if it is not known.
    address: int
    virtual_address: int | None
    # "data", "counter", "MAC" or "root", and what is the matter with it.
    item: str
    cause: str
    command: str

    def __str__(self) -> str:
        place = f"physical {self.address:#x}"
        if self.virtual_address is not None:
            place = f"{self.virtual_address:#x} ({place})"
        return "\n".join(
            [
                f"{self.scheme} does not recover from a crash at cycle {self.cycle}:",
                *(f"  - {check}" for check in self.checks),
                f"  The {self.item} of the line at {place} {self.cause}.",
                f"  To see it again: {self.command}",
            ]
        )


def violation(record: Record) -> Violation | None:
    """The first violation in a record of crash(), or None if every point recovered."""
    found = {
        name.removeprefix("first_failing_"): int(value)
        for name, value in record.metrics.items()
        if name.startswith("first_failing_")
    }
    if not found.get("checks"):
        return None
    item = _ITEMS[found["item"] - 1]
    cause = "is missing or stale"
    if found["checks"] == _ORDER_ONLY:
        cause = "is out of order: it lacks a store that must be there"
    elif item == "root":
        cause = "is missing or out of order"
    return Violation(
        scheme=record.scheme,
        cycle=found["cycle"],
        checks=tuple(
            text for bit, text in enumerate(_CHECKS) if found["checks"] >> bit & 1
        ),
        address=found["address"],
        virtual_address=found["virtual_address"] or None,
        item=item,
        cause=cause,
        command=_command(record, found["cycle"]),
    )


def _command(record: Record, cycle: int) -> str:
    arguments = record.provenance.get("arguments", {})
    words = ["secnvm", "crash", "--scheme", record.scheme, "--at", str(cycle)]
    if record.engine != "replay":
        words += ["--engine", record.engine]
    for name in ("skip", "warmup", "instructions", "stdin"):
        if arguments.get(name):
            words += [f"--{name}", str(arguments[name])]
    defaults = crash_metrics.default_params().values()
    for name, value in record.params.items():
        if value != defaults.get(name) and name not in ("crash_points", "crash_cycle"):
            words += ["--set", f"{name}={os.fsdecode(values.as_text(name, value))}"]
    workload = arguments.get("workload", record.workload)
    for each in workload["mix"] if isinstance(workload, dict) else [workload]:
        words += ["--", *each] if isinstance(each, list) else [each]
    return shlex.join(words)
