"""Every statistic of every scheme, on fixed streams.

These show that nothing moved, never that a number is right. `--update-golden`
writes the tables again; a commit in which a value changes names the correction.
"""

import csv
import random
from pathlib import Path

import pytest

import secnvm

TIGHT = {
    "l1": "2KiB",
    "l2": "8KiB",
    "llc": "16KiB",
    "capacity": "1GiB",
    "counter_cache": "1KiB",
    "mac_cache": "1KiB",
    "bmt_cache": "1KiB",
    "wpq_entries": 6,
    "ptt_entries": 8,
    "tree_levels": "auto",
}
ATOMIC = TIGHT | {"epoch_commit": "atomic", "coalesce": "chain", "triad_levels": 4}
EXPLICIT = TIGHT | {"flush": "explicit", "epoch_size": 0, "charge_overflow": False}
ALIGNED = {"metadata_placement": "aligned"}
DISK = {"capacity": "256MiB", "ios": 3000, "read_ratio": 0.3, "fsync_period": 50}
KV = {"records": "20K", "operations": "30K", "batch": "8K"}

CASES = {
    "run-profile": ("run", "gamess", {"instructions": "200K", "warmup": "20K"}),
    "run-mix": ("run", secnvm.mix("gcc", "milc"), {"instructions": "40K"}),
    "run-stores": ("run", "stores.trace", TIGHT),
    "run-explicit": ("run", "stores.trace", EXPLICIT),
    "run-functional": ("run", "stores.trace", ATOMIC | {"functional": True}),
    "run-misses": ("run", "misses.trace", TIGHT),
    "crash-streaming": ("crash", "stores.trace", TIGHT),
    "crash-atomic": ("crash", "stores.trace", ATOMIC),
    "crash-explicit": ("crash", "stores.trace", EXPLICIT | {"epoch_commit": "atomic"}),
    "disk-sync": ("disk", "zipf:1.5", DISK),
    "disk-pac": ("disk", "uniform+zipf:2.5", DISK | {"policy": "pac", "threads": 4}),
    "disk-functional": ("disk", "zipf:1.1", DISK | {"ios": 300, "functional": True}),
    "disk-node": ("disk", "zipf:1.5", DISK | {"metadata_layout": "node"}),
    "disk-reads": ("disk", "zipf:1.1", DISK | {"read_ratio": 1, "shards": 3}),
    "kv-a": ("kv", "ycsb-a", KV),
    "kv-functional": ("kv", "ycsb-e", KV | {"operations": "1K", "functional": True}),
}
# These keep the first release's values. Only the last two have today's placement.
CASES = {
    name: (mode, load, params | ALIGNED if mode in ("run", "crash") else params)
    for name, (mode, load, params) in CASES.items()
} | {
    "run-staggered": CASES["run-profile"],
    "crash-staggered": CASES["crash-atomic"],
}
# The other schemes have no epochs, and take long to crash; crash-streaming has them.
ON_ATOMIC_EPOCHS = [
    *("coalescing", "insecure", "o3", "pipeline", "sbmf"),
    *("secure_wb", "sp", "triad", "unordered", "xts"),
]


def write_streams(folder):
    """Two hot lines, which overflow, among scattered ones that leave the caches."""
    draw = random.Random(11).random
    stores, misses = ["# secnvm-trace 1"], []
    for _ in range(5000):
        line = int(draw() * 2) * 4096 if draw() < 0.3 else int(draw() ** 3 * 2**16) * 64
        word, dice = f"{0x10000000 + line + 8 * int(draw() * 8):#x}", draw()
        stores.append(f"I {1 + int(draw() * 12)}")
        stores.append(f"{'S' if dice < 0.7 else 'L'} {word} 8")
        stores += [f"C {word}"] * (dice < 0.2) + ["F"] * (dice < 0.08)
        misses.append(f"{line:#x} {'W' if dice < 0.6 else 'R'}")
    (folder / "stores.trace").write_text("\n".join(stores) + "\n")
    (folder / "misses.trace").write_text("\n".join(misses) + "\n")


@pytest.mark.parametrize("case", CASES)
def test_no_statistic_has_moved(case, tmp_path, monkeypatch, request):
    mode, workload, params = CASES[case]
    write_streams(tmp_path)
    monkeypatch.chdir(tmp_path)
    schemes = sorted(each["name"] for each in secnvm.catalog(mode)["schemes"])
    if mode == "disk" and params["read_ratio"] < 1:
        schemes.remove("verity")
    if mode == "crash" and params.get("epoch_commit") == "atomic":
        schemes = ON_ATOMIC_EPOCHS
    results = getattr(secnvm, mode)(workload, schemes, **params)

    table = Path(__file__).with_name(f"{case}.csv")
    if request.config.getoption("update_golden"):
        names = sorted({name for record in results for name in record.metrics})
        rows = [[name, *(each.metrics.get(name) for each in results)] for name in names]
        with table.open("w") as file:
            csv.writer(file, lineterminator="\n").writerows([["", *schemes], *rows])
    with table.open() as file:
        rows = list(csv.DictReader(file))
    for record in results:
        golden = {r[""]: float(r[record.scheme]) for r in rows if r[record.scheme]}
        # The C library's logarithm may differ in its last bit.
        assert record.metrics == pytest.approx(golden, rel=1e-12), record.scheme
