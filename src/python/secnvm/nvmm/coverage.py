"""The rare paths of the controller. A crash test says nothing of one never taken."""

from collections.abc import Sequence

from secnvm.core.record import Record


def untaken(record: Record) -> list[str]:
    """Those that this scheme has, and that its run did not take."""
    params, metrics = record.params, dict(record.metrics)
    # An overflow may write its own counter block, which is no eviction.
    metrics["counter_cache_writebacks"] = max(
        metrics["counter_cache_writebacks"] - metrics["counter_overflows"], 0
    )
    whole_paths = metrics["persists"] * (int(params["tree_levels"]) - 1)
    paths = {
        "a counter overflow": (
            params.get("counters") not in ("none", "monolithic"),
            ["counter_overflows"],
        ),
        "a write-back from the LLC": (True, ["writeback_persists"]),
        "the eviction of dirty metadata": (
            params.get("tree") != "none"
            and not params["ideal_metadata"]
            and not 0 < whole_paths <= metrics["nvm_writes_tree"],
            [f"{cache}_cache_writebacks" for cache in ("counter", "mac", "bmt")],
        ),
        "a wait for a full WPQ": (
            params.get("persist_on") != "writeback",
            ["stall_wpq_cycles"],
        ),
        "a write to the undo log": (
            metrics["epochs"] > 0 and params["epoch_commit"] == "atomic",
            ["nvm_writes_scheme"],
        ),
        "a wait at a durable fence": (
            (record.guarantee or {}).get("recovers") != "never"
            and "drain_blocks" not in metrics,
            ["stall_fence_cycles"],
        ),
    }
    return [
        path
        for path, (exists, counts) in paths.items()
        if exists and not any(metrics[name] for name in counts)
    ]


def remarks(records: Sequence[Record]) -> list[str]:
    """A sentence for each set of schemes that missed the same paths."""
    missed: dict[str, list[str]] = {}
    for record in records:
        if paths := untaken(record):
            missed.setdefault("; ".join(paths), []).append(record.scheme)
    return [
        f"Never taken under {', '.join(schemes)}: {paths}. `secnvm check` forces them."
        for paths, schemes in missed.items()
    ]
