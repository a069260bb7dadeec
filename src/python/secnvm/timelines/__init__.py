"""When each step of a run's persists happened, for Perfetto or as a figure."""

import json
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from secnvm._native import nvmm
from secnvm.core import files, values
from secnvm.core.files import StrPath
from secnvm.core.plugins import PluginPaths
from secnvm.core.settings import Value
from secnvm.core.values import Count
from secnvm.errors import InputError
from secnvm.nvmm import workloads
from secnvm.nvmm.job import Job, job_settings
from secnvm.progress import Reporter
from secnvm.timelines import perfetto
from secnvm.timelines.spans import Recording

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEFAULT_SCHEMES = ("sp", "pipeline", "o3", "coalescing")
DEFAULT_PERSISTS = 24
_MOST_PERSISTS = 1_000_000
_FORMATS = ("json", "png", "pdf", "svg")


class Timeline(Recording):
    """A recording that can be drawn and saved."""

    def figure(self) -> "Figure":
        from secnvm.timelines.figure import draw

        return draw(self)

    def save(self, path: StrPath) -> None:
        """Writes .json for Perfetto, or a figure as .png, .pdf or .svg."""
        kind = check_output(path)
        with files.atomic_output(path) as partial:
            if kind == "json":
                partial.write_text(json.dumps(perfetto.trace(self)))
            else:
                from secnvm.timelines.figure import save

                save(self, partial, kind)


def check_output(path: StrPath) -> str:
    """The format that a file's name asks for."""
    kind = Path(path).suffix.lower().lstrip(".")
    if kind not in _FORMATS:
        raise InputError(f"{path} must end in one of .{', .'.join(_FORMATS)}")
    files.check_writable(path)
    return kind


def timeline(
    workload: workloads.WorkloadName,
    scheme: str | Sequence[str] | None = None,
    *,
    persists: Count | None = None,
    engine: str | None = None,
    skip: Count | None = None,
    warmup: Count | None = None,
    instructions: Count | None = None,
    plugins: PluginPaths | None = None,
    config: StrPath | None = None,
    params: Mapping[str, Value] | None = None,
    stdin: StrPath | None = None,
    stdout: StrPath | None = None,
    progress: Reporter | None = None,
    **overrides: Value,
) -> Timeline:
    """Records the first `persists` after the warm-up. The rest is as in run()."""
    settings = job_settings(locals(), nvmm.default_params, "persists")
    count = settings.option(
        "persists",
        lambda given: values.count("persists", given, 1, _MOST_PERSISTS),
        DEFAULT_PERSISTS,
    )
    with tempfile.TemporaryDirectory(prefix="secnvm-") as folder:
        settings.params.set("timeline_persists", str(count))
        settings.params.set("probe_dir", folder)
        job = Job(
            workload, settings, DEFAULT_SCHEMES, stdin=stdin, stdout=stdout, jobs=None
        )
        job.simulate(job.schemes, None, progress)
        lives = {
            name: json.loads(Path(folder, f"{name}.timeline").read_text())["persists"]
            for name in job.schemes
        }
    if not any(lives.values()):
        raise InputError(f"{job.load.name} persists nothing under these schemes")
    used = job.use(job.schemes[0]).params
    synthetic = isinstance(job.load, workloads.Profile)
    return Timeline(job.load.name, used | {"probe_dir": ""}, lives, synthetic)
