"""Runs one part's studies, and writes its folder of results/."""

import io
import re
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from PIL import Image

import secnvm
from reproduction import ROOT, STUDIES, Missing, scorecard
from reproduction.claims import Paper
from reproduction.parts import Part, Table
from secnvm.cli.estimate import progress_with_estimate
from secnvm.core import markdown
from secnvm.figures import report
from secnvm.studies.plan import LENGTHS
from secnvm.studies.study import read_study
from secnvm.studies.table import load_sweep, write_csv

_ALWAYS_KEPT = {"slowdown", "throughput_mb_s", "ops_per_s"}


def folder(
    name: str, part: Part, work: Path, output: Path, redraw: bool, **options: Any
) -> list[str]:
    """Returns the misses that have no note."""
    if not redraw and (missing := part.prepare()):
        raise Missing(f"it needs {', '.join(missing)}")
    prefix = f"{part.prefix or name}-"
    tables = {
        path.stem.removeprefix(prefix): _kept(path, work)
        if redraw
        else _sweep(path, work, options)
        for path in sorted(STUDIES.glob(f"{prefix}*.toml"), key=lambda path: path.stem)
    }
    judged = list(scorecard.rows(part, tables)) if isinstance(part, Paper) else []
    origin = f"`scripts/results {name}` writes this folder."
    if judged:
        origin += (
            f" The [scorecard](../scorecard.md#{part.title.lower()}) has the method, "
            "the readings and the verdicts."
        )
    text = [f"# {part.title}", origin, part.text(tables).strip()]
    headline = part.headline and part.headline(tables)
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary, name)
        scratch.mkdir()
        if judged:
            write_csv(scratch / "scorecard.csv", list(judged[0]), judged)
        figures: dict[str, str] = {}
        index = []
        makers = {table.sweep.made_by for table in tables.values()}
        releases = set()
        for study, table in tables.items():
            figures |= _draw(table, work / f"{prefix}{study}", scratch)
            _write_numbers(table, scratch / f"{study}.csv")
            records = secnvm.load(work / f"{prefix}{study}/records.json")
            releases |= {each.provenance.get("gem5_version") for each in records}
            index.append(
                [
                    f"[{table.sweep.title}](../../configs/studies/{prefix}{study}.toml)",
                    f"[{len(table.sweep.rows)}]({study}.csv)",
                    _lengths(records),
                ]
            )
        gem5 = sorted(f"gem5 {each}" for each in releases if each)
        if figures:
            text += ["## Figures", *(figures[each] for each in sorted(figures))]
        text += ["## Studies", markdown.table(("Study", "Runs", "Lengths"), index)]
        text.append(f"Made with {'; '.join([*sorted(makers), *gem5])}.")
        (scratch / "README.md").write_text("\n\n".join(filter(None, text)) + "\n")
        # The files of a study that is gone must go too.
        for stale in [*output.glob(f"{name}/*.png"), *output.glob(f"{name}/*.csv")]:
            stale.unlink()
        shutil.copytree(scratch, output / name, dirs_exist_ok=True)
    if headline and output.resolve() == ROOT / "results":
        readme = ROOT / "README.md"
        region = re.compile(f"(?<=<!-- {name} -->\n).*(?=<!-- end {name} -->)", re.S)
        readme.write_text(region.sub(lambda _: f"{headline}\n", readme.read_text()))
    return [
        f"{name}: no note on the miss of {row['source']}, {row['claim']}"
        for row in judged
        if row["verdict"] not in ("hit", "agrees") and not row["note"]
    ]


def _kept(study: Path, work: Path) -> Table:
    """The runs as they were, with the figures that the study asks for now."""
    plots = list(read_study(study).plots)
    return Table(replace(load_sweep(work / study.stem), plots=plots))


def _sweep(study: Path, work: Path, options: dict[str, Any]) -> Table:
    print(f"== {study.stem}", file=sys.stderr)
    if not re.search(rf"\b({'|'.join(LENGTHS)}) =", study.read_text()):
        # A whole program has no length to scale.
        options = options | {"scale": 1}
    with progress_with_estimate() as progress:
        done = secnvm.sweep(
            study, work / study.stem, cache=work / "cache", progress=progress, **options
        )
    if done.failed:
        raise secnvm.RunError(
            f"{len(done.failed)} runs of {study.name} failed; the first: "
            + done.failed[0]["message"]
        )
    return Table(done)


def _draw(table: Table, work: Path, output: Path) -> dict[str, str]:
    """Returns each figure with its caption, in Markdown."""
    sweep, shown = table.sweep, {}
    for picture in report.pictures(sweep, sweep.plots) if sweep.plots else []:
        name, spec = picture.name, picture.chart.spec
        table.read.update([*spec.metric, spec.per, spec.against])
        (work / f"{name}.pdf").write_bytes(picture.files["pdf"])
        # A palette takes a third of the bytes.
        image = Image.open(io.BytesIO(picture.files["png"])).convert("RGB")
        small = image.quantize(128, Image.Quantize.MAXCOVERAGE)
        small.save(output / f"{name}.png", optimize=True)
        shown[name] = f"![{spec.title}]({name}.png)\n\n**{spec.title}.** {spec.caption}"
    return shown


def _write_numbers(table: Table, path: Path) -> None:
    """Only the metrics that a figure or a claim uses."""
    sweep, used = table.sweep, _ALWAYS_KEPT | table.read
    if "slowdown" in table.read:
        used |= {"slowdown_low", "slowdown_high"}
    kept = [m for m in sweep.metrics if {m, re.sub(r"\d+", "#", m)} & used]
    rounded = [
        {k: float(f"{v:.6g}") if isinstance(v, float) else v for k, v in row.items()}
        for row in sweep.rows
    ]
    write_csv(path, [*sweep.dimensions, *kept], rounded)


def _lengths(records: secnvm.Results) -> str:
    found: dict[str, set[int]] = {name: set() for name in LENGTHS}
    for record in records:
        given = record.params | record.provenance["arguments"]
        if record.provenance["source"] != "kernel":
            given.pop("kernel_operations", None)
        if record.mode == "disk":
            given["ios"] = sum(record.metrics[x] for x in ("reads", "writes", "trims"))
        for name in given.keys() & found.keys():
            found[name].add(int(given[name] or 0))
    lengths = (
        f"`{name}` " + " to ".join(f"{n:,}" for n in sorted({min(each), max(each)}))
        for name, each in found.items()
        if any(each)
    )
    return "; ".join(lengths) or "whole"
