"""`secnvm plot`: a sweep's figures as PDF and PNG, and the report that holds them."""

import functools
import io
import logging
import math
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure

from secnvm.core.files import StrPath, atomic_output, foreign, is_ours, refuse_foreign
from secnvm.errors import InputError
from secnvm.figures import draw, page
from secnvm.figures.chart import Chart, chart, default_plots
from secnvm.studies.plot_spec import PlotSpec
from secnvm.studies.store import make_folder
from secnvm.studies.table import Sweep, load_sweep

MOST_PANELS = 12
MOST_MARKS = 2000

_OUR_REPORT = rb"(?i:<!doctype html>).*secnvm \d"
_OUR_FIGURE = rb"/Creator \(secnvm\)|Software\0secnvm"
_log = logging.getLogger(__name__)
# Without a date, the same results give the same bytes.
_METADATA: dict[str, dict[str, Any]] = {
    "pdf": {"CreationDate": None, "Creator": "secnvm"},
    "png": {"Software": "secnvm"},
}


@dataclass(frozen=True)
class Picture:
    name: str
    chart: Chart
    # The file's content, by format.
    files: dict[str, bytes]


def plot(folder: StrPath, output: StrPath | None = None, **spec: Any) -> list[Path]:
    """Draws a sweep, and returns the files written, the report last.

    Args:
        folder: Where sweep() wrote.
        output: Where to write; `folder` by default.
        **spec: The keys of a [[plot]] table, to draw that one figure and no
            report: plot("out", metric="ppki", x="epoch_size").

    Raises:
        InputError: The folder holds no sweep, or the sweep no such figure.
    """
    sweep = load_sweep(folder)
    if len(sweep.failed) == len(sweep.rows):
        raise InputError(f"every run in {folder} failed, so there is nothing to draw")
    if sweep.failed:
        _log.warning("%d runs failed; the figures mark them", len(sweep.failed))
    drawn = pictures(sweep, [PlotSpec.parse(spec)] if spec else sweep.plots)
    source = Path(folder).parent if Path(folder).is_file() else Path(folder)
    target = make_folder(source if output is None else Path(output))
    contents = {
        f"{picture.name}.{kind}": data
        for picture in drawn
        for kind, data in picture.files.items()
    }
    if not spec:
        refuse_foreign(target / "report.html", _OUR_REPORT)
        figures = [page.figure(each.chart, each.files["png"]) for each in drawn]
        html = page.document(sweep.title, [*page.introduction(sweep), *figures])
        contents["report.html"] = html.encode()
    refuse_foreign_figures(target, contents)
    for name, data in contents.items():
        with atomic_output(target / name) as partial:
            partial.write_bytes(data)
    return [target / name for name in contents]


def refuse_foreign_figures(folder: Path, names: Iterable[str]) -> None:
    """Figures of the first release bear no mark, but lie beside its sweep or report."""
    if (folder / "sweep.json").exists() or is_ours(folder / "report.html", _OUR_REPORT):
        return
    for path in (folder / name for name in names):
        if path.is_file() and not re.search(_OUR_FIGURE, path.read_bytes()):
            raise foreign(path)


def pictures(
    sweep: Sweep, specs: Sequence[PlotSpec], formats: Sequence[str] = ("pdf", "png")
) -> list[Picture]:
    """With no `specs`, each default figure. One with many panels becomes several."""
    drawn: dict[str, Picture] = {}
    for spec in specs or default_plots(sweep):
        whole = chart(sweep, spec)
        stem = whole.spec.name or _name(whole.spec)
        if (marks := len(whole.labels) * len(whole.series)) > MOST_MARKS:
            problem = (
                f"{stem} would have {marks:,} values in a panel, and the limit is "
                f"{MOST_MARKS:,}; choose rows with where"
            )
            if specs:
                raise InputError(problem)
            _log.warning("%s", problem)
            continue
        if spec.log and not whole.spec.log:
            _log.warning(
                "%s is a stack, whose parts add up only on a linear axis", stem
            )
        for numbers in _sheets(whole, min(MOST_PANELS, MOST_MARKS // marks)):
            names = (f"{stem}-{n}" if n > 1 else stem for n in range(1, len(drawn) + 2))
            name = next(each for each in names if each not in drawn)
            files = render(functools.partial(draw.draw, numbers), formats)
            drawn[name] = Picture(name, numbers, files)
    return list(drawn.values())


def render(make: Callable[[], Figure], formats: Sequence[str]) -> dict[str, bytes]:
    files = {}
    with (
        style.context(["default", draw.STYLE]),
        warnings.catch_warnings(record=True) as caught,
    ):
        figure = make()
        for kind in formats:
            data = io.BytesIO()
            figure.savefig(data, format=kind, metadata=_METADATA[kind])
            files[kind] = data.getvalue()
    for message in dict.fromkeys(str(each.message) for each in caught):
        _log.warning("matplotlib: %s", message)
    return files


def _sheets(whole: Chart, most: int) -> Iterator[Chart]:
    """As few as hold all the panels, and equally full."""
    count = len(whole.panels)
    size = math.ceil(count / math.ceil(count / most))
    for start in range(0, count, size):
        panels = whole.panels[start : start + size]
        part = f"panels {start + 1} to {start + len(panels)} of {count}"
        note = "; ".join(filter(None, [whole.note, part * (size < count)]))
        yield replace(whole, panels=panels, note=note)


def _name(spec: PlotSpec) -> str:
    what = spec.kind if spec.kind in ("stack", "latency") else spec.metric[0]
    return re.sub(r"[^\w-]+", "_", f"{what}-by-{spec.x}")[:100]
