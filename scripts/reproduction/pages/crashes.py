"""Which schemes survive a crash, and at what cost."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import secnvm
from reproduction import MADE_WITH
from secnvm.core import markdown

FAILURES = ("wrong_plaintext", "mac_failures", "tree_failures", "order_violations")
OUTCOMES = ("points", "recovered", *FAILURES)
TINY: dict[str, Any] = dict.fromkeys(
    ("counter_cache", "mac_cache", "bmt_cache"), "1KiB"
)
TINY |= {"l1": "1KiB", "l2": "2KiB", "llc": "4KiB"}
GNUGO = ["/usr/games/gnugo", "--benchmark", "10", "--seed", "1"]

Rows = Iterator[list[object]]


def table(
    title: str, method: str, headings: Sequence[str], rows: Iterable[Sequence[object]]
) -> str:
    cells = ([f"{c:,}" if isinstance(c, int) else c for c in row] for row in rows)
    return f"\n## {title}\n\n{method}\n\n{markdown.table(headings, cells)}\n"


def survival() -> Rows:
    for commit, schemes in (
        ("streaming", "secure_wb,unordered,sp,pipeline,triad,o3,coalescing"),
        ("atomic", "o3,coalescing"),
    ):
        for record in secnvm.crash(
            GNUGO,
            schemes,
            skip="200M",
            instructions="8M",
            points="100k",
            stdout=os.devnull,
            params=TINY | {"epoch_commit": commit, "wpq_entries": 8},
        ):
            m = record.metrics
            yield [
                f"`{record.scheme}`" + (f", {commit}" if m["epochs"] else ""),
                *(m[name] for name in OUTCOMES),
                f"{m['boundary_recovered']:,} of {m['boundary_points']:,}"
                if m["epochs"]
                else "-",
                m["counter_overflows"],
                m["writeback_persists"],
            ]


def faults() -> Rows:
    for fault in (
        *("drop_root", "drop_mac", "drop_counter", "drop_data"),
        *(
            "reorder_counter",
            "reorder_mac",
            "reorder_root",
            "spoof",
            "splice",
            "replay",
        ),
    ):
        (record,) = secnvm.crash("gcc", "sp", instructions="20k", fault=fault)
        yield [f"`{fault}`", *(record.metrics[name] for name in OUTCOMES)]


def atomic_cost() -> Rows:
    for workload in ("gamess", "gcc", "gobmk", "btree"):
        length = None if workload == "btree" else "2M"
        for size in (32, 256):
            streaming, atomic = (
                secnvm.run(
                    workload,
                    "coalescing",
                    instructions=length,
                    epoch_size=size,
                    epoch_commit=commit,
                    stdout=None if length else os.devnull,
                )[0].metrics
                for commit in ("streaming", "atomic")
            )
            ratios = (
                f"{atomic[name] / streaming[name]:.2f}x"
                for name in ("cycles", "nvm_writes")
            )
            yield [
                workload,
                size,
                f"{streaming['slowdown']:.2f}x",
                f"{atomic['slowdown']:.2f}x",
                *ratios,
            ]


def brief(scheme: str, **params: Any) -> dict[str, int | float]:
    return secnvm.crash("gamess", scheme, instructions="20k", points=10, params=params)[
        0
    ].metrics


def recovery() -> Rows:
    for capacity in ("1GiB", "8GiB", "64GiB", "1TiB", "8TiB"):
        runs = (
            brief("triad", capacity=capacity, tree_levels="auto", triad_levels=n)
            for n in range(4)
        )
        yield [capacity, *(f"{each['recovery_time_s'] * 1e3:,.3f}" for each in runs)]


def roll_back() -> Rows:
    for size in (32, 256, 1024):
        for commit in ("streaming", "atomic"):
            m = secnvm.crash(
                "gamess",
                "o3",
                instructions="300k",
                epoch_size=size,
                epoch_commit=commit,
                crash_when="any_cycle" if commit == "atomic" else "epoch_boundary",
            )[0].metrics
            yield [
                size,
                commit,
                *(m[f"recovery_{name}"] for name in ("reads", "writes", "decryptions")),
                f"{m['recovery_time_s'] * 1e3:,.3f}",
                f"{m['recovery_serial_time_s'] * 1e3:,.1f}",
            ]


def hardware() -> Rows:
    cases = [
        (name, "streaming")
        for name in (
            "secure_wb",
            "unordered",
            "sp",
            "pipeline",
            "triad",
            "o3",
            "coalescing",
        )
    ]
    for scheme, commit in [*cases, ("coalescing", "atomic")]:
        m = brief(scheme, epoch_commit=commit)
        name = f"`{scheme}`" + (f", {commit}" if m["epochs"] else "")
        yield [name, m["ptt_node_bytes"], m["persistent_bytes"]]


def write(output: Path) -> None:
    folder = output / "crashes"
    folder.mkdir(exist_ok=True)
    outcomes = [
        "Points",
        "Recovered",
        "Wrong plaintext",
        "Bad MAC",
        "Bad tree",
        "Bad order",
    ]
    text = (
        "# Crashes\n\n`scripts/results crashes` writes this page, on the replay "
        "engine. [The manual](../../docs/crashes.md) has the method.\n"
    )
    text += table(
        "What survives",
        "8M instructions of `gnugo --benchmark 10 --seed 1`, after 200M, at up to "
        "100,000 seeded points. The metadata\n"
        "caches have 1 KiB each, the LLC 4 KiB and the WPQ 8 entries, so stack "
        "lines are written back and epochs spill.",
        ["Scheme", *outcomes, "Boundaries recovered", "Overflows", "Write-backs"],
        survival(),
    )
    text += table(
        "Injected faults",
        "Every point of 20,000 instructions of the statistical profile gcc, under "
        "`sp`. The first four rows are the PLP\n"
        "paper's Table I, and the next three its Table II, which needs two persists"
        " and so spares the first point.",
        ["Fault", *outcomes],
        faults(),
    )
    text += table(
        "The cost of atomic epochs",
        "`coalescing` at the defaults, on 2M instructions of three statistical "
        "profiles and on the B-tree kernel.\nThe kernel beats its baseline, since "
        "`secure_wb` takes its flushes up the tree one by one.",
        [
            "Workload",
            "`epoch_size`",
            "Slowdown, streaming",
            "Slowdown, atomic",
            "Time, atomic over streaming",
            "NVM writes",
        ],
        atomic_cost(),
    )
    text += table(
        "Recovery time",
        "In milliseconds, with `tree_levels=auto`. With no level persisted it is "
        "the same for every PLP scheme.",
        ["`capacity`", *(f"`triad_levels={n}`" for n in range(4))],
        recovery(),
    )
    text += table(
        "Recovering atomic epochs",
        "The longest recovery of `o3` in 300,000 instructions of the statistical "
        "profile gamess. Streaming only rebuilds\nthe tree. Atomic also rolls an "
        "epoch back, and re-encrypts its pages.",
        [
            *("`epoch_size`", "`epoch_commit`", "Blocks read", "Blocks written"),
            *("Decryptions", "Streamed ms", "Serial ms"),
        ],
        roll_back(),
    )
    text += table(
        "Hardware",
        "At the defaults. The [scorecard](../scorecard.md#plp) has the sizes of the "
        "tables that track persists and epochs.",
        ["Scheme", "Node copies, bytes", "Persistent on-chip bytes"],
        hardware(),
    )
    text += (
        "\n## Timeline\n\n![A row for each persist under four schemes](timeline.png)"
        "\n\n**Twenty persists of the statistical profile gcc.** The tree's cache has "
        "4 KiB, so that some steps miss.\n"
    )
    secnvm.timeline(
        "gcc",
        persists=20,
        warmup="50k",
        instructions="5k",
        bmt_cache="4KiB",
        page_map="random",
    ).save(folder / "timeline.png")
    (folder / "README.md").write_text(f"{text}\nMade with {MADE_WITH}.\n")
