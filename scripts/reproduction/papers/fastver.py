"""The numbers that FastVer's text gives for its Figures 12 to 14."""

import statistics
from collections.abc import Iterator

from reproduction.claims import Claim, Paper, Reading, Unscored
from reproduction.parts import Tables

_RATE, _SERVING = "ops_per_s", "serving_ops_per_s"
_LATENCY = "verification_latency_s"

_FASTER = (
    "The paper's time includes FASTER and its threads' contention, and ours does not."
)
_METHOD = """
Ours is `secnvm kv`. The paper's two hash rates are inputs. The other costs of the
`fastver-paper` host are assumed, and none is fitted; [the manual](../docs/kv.md) lists
them. The paper ran 2^32 operations a point, and ours are one epoch a run. It gives a
batch only for Figure 14c: 4M operations a worker. Our batches are at most 64M
operations, but for Figure 14b's deferred verification, which has 256M. For Figure 14c
we run one worker of the hybrid with the paper's batch. Its rows on 16K records are the
deferred scheme between its scans, and not the hybrid, since the paper says that almost
all records were deferred. Figure 14's runs used an array, as we do, but Figure 12's
include the store FASTER, which we do not model. The workload is YCSB-A unless a row
names another.
"""


def _claims(tables: Tables, _: str) -> Iterator[Claim]:
    yield from _throughput(tables)
    yield from _workloads(tables)
    yield from _one_thread(tables)
    yield from _workers(tables)


def _throughput(tables: Tables) -> Iterator[Claim]:
    def points(records: str) -> list[tuple[float, float]]:
        return [
            point
            for table in (tables["batch"], tables["long"])
            if records in table.labels("records")
            for point in zip(
                *(table.values(m, records=records) for m in (_RATE, _LATENCY)),
                strict=True,
            )
        ]

    batch = tables["batch"]
    best = {each: max(points(each))[0] for each in batch.labels("records")}
    listed = ", ".join(f"{x / 1e6:.3g}M at {size}" for size, x in best.items())
    equal = max(batch.values(_RATE, records="8M"))
    note = (
        f"By the number of records, the best rates are {listed}. Each lies on the edge "
        "of a grid that we chose, at its longest batch and its `deferred_depth` of 22, "
        "so a wider grid could pass. The paper's best points have latencies of tens of "
        "seconds, so its batches are probably longer. 2M records look slower than 8M "
        "only because their batches stop at 8M operations, and the others' at 64M. "
        f"With batches of 8M, 8M records reach {equal / 1e6:.3g}M."
    )
    what, ours = "Best throughput at every size, at worst", min(best.values())
    yield Claim("Fig. 12", what, 50e6, ours, "ops/s", bound="over", note=note)
    what = "Best throughput with a latency under a second, 128M records"
    ours = max(rate for rate, latency in points("128M") if latency < 1)
    yield Claim("Fig. 12", what, 10e6, ours, "ops/s", note=_FASTER)
    small, large = (max(points(each))[1] for each in ("8M", "128M"))
    what = "Latency at the best throughput, 128M records over 8M"
    yield Claim("Fig. 12", what, 1, large / small, bound="over", role="implied")


def _workloads(tables: Tables) -> Iterator[Claim]:
    runs = tables["workloads"]
    rate = {each: runs.one(_RATE, workload=each) for each in runs.labels("workload")}
    note = (
        "Closing an epoch takes most of our time, so the gain depends on how often a "
        "batch repeats a key or takes its neighbour. The paper does not give the "
        "batch. Ours is 4M operations, on 64M records."
    )
    what, ours = "Speed-up of Zipf 0.9 over uniform", rate["ycsb-a"] / rate["uniform"]
    yield Claim("Sec. 8.1", what, 1.3, ours, note=note)
    ours = max(rate["ycsb-b"], rate["ycsb-c"]) / rate["ycsb-a"]
    what = 'Speed-up of YCSB-B or C over A ("similar"), at most'
    yield Claim("Sec. 8.1", what, 1, ours, role="implied")
    what = 'Keys a second of YCSB-E over A ("very similar")'
    yield Claim("Fig. 13a", what, 1, rate["ycsb-e"] / rate["ycsb-a"], note=note)


def _one_thread(tables: Tables) -> Iterator[Claim]:
    runs = tables["single"]
    rate = {each: runs.one(_RATE, scheme=each) for each in runs.labels("scheme")}
    cluster = [rate[name] for name in ("M", "M1K", "M32K", "MV")]
    yield Claim(
        "Fig. 14b",
        "Throughput of the four Merkle trees, one thread",
        100e3,
        statistics.geometric_mean(cluster),
        "ops/s",
        note=f"This is their geometric mean. They span {min(cluster) / 1e3:.0f}K to "
        f"{max(cluster) / 1e3:.0f}K.",
    )
    what = "Speed-up of a cache of 32K records over none"
    yield Claim("Fig. 14b", what, 1, rate["M32K"] / rate["M"], bound="over")
    yield Claim(
        "Fig. 14b", "Throughput with the keys in order", 1e6, rate["M1K Seq"], "ops/s"
    )
    yield Claim(
        "Fig. 14b",
        "Throughput of deferred verification",
        10e6,
        rate["DV"],
        "ops/s",
        bound="over",
        note="It comes from the same assumed costs as the rows above, and includes a "
        "scan of all records for every 256M operations.",
    )
    serving = runs.one(_SERVING, scheme="hybrid") / rate["DV"]
    yield Claim(
        "Fig. 14c",
        'Speed-up of that over one worker of the hybrid ("very similar")',
        1,
        rate["DV"] / rate["hybrid"],
        note="Our hybrid returns every record to the tree when an epoch closes, and "
        "the paper's run keeps almost all of them deferred. Between closes, ours has "
        f"{serving:.2f}x the throughput of deferred verification.",
    )


def _workers(tables: Tables) -> Iterator[Claim]:
    note = "We model no contention and no processor caches, so workers scale evenly."
    many, half = (
        tables["workers"].one(_RATE, records="128M", workers=n) for n in (32, 16)
    )
    what = "Speed-up of 32 workers over 16, 128M records"
    yield Claim("Fig. 14a", what, 2, many / half, bound="over", note=note)
    rate = tables["memory"].at(workers=32).one
    ours = rate(_SERVING, records="16K") / rate(_SERVING, records="16K", workers=16)
    what = "Speed-up of 32 workers over 16, deferred scheme, 16K records"
    yield Claim("Fig. 14c", what, 1.75, ours, note=note)
    ours = rate(_SERVING, records="16K") / rate(_SERVING, records="64M")
    yield Claim(
        "Fig. 14c",
        "Speed-up of 16K records over 64M, deferred scheme",
        1,
        ours,
        bound="over",
        role="implied",
    )


_UNSCORED = (
    Unscored(
        "Abstract",
        "The hybrid is 10 to 100 times faster than either of its two parts",
        "The paper names no experiment for it.",
    ),
    Unscored(
        "Sec. 6.4",
        "The protocol is proved correct",
        "Our verifier is tested, and not proved.",
    ),
    Unscored(
        "Sec. 8.1",
        "Concerto reaches about 3M operations a second",
        "It is another system's published number.",
    ),
    Unscored(
        "Fig. 13b",
        "Real SGX enclaves give 90% of the throughput",
        "We model only an enclave's crossings.",
    ),
    Unscored(
        "Figs. 13c, 13d",
        "FastVer is within 2x of FASTER, or 10x at a latency under a second",
        "We do not model FASTER.",
    ),
    Unscored(
        "Fig. 14b",
        "A larger cache lowers the verifier's share of the time",
        "We count time by kind of work, and not by who does it.",
    ),
    Unscored(
        "Sec. 8.5",
        "The hashes run at 400 MB/s and 3.2 GB/s",
        "These are the model's inputs.",
    ),
)

PAPER = Paper(
    title="FastVer",
    citation='Arasu and others, "FastVer: Making Data Integrity a Commodity", SIGMOD',
    year=2021,
    method=_METHOD,
    readings=(Reading("fastver-paper"),),
    claims=_claims,
    unscored=_UNSCORED,
)
