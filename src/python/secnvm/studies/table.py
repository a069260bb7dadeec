"""A sweep's results: in memory, as CSV for spreadsheets, and as JSON for secnvm."""

import csv
import hashlib
import io
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from secnvm._version import __version__
from secnvm.core.files import (
    StrPath,
    atomic_output,
    check_writable,
    is_ours,
    read_text,
    refuse_foreign,
    sha256,
)
from secnvm.errors import InputError
from secnvm.nvmm.workloads import Profile
from secnvm.studies.intervals import estimate
from secnvm.studies.plan import Run
from secnvm.studies.plot_spec import PlotSpec
from secnvm.studies.store import Outcome
from secnvm.studies.study import Scalar, Study, column_of

if TYPE_CHECKING:
    import pandas

VERSION = 1
LIMIT_MIB = 1024
FILES = ("results.csv", "summary.csv", "records.json", "sweep.json")
# How each of those opens, which tells it from a user's file of the same name.
_OPENINGS = {
    "results.csv": rb"workload,scheme,status,[^\n]*,message\n",
    "summary.csv": rb"workload,scheme,([^\n]*,)?seeds,[^\n]*_ci95\n",
    "records.json": rb'\[\n(\{"schema": |\n\])',
    "sweep.json": rb'\{"version": \d+, "title": ',
}
# The modes in which a scheme can break its guarantee.
_JUDGING = ("crash", "check")

Row = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """A row for each run. A metric that a run lacks is absent from its row."""

    title: str
    description: str
    mode: str
    # workload, scheme and each axis, with their labels in the study's order.
    dimensions: dict[str, list[Scalar]]
    # Each metric's unit.
    metrics: dict[str, str]
    rows: list[Row] = field(repr=False)
    plots: list[PlotSpec]
    # The version and model that made the rows.
    made_by: str
    # For figures. What `slowdown` divides by, if all runs agree; the workloads that
    # are statistical profiles; and the unit of each axis that is a parameter.
    baseline: str = ""
    synthetic: list[Scalar] = field(default_factory=list)
    axis_units: dict[str, str] = field(default_factory=dict)
    # Rows that came from the cache.
    reused: int = field(default=0, compare=False)

    @property
    def columns(self) -> list[str]:
        workload, scheme, *axes = self.dimensions
        return [workload, scheme, "status", *axes, *self.metrics, "message"]

    @property
    def failed(self) -> list[Row]:
        return [row for row in self.rows if row["status"] == "failed"]

    @property
    def violated(self) -> list[Row]:
        """The runs whose scheme broke its own guarantee."""
        return [row for row in self.rows if row["status"] == "violated"]

    def frame(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self.rows, columns=self.columns)

    def summary(self) -> list[Row]:
        """A row for each set of seeds, with METRIC and METRIC_ci95."""
        names = [name for name in self.dimensions if name != "seed"]
        groups: dict[tuple[Scalar, ...], list[Row]] = {}
        for row in self.rows:
            group = groups.setdefault(tuple(row[name] for name in names), [])
            group += [row] if has_metrics(row) else []
        summary = []
        for key, rows in groups.items():
            out: Row = {**dict(zip(names, key, strict=True)), "seeds": len(rows)}
            if self.mode in _JUDGING:
                out["violated"] = sum(row["status"] == "violated" for row in rows)
            for name in self.metrics:
                if samples := [row[name] for row in rows if name in row]:
                    found = estimate(samples)
                    out |= {name: found.mean, f"{name}_ci95": found.margin}
            summary.append(out)
        return summary


def has_metrics(row: Row) -> bool:
    return row.get("status") in ("ok", "violated")


def unrecovered(row: Row) -> bool:
    """Whether a crash of the run did not recover, whatever its scheme promises."""
    return row.get("status") == "violated" or row.get("recovered") != row.get("points")


def tabulate(
    study: Study, runs: Sequence[Run], outcomes: Sequence[Outcome | None]
) -> Sweep:
    units = {
        metric.name: metric.unit
        for metric in study.mode.metrics(study.plugins.libraries)
    }
    column = {axis: column_of(axis, list(units)) for axis in study.axes}
    rows = []
    metrics: dict[str, str] = {}
    made_by = f"secnvm {__version__}"
    baselines, synthetic = set(), set()
    for run, outcome in zip(runs, outcomes, strict=True):
        row: Row = {"workload": run.workload, "scheme": run.label, "status": "pending"}
        row |= {column[axis]: label for axis, label in run.point.items()}
        notes = [outcome.message if outcome else None]
        if outcome is not None:
            row["status"] = "failed"
        if outcome and outcome.record:
            notes.insert(0, study.mode.broken_promise(outcome.record))
            row["status"] = "violated" if notes[0] else "ok"
            row |= outcome.record.metrics
            metrics |= {name: units.get(name, "") for name in outcome.record.metrics}
            origin = outcome.record.provenance
            if "baseline" in origin:
                baselines.add(origin["baseline"]["scheme"])
            if origin.get("source") == Profile.kind:
                synthetic.add(run.workload)
            model = origin.get("model_sha256", "")
            made_by = f"secnvm {__version__}, model {model[:12]}"
        rows.append(row | {"message": "; ".join(filter(None, notes))})
    levels = {"workload": study.workloads, "scheme": study.schemes}
    levels |= {column[axis]: steps for axis, steps in study.axes.items()}
    return Sweep(
        title=study.title,
        description=study.description,
        mode=study.mode.name,
        dimensions={name: [x.label for x in each] for name, each in levels.items()},
        metrics=metrics or units,
        rows=rows,
        plots=list(study.plots),
        made_by=made_by,
        baseline=baselines.pop() if len(baselines) == 1 else "",
        synthetic=[x.label for x in study.workloads if str(x.label) in synthetic],
        axis_units={
            column[spec.name]: spec.unit
            for spec in study.plugins.default_params().specs()
            if spec.name in column
        },
    )


def check_folder(folder: Path, study: Study) -> None:
    """Refuses now what write() could not do, or should not."""
    for name in FILES:
        if name != "summary.csv" or len(study.axes.get("seed", ())) > 1:
            _refuse_edited(folder / name)
            refuse_foreign(folder / name, _OPENINGS[name])
            check_writable(folder / name)


def _is_edited(path: Path) -> bool:
    """Whether a table differs from the one that sweep.json says was written."""
    if path.suffix != ".csv" or not path.is_file():
        return False
    try:
        written = json.loads(read_text(path.with_name("sweep.json"), LIMIT_MIB))
        return bool(written["sha256"].get(path.name) != sha256(path))
    except (InputError, ValueError, KeyError, TypeError, AttributeError):
        return False


def _refuse_edited(path: Path) -> None:
    if _is_edited(path):
        raise InputError(
            f"{path} would be replaced, and it is not as secnvm wrote it; move it, "
            "or choose another folder"
        )


def write(
    folder: Path, sweep: Sweep, runs: Sequence[Run], outcomes: Sequence[Outcome | None]
) -> None:
    results, summary = folder / "results.csv", folder / "summary.csv"
    tables = [results, *[summary] * (len(sweep.dimensions.get("seed", ())) > 1)]
    # They may have been edited while the sweep ran.
    for path in tables:
        _refuse_edited(path)
    records = [
        json.dumps(vars(replace(outcome.record, workload=run.workload)))
        for run, outcome in zip(runs, outcomes, strict=True)
        if outcome and outcome.record
    ]
    content = {"version": VERSION, **vars(sweep)}
    content["plots"] = [plot.to_dict() for plot in sweep.plots]
    del content["reused"]
    texts = {results: _as_csv(sweep.columns, sweep.rows)}
    if summary in tables:
        columns = [name for name in sweep.dimensions if name != "seed"] + ["seeds"]
        columns += ["violated"] * (sweep.mode in _JUDGING)
        columns += [name + end for name in sweep.metrics for end in ("", "_ci95")]
        texts[summary] = _as_csv(columns, sweep.summary())
    elif (
        (folder / "sweep.json").exists()
        and is_ours(summary, _OPENINGS["summary.csv"])
        and not _is_edited(summary)
    ):
        summary.unlink()
    content["sha256"] = {
        p.name: hashlib.sha256(t).hexdigest() for p, t in texts.items()
    }
    texts[folder / "records.json"] = ("[\n" + ",\n".join(records) + "\n]\n").encode()
    texts[folder / "sweep.json"] = (json.dumps(content) + "\n").encode()
    # All or none, since a table without its hash would seem to have been edited.
    with ExitStack() as outputs:
        for path, text in texts.items():
            outputs.enter_context(atomic_output(path)).write_bytes(text)


def write_csv(
    path: StrPath, columns: Sequence[str], rows: Iterable[Mapping[str, object]]
) -> None:
    with atomic_output(path) as partial:
        partial.write_bytes(_as_csv(columns, rows))


def _as_csv(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)
    return text.getvalue().encode(errors="replace")


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts as a formula does."""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    text = value.replace("\r", " ")
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def load_sweep(folder: StrPath) -> Sweep:
    """Reads what sweep() wrote into a folder."""
    path = Path(folder)
    path = (path.parent if path.name in FILES and path.is_file() else path) / FILES[-1]
    if not path.exists():
        raise InputError(
            f"{path.parent} holds no finished sweep: it has no {path.name}; "
            "secnvm sweep STUDY.toml -o DIR makes one"
        )
    text = read_text(path, LIMIT_MIB)
    try:
        content = json.loads(text)
        version = content["version"]
        if version == VERSION:
            return _checked(content)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{path} is damaged ({cause}); remove it and run the sweep again"
        ) from None
    raise InputError(
        f"{path} has version {version!r}, and secnvm {__version__} reads "
        f"version {VERSION}"
    )


def _checked(content: dict[str, Any]) -> Sweep:
    stored = content["dimensions"]
    sweep = Sweep(
        title=str(content["title"]),
        description=str(content["description"]),
        mode=str(content["mode"]),
        dimensions={n: list(stored[n]) for n in ("workload", "scheme", *stored)},
        metrics={name: str(unit) for name, unit in content["metrics"].items()},
        rows=list(content["rows"]),
        plots=[PlotSpec.parse(each) for each in content["plots"]],
        made_by=str(content["made_by"]),
        baseline=str(content.get("baseline", "")),
        synthetic=list(content.get("synthetic", [])),
        axis_units={k: str(v) for k, v in content.get("axis_units", {}).items()},
    )
    labels = {name: set(each) for name, each in sweep.dimensions.items()}
    if not (sweep.rows and sweep.metrics):
        raise ValueError("it has no runs")
    for number, row in enumerate(sweep.rows, 1):
        known = all(row[name] in each for name, each in labels.items())
        numbers = all(_is_number(row.get(name, 0)) for name in sweep.metrics)
        texts = isinstance(row["status"], str) and isinstance(row["message"], str)
        if not (known and numbers and texts):
            raise ValueError(f"row {number} does not fit its columns")
    return sweep


def _is_number(value: object) -> bool:
    return isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))


def load_frame(folder: StrPath) -> "pandas.DataFrame":
    """A sweep's results.csv as a pandas data frame, with its text as written."""
    return load_sweep(folder).frame()
