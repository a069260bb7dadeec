"""The study that compares designs for a disk, on the trace that it ships with."""

from reproduction.parts import Part, Table, Tables
from secnvm.core import markdown

LOADS = ("1x", "4x", "8x", "16x", "32x")


def _row(runs: Table) -> list[str]:
    most = runs.at(load="saturated").one
    tails = (
        "overloaded"
        if runs.one("overloaded", load=load)
        else f"{runs.one('latency_p99_us', load=load):,.0f}"
        for load in LOADS
    )
    return [
        "yes" if most("verifies_freshness") else "no",
        f"{most('throughput_mb_s'):,.0f}",
        f"{most('write_amplification'):.2f}",
        f"{most('dirty_pages'):,.0f}",
        f"{most('unpaid_s') / most('elapsed_s'):.0%}",
        *tails,
    ]


def _text(tables: Tables) -> str:
    runs = tables["designs"]
    rows = [[name, *_row(runs.at(scheme=name))] for name in runs.labels("scheme")]
    headings = ["Design", "Fresh", "Most MB/s", "Write amplification", "Left dirty"]
    headings += ["Unpaid time", *(f"p99 at {each}, us" for each in LOADS)]
    return f"""
The trace is ten seconds of fio's Zipf 1.1, at 1,000 requests a second, with no flush.
The host is `dmt-paper` with four threads, `overlap` and 64 MiB of cache. The device
gives 1,000 MB/s and 80,000 IOPS. A design is fresh if it can tell old data from new,
"merged" is `merge_paths`, and p99 is the latency that 99% of the requests stay within.

{markdown.table(headings, rows)}

So short a trace leaves the cache cold, and ends with dirty pages that throughput and
write amplification do not count. "Unpaid time" is what writing them would add to the
saturated run, less as many as the warm-up left. `integrity` writes its journal in the
foreground here, so its tail is pessimistic. Run the study on a trace of your own before
you choose.
"""


PART = Part(title="Which design for this trace?", prefix="disk", text=_text)
