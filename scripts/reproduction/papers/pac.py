"""Partially asynchronous integrity checking: Figures 4, 6 and 10 to 17."""

from collections.abc import Iterator

from reproduction.claims import Claim, Paper, Reading, Role, Unscored
from reproduction.parts import RATE, Tables, speedup, step

_FITTED, _NO_ROOT, _UNFITTED = "pac-paper", "no root write", "dmt-paper"

_METHOD = """
The paper measured a real driver, and gives few of its host's costs. Ours is
`secnvm disk`. Unless a row says otherwise, the workload is Zipf 2.5 with 1% reads, in
32 KiB I/Os on 1 TiB, with a flush every 1,000 writes. `aead` encrypts and has no tree,
`dmt` updates its tree at once, and `pac` is the same tree with deferred updates.
Figure 16 takes `ideal_metadata`: the hash cache never misses. The paper warms up for
millions of I/Os. We do so where a row says "after 4M I/Os", and the others rest on
[shorter runs](pac/README.md#studies).

- **pac-paper** is a [host](../docs/block-costs.md) with two constants fitted to this
  paper: the device's time to the throughput of `aead`, and `root_write_us` to that of
  `dmt`. Only `dmt` pays the second, so it decides much of the gain of `pac`.
- **No root write** is the same with `root_write_us=0`.
- **dmt-paper** has the costs that the same authors published for DMT, on another
  machine. Nothing in it is fitted to this paper, so only here is a speed a prediction.
"""

_ROOT = (
    "By the costs that the authors published for DMT, a tree is much cheaper than this "
    "paper finds. The fitted root write makes up the difference, and the paper gives "
    "no such cost."
)
_SPEED = (
    "On `dmt-paper` the device is slower than this paper's and the tree is cheaper. "
    "The two errors offset each other under `dmt`. `pac` hides its tree, and so shows "
    "the slow device."
)
_LATENCY = "With 32 I/Os always outstanding, this is the speed-up in throughput again."
_SEAL = (
    "Sealing the root takes 5 ms at each flush, which `aead` does not pay, and each "
    "flush also applies the queued updates."
)
_LARGE = (
    "Our device's time grows in proportion to an I/O's size, so `aead` gains nothing "
    "past 32KiB. The paper's does gain, and it gives no time for its device."
)


def _claims(all_tables: Tables, reading: str) -> Iterator[Claim]:
    tables = {name: table.at(reading=reading) for name, table in all_tables.items()}
    yield from _motivation(tables, "input" if reading == _FITTED else "prediction")
    yield from _policies(tables)
    yield from _systems(tables)
    yield from _workloads(tables)


def _motivation(tables: Tables, role: Role) -> Iterator[Claim]:
    main, batch = tables["capacity"].at(capacity="1TiB"), tables["batch"]
    ours = main.one(RATE, scheme="dmt")
    yield Claim(
        "Fig. 4",
        "Throughput of `dmt`",
        200,
        ours,
        "MB/s",
        role=role,
        cancels=True,
        note=_SPEED,
    )
    what, ours = "Loss of `dmt` against `aead`", 1 - speedup(main, "dmt", "aead")
    yield Claim("Fig. 4", what, 0.67, ours, "loss", role=role, note=_ROOT)
    ours = 1 - speedup(tables["io-size"], "dmt", "aead", io_size="256KiB")
    yield Claim(
        "Fig. 4", "The same with I/Os of 256KiB", 0.8, ours, "loss", note=_LARGE
    )
    ours = tables["settings"].one("cache_hit_rate", scheme="dmt", case="cache of 0.1%")
    yield Claim(
        "Sec. 4", "Hit rate of a small hash cache", 0.999, ours, "%", bound="at least"
    )

    window = "vulnerability_window_ms"
    what = "Window of vulnerability with batches of 100K"
    yield Claim("Fig. 6", what, 800, batch.one(window, batch_size="100K"), "ms")
    what, ours = "The same with batches of 1M", batch.one(window, batch_size="1M")
    note = "The window is in proportion to the batch."
    yield Claim("Fig. 6", what, 8000, ours, "ms", role="repeat", note=note)
    note = "Our batching only defers the same work, so its throughput is flat."
    ours = step(batch, "batch_size", "10K", 1)
    yield Claim(
        "Fig. 6",
        "Speed-up of batches of 10K over 1",
        1,
        ours,
        role="implied",
        note=note,
    )
    # The two differ only by rounding.
    ours = round(step(batch, "batch_size", "1M", "10K"), 3)
    yield Claim(
        "Fig. 6", "Speed-up of batches of 1M over 10K", 1, ours, bound="over", note=note
    )


def _policies(tables: Tables) -> Iterator[Claim]:
    rate, fsync = tables["rate"], tables["fsync"]
    sync = tables["capacity"].one(RATE, scheme="dmt", capacity="1TiB")
    rates = {
        n: rate.one(RATE, background_rate=n) for n in rate.labels("background_rate")
    }
    for target, published in (("1K", 2.3), ("1M", 1)):
        what = f"Speed-up of `pac` over `dmt` at {target} updates a second"
        yield Claim("Fig. 10", what, published, rates[target] / sync, note=_ROOT)
    yield Claim(
        "Fig. 10",
        "1K updates a second are best: speed-up over the best other rate",
        1,
        rates["1K"] / max(value for n, value in rates.items() if n != "1K"),
        bound="over",
        note="Slower rates lose nothing here: between two flushes, this workload "
        "writes too few distinct blocks to fill the queue.",
    )
    region = [rates[n] for n in (100, "1K", "10K", "100K")]
    yield Claim(
        "Fig. 10",
        'From 100 to 100K a second is "optimal": the best rate there over the worst',
        1,
        max(region) / min(region),
        note="At 100K a second we have lost most of the gain: the throughput is "
        f"{rates['100K']:.0f} MB/s, against {rates['1K']:.0f} at 1K and "
        f"{rates['1M']:.0f} at 1M.",
    )
    gains = {
        n: speedup(fsync, "pac", "dmt", fsync_period=n)
        for n in fsync.labels("fsync_period")
    }
    what = "Speed-up of `pac` over `dmt` with a flush every 100 writes"
    yield Claim("Fig. 11", what, 1, gains[100], bound="over")
    what = "The same at the best flush period"
    yield Claim("Fig. 11", what, 2.8, max(gains.values()), note=_ROOT)
    # `aead` has nothing that adapts, so its short run serves.
    aead = tables["capacity"].one(RATE, scheme="aead", capacity="1TiB")
    ours = tables["settings"].one(RATE, scheme="pac", case="late") / aead
    what = "Share of the throughput of `aead` that `pac` has, after 4M I/Os"
    yield Claim("Fig. 11", what, 0.85, ours, "share", bound="over", note=_SEAL)


def _systems(tables: Tables) -> Iterator[Claim]:
    main, cases = tables["capacity"], tables["settings"]

    def ratios(metric: str, above: str, below: str) -> list[float]:
        pairs = zip(
            *(main.values(metric, scheme=s) for s in (above, below)), strict=True
        )
        return [a / b for a, b in pairs]

    def furthest(values: list[float]) -> float:
        return max(values, key=lambda value: abs(value - 2.5))

    ours = main.one(RATE, scheme="pac", capacity="1TiB")
    yield Claim("Fig. 12", "Throughput of `pac`", 500, ours, "MB/s", note=_SPEED)
    what = "Speed-up of `pac` over `dmt`, at the capacity furthest from the claim"
    ours = furthest(ratios(RATE, "pac", "dmt"))
    yield Claim("Figs. 12, 14, 16, 17", what, 2.5, ours, note=_ROOT)
    what = "Median write latency of `dmt` over `pac`, likewise"
    ours = furthest(ratios("write_latency_p50_us", "dmt", "pac"))
    yield Claim("Fig. 13", what, 2.5, ours, role="repeat", note=_LATENCY)
    ours = min(ratios("write_latency_p999_us", "dmt", "pac"))
    yield Claim(
        "Fig. 13", "99.9th percentile of the same, at worst", 1, ours, bound="at least"
    )
    ours = step(cases, "case", "whole cache", "cache of 0.1%", scheme="pac")
    yield Claim(
        "Fig. 14", "Speed-up of `pac` with a whole cache over one of 0.1%", 1, ours
    )
    time = cases.at(scheme="pac", case="default").one
    what, ours = "Mean time to verify a block", time("verify_latency_mean_us")
    yield Claim("Fig. 15", what, 2, ours, "us", role="implied")
    what = "Median time to update a block, after 4M I/Os"
    ours = cases.one("update_latency_p50_us", scheme="pac", case="late")
    note = (
        "It follows the depth of the blocks, which falls as the tree adapts. After a "
        f"warm-up of only 50,000 I/Os it is {time('update_latency_p50_us'):.1f} us."
    )
    yield Claim("Fig. 15", what, 25, ours, "us", note=note)
    small = cases.one(RATE, scheme="pac", case="cache of 0.1%")
    ours = small / cases.one(RATE, scheme="dmt", case="whole cache")
    what = "Speed-up of `pac` over `dmt` with less cache (ours has 0.1% against all)"
    yield Claim("Sec. 7.2.3", what, 1.38, ours, bound="over")


def _workloads(tables: Tables) -> Iterator[Claim]:
    skew, cases = tables["skew"], tables["settings"]
    ours = speedup(skew, "pac", "dmt", workload="1.5")
    yield Claim(
        "Fig. 16", "Speed-up of `pac` over `dmt` at Zipf 1.5", 2, ours, note=_ROOT
    )
    ours = min(speedup(skew, "pac", "aead", workload=w) for w in ("2.0", "2.5", "3.0"))
    what = "Share of the throughput of `aead` that `pac` has above Zipf 1.5, at worst"
    yield Claim("Fig. 16", what, 0.9, ours, "share", bound="over", note=_SEAL)
    yield Claim(
        "Fig. 16",
        'Both trees "saturate" at Zipf 2.5: speed-up at 3.0 over that, at most',
        1,
        max(step(skew, "workload", "3.0", "2.5", scheme=s) for s in ("dmt", "pac")),
        note="`dmt` still gains a little as its hot blocks rise, which leaves this "
        "near the tolerance under every reading.",
    )
    gain = {
        case: speedup(cases, "pac", "dmt", case=case) for case in cases.labels("case")
    }
    yield Claim(
        "Fig. 17", "Speed-up of `pac` over `dmt` at 99% reads", 1, gain["99% reads"]
    )
    ours = speedup(tables["io-size"], "pac", "dmt", io_size="256KiB")
    yield Claim("Fig. 17", "The same with I/Os of 256KiB", 5.5, ours, note=_LARGE)
    large = tables["io-size"].at(io_size="256KiB").one
    dmt, pac = (large("write_latency_p50_us", scheme=s) for s in ("dmt", "pac"))
    what = "Median write latency of `dmt` over `pac`, with I/Os of 256KiB"
    yield Claim("Abstract", what, 5.5, dmt / pac, role="repeat", note=_LATENCY)
    ours = round(step(cases, "case", "default", "128 threads", scheme="pac"), 3)
    yield Claim(
        "Fig. 17",
        "Speed-up of `pac` with one thread over 128",
        1,
        ours,
        bound="over",
        note="Threads wait for our one lock, but contending for it costs nothing.",
    )
    what = "Speed-up of `pac` over `dmt` at I/O depth 32, over that at 1"
    yield Claim("Fig. 17", what, 1, gain["default"] / gain["depth 1"], role="implied")


_UNSCORED = (
    Unscored(
        "Theorems 1, 2",
        "Reads are fresh, and a crash leaves the last flush or is detected",
        "These are guarantees and not numbers. `attack` and "
        "[`--crash-points`](../docs/block-crashes.md) try them.",
    ),
    Unscored(
        "Table 1",
        "Which designs detect a replay, and when",
        "It is no number either. `attack=replay` tries it.",
    ),
    Unscored(
        "Sec. 7.2.2",
        "A cache of 0.1% takes 38.6 MB",
        "It follows from nodes of 72 bytes. We give a DMT's pointers no room.",
    ),
    Unscored(
        "Sec. 7.2.3",
        "A queued update takes 1.38x the memory of a node",
        "We count the queue's entries, and not their bytes.",
    ),
)

PAPER = Paper(
    title="PAC",
    citation='Burke and others, "Efficient Storage Integrity in Adversarial Settings"',
    year=2025,
    method=_METHOD,
    readings=(
        Reading(_FITTED, _UNFITTED),
        Reading(_NO_ROOT, _UNFITTED),
        Reading(_UNFITTED),
    ),
    claims=_claims,
    unscored=_UNSCORED,
)
