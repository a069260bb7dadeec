"""The tables that `secnvm crash` prints: what survived, and what that costs."""

from collections.abc import Sequence
from contextlib import suppress

from secnvm.core.record import Record
from secnvm.core.tables import Block, Column, Metrics, plain, scheme_table
from secnvm.nvmm import coverage
from secnvm.nvmm.report import notes
from secnvm.nvmm.violations import violation


def _count(heading: str, name: str) -> Column:
    return Column(heading, lambda m: f"{m[name]:,}")


def _boundaries(metrics: Metrics) -> str:
    if not metrics["boundary_points"]:
        return "-"
    return f"{metrics['boundary_recovered']:,}/{metrics['boundary_points']:,}"


_OUTCOMES = (
    _count("points", "points"),
    _count("recovered", "recovered"),
    _count("wrong\nplaintext", "wrong_plaintext"),
    _count("bad\nMAC", "mac_failures"),
    _count("bad\ntree", "tree_failures"),
    _count("bad\norder", "order_violations"),
    Column("boundaries\nrecovered", _boundaries),
)
# Shown only if a point failed so.
_RARE = {
    "false_alarms": "false\nalarm",
    "forged_roots": "forged\nroot",
    "volatile_recoveries": "volatile\nstate",
    "undetected_attacks": "attack\nunseen",
    "second_crash_failures": "second\ncrash",
    "resume_failures": "no\nresume",
    "fence_violations": "broken\nfence",
    "pad_reuses": "pad\nreused",
}
RECOVERY = (
    Column("recovery ms\nstreamed", lambda m: f"{m['recovery_time_s'] * 1e3:,.3f}"),
    Column("\nserial", lambda m: f"{m['recovery_serial_time_s'] * 1e3:,.1f}"),
    _count("blocks\nread", "recovery_reads"),
    _count("\nwritten", "recovery_writes"),
    _count("hashes", "recovery_hashes"),
    _count("decryp-\ntions", "recovery_decryptions"),
)
_COSTS = (
    Column("slowdown", lambda m: f"{m['slowdown']:.2f}x"),
    _count("PTT\nbytes", "ptt_bytes"),
    _count("ETT\nbits", "ett_bits"),
    _count("persistent\nbytes", "persistent_bytes"),
    _count("cycles", "cycles"),
    _count("NVM\nwrites", "nvm_writes"),
)


def _known(records: Sequence[Record], columns: Sequence[Column]) -> list[Column]:
    """An older record lacks some metrics."""
    found = []
    for column in columns:
        with suppress(KeyError):
            column.cell(records[0].metrics)
            found.append(column)
    return found


def describe(records: Sequence[Record]) -> list[Block]:
    first = records[0]
    source = first.provenance.get("source", "workload")
    fault = first.params["fault"]
    rare = [
        _count(heading, name)
        for name, heading in _RARE.items()
        if any(record.metrics.get(name) for record in records)
    ]
    blocks: list[Block] = [
        plain(f"{first.workload} ({source})", "bold"),
        plain(
            f"{first.metrics['instructions']:,} instructions on the {first.engine} "
            "engine" + ("" if fault == "none" else f", with the fault {fault} injected")
        ),
        plain(""),
        scheme_table(records, [*_OUTCOMES, *rare]),
        plain(""),
        scheme_table(records, _known(records, RECOVERY)),
        plain(""),
        scheme_table(records, _known(records, _COSTS), promises=True),
    ]
    for record in records:
        if lines := _remarks(record):
            blocks += [plain(""), *map(plain, lines)]
    for remark in coverage.remarks(records):
        blocks += [plain(""), plain(remark)]
    return blocks + notes(first)


def _remarks(record: Record) -> list[str]:
    metrics = record.metrics
    if (found := violation(record)) is None and "drain_blocks" in metrics:
        return [
            f"{record.scheme}'s battery writes at most {metrics['drain_blocks']:,} "
            f"blocks, for {metrics['drain_energy_nj'] / 1e6:,.3f} mJ; at most "
            f"{metrics['drain_lines']:,} are data lines."
        ]
    if found is None:
        idle = [f"{record.scheme} persisted nothing, so its crash shows nothing."]
        return [] if metrics["persists"] else idle
    # The command is printed apart, so that no line break falls into it.
    lines = str(found).splitlines()[:-1]
    streaming = record.params["epoch_commit"] == "streaming"
    if streaming and metrics["boundary_recovered"] == metrics["boundary_points"] > 0:
        lines += [
            "  Every epoch boundary recovers, which is all that streaming promises;",
            "  epoch_commit=atomic recovers from any cycle.",
        ]
    return lines
