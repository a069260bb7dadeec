"""One workload on secure NVMM, as `run`, `crash` and `timeline` all set it up."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from secnvm import kernels
from secnvm._native import nvmm
from secnvm.core import unused, values
from secnvm.core.files import StrPath
from secnvm.core.plugins import Declare, Use
from secnvm.core.record import Record, provenance
from secnvm.core.settings import Settings
from secnvm.core.values import Count
from secnvm.errors import InputError
from secnvm.nvmm import devices, engines, sampling, workloads
from secnvm.progress import Reporter

SHARED_OPTIONS = ("scheme", "plugins", "engine", "skip", "warmup", "instructions")

_MOST_JOBS = 1024


def job_settings(arguments: Mapping[str, Any], declare: Declare, *own: str) -> Settings:
    """Reads the arguments of a function such as run(), which has `own` options too."""
    options = {name: arguments[name] for name in (*SHARED_OPTIONS, *own)}
    layers = arguments["params"], arguments["overrides"]
    return Settings(declare, arguments["config"], options, *layers)


class Job:
    """Checks what the user chose, and then runs it on either engine."""

    def __init__(
        self,
        workload: workloads.WorkloadName,
        settings: Settings,
        default_schemes: Sequence[str],
        *,
        stdin: StrPath | None,
        stdout: StrPath | None,
        jobs: Count | None,
    ) -> None:
        self.params, self.plugins = settings.params, settings.plugins
        nvmm.resolve_params(self.params)
        kernels.checked(self.params.values())
        self.schemes = settings.schemes(nvmm.schemes, default_schemes)
        self._promised = {s: nvmm.guarantee(s, self.params) for s in self.schemes}
        self.engine = settings.choice("engine", engines.ENGINES)
        self.threads = 0 if jobs is None else values.count("jobs", jobs, 1, _MOST_JOBS)
        self.load = workloads.find(workload, stdin, stdout)
        self.region = workloads.Region(
            settings.count("skip"),
            settings.count("warmup"),
            settings.count("instructions", self.load.default_instructions, least=1),
        )
        self.samples = settings.option("samples", sampling.parse, None)
        several = self.params.values()["cores"] != 1
        if self.samples and (several or isinstance(self.load, workloads.Mix)):
            raise InputError("--samples runs one core, and not a mix or cores=N")
        # After simulate(): each scheme's windows.
        self.sampled: dict[str, nvmm.Sampling] = {}
        self._gem5_version: str | None = None
        self._device = devices.prepare(self.params, self.engine)
        self._inputs = (workload, stdin)

    def use(self, scheme: str) -> Use:
        """The scheme's own parameters, and the plug-ins that it needs."""
        return self.plugins.use(scheme, nvmm.params_for(scheme, self.params))

    def simulate(
        self,
        schemes: Sequence[str],
        outdir: StrPath | None,
        progress: Reporter | None,
        checkpoint: StrPath | None = None,
    ) -> dict[str, engines.Stats]:
        with devices.exporting(self.params, self.schemes, schemes, *self._inputs):
            return self._simulate(schemes, outdir, progress, checkpoint)

    def _simulate(
        self,
        schemes: Sequence[str],
        outdir: StrPath | None,
        progress: Reporter | None,
        checkpoint: StrPath | None,
    ) -> dict[str, engines.Stats]:
        common = (self.load, list(schemes), self.params, self.region, self.threads)
        report = progress or (lambda _: None)
        samples = sampling.count(self.samples) if self.samples else 0
        if self.engine == "gem5":
            done = engines.on_gem5(
                *common, outdir, report, checkpoint, self.plugins.files, samples
            )
        elif outdir is not None:
            raise InputError("--outdir keeps gem5's files, so it needs --engine gem5")
        elif checkpoint is not None:
            raise InputError("--checkpoint is gem5's, so it needs --engine gem5")
        else:
            done = engines.on_replay(*common, report, samples)
        self._gem5_version, self.sampled = done.gem5_version, done.sampled

        measured = done.stats[schemes[0]]["instructions"]
        if measured < self.region.instructions:
            logging.getLogger(__name__).warning(
                f"the {self.load.kind} ended after {measured:,} of the "
                f"{self.region.instructions:,} instructions that were to be measured"
            )
        if not measured and self.load.identity().get("trace_format") == "secnvm":
            logging.getLogger(__name__).warning(
                "the trace has no instructions, so ipc and ppki are given as 0; only "
                "I lines count as instructions"
            )
        self._point_out_unused(done.stats)
        return done.stats

    def _point_out_unused(self, stats: Mapping[str, engines.Stats]) -> None:
        def warn(names: Sequence[str], why: str) -> None:
            unused.warn(self.params, self.plugins.default_params(), names, why)

        schemes = ", ".join(self.schemes)
        warn(sorted(nvmm.unread_params(list(stats), self.params)), f"on {schemes}")
        if not self.samples:
            warn(("sample_window", "sample_lead"), "without --samples")
        if self.params.values()["metadata_cache"] != "separate":
            warn(("counter_cache", "mac_cache", "bmt_cache"), "beside metadata_cache")
        if self.params.values()["persist_stack"]:
            warn(
                ("persistent",), "beside persist_stack, with which every store persists"
            )
        if all(self.use(each).params["tree"] == "counter" for each in self.schemes):
            warn(("tree_arity",), "on a counter tree, whose arity is that of counters")
        if all(self.use(each).params["tree"] == "none" for each in stats):
            warn(("tree_arity", "tree_levels"), f"on {schemes}, with no tree")
        if self.params.values()["device"] == "ideal":
            names = [name for name in self.params.values() if name.startswith("pcm_")]
            warn(names, "on device=ideal")
        load = self.load
        if not isinstance(load, workloads.Mix):
            warn(("address_space",), "without a mix")
        members = load.members if isinstance(load, workloads.Mix) else [load]
        kinds = {type(each) for each in members}
        if workloads.Kernel not in kinds:
            warn(kernels.PARAMS, "on a workload that is not a built-in kernel")
        else:
            names = [each.name for each in members if type(each) is workloads.Kernel]
            warn(kernels.unread_by(names), f"on {' and '.join(names)}")
        if workloads.Profile not in kinds:
            warn(
                ("profile_ipc", "page_locality"),
                "on a workload that is not a statistical profile",
            )
        if kinds == {workloads.Profile}:
            warn(("trace_ipc",), "on a statistical profile; its rate is profile_ipc")

    def record(
        self,
        mode: str,
        scheme: str,
        metrics: Mapping[str, int | float],
        baseline: tuple[str, Use] | None = None,
    ) -> Record:
        """Needs simulate(), which is when the input is hashed."""
        arguments = {
            **self.load.arguments(),
            "engine": self.engine,
            **asdict(self.region),
            "instructions": self.region.instructions or None,
            **({"samples": self.samples} if self.samples else {}),
        }
        uses = [self.use(scheme)]
        against: dict[str, Any] = {}
        if baseline:
            uses.append(baseline[1])
            against["baseline"] = {"scheme": baseline[0], "params": baseline[1].params}
        return Record(
            mode=mode,
            engine=self.engine,
            workload=self.load.name,
            scheme=scheme,
            params=uses[0].params,
            guarantee=self._promised[scheme],
            metrics=dict(metrics),
            provenance=provenance(
                source=self.load.kind,
                arguments=arguments,
                gem5_version=self._gem5_version,
                **self.load.identity(),
                **self._device,
                plugins=uses,
                **against,
            ),
        )
