"""The m5 operations of a program, as causes of leaving the simulation loop."""

from functools import partial
from typing import Any

import _m5
import m5

EXIT = "m5_exit instruction encountered"
FAIL = "m5_fail instruction encountered"
IGNORED = ("checkpoint", "switchcpu")
STATISTICS = "the program dumps or resets the statistics"
_HYPERCALL = "m5_hypercall instruction encountered"
# From gem5 25.0 on, these stand for older operations.
_HYPERCALLS = {4: "workbegin", 5: "workend", 7: "checkpoint"}


def cause_of(event: Any) -> str:
    cause: str = event.getCause()
    if cause != _HYPERCALL:
        return cause
    return _HYPERCALLS.get(
        event.getHypercallId(), f"hypercall {event.getHypercallId()}"
    )


class Listener:
    """gem5 would dump and reset the statistics without a word to the script."""

    def __init__(self) -> None:
        self._started = False
        self._asked: set[str] = set()

    def simulate(self, ticks: int) -> Any:
        """As m5.simulate(), but those operations only exit, with STATISTICS."""
        if not self._started:
            # The first call resets the statistics itself.
            self._started = True
            return m5.simulate(0)
        usual = m5.stats.dump, m5.stats.reset
        m5.stats.dump = partial(self._ask, "dump")
        m5.stats.reset = partial(self._ask, "reset")
        try:
            return m5.simulate(ticks)
        finally:
            m5.stats.dump, m5.stats.reset = usual

    def _ask(self, operation: str) -> None:
        if not self._asked:
            _m5.event.exitSimLoop(STATISTICS, 0, m5.curTick(), 0, False)
        self._asked.add(operation)

    def take(self) -> tuple[bool, bool]:
        """Whether the latest dumps, and whether it resets."""
        asked, self._asked = self._asked, set()
        return "dump" in asked, "reset" in asked
