"""Runs a system through a fast-forward, a warm-up and a measured region."""

import atexit
import time
from collections.abc import Callable
from typing import Any

import _m5
import m5

from .errors import BadInputError, FailedRunError

PROGRAM_EXITED = "exiting with last active thread context"
REGION_BEGAN = "workbegin"
REGION_ENDED = "workend"
DURABLE = "the last persist is durable"
SKIPPED = "the instructions have run"
SWITCH = "the other CPU must run"
DRAINED = "Finished drain"
PAUSED = "simulate() limit reached"
DRAINING = _m5.drain.DrainState.Draining
# Pausing to report progress changes no result.
PAUSE_TICKS = 50_000_000
REPORT_SECONDS = 2.0
# 25 ms of simulated time, far beyond any stall that the parameters allow.
MOST_IDLE_PAUSES = 500


def finish(secure: Any, workload: Any) -> dict[str, int | float]:
    """Ends the measured region, and simulates until its last persist is durable.

    It gives `cycles` and every statistic of the model. A program that has not
    exited can go on afterwards.
    """
    secure.endRegion()
    if workload.running():
        m5.drain()
    else:
        secure.finish()
        while m5.simulate().getCause() != DURABLE:
            pass
    return dict(secure.results())


def dump_once() -> None:
    """Writes stats.txt. What the program does from here on is no part of it."""
    m5.stats.dump()
    atexit.unregister(m5.stats.dump)


class Runner:
    """Drives a system that `table3.build` made, once it is instantiated.

    `marked` says that the program will begin a region.
    """

    def __init__(
        self, system: Any, notify: Callable[[str], None] | None, marked: bool = False
    ) -> None:
        self.system = system
        self.notify = notify
        self.marked = marked
        self.cpus = list(getattr(system, "fast_cpu", system.cpu))
        self.exited = False
        self.ended = False
        self._used = {*self.cpus}
        self._phase = ("", 0)
        self._report_due = 0.0

    def _committed(self) -> int:
        return sum(cpu.totalInsts() for cpu in self._used)

    def _report(self, phase: str) -> None:
        if phase != self._phase[0]:
            self._phase, self._report_due = (phase, self._committed()), 0.0
        if self.notify and time.monotonic() >= self._report_due:
            self.notify(f"{phase}, {self._committed() - self._phase[1]:,} instructions")
            self._report_due = time.monotonic() + REPORT_SECONDS

    def _simulate(self, phase: str, *until: str) -> None:
        """Returns at one of these causes, or when the program has exited with 0."""
        last, idle = self._committed(), 0
        while not self.exited:
            self._report(phase)
            event = m5.simulate(PAUSE_TICKS)
            cause = event.getCause()
            self._note(cause, event.getCode())
            if cause in until:
                return
            idle = idle + 1 if self._committed() == last else 0
            last = self._committed()
            if idle > MOST_IDLE_PAUSES:
                raise FailedRunError("the program is stuck: all its threads wait")

    def _note(self, cause: str, code: int) -> None:
        if cause == PROGRAM_EXITED:
            if code != 0:
                raise FailedRunError(f"the program exited with status {code}")
            self.exited = True
        elif cause == REGION_ENDED:
            self.ended = True
        elif cause == REGION_BEGAN and not self.marked:
            raise BadInputError(
                "the program began a region that its executable does not announce; "
                "call secnvm_region_begin() from the executable itself"
            )
        elif cause not in (REGION_BEGAN, PAUSED, DRAINED, SKIPPED, SWITCH):
            raise FailedRunError(f"gem5 stopped early: {cause}")

    def _drain(self, phase: str) -> None:
        """As m5.drain(), which would swallow a marker or another core's exit."""
        self.system.secure.cancelStop()
        manager = _m5.drain.DrainManager.instance()
        while not (self.exited or manager.isDrained() or manager.tryDrain()):
            self._simulate(phase, DRAINED)

    def _pass(self, phase: str, count: int, option: str) -> None:
        """Runs `count` instructions and drains, with the region still ahead."""
        start = self._committed()
        if count:
            self.system.secure.stopAfter(count, False)
            self._simulate(phase, SKIPPED, DRAINED, REGION_ENDED)
        if not self.ended:
            self._drain(phase)
        self._refuse_early_end(start, count, option)

    def _refuse_early_end(self, start: int, count: int, option: str) -> None:
        if self.exited or self.ended:
            raise BadInputError(
                f"the {'region' if self.ended else 'program'} ended "
                f"{self._committed() - start:,} instructions into {option} {count:,}, "
                "so nothing is left to measure"
            )

    def fast_forward(self, count: int) -> None:
        """Runs to the region and `count` instructions on, with the caches off."""
        if self.marked:
            self._simulate("seeking the region", REGION_BEGAN)
            if self.exited:
                raise BadInputError(
                    "the program ended without reaching secnvm_region_begin()"
                )
            self.ended = False
        self._pass("skipping", count, "--skip")

    def switch_to(self, cpus: Any) -> None:
        pairs = list(zip(self.cpus, cpus, strict=True))
        for old, new in pairs:
            self.system.workload.shareProcess(old.getCCObject(), new.getCCObject())
        m5.switchCpus(self.system, pairs, verbose=False)
        self.cpus = list(cpus)
        self._used.update(self.cpus)

    def measure(self, warmup: int, instructions: int | None) -> dict[str, int | float]:
        """Gives `instructions`, `cycles` and every statistic of the model."""
        secure = self.system.secure
        if warmup:
            # As in replay, no count then holds a part of the warm-up's work.
            self._pass("warming up", warmup, "--warmup")
        m5.stats.reset()
        start = self._committed()
        if instructions:
            secure.stopAfter(instructions, True)

        self._simulate("measuring", DRAINED, REGION_ENDED)
        stats = self._finish()
        dump_once()
        return {"instructions": self._committed() - start, **stats}

    def _finish(self) -> dict[str, int | float]:
        secure = self.system.secure
        if self.ended:
            # Another core may have reached the limit, and begun the drain.
            if _m5.drain.DrainManager.instance().state() != DRAINING:
                secure.stopAfter(1, True)
            self._simulate("finishing", DRAINED)
        self._drain("finishing")
        return finish(secure, self.system.workload)

    def complete(self) -> None:
        """Lets a program that has ended its region check and print its results."""
        if not self.ended or self.exited:
            return
        if hasattr(self.system, "fast_cpu"):
            self.switch_to(self.system.fast_cpu)
        self._simulate("completing the program")
