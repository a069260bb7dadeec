"""Runs a system through a fast-forward, a warm-up and a measured region."""

import atexit
import time
from collections.abc import Callable
from typing import Any

import _m5
import m5

from . import operations
from .errors import BadInputError, FailedRunError
from .plugin import caution

PROGRAM_EXITED = "exiting with last active thread context"
REGION_BEGAN = "workbegin"
REGION_ENDED = "workend"
RESET = "the program has reset the statistics"
DURABLE = "the last persist is durable"
SKIPPED = "the instructions have run"
SWITCH = "the other CPU must run"
DRAINED = "Finished drain"
PAUSED = "simulate() limit reached"
SEVERAL_REGIONS = "the program has several regions, and only the first is measured"
DRAINING = _m5.drain.DrainState.Draining
# Pausing to report progress changes no result.
PAUSE_TICKS = 50_000_000
REPORT_SECONDS = 2.0
# 25 ms of simulated time, far beyond any stall that the parameters allow.
MOST_IDLE_PAUSES = 500


def finish(secure: Any, workload: Any = None) -> dict[str, int | float]:
    """Ends the measured region, and simulates until its last persist is durable.

    It gives `cycles` and every statistic of the model. A program that has not
    exited can go on afterwards. `workload` is not needed.
    """
    secure.endRegion()
    if secure.running():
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

    `marked` says that the program will begin a region, which a fast-forward seeks.
    `may_begin` says that it holds one of gem5's operations that would begin one.
    """

    # Whether a reset of the statistics starts the measurement again.
    restarts = True

    def __init__(
        self,
        system: Any,
        notify: Callable[[str], None] | None,
        marked: bool = False,
        may_begin: bool = False,
    ) -> None:
        self.system = system
        self.notify = notify
        self.marked = marked
        self.cpus = list(getattr(system, "fast_cpu", system.cpu))
        self.exited = False
        self.may_begin = may_begin
        self.began = False
        self.passed_end = False
        self.ended = False
        self.quit = False
        # The dump that ended the region reset the statistics, for the next dump.
        self._reopened = False
        self._operations = operations.Listener()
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

    def _simulate(self, phase: str, *until: str) -> str:
        """Returns at one of these causes, or when the program has exited with 0."""
        last, idle = self._committed(), 0
        while not self.exited:
            self._report(phase)
            event = self._operations.simulate(PAUSE_TICKS)
            meaning = self._meaning(operations.cause_of(event))
            cause = self._note(meaning, event.getCode())
            if cause in until or (self.quit and not until):
                return cause
            if cause in (REGION_BEGAN, RESET):
                self._pass_over(cause, phase)
            idle = idle + 1 if self._committed() == last else 0
            last = self._committed()
            if idle > MOST_IDLE_PAUSES:
                raise FailedRunError("the program is stuck: all its threads wait")
        return PROGRAM_EXITED

    def _meaning(self, cause: str) -> str:
        """What one of gem5's operations does to the region."""
        ahead = (self.marked or self.may_begin) and not self.began
        if cause == operations.STATISTICS:
            dumps, resets = self._operations.take()
            if resets and not self.began:
                return REGION_BEGAN
            if dumps and self._reopened:
                caution(SEVERAL_REGIONS)
            self._reopened |= dumps and resets and not self.ended
            cause = REGION_ENDED if dumps else RESET
        elif cause == operations.EXIT:
            self.quit = not ahead
            cause = REGION_ENDED
        elif cause in operations.IGNORED:
            return PAUSED
        if ahead and cause == REGION_ENDED:
            self.passed_end = True
            return PAUSED
        if self.ended and cause == REGION_BEGAN:
            caution(SEVERAL_REGIONS)
        return PAUSED if self.began and cause == REGION_BEGAN else cause

    def _note(self, cause: str, code: int) -> str:
        if cause == PROGRAM_EXITED:
            if code != 0:
                raise FailedRunError(f"the program exited with status {code}")
            self.exited = True
        elif cause == operations.FAIL:
            raise FailedRunError(f"the program called m5_fail with the code {code}")
        elif cause == REGION_ENDED:
            self.ended = True
        elif cause == REGION_BEGAN:
            self.began = True
        elif cause not in (RESET, PAUSED, DRAINED, SKIPPED, SWITCH):
            raise FailedRunError(f"gem5 stopped early: {cause}")
        return cause

    def _pass_over(self, cause: str, phase: str) -> None:
        if self.ended or phase in ("restarting", "finishing"):
            return
        if cause == REGION_BEGAN:
            raise BadInputError(
                "the program began a region that its executable does not announce; "
                "call secnvm_region_begin() or gem5's operation from the executable "
                "itself"
            )
        if phase in ("measuring", "sampling"):
            caution(
                "the program resets gem5's statistics inside its region, which a "
                "sampled or a recorded run ignores"
            )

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

    def _no_region(self) -> BadInputError:
        if not self.may_begin:
            return BadInputError(
                "the program ended without reaching secnvm_region_begin()"
            )
        return BadInputError(
            "the program holds gem5's operations and began no region with them; add "
            "--whole-program",
            no_region=True,
        )

    def fast_forward(self, count: int) -> None:
        """Runs to the region and `count` instructions on, with the caches off."""
        if self.marked:
            self._simulate("seeking the region", REGION_BEGAN)
            if self.exited:
                raise self._no_region()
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
        again = (REGION_BEGAN, RESET) if self.restarts else ()
        while True:
            m5.stats.reset()
            start = self._committed()
            if instructions:
                secure.stopAfter(instructions, True)
            if self.ended:
                break
            if self._simulate("measuring", DRAINED, REGION_ENDED, *again) not in again:
                break
            self._stop_here("restarting", False)
        if self.passed_end and not self.began:
            raise self._no_region()
        stats = self._finish()
        dump_once()
        return {"instructions": self._committed() - start, **stats}

    def _finish(self) -> dict[str, int | float]:
        if self.ended:
            self._stop_here("finishing", True)
        self._drain("finishing")
        return finish(self.system.secure)

    def _stop_here(self, phase: str, ends_region: bool) -> None:
        """Drains after the instruction that has just asked the script for something."""
        # Another core may have reached the limit, and begun the drain.
        if _m5.drain.DrainManager.instance().state() != DRAINING:
            self.system.secure.stopAfter(1, ends_region)
        self._simulate(phase, DRAINED)
        self._drain(phase)

    def held_loads(self) -> float:
        """The share of loads that O3's predictor of dependences has made wait."""

        def count(name: str) -> float:
            units = (cpu.getCCObject() for cpu in self.system.cpu)
            return float(
                sum(u.resolveStat(f"MemDepUnit__0.{name}").value for u in units)
            )

        return count("conflictingLoads") / max(count("insertedLoads"), 1)

    def complete(self) -> None:
        """Lets a program that has ended its region check and print its results."""
        if not self.ended or self.exited or self.quit:
            return
        if hasattr(self.system, "fast_cpu"):
            self.switch_to(self.system.fast_cpu)
        self._simulate("completing the program")
