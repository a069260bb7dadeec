"""The numbers that FastVer's text gives for its Figures 12 and 14."""

import statistics
from collections.abc import Iterator

from reproduction.claims import Claim, Experiment, Paper, Table

METHOD = """\
The paper's two hash rates are inputs. The other costs of the `fastver-paper` host are
assumed, and none is fitted; [the manual](../docs/kv.md) lists them. Published values
come from the paper's text, not from its plots. The paper ran 2^32 operations a point
and does not give its batches; the hybrid's here are at most 8M operations, one epoch
a run. Figure 14's runs used an array, as we do, but Figure 12's include FASTER, which
we do not model.
"""
RATE = "ops_per_s"
SERVING = "serving_ops_per_s"


def figure_12(batch: Table, why: Table) -> Iterator[Claim]:
    longer = Experiment(
        "A batch of 8 times the records, on a scale model of 500K records",
        why.one(RATE, case="scale model"),
    )
    for records in batch.labels("records"):
        yield Claim(
            "Fig. 12",
            f"Best throughput of the hybrid, {records} records",
            50e6,
            max(batch.values(RATE, records=records)),
            unit="ops/s",
            bound="over",
            experiments=[longer],
        )
    slow_latency = why.one("verification_latency_s", case="slow records")
    points = zip(
        batch.values(RATE, records="128M"),
        batch.values("verification_latency_s", records="128M"),
        strict=True,
    )
    yield Claim(
        "Fig. 12",
        "Best throughput with a latency under a second, 128M records",
        10e6,
        max(rate for rate, latency in points if latency < 1),
        unit="ops/s",
        experiments=[
            Experiment(
                "With 320 ns a record, as in a FASTER of 100M operations a second "
                f"(latency {slow_latency:.2f} s)",
                why.one(RATE, case="slow records"),
            )
        ],
    )

    def skew(epoch: str) -> float:
        zipf = batch.one(RATE, records="32M", scheme="depth 18", epoch=epoch)
        return zipf / why.one(RATE, case=f"uniform, {epoch}")

    yield Claim(
        "Sec. 8.1",
        "Zipf 0.9 over uniform (ours at 32M records and a batch of 8M)",
        1.3,
        skew("8M"),
        unit="x",
        experiments=[Experiment("A batch of 128K, with fewer repeats", skew("128K"))],
    )


def figure_14(tables: dict[str, Table]) -> Iterator[Claim]:
    def scaling(study: str, metric: str, records: str) -> float:
        many, half = (
            tables[study].one(metric, records=records, workers=n) for n in (32, 16)
        )
        return many / half

    def single(scheme: str) -> float:
        return tables["single"].one(RATE, scheme=scheme)

    yield Claim(
        "Fig. 14a",
        "32 workers over 16, 128M records",
        2,
        scaling("workers", RATE, "128M"),
        unit="x",
        bound="over",
    )
    cluster = [single(name) for name in ("M", "M1K", "M32K", "MV")]
    yield Claim(
        "Fig. 14b",
        "The cluster of M, M1K, M32K and MV (geometric mean; ours span "
        f"{min(cluster) / 1e3:.0f}K to {max(cluster) / 1e3:.0f}K)",
        100e3,
        statistics.geometric_mean(cluster),
        unit="ops/s",
    )
    yield Claim("Fig. 14b", "M1K Seq", 1e6, single("M1K Seq"), unit="ops/s")
    yield Claim(
        "Fig. 14b",
        "DV (ours with a batch of 256M)",
        10e6,
        single("DV"),
        unit="ops/s",
        role="implied",
        bound="over",
    )
    yield Claim(
        "Fig. 14c",
        "Gain from doubling the workers, 16K records",
        1.75,
        scaling("memory", SERVING, "16K"),
        unit="x",
    )

    def against_dv(metric: str) -> float:
        return tables["why"].one(metric, case="one worker") / single("DV")

    yield Claim(
        "Fig. 14c",
        "One worker of the hybrid over DV, 64M records, a batch of 4M",
        1,
        against_dv(RATE),
        unit="x",
        experiments=[
            Experiment(
                "Without the closes, as if records stayed deferred", against_dv(SERVING)
            )
        ],
    )


def claims(tables: dict[str, Table]) -> Iterator[Claim]:
    yield from figure_12(tables["batch"], tables["why"])
    yield from figure_14(tables)


PAPER = Paper(
    title="FastVer: Making Data Integrity a Commodity",
    citation="Arasu and others, SIGMOD",
    year=2021,
    method=METHOD,
    claims=claims,
)
