"""The key-value store at the paper's largest size, and with real hashes."""

from benchmarks import Bench, Cost, table

SCHEMES = ("plain", "merkle", "deferred", "hybrid")


def measure(bench: Bench) -> None:
    def row(scheme: str, records: str, operations: int, setting: str) -> list[str]:
        count = bench.scaled(operations)
        cost = bench.secnvm(
            *("kv", "ycsb-a", "--scheme", scheme, "--set", setting),
            *("--set", f"records={records}", "--set", f"operations={count}"),
        )
        return [scheme, records, f"{count:,}", setting, *cost.cells(count)]

    headings = ["Schemes", "Records", "Operations", "With", *Cost.HEADINGS]
    table(
        "YCSB-A, counting; the target is under a minute and 4 GB",
        headings,
        (
            row(",".join(SCHEMES), "128M", 10_000_000, setting)
            for setting in ("theta=0.9", "theta=0")
        ),
    )
    table(
        "YCSB-A, with every hash computed",
        headings,
        (row(scheme, "2M", 200_000, "functional=true") for scheme in SCHEMES[1:]),
    )
