"""`secnvm kv`: throughput against verification latency in a key-value store."""

import logging
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from secnvm import hosts, values
from secnvm._native import kv as native
from secnvm._native.base import ParamSet
from secnvm.errors import InputError
from secnvm.files import StrPath
from secnvm.modes import Metric, Mode
from secnvm.progress import Progress, Reporter
from secnvm.records import Record, Results, provenance
from secnvm.settings import Settings, Value

if TYPE_CHECKING:
    from secnvm.tables import Block

# Fixed, so that a scheme added later does not change what a script prints.
DEFAULT_SCHEMES = ("plain", "merkle", "deferred", "hybrid")
PAPER_HOST = "fastver-paper"


def kv(
    workload: str,
    scheme: str | Sequence[str] | None = None,
    *,
    config: StrPath | None = None,
    params: Mapping[str, Value] | None = None,
    progress: Reporter | None = None,
    **overrides: Value,
) -> Results:
    """Simulates a verified key-value store, and returns a record for each scheme.

    Args:
        workload: "ycsb-a", "ycsb-b", "ycsb-c" or "ycsb-e".
        scheme: One name, "a,b" or a list. The default is DEFAULT_SCHEMES.
        config: A TOML file of parameters, which may also name the schemes.
        params: Parameters, which override the file's.
        progress: Called now and then with a Progress.
        **overrides: Parameters, which override all others: records="128M".

    Raises:
        InputError: Something given here, or in a file, is wrong.
        RunError: The input was good, but the run failed.
    """
    options = {"scheme": scheme}
    settings = Settings(native.default_params(), config, options, params, overrides)
    workload = values.choose("workload", workload, native.workloads())
    schemes = settings.schemes(list(native.schemes()), DEFAULT_SCHEMES)
    _apply_host(settings.params)
    native.check_params(settings.params)
    chosen = settings.params.values()
    total = int(chosen["operations"])
    report = progress or (lambda _: None)

    def simulate(name: str) -> Record:
        def advance(done: int) -> None:
            report(Progress(name, done, total, "operations"))

        advance(0)
        stats = native.simulate(workload, name, settings.params, advance)
        return Record(
            mode="kv",
            engine="replay",
            workload=workload,
            scheme=name,
            params=dict(chosen),
            metrics={stat.name: value for stat, value in stats},
            provenance=provenance(
                source="generated", input_sha256=None, arguments={"workload": workload}
            ),
        )

    results = Results(map(simulate, schemes))
    if total < int(chosen["batch"]) and any(r.metrics["epochs"] for r in results):
        logging.getLogger(__name__).warning(
            f"operations is less than batch, so the results are those of "
            f"batch={total}, not of batch={chosen['batch']}"
        )
    return results


def _apply_host(params: ParamSet) -> None:
    """Takes from the host profile each cost that the user has not set."""
    host = str(params.values()["host"])
    costs = native.cost_params()
    names = list(costs.values())
    wanted = [name for name in names if not params.is_set(name)]
    # A record holds every cost, so repeating it needs no file.
    if values.canonical(host) == values.canonical(PAPER_HOST) or not wanted:
        return
    if not os.path.exists(host):
        raise InputError(
            f"host must be {PAPER_HOST} or a file from secnvm calibrate, and there "
            f"is no file {host!r}"
        )
    section = hosts.read_section(host, "kv")
    for name, setting in section.items():
        with setting.blamed():
            text = values.as_text(name, setting.value)
            costs.set(name, text)
            if name in wanted:
                params.set(name, text)
    if missing := [name for name in wanted if name not in section]:
        raise InputError(f"{host}: the [kv] table lacks {', '.join(missing)}")


def _metrics() -> list[Metric]:
    params = native.default_params()
    params.set("operations", "1")
    stats = native.simulate("ycsb-a", "plain", params, None)
    return [Metric(stat.name, stat.unit, stat.help) for stat, _ in stats]


def _describe(records: Sequence[Record]) -> list["Block"]:
    # Rich is slow to import, and a run for JSON never needs it.
    from secnvm.kv_report import describe

    return describe(records)


MODE = Mode(
    name="kv",
    summary="Throughput against verification latency in a verified key-value store.",
    simulate=kv,
    default_schemes=DEFAULT_SCHEMES,
    schemes=native.schemes,
    workloads=native.workloads,
    default_params=native.default_params,
    metrics=_metrics,
    describe=_describe,
)
