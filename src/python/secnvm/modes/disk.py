"""`secnvm disk`: what each integrity design costs a workload at the block layer."""

import logging
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from secnvm import unused
from secnvm._native import block
from secnvm._native.base import ParamSet
from secnvm.block import host, workloads
from secnvm.errors import InputError, RunError
from secnvm.files import StrPath
from secnvm.modes import Metric, Mode
from secnvm.progress import Progress, Reporter
from secnvm.records import Record, Results, provenance
from secnvm.settings import Settings, Value

if TYPE_CHECKING:
    from secnvm.tables import Block

# Fixed, so that a scheme added later does not change what a script prints.
DEFAULT_SCHEMES = ("plain", "aead", "balanced", "dmt", "huffman")
_POLICY_PARAMS = {
    "batch": ("batch_size",),
    "pac": ("queue_entries", "queue_low_mark", "background_rate", "queue_override"),
}


def disk(
    workload: StrPath,
    scheme: str | Sequence[str] | None = None,
    *,
    engine: str | None = None,
    format: str | None = None,
    config: StrPath | None = None,
    params: Mapping[str, Value] | None = None,
    outdir: StrPath | None = None,
    progress: Reporter | None = None,
    **overrides: Value,
) -> Results:
    """Simulates a block workload under each scheme, and returns a record for each.

    Args:
        workload: A trace's path, "zipf:THETA", "uniform", or phases joined by "+".
        scheme: One name, "a,b" or a list. The default is DEFAULT_SCHEMES.
        engine: "replay" (the default) or "gem5".
        format: The trace's format, where its content does not tell.
        config: A TOML file of parameters and of the options above.
        params: Parameters, which override the file's.
        outdir: A folder in which to keep gem5's own output.
        progress: Called now and then with a Progress.
        **overrides: Parameters, which override all others: policy="pac".

    Raises:
        InputError: Something given here, or in a file, is wrong.
        RunError: The input was good, but the run failed.
    """
    options = {"scheme": scheme, "engine": engine, "format": format}
    settings = Settings(block.default_params(), config, options, params, overrides)
    host.resolve(settings.params)
    named = settings.schemes(list(block.schemes()), DEFAULT_SCHEMES)
    engine = settings.choice("engine", ("replay", "gem5"))
    if outdir is not None and engine != "gem5":
        raise InputError("--outdir keeps gem5's files, so it needs --engine gem5")
    report = progress or (lambda _: None)
    format = settings.option("format", str, "") or None
    load = workloads.load(workload, format, settings.params, report)

    gem5_version = None
    if engine == "gem5":
        from secnvm.block.gem5 import on_gem5

        stats, gem5_version = on_gem5(load, named, settings.params, outdir, report)
    else:
        stats = {name: _replay(load, name, settings.params, report) for name in named}

    fractional = {m.name for m in _metrics() if m.unit not in ("count", "bytes")}
    for name, metrics in stats.items():
        if metrics["integrity_failures"] and not metrics["attacks"]:
            raise RunError(f"{name} failed an integrity check that nothing caused")
    _point_out_unused(load, settings.params, stats)
    return Results(
        Record(
            mode="disk",
            engine=engine,
            workload=load.name,
            scheme=name,
            params=settings.params.values(),
            metrics={
                key: value if _generic(key) in fractional else int(value)
                for key, value in stats[name].items()
            },
            provenance=provenance(
                source=f"{load.format} trace" if load.format else "generated",
                input_sha256=load.sha256,
                arguments={
                    "workload": load.location,
                    "engine": engine,
                    "format": load.format,
                },
                gem5_version=gem5_version,
            ),
        )
        for name in named
    )


def _point_out_unused(
    load: workloads.Workload,
    params: ParamSet,
    stats: Mapping[str, Mapping[str, float]],
) -> None:
    given, defaults = params.values(), block.default_params()
    if load.format is not None:
        unused.warn(params, defaults, ("io_size", "read_ratio"), "on a trace")
    for policy, names in _POLICY_PARAMS.items():
        if given["policy"] != policy:
            unused.warn(params, defaults, names, f"without policy={policy}")
    spared = [name for name, metrics in stats.items() if not metrics["attacks"]]
    if given["attack"] != "none" and spared:
        logging.getLogger(__name__).warning(
            f"attack={given['attack']} never struck {', '.join(spared)}: it needs a "
            f"read that it can spoil after attack_after={given['attack_after']} I/Os"
        )


def _replay(
    load: workloads.Workload, scheme: str, params: ParamSet, report: Reporter
) -> dict[str, float]:
    given = params.values()
    total = int(given["ios"]) + int(given["warmup_ios"])
    stats = block.replay(
        load.requests,
        params,
        scheme,
        lambda done: report(Progress(scheme, done, total, "I/Os")),
    )
    return {stat.name: value for stat, value in stats}


def _generic(name: str) -> str:
    """phase_N_end_s for phase_2_end_s."""
    return "_".join("N" if part.isdigit() else part for part in name.split("_"))


def _metrics() -> list[Metric]:
    """Components declare statistics as they are built, so this builds them all."""
    params = block.default_params()
    for name, text in {"ios": "2", "timeline": "1", "leaf_depths": "true"}.items():
        params.set(name, text)
    block.resolve_params(params)
    load = block.generate(b"uniform+uniform", params)
    found = {
        _generic(stat.name): stat
        for stat, _ in block.replay(load, params, "balanced", None)
    }
    return [Metric(name, stat.unit, stat.help) for name, stat in found.items()]


def _describe(records: Sequence[Record]) -> list["Block"]:
    # Rich is slow to import, and a run for JSON never needs it.
    from secnvm.block.report import describe

    return describe(records)


MODE = Mode(
    name="disk",
    summary="What each integrity design costs a workload at the block layer.",
    simulate=disk,
    default_schemes=DEFAULT_SCHEMES,
    schemes=block.schemes,
    workloads=lambda: workloads.BUILT_IN,
    default_params=block.default_params,
    metrics=_metrics,
    describe=_describe,
)
