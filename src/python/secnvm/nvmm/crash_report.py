"""The tables that `secnvm crash` prints: what survived, and what that costs."""

from collections.abc import Sequence

from secnvm.nvmm.report import notes
from secnvm.nvmm.violations import violation
from secnvm.records import Record
from secnvm.tables import Block, Column, Metrics, plain, scheme_table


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
_COSTS = (
    Column("recovery\nms", lambda m: f"{m['recovery_time_s'] * 1e3:,.3f}"),
    _count("PTT\nbytes", "ptt_bytes"),
    _count("ETT\nbits", "ett_bits"),
    _count("persistent\nbytes", "persistent_bytes"),
    _count("cycles", "cycles"),
    _count("NVM\nwrites", "nvm_writes"),
)


def describe(records: Sequence[Record]) -> list[Block]:
    first = records[0]
    source = first.provenance.get("source", "workload")
    fault = first.params["fault"]
    blocks: list[Block] = [
        plain(f"{first.workload} ({source})", "bold"),
        plain(
            f"{first.metrics['instructions']:,} instructions on the {first.engine} "
            "engine" + ("" if fault == "none" else f", with the fault {fault} injected")
        ),
        plain(""),
        scheme_table(records, _OUTCOMES),
        plain(""),
        scheme_table(records, _COSTS),
    ]
    for record in records:
        if lines := _remarks(record):
            blocks += [plain(""), *map(plain, lines)]
    return blocks + notes(first)


def _remarks(record: Record) -> list[str]:
    metrics = record.metrics
    if (found := violation(record)) is None:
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
