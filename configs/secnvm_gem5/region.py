"""Runs a system through a fast-forward, a warm-up and a measured region."""

import time
from collections.abc import Callable
from typing import Any

import m5

from .errors import BadInputError, FailedRunError

PROGRAM_EXITED = "exiting with last active thread context"
DURABLE = "the last persist is durable"
SKIPPED = "the fast-forward is over"
DRAINED = "Finished drain"
PAUSED = "simulate() limit reached"
# Pausing to report progress changes no result.
PAUSE_TICKS = 50_000_000
REPORT_SECONDS = 2.0


class Runner:
    """Drives a system that `table3.build` made, once it is instantiated."""

    def __init__(self, system: Any, notify: Callable[[str], None] | None) -> None:
        self.system = system
        self.notify = notify
        self.exited = False

    def _simulate(self, cpu: Any, phase: str, until: str) -> None:
        """Returns at the cause `until`, or when the program has exited with 0."""
        start, due = cpu.getCurrentInstCount(0), 0.0
        while True:
            if self.notify and time.monotonic() >= due:
                done = cpu.getCurrentInstCount(0) - start
                self.notify(f"{phase}, {done:,} instructions")
                due = time.monotonic() + REPORT_SECONDS
            event = m5.simulate(PAUSE_TICKS) if self.notify else m5.simulate()
            cause = event.getCause()
            if cause == until:
                return
            if cause == PROGRAM_EXITED:
                if event.getCode() != 0:
                    raise FailedRunError(
                        f"the program exited with status {event.getCode()}"
                    )
                self.exited = True
                return
            if cause not in (PAUSED, DRAINED):
                raise FailedRunError(f"gem5 stopped early: {cause}")

    def _pass(self, cpu: Any, phase: str, until: str, option: str) -> None:
        self._simulate(cpu, phase, until)
        if self.exited:
            raise BadInputError(
                f"the program ended {cpu.getCurrentInstCount(0):,} instructions "
                f"into {option}, so nothing is left to measure"
            )

    def fast_forward(self, count: int) -> None:
        """Runs `count` instructions with the caches off, then switches to O3."""
        fast = self.system.fast_cpu
        # The atomic CPU runs one more instruction after it asks to stop.
        fast.scheduleInstStop(0, count - 1, SKIPPED)
        self._pass(fast, "skipping", SKIPPED, f"--skip {count:,}")
        m5.switchCpus(self.system, [(fast, self.system.cpu)], verbose=False)

    def measure(self, warmup: int, instructions: int | None) -> dict[str, int | float]:
        """Gives `instructions`, `cycles` and every statistic of the model."""
        cpu, secure = self.system.cpu, self.system.secure
        if warmup:
            # As in replay, no count then holds a part of the warm-up's work.
            self.system.persist_unit.drainAfter(warmup, False)
            self._pass(cpu, "warming up", DRAINED, f"--warmup {warmup:,}")
            m5.drain()
        m5.stats.reset()
        start = cpu.getCurrentInstCount(0)
        if instructions:
            self.system.persist_unit.drainAfter(instructions, True)

        self._simulate(cpu, "measuring", DURABLE)
        if self.exited:
            secure.finish()
            self._simulate(cpu, "finishing", DURABLE)
        m5.stats.dump()
        count = cpu.getCurrentInstCount(0) - start
        return {"instructions": count, **dict(secure.results())}
