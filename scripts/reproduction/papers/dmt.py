"""Dynamic Merkle Trees: Figures 3, 4, 6, 9 and 11 to 16, and Table II."""

import statistics
from collections.abc import Iterator

from reproduction.claims import Claim, Paper, Reading, Unscored
from reproduction.parts import RATE, Table, Tables, speedup, step

_FITTED, _PLAIN = "dmt-paper", "no look-up"

_METHOD = """
The paper measured a real driver on an NVMe disk, for 15 minutes a point after 5 of
warm-up. Ours is `secnvm disk`, with [costs](../docs/block-costs.md) from the paper's
Figures 4 and 5, so the binary tree's numbers are implied. Unless a row says otherwise,
the workload is Zipf 2.5 with 1% reads, in 32 KiB I/Os on 64 GiB. `aead` encrypts and
has no tree, and the optimal tree is `huffman`. The uniform workload runs for as long as
the paper's, since its cost keeps growing; [the others](dmt/README.md#studies) are
shorter.
Figures 6, 13 and 16, Table II and the wide DMTs of Section VII take `ideal_metadata`:
the hash cache never misses.

- **dmt-paper** is the default host. Finding each sibling of a node takes `lookup_us`,
  which is fitted to the time of a 64-ary level in the authors' code.
- **No look-up** is the same without that constant: `lookup_us=0`, with `level_us=0.44`
  so that a binary level keeps its published time. Only wider trees change.
"""

_LOOK_UP = (
    "By hashing alone a wide tree is cheaper than a binary one. It becomes dear only "
    "through the fitted look-ups."
)


def _claims(tables: Tables, reading: str) -> Iterator[Claim]:
    # What a study adds to the name of a tree that the reading changes.
    suffix = f", {reading}" * (reading == _PLAIN)
    yield from _motivation(tables, reading)
    yield from _capacity(tables, suffix)
    yield from _skew(tables, suffix)
    yield from _settings(tables, suffix)
    yield from _phases(tables["phases"])
    yield _oltp(tables["oltp"])


def _motivation(tables: Tables, reading: str) -> Iterator[Claim]:
    main, depths = tables["capacity"], tables["depths"]
    for size, published in (("16MiB", 0.60), ("4TiB", 0.75)):
        loss = 1 - speedup(main, "binary", "aead", capacity=size)
        what = f"Loss of the binary tree against `aead` at {size}"
        yield Claim("Fig. 3", what, published, loss, "loss", role="implied")
    hits = min(main.values("cache_hit_rate", scheme="binary"))
    yield Claim("Sec. IV", "Hit rate of the hash cache", 0.99, hits, "%", bound="over")

    time = main.at(scheme="binary", capacity="1GiB").one
    device, tree = time("time_device_us"), time("time_hash_us") + time("time_aead_us")
    yield Claim("Fig. 4", "Time of the data's I/O", 60, device, "us", role="input")
    yield Claim("Fig. 4", "Time of the tree at 1GiB", 150, tree, "us", role="input")
    ours = time("time_metadata_us") / (device + tree)
    what = 'Time that metadata I/O adds ("negligible")'
    yield Claim("Fig. 4", what, 0, ours, "overhead")

    arity = tables["arity"].at(reading=reading)
    what, ours = (
        "Height of a 64-ary tree at 1GiB",
        arity.one("depth_max", tree_arity=64),
    )
    yield Claim("Fig. 6", what, 3, ours, "", role="implied")
    wide, binary = (arity.one("time_hash_us", tree_arity=n) for n in (64, 2))
    what = "Hashing time of a 64-ary tree over a binary one"
    yield Claim(
        "Fig. 6", what, 1, wide / binary, bound="over", role="implied", note=_LOOK_UP
    )

    height = depths.one("depth_max", scheme="binary")
    yield Claim("Fig. 9", "Depth in the balanced tree", 13, height, "", role="implied")
    row = next(row for row in depths.sweep.rows if row["scheme"] == "huffman")
    leaves = [
        d for d in range(99) for _ in range(int(row.get(f"leaves_at_depth_{d}", 0)))
    ]
    note = (
        "We call a leaf hot if it lies higher than in the balanced tree, and take "
        "the median, which all but fixes the number."
    )
    ours = statistics.median(d for d in leaves if d < height)
    what = "Depth of the optimal tree's hot leaves"
    yield Claim("Fig. 9", what, 10, ours, "", role="implied", note=note)


def _capacity(tables: Tables, suffix: str) -> Iterator[Claim]:
    main = tables["capacity"]
    sizes = main.labels("capacity")

    def across(scheme: str, over: str) -> list[float]:
        return [speedup(main, scheme, over, capacity=each) for each in sizes]

    def latency(metric: str) -> list[float]:
        binary, dmt = (main.values(metric, scheme=s) for s in ("binary", "dmt"))
        return [a / b for a, b in zip(binary, dmt, strict=True)]

    what = "Speed-up of `dmt` over binary, at best"
    yield Claim("Fig. 11", what, 2.2, max(across("dmt", "binary")))
    shares = across("dmt", "huffman")
    small = main.at(scheme="dmt", capacity=sizes[0]).one
    note = (
        f"The worst case is the disk of {sizes[0]}, whose cache of 10% holds only "
        f"{small('cache_bytes') // 4096} pages of nodes. A DMT's nodes keep their "
        "places on the disk when they rotate, so its paths come to cross more pages, "
        f"and metadata takes {small('time_metadata_us'):.0f} us of each I/O. On the "
        f"larger disks `dmt` has at least {min(shares[1:]):.1%} of the optimal "
        f"throughput, and {min(across('dmt', 'binary')[1:]):.2f}x that of binary."
    )
    what = "Share of the optimal tree's throughput that `dmt` has, at worst"
    yield Claim("Fig. 11", what, 0.85, min(shares), "share", bound="over", note=note)
    wide = [f"{n}-ary{suffix}" for n in (4, 8, 64)]
    ours = min(min(across("dmt", each)) for each in ("binary", *wide))
    what = "Speed-up of `dmt` over the best balanced tree, at worst"
    yield Claim("Fig. 11", what, 1, ours, bound="over", note=note)
    for name, tree in zip(("4-ary", "8-ary"), wide, strict=False):
        loss = 1 - speedup(main, tree, "aead", capacity="4TiB")
        what = f"Loss of the {name} tree against `aead` at 4TiB"
        yield Claim("Fig. 11", what, 0.70, loss, "loss", note=_LOOK_UP)
    ours = min(min(across(each, wide[2])) for each in ("binary", *wide[:2]))
    what = "The 64-ary tree is the slowest: speed-up of any other over it, at worst"
    yield Claim("Fig. 11", what, 1, ours, bound="over", note=_LOOK_UP)
    shares = [
        binary / best
        for table in (tables[s] for s in ("capacity", "skew", "read-ratio", "settings"))
        for binary, best in zip(
            *(table.values(RATE, scheme=s) for s in ("binary", "huffman")), strict=True
        )
    ]
    yield Claim(
        "Sec. I",
        "Share of the optimal tree's throughput that binary has, on average",
        0.5,
        statistics.fmean(shares),
        "share",
        bound="under",
        note=f"Ours is over the {len(shares)} points of Figures 11 and 13 to 15 that "
        "we run, which are not all the paper's.",
    )
    what = "Median write latency of binary over `dmt`, at best"
    ours = max(latency("write_latency_p50_us"))
    same = "With 32 I/Os always outstanding, this is Figure 11's speed-up again."
    yield Claim("Fig. 12", what, 2.2, ours, role="repeat", note=same)
    what = "99.9th percentile of the same, at worst"
    ours = min(latency("write_latency_p999_us"))
    yield Claim("Fig. 12", what, 1, ours, bound="over", note=note)


def _skew(tables: Tables, suffix: str) -> Iterator[Claim]:
    skew, extensions = tables["skew"], tables["extensions"].at(merge_paths=False)
    ours = max(
        speedup(skew, "dmt", "binary", workload=w) for w in skew.labels("workload")
    )
    yield Claim("Fig. 13", "Speed-up of `dmt` over binary under heavy skew", 2, ours)

    # The paper's warm-up is the first quarter.
    windows = [tables["uniform"].one(f"window_{n}_{RATE}") for n in range(1, 21)]
    dmt, flat = statistics.harmonic_mean(windows[5:]), extensions.at(workload="uniform")
    binary = flat.one(RATE, scheme="binary")
    note = (
        "Splays go on deepening the tree for millions of I/Os. The loss is "
        f"{1 - windows[0] / binary:.1%} over the first 220,000 I/Os, and "
        f"{1 - windows[-1] / binary:.1%} over the last."
    )
    what = "Loss of `dmt` against binary, uniform"
    yield Claim("Fig. 13", what, 0.06, 1 - dmt / binary, "loss", note=note)
    for tree in ("4-ary", "8-ary"):
        ours = flat.one(RATE, scheme=tree + suffix) / dmt
        what = f"Speed-up of the {tree} tree over `dmt`, uniform"
        yield Claim("Fig. 13", what, 1.25, ours, note=note)
    ours = min(
        speedup(skew, "huffman", tree + suffix, workload="2.5")
        for tree in ("4-ary", "8-ary")
    )
    what = "Speed-up of the optimal tree over the better of those two, Zipf 2.5"
    yield Claim("Fig. 13", what, 1, ours, bound="at least")

    def best(workload: str, *schemes: str) -> float:
        return max(extensions.one(RATE, workload=workload, scheme=s) for s in schemes)

    wide = [f"{n}-ary{suffix}" for n in (4, 8)]
    ours = min(
        best(each, *(f"dmt {tree}" for tree in wide))
        / best(each, "binary", "dmt", *wide)
        for each in extensions.labels("workload")
    )
    yield Claim(
        "Sec. VII",
        "A 4-ary or 8-ary DMT would be best: speed-up over the others, at worst",
        1,
        ours,
        bound="over",
        note="The paper offers this as a belief, and the wide DMT is our own design. "
        "[The figure](dmt/README.md#figures) has the three workloads.",
    )


def _settings(tables: Tables, suffix: str) -> Iterator[Claim]:
    cases, reads = tables["settings"], tables["read-ratio"]
    ours = max(
        step(cases, "case", "whole cache", "cache of 0.1%", scheme=each)
        for each in cases.labels("scheme")
    )
    yield Claim(
        "Fig. 14", "Speed-up of a whole cache over one of 0.1%, at best", 1, ours
    )
    small = cases.one(RATE, scheme="dmt", case="cache of 0.1%")
    ours = small / cases.one(RATE, scheme="binary", case="cache of 1%")
    what = "Speed-up of `dmt` with a cache of 0.1% over binary with 1%"
    yield Claim("Fig. 14", what, 1, ours, bound="over")

    note = (
        "A read costs both trees about the same, which dilutes the gain. The paper "
        'says "nearly 2x" of all shares up to 50%.'
    )
    for share, published in ((0.5, 2), (0.99, 1)):
        ours = speedup(reads, "dmt", "binary", read_ratio=share)
        what = f"Speed-up of `dmt` over binary at {share:.0%} reads"
        yield Claim("Fig. 15", what, published, ours, note=note * (share == 0.5))
    ours = speedup(reads, "dmt", f"64-ary{suffix}", read_ratio=0.01)
    yield Claim(
        "Fig. 15", "Speed-up of `dmt` over the 64-ary tree", 4, ours, note=_LOOK_UP
    )
    ours = step(cases, "case", "default", "256KiB", scheme="dmt")
    what = "Throughput of `dmt` with I/Os of 32KiB over 256KiB"
    note = "Larger I/Os make eight times as many blocks hot, and those lie deeper."
    yield Claim("Fig. 15", what, 1, ours, note=note)
    for case, against in (("128 threads", "one"), ("depth 64", "depth 32")):
        ours = step(cases, "case", case, "default", scheme="dmt")
        what = f"Speed-up of `dmt` with {case} over {against}"
        yield Claim("Fig. 15", what, 1, ours, role="implied")


def _phases(table: Table) -> Iterator[Claim]:
    def gain(part: str) -> float:
        dmt, binary = (table.one(f"{part}_{RATE}", scheme=s) for s in ("dmt", "binary"))
        return dmt / binary

    ours = min(gain(f"window_{n}") for n in (1, 21, 41))
    what = "Speed-up of `dmt` over binary in the first tenth of a Zipf phase, at worst"
    yield Claim("Fig. 16", what, 1, ours, bound="over")
    yield Claim(
        "Fig. 16",
        'Speed-up of binary over `dmt` in a uniform phase ("comparable"), at worst',
        1,
        1 / min(gain(f"phase_{n}") for n in (2, 4)),
        note="The splays of a skewed phase push the rest of the disk down the tree, "
        "and uniform splays do not undo that within a phase.",
    )


def _oltp(table: Table) -> Claim:
    skewed = speedup(table, "dmt", "binary", workload="skewed pages")
    return Claim(
        "Table II",
        "Speed-up of `dmt` over binary under OLTP",
        1.7,
        speedup(table, "dmt", "binary", workload="oltp"),
        note="Our `oltp` is a stand-in for Filebench's. It draws its pages uniformly, "
        "and has no file system whose journal would add hot blocks. If the pages "
        f"follow Zipf 2.5, the speed-up is {skewed:.2f}x.",
    )


_ALIBABA = "We do not have that volume's trace."
_UNSCORED = (
    Unscored(
        "Fig. 5",
        "SHA-256 takes 490 ns, AES-GCM 2 us, and a level 0.93 us",
        "These are the model's inputs.",
    ),
    Unscored(
        "Fig. 9",
        "The optimal tree's cold leaves lie about 30 deep",
        "They sink as a trace grows. The paper does not give its length, and we chose "
        "ours. [The figure](dmt/README.md#figures) shows where they lie.",
    ),
    Unscored(
        "Fig. 17",
        "On Alibaba's volume 4, `dmt` is 1.3x faster than binary and 1.2x than 4-ary",
        f"{_ALIBABA} `secnvm disk` reads its format, and `scale_to_capacity` scales it "
        "as the paper does.",
    ),
    Unscored("Fig. 17", "There binary loses 75%, and 64-ary 88%", _ALIBABA),
    Unscored(
        "Fig. 17", "There the optimal tree is 15% faster than 4-ary and 8-ary", _ALIBABA
    ),
    Unscored(
        "Table II",
        "Filebench's rates in MB/s, and its 1.8x for reads",
        "They are measured above ext4 and the page cache, which we do not model.",
    ),
    Unscored(
        "Table III",
        "A DMT's nodes take 0.29x to 0.80x more memory and storage",
        "We give a DMT's pointers and counters no room, which flatters it.",
    ),
    Unscored(
        "Sec. VII",
        "Balanced trees lose up to 80%",
        "The paper names no experiment for it.",
    ),
    Unscored(
        "Theorem 1",
        "A Huffman tree is optimal",
        "It is proved, and `huffman` is built on it.",
    ),
)

PAPER = Paper(
    title="DMT",
    citation='Burke and others, "On Scalable Integrity Checking for Secure Cloud '
    'Disks", FAST',
    year=2025,
    method=_METHOD,
    readings=(Reading(_FITTED, _PLAIN), Reading(_PLAIN)),
    claims=_claims,
    unscored=_UNSCORED,
)
