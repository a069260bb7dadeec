"""`secnvm league`: every scheme on one machine, in one table and one figure.

It is three studies that ship in the package, over one cache of finished runs.
"""

import logging
import os
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from secnvm import kernels
from secnvm._native import nvmm
from secnvm.building.paths import source_root
from secnvm.checking import battery
from secnvm.core import values
from secnvm.core.files import StrPath
from secnvm.core.plugins import PluginPaths
from secnvm.core.settings import Settings, Value
from secnvm.core.values import Count
from secnvm.errors import InputError
from secnvm.leagues import outputs, tables
from secnvm.leagues.entrants import admit
from secnvm.leagues.standings import Standings, rank
from secnvm.progress import Progress, Reporter
from secnvm.studies.runner import sweep
from secnvm.studies.store import make_folder
from secnvm.studies.table import Sweep

_CACHES = ("counter_cache", "mac_cache", "bmt_cache")
_LINE = 64


class League(Standings):
    """What league() returns. It prints as its tables."""

    def __str__(self) -> str:
        return tables.as_text(self)


def league(
    output: StrPath,
    scheme: str | Sequence[str] | None = None,
    *,
    plugins: PluginPaths = (),
    params: Mapping[str, Value] | None = None,
    scale: float | str = 1,
    jobs: Count | None = None,
    scheduler: object = None,
    cache: StrPath | None = None,
    progress: Reporter | None = None,
    **overrides: Value,
) -> League:
    """Runs the league, writes its tables and its figure into `output`, and returns it.

    A run that fails, or a scheme that breaks its guarantee, raises nothing: see
    the result's `problems`.

    Args:
        output: The folder. Runs that it holds from before are not made again.
        scheme: One name, "a,b" or a list. The default is all.
        plugins: C++ files of your own parts and schemes. Their schemes always join.
        params: Parameters for every scheme, as are any other keywords.

    The other arguments and the errors are those of sweep().
    """
    report = progress or (lambda _: None)
    options = {"scheme": scheme, "plugins": plugins}
    given = _set_by_user({**(params or {}), **overrides})
    machine = tomllib.loads(_study("speed").read_text())["set"] | given
    settings = Settings(nvmm.default_params, None, options, machine)
    entrants, notes = admit(settings, named=scheme is not None)
    folder = Path(output)

    def run(part: str, own: Mapping[str, Value], check: bool) -> Sweep:
        def tell(now: Progress) -> None:
            report(replace(now, activity=f"{part}: {now.activity}"))

        return sweep(
            _study(part),
            folder / part,
            schemes=[each.name for each in entrants],
            plugins=plugins,
            params=own,
            scale=1 if part == "check" else scale,
            jobs=jobs,
            scheduler=scheduler,
            cache=folder / "cache" if cache is None else cache,
            check=check,
            progress=tell,
        )

    parts = _params_by_part(given)
    for part, own in parts.items():
        run(part, own, check=True)
    outputs.check_folder(make_folder(folder))
    done = {part: run(part, own, check=False) for part, own in parts.items()}

    notes.insert(0, f"Set: {', '.join(f'{k}={v}' for k, v in machine.items())}.")
    for doubt in _doubts(done["speed"], done["recovery"], settings, float(scale)):
        logging.getLogger(__name__).warning(doubt)
        notes.append(f"Warning: {doubt}.")
    result = League(rows=rank(entrants, **done), notes=notes, **done)
    outputs.write(folder, result)
    return result


def _study(part: str) -> Path:
    return source_root() / f"configs/studies/league-{part}.toml"


def _set_by_user(params: Mapping[str, Value]) -> dict[str, Value]:
    given = {values.canonical(name): value for name, value in params.items()}
    for name in given:
        if name == "seed":
            raise InputError("the league chooses its seeds itself")
        if name.startswith("export_"):
            raise InputError(f"the league makes many runs; use `secnvm run` for {name}")
    # A study's paths start at its own folder.
    if config := given.get("nvmain_config"):
        given["nvmain_config"] = os.path.abspath(str(config))
    return given


def _params_by_part(given: Mapping[str, Value]) -> dict[str, dict[str, Value]]:
    """Recovery keeps its workload and its capacities, and the check its machines."""
    kept = {*kernels.PARAMS, "capacity", "page_map"}
    recovery = {name: value for name, value in given.items() if name not in kept}
    # Either of these two would keep the check's tiny caches from evicting.
    kept = {*battery.varied_params(), "ideal_metadata", "metadata_cache"}
    check = {name: value for name, value in recovery.items() if name not in kept}
    if given.get("metadata_cache", "separate") != "separate":
        check["metadata_cache"] = "1KiB"
    return {"speed": dict(given), "recovery": recovery, "check": check}


def _doubts(
    speed: Sweep, recovery: Sweep, settings: Settings, scale: float
) -> Iterator[str]:
    """A warm-up is about as long as what is measured, and so has as many misses."""
    if scale < 1:
        yield f"at a scale of {scale:g} the caches are not warm, so this is a trial"
        return
    sizes = settings.params.values()
    lines = int(sizes["llc"]) // _LINE
    cold = (r["workload"] for r in speed.rows if r.get("llc_misses", lines) < lines)
    if names := ", ".join(dict.fromkeys(cold)):
        yield (
            f"{names} missed too seldom to fill an LLC of this size, so too few lines "
            "were evicted; raise --scale"
        )
    shared = sizes["metadata_cache"] != "separate"
    size = max(int(sizes[name]) for name in (["metadata_cache"] if shared else _CACHES))
    misses = max(row.get("counter_cache_misses", 0) for row in recovery.rows)
    if 0 < misses < size // _LINE:
        yield (
            "the crashes came before metadata caches of this size were full, so a "
            "recovery that depends on them may be too short; raise --scale"
        )
