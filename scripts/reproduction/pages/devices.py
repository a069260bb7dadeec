"""Compares the built-in PCM with gem5's DRAMInterface and with NVMain.

It needs both, and fails if the built-in device is over 15% from gem5's.
"""

import csv
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reproduction import MADE_WITH, ROOT, needed
from reproduction.streams import STREAMS, Outcome, Stream, in_gem5, in_replay
from secnvm.building import nvmain as nvmain_library
from secnvm.core import markdown
from secnvm.core.files import atomic_output
from secnvm.errors import RunError
from secnvm.gem5.binary import find_gem5

CONFIG = ROOT / "configs/nvmain/pcm.config"
LOADS = {"light": 40, "full": 1}
GEM5_REQUESTS, NVMAIN_REQUESTS = 20_000, 5_000
TOLERANCE = 0.15
HEADINGS = (
    *("Stream", "Load", "Latency ns: built-in", "other", "gap"),
    *("MB/s: built-in", "other", "gap"),
)


@dataclass(frozen=True)
class Cause:
    """A difference in policy, and the change that takes it away."""

    title: str
    text: str
    cases: tuple[tuple[Stream, str], ...]
    keys: Mapping[str, int] = field(default_factory=dict)
    params: Mapping[str, Any] = field(default_factory=dict)


PATIENT = {"StarvationThreshold": 1_000_000}
CAUSES = (
    Cause(
        "NVMain closes a row after a few hits",
        "Its controller calls a request starved after 4 hits on its bank, and then "
        "opens a row for it, which costs a tRCD, and after a write a tWR. The "
        "built-in device, like gem5's, keeps serving the row.",
        ((STREAMS[0], "full"), (STREAMS[3], "light"), (STREAMS[3], "full")),
        PATIENT,
    ),
    Cause(
        "The built-in device commits to accesses in order",
        "Like gem5's, it picks one access at a time and only then closes a row that is "
        "in its way, so under an open-page policy the bus waits for row changes that "
        "NVMain, with a command queue for each bank, overlaps. Closing rows early "
        "takes the precharge off that path in both.",
        ((STREAMS[1], "full"), (STREAMS[2], "full")),
        {"ClosePage": 1},
    ),
    Cause(
        "A recovering bank holds up the built-in device",
        "For the same reason, an access to a bank that is still within tWR of a write "
        "delays all that are picked after it, while NVMain goes on with other banks. "
        "That is most of the gap in bandwidth under random writes.",
        ((STREAMS[4], "full"),),
        {"ClosePage": 1, "tWR": 0},
    ),
    Cause(
        "NVMain serves no read while it drains writes",
        "It drains from the high mark to the low one, and under heavy writing soon "
        "begins again. The built-in device turns back to waiting reads after 16 "
        "writes, so its reads are faster. Made to drain without turning, its reads "
        "take microseconds too; the two still end their drains at different levels.",
        ((STREAMS[3], "full"), (STREAMS[4], "full")),
        PATIENT,
        {"pcm_min_writes": 1024},
    ),
)


@dataclass(frozen=True)
class Row:
    other: str
    change: str
    stream: Stream
    load: str
    ours: Outcome
    theirs: Outcome

    def pairs(self) -> list[tuple[float, float]]:
        return [
            (self.ours.latency_ns, self.theirs.latency_ns),
            (self.ours.bandwidth_mb_s, self.theirs.bandwidth_mb_s),
        ]

    def cells(self) -> list[str]:
        cells = [self.stream.name, self.load]
        for ours, theirs in self.pairs():
            cells += [f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs - 1:+.1%}"]
        return cells


def against_gem5(stream: Stream, load: str, scratch: Path) -> Row:
    case = (stream, LOADS[load], GEM5_REQUESTS, scratch)
    return Row("gem5", "", stream, load, in_replay(*case), in_gem5(*case))


def against_nvmain(
    stream: Stream, load: str, scratch: Path, cause: Cause | None
) -> Row:
    keys = [f"{key} {value}" for key, value in cause.keys.items()] if cause else []
    params = cause.params if cause else {}
    config = scratch / "changed.config"
    config.write_text("\n".join([CONFIG.read_text(), *keys, ""]))
    case = (stream, LOADS[load], NVMAIN_REQUESTS, scratch)
    return Row(
        "NVMain",
        " and ".join([*keys, *(f"{key}={value}" for key, value in params.items())]),
        stream,
        load,
        in_replay(*case, nvmain_config=config, **params),
        in_replay(*case, nvmain_config=config, device="nvmain"),
    )


def table(rows: list[Row]) -> str:
    return markdown.table(HEADINGS, (row.cells() for row in rows))


def write(output: Path) -> None:
    with needed():
        find_gem5()
        nvmain_library.load()
    cases = [(stream, load) for load in LOADS for stream in STREAMS]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        nvmain = [against_nvmain(*case, scratch, None) for case in cases]
        gem5 = [against_gem5(*case, scratch) for case in cases]
        tried = [
            [against_nvmain(*case, scratch, cause) for case in cause.cases]
            for cause in CAUSES
        ]
    worst = max(abs(a / b - 1) for row in gem5 for a, b in row.pairs())
    text = [
        "# The built-in PCM against gem5 and NVMain",
        "`scripts/results devices` generates this page and [its numbers](devices.csv).",
        "Each device stands behind the same controller, under `insecure`. A stream "
        f"covers 1 GiB and offers a line every {LOADS['light']} ns (light) or "
        f"{LOADS['full']} ns (full); a write-heavy one has 80% writes. Latency is "
        "`read_latency_mean`, which includes the wait for room in the device. "
        "Bandwidth counts reads and writes. A gap is built-in / other - 1.",
        "## gem5's DRAMInterface",
        f"Both have the default parameters, and take {GEM5_REQUESTS:,} requests. gem5 "
        "draws its own stream from the same distribution. The largest gap is "
        f"{worst:.1%}, and the target is {TOLERANCE:.0%}.",
        table(gem5),
        "## NVMain",
        "Both read [the same config](../../configs/nvmain/pcm.config), and take the "
        f"same {NVMAIN_REQUESTS:,} requests. The timings agree, as lightly loaded "
        "reads show. The controllers' policies do not, so **the built-in device is no "
        "substitute for NVMain under load**. Each section below changes one policy, "
        "and runs the streams that it affects again. These streams rarely write a "
        "line twice; in a secure scheme's traffic the built-in device also merges "
        "writes in its queue, and NVMain does not.",
        table(nvmain),
    ]
    for cause, rows in zip(CAUSES, tried, strict=True):
        text += [f"### {cause.title}", f"{cause.text} With `{rows[0].change}`:"]
        text.append(table(rows))
    text.append(f"Made with {MADE_WITH}.")

    folder = output / "devices"
    folder.mkdir(exist_ok=True)
    with atomic_output(folder / "README.md") as page:
        page.write_text("\n\n".join(text) + "\n")
    with atomic_output(folder / "devices.csv") as path, open(path, "w") as file:
        sheet = csv.writer(file, lineterminator="\n")
        figures = [who + x for x in ("latency_ns", "mb_s") for who in ("", "other_")]
        sheet.writerow(["other", "change", "stream", "load", *figures])
        for row in [*gem5, *nvmain, *(row for rows in tried for row in rows)]:
            numbers = [f"{each:.1f}" for pair in row.pairs() for each in pair]
            sheet.writerow([row.other, row.change, row.stream.name, row.load, *numbers])
    if worst > TOLERANCE:
        raise RunError(f"the built-in device is {worst:.1%} from gem5's")
