"""The block layer: start-up, speed, and memory against the blocks touched."""

from benchmarks import Bench, Cost, table


def measure(bench: Bench) -> None:
    def row(workload: str, scheme: str, capacity: str, ios: int) -> list[str]:
        cost = bench.secnvm(
            *("disk", workload, "--scheme", scheme),
            *("--set", f"capacity={capacity}", "--set", f"ios={ios}"),
        )
        return [workload, scheme, capacity, f"{ios:,}", *cost.cells(ios)]

    headings = ["Workload", "Scheme", "Capacity", "I/Os", *Cost.HEADINGS]
    schemes = ("balanced", "dmt", "huffman")
    table("Start-up", headings, (row("zipf:2.5", s, "4TiB", 1) for s in schemes))
    table(
        "I/Os of 32 KiB; the blocks touched hardly grow",
        headings,
        (row("zipf:2.5", "dmt", "4TiB", bench.scaled(n)) for n in (10**5, 10**6)),
    )
    table(
        "Memory against the blocks touched: eight new ones an I/O",
        headings,
        (row("uniform", "dmt", "4TiB", bench.scaled(n)) for n in (10**4, 10**5)),
    )
