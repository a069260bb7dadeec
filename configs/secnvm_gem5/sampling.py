"""Covers a run with short windows on the O3 CPU. The atomic CPU warms between."""

from collections.abc import Mapping
from typing import Any

import m5
from m5 import objects

from .region import DRAINED, REGION_ENDED, SWITCH, Runner, dump_once
from .table3 import cpu_class


def add_sampler(system: Any, values: Mapping[str, Any], samples: int) -> None:
    """Gives a one-core system of `table3.build` what a SampledRunner needs."""
    timed = system.cpu
    system.warm_cpu = cpu_class(timed.workload[0], "AtomicSimple")(
        switched_out=True, cpu_id=0, workload=timed.workload
    )
    # So that it is warmed too.
    system.warm_cpu.branchPred = timed.branchPred
    system.warm_cpu.createThreads()
    system.sampler = objects.SampleControl(
        unit=system.persist_unit,
        samples=samples,
        sample_window=values["sample_window"],
        sample_lead=values["sample_lead"],
        store_buffer=values["store_buffer"],
    )


class SampledRunner(Runner):
    restarts = False

    def measure(self, warmup: int, instructions: int | None) -> dict[str, int | float]:
        """As in a detailed run, but with estimates. The warm-up is only warmed."""
        sampler = self.system.sampler
        if warmup:
            self._warm_up(warmup)
        m5.stats.reset()
        sampler.start(instructions or 0)
        while not (self.exited or self.ended or sampler.stopped()):
            self._use_wanted_cpu()
            self._simulate("sampling", SWITCH, DRAINED, REGION_ENDED)
        sampler.stop()
        self._use_wanted_cpu()
        self._finish()
        sampler.finish()
        dump_once()
        stats = dict(self.system.secure.results())
        return {"instructions": sampler.instructions(), **stats}

    def windows(self) -> dict[str, Any]:
        """After measure(): what the interval of a slowdown is made from."""
        sampler = self.system.sampler
        return {**sampler.summary(), "windows": sampler.windows()}

    def _warm_up(self, count: int) -> None:
        start = self._committed()
        self.system.sampler.warm(count)
        if not hasattr(self.system, "fast_cpu"):
            # CPUs can be switched only after gem5 has started them up.
            m5.simulate(0)
        self._use_wanted_cpu()
        self._simulate("warming up", SWITCH, REGION_ENDED)
        self._refuse_early_end(start, count, "--warmup")

    def _use_wanted_cpu(self) -> None:
        system = self.system
        wanted = system.cpu if system.sampler.wantsDetail() else system.warm_cpu
        if wanted is not self.cpus[0]:
            self._drain(self._phase[0])
            self.switch_to(wanted)
