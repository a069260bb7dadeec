"""How a long job tells its caller where it is."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """What is being done, and how much of it, where that is known."""

    activity: str
    done: int | None = None
    total: int | None = None
    unit: str = ""


Reporter = Callable[[Progress], None]
"""Called on the caller's thread. An exception that it raises ends the job."""
