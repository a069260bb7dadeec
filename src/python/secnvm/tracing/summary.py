"""What either way of recording a trace reports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TraceSummary:
    """What a trace holds."""

    instructions: int
    loads: int
    stores: int
    """All stores, those to the stack included."""
    stack_stores: int
    flushes: int
    fences: int
    mispredicts: int
    forks: int
    """Child processes that the program started. They are not in the trace."""
    stopped: bool
    """Whether the program was stopped at the instruction limit."""
    terminated: bool = False
    """Whether the trace ends where the caller, or SIGTERM, stopped it."""
    syncs: int = 0
    """Calls of msync and its kin that covered a shared file mapping. Only in gem5 do
    their flushes and fences count above too."""
