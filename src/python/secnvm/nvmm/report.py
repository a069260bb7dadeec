"""The tables that `secnvm run` prints: what each scheme costs, and why."""

from collections.abc import Sequence

from secnvm.nvmm.metrics import BASELINE
from secnvm.records import Record
from secnvm.tables import Block, Column, percent, plain, scheme_table, short_count


def _times(heading: str, name: str) -> Column:
    return Column(heading, lambda m: f"{m[name]:.2f}x" if m[name] else "-")


def _count(heading: str, name: str) -> Column:
    return Column(heading, lambda m: short_count(m[name]))


def _stall(heading: str, name: str) -> Column:
    return Column(heading, lambda m: percent(m[f"stall_{name}cycles"], m["cycles"]))


_COSTS = (
    _times("slowdown", "slowdown"),
    Column("IPC", lambda m: f"{m['ipc']:.3f}"),
    Column("persists\n/kinstr", lambda m: f"{m['ppki']:.2f}"),
    _count("tree\nupdates", "tree_updates"),
    _count("NVM\nwrites", "nvm_writes"),
    _times("write\namplif.", "write_amplification"),
)
_STALLS = (
    _stall("stalled", ""),
    _stall("at:\nWPQ", "wpq_"),
    _stall("ETT", "ett_"),
    _stall("fence", "fence_"),
    _stall("cause:\ntree", "tree_"),
    _stall("meta-\ndata", "metadata_"),
    _stall("device", "device_"),
    _stall("over-\nflow", "overflow_"),
)


def describe(records: Sequence[Record]) -> list[Block]:
    first = records[0]
    source = first.provenance.get("source", "workload")
    return [
        plain(f"{first.workload} ({source})", "bold"),
        plain(
            f"{first.metrics['instructions']:,} instructions on the {first.engine} "
            f"engine; slowdown is against {BASELINE}"
        ),
        plain(""),
        scheme_table(records, _COSTS),
        plain(""),
        plain("Share of cycles in which stores were held: where, and by root cause"),
        plain(""),
        scheme_table(records, _STALLS),
    ]
