"""The tables that `secnvm run` prints: what each scheme costs, and why."""

from collections.abc import Sequence

from secnvm.core.record import Record
from secnvm.core.tables import (
    Block,
    Column,
    Metrics,
    percent,
    plain,
    scheme_table,
    short_count,
)
from secnvm.nvmm.metrics import BASELINE, hottest_line
from secnvm.nvmm.workloads import MOST_CORES


def _times(heading: str, name: str) -> Column:
    return Column(heading, lambda m: f"{m[name]:.2f}x" if m[name] else "-")


def _count(heading: str, name: str) -> Column:
    return Column(heading, lambda m: short_count(m[name]))


def _mixed_cores(metrics: Metrics) -> list[str]:
    names = (f"core{number}" for number in range(MOST_CORES))
    return [core for core in names if f"{core}_cycles" in metrics]


def _stall(heading: str, name: str) -> Column:
    def share(m: Metrics) -> str:
        cores = len(_mixed_cores(m)) or 1
        return percent(m[f"stall_{name}cycles"], cores * m["cycles"])

    return Column(heading, share)


_COSTS = (
    _times("slowdown", "slowdown"),
    Column("IPC", lambda m: f"{m['ipc']:.3f}"),
    Column("persists\n/kinstr", lambda m: f"{m['ppki']:.2f}"),
    _count("tree\nupdates", "tree_updates"),
    _count("NVM\nwrites", "nvm_writes"),
)
_INTERVAL = Column(
    "95%\ninterval",
    lambda m: (
        "\N{PLUS-MINUS SIGN}"
        + percent(m["slowdown_high"] - m["slowdown"], m["slowdown"])
    ),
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


def _microjoules(heading: str, name: str) -> Column:
    return Column(f"{heading}\nuJ", lambda m: f"{m[name] / 1000:,.1f}")


def _hottest_kind(metrics: Metrics) -> str:
    kind, writes = hottest_line(metrics)
    return kind.replace("mac", "MAC") if writes else "-"


# Each is shown if any scheme has its metric.
_DEVICE = {
    "request_latency_mean": _count("read\ncycles", "request_latency_mean"),
    "persist_amplification": _times("write\namplif.", "persist_amplification"),
    "energy_nj": _microjoules("device", "energy_nj"),
    "cell_writes": _count("cell\nwrites", "cell_writes"),
    "crypto_energy_nj": _microjoules("crypto", "crypto_energy_nj"),
    "wear_data": Column("hottest\nline", _hottest_kind),
    "wear_counter": Column("its\nwrites", lambda m: short_count(hottest_line(m)[1])),
    "wear_per_minstr": _count("wear\n/Minstr", "wear_per_minstr"),
    "metadata_bytes": Column(
        "metadata\nMiB", lambda m: f"{m['metadata_bytes'] / 2**20:,.1f}"
    ),
}


def _stalls(records: Sequence[Record]) -> list[Block]:
    # Such a trace has no stores to hold.
    if records[0].provenance.get("cache_filtered"):
        return []
    title = "Share of cycles in which stores were held: where, and by root cause"
    return [plain(""), plain(title), plain(""), scheme_table(records, _STALLS)]


def _if_given(name: str, column: Column) -> Column:
    return Column(column.heading, lambda m: column.cell(m) if name in m else "-")


def _device(records: Sequence[Record]) -> list[Block]:
    given = set().union(*(record.metrics for record in records))
    counted = "after" if given & {"wear_per_minstr", "pcm_wear_data"} else "before"
    if not records[0].metrics["instructions"]:
        given.discard("wear_per_minstr")
    columns = [_if_given(name, each) for name, each in _DEVICE.items() if name in given]
    if not columns:
        return []
    title = "The device"
    if "wear_data" in given:
        title += f": wear is counted {counted} its queue merges writes, unlevelled"
    return [plain(""), plain(title), plain(""), scheme_table(records, columns)]


def _reads_on_chip(metrics: Metrics) -> bool:
    return metrics.get("forwarded_reads", 0) > metrics.get("line_reads", 0) / 20


def _below_one(records: Sequence[Record], baseline: str) -> list[Block]:
    """Why a slowdown that the table shows as below 1 is no mistake."""
    faster = [r for r in records if 0 < round(r.metrics["slowdown"], 2) < 1]
    # A record of the first release has no guarantee.
    weaker = [
        r.scheme
        for r in faster
        if (len(r.guarantee["detects"]) < 3 if r.guarantee else r.scheme == "insecure")
    ]
    others = [r.scheme for r in faster if r.scheme not in weaker]
    if baseline != BASELINE:
        weaker, others = [], [r.scheme for r in faster]
        why = (
            f"that takes fewer cycles here than the baseline, {baseline}. A gain of "
            "up to 3% may be chance: a delayed write can suit the device's scheduler."
        )
        served = [r.scheme for r in faster if _reads_on_chip(r.metrics)]
        # Any other baseline may have its reads served so too.
        if served and baseline == "insecure":
            why += (
                f" Under {', '.join(served)} many reads also find their line still in "
                "the WPQ, which answers at once, where the device would take its time."
            )
    else:
        why = (
            f"{baseline} is no lower bound. As in the PLP paper, it takes each "
            "flushed or evicted line up the tree alone, one after the other, so a "
            "scheme that overlaps, merges or shortens those updates can beat it. "
            "--baseline insecure gives the whole cost of protection."
        )
    reasons = [(weaker, f"that protects less than {baseline}."), (others, why)]
    return [
        plain(text)
        for schemes, reason in reasons
        if schemes
        for text in (
            "",
            f"Note: slowdown is below 1 for {', '.join(schemes)}: {reason}",
        )
    ]


def notes(record: Record) -> list[Block]:
    """What the run had to assume about its traces and its device."""
    sources = [record.provenance, *record.provenance.get("members", [])]
    keys = ("trace_notes", "device_notes")
    found = [note for each in sources for key in keys for note in each.get(key, [])]
    return [
        plain(text) for note in dict.fromkeys(found) for text in ("", f"Note: {note}")
    ]


def describe(records: Sequence[Record]) -> list[Block]:
    first = records[0]
    source = first.provenance.get("source", "workload")
    baseline = first.provenance.get("baseline", {"scheme": BASELINE})["scheme"]
    return [
        plain(f"{first.workload} ({source})", "bold"),
        plain(
            f"{first.metrics['instructions']:,} instructions on the {first.engine} "
            f"engine; slowdown is against {baseline}"
        ),
        *_costs(records),
        *_cores(records),
        *_stalls(records),
        *_device(records),
        *_below_one(records, baseline),
        *notes(first),
    ]


def _costs(records: Sequence[Record]) -> list[Block]:
    first = records[0].metrics
    if "sample_windows" not in first:
        return [plain(""), scheme_table(records, _COSTS, promises=True)]
    detail = percent(first["detailed_instructions"], first["instructions"])
    columns = [_COSTS[0], _INTERVAL, *_COSTS[1:3], _COSTS[4]]
    return [
        plain(
            f"Estimated from {first['sample_windows']:,} windows; {detail} in detail"
        ),
        plain(""),
        scheme_table(records, columns, promises=True),
    ]


def _cores(records: Sequence[Record]) -> list[Block]:
    def ipc(core: str) -> Column:
        return Column(
            f"{core} IPC",
            lambda m: f"{m[f'{core}_instructions'] / max(m[f'{core}_cycles'], 1):.3f}",
        )

    columns = [ipc(core) for core in _mixed_cores(records[0].metrics)]
    return [plain(""), scheme_table(records, columns)] if columns else []
