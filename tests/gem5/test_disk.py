"""A SecureDisk under a BlockTrafficGen gives every figure that replay gives."""

import re
from functools import partial

from suites import add_suite, stats_in

import secnvm

WORKLOAD = "zipf:1.2+uniform"
COMMON = {
    "capacity": "100MiB",
    "ios": 600,
    "warmup_ios": 100,
    "read_ratio": 0.3,
    "cache_ratio": 0.01,
    "fsync_period": 150,
    "functional": True,
}
CASES = {
    "balanced": {"policy": "batch", "tree_arity": 8},
    "dmt": {"policy": "pac", "overlap": True, "io_depth": 4, "queue_entries": 64},
    "huffman": {"merge_paths": True},
}


def check(scheme, folder):
    (replayed,) = secnvm.disk(WORKLOAD, scheme, params=COMMON | CASES[scheme])
    assert stats_in(folder) == replayed.metrics
    text = (folder / "stats.txt").read_text()
    hashes = re.search(r"^disk\.update_hashes +(\d+)", text, re.M)[1]
    assert int(hashes) == replayed.metrics["update_hashes"] > 0


for scheme, params in CASES.items():
    settings = [f"--set={key}={value}" for key, value in (COMMON | params).items()]
    add_suite(
        f"disk-{scheme}",
        [f"--scheme={scheme}", *settings, WORKLOAD],
        partial(check, scheme),
        script="configs/secure_disk.py",
    )
