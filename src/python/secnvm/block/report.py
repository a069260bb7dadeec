"""The tables that `secnvm disk` prints: what each design costs, and why."""

import itertools
from collections.abc import Sequence

from secnvm.records import Record
from secnvm.tables import Block, Column, plain, scheme_table, short_count


def _real(heading: str, name: str, form: str = ",.1f") -> Column:
    return Column(heading, lambda m: format(m[name], form))


def _count(heading: str, name: str) -> Column:
    return Column(heading, lambda m: short_count(m[name]))


def _size(size: int) -> str:
    for unit in ("B", "KiB", "MiB", "GiB", "TiB", "PiB"):  # noqa: B007
        if size % 1024:
            break
        size //= 1024
    return f"{size} {unit}"


_COSTS = (
    _real("MB/s", "throughput_mb_s"),
    _real("hashes\n/update", "hashes_per_update", ".2f"),
    _real("median\nus", "latency_p50_us"),
    _real("p99.9\nus", "latency_p999_us"),
    Column(
        "cache\nhits",
        lambda m: f"{m['cache_hit_rate']:.1%}" if m["cache_hit_rate"] else "-",
    ),
    _real("vulnerable\nms", "vulnerability_window_ms", ",.2f"),
)
_CAUSES = tuple(
    _real(cause, f"time_{cause}_us")
    for cause in [
        "device",
        "aead",
        "hash",
        "splay",
        "verify",
        "metadata",
        "root",
        "seal",
    ]
)
_QUEUE = (
    _count("updates", "tree_updates"),
    _count("overrides", "queue_overrides"),
    _count("reads hit", "queue_hits"),
    _count("stalls", "queue_stalls"),
    _count("checkpoints", "checkpoints"),
    _real("mean length", "queue_length_mean"),
)
_ATTACK = (
    _count("attacks", "attacks"),
    _count("detected", "integrity_failures"),
    _count("bad blocks returned", "bad_reads"),
    _real("after ms", "detection_delay_ms", ",.2f"),
)


def describe(records: Sequence[Record]) -> list[Block]:
    first = records[0]
    params, metrics = first.params, first.metrics
    counts = (f"{metrics[n]:,} {n}" for n in ("reads", "writes", "trims", "flushes"))
    blocks: list[Block] = [
        plain(f"{first.workload} ({first.provenance.get('source')})", "bold"),
        plain(f"{', '.join(counts)} on {_size(int(params['capacity']))}"),
        plain(
            f"arity {params['tree_arity']}, policy {params['policy']}, host "
            f"{params['host']}, {first.engine} engine"
        ),
        plain(""),
        scheme_table(records, _COSTS),
    ]
    names = (f"phase_{n}_throughput_mb_s" for n in itertools.count(1))
    phases = [
        _real(str(number), name)
        for number, name in enumerate(
            itertools.takewhile(metrics.__contains__, names), 1
        )
    ]
    for title, columns in (
        ("Microseconds of work for each I/O, by cause", _CAUSES),
        ("MB/s by phase", phases),
        ("The queue", _QUEUE if params["policy"] != "sync" else ()),
        (
            f"Attack: {params['attack']}. A disk that detects it stops there",
            _ATTACK if params["attack"] != "none" else (),
        ),
    ):
        if columns:
            blocks += [plain(""), plain(title), plain("")]
            blocks.append(scheme_table(records, columns))
    return blocks
