"""Progress with the time left: a bar on a terminal, else a line now and then."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta

from secnvm.cli.output import progress_bar
from secnvm.progress import Progress, Reporter

_LOG_SECONDS = 30


@contextmanager
def progress_with_estimate() -> Iterator[Reporter]:
    """The estimate is from the rate since the present activity began."""
    began = logged = time.monotonic()
    stage: tuple[str, int | None] | None = None

    with progress_bar() as bar:

        def report(now: Progress) -> None:
            nonlocal began, logged, stage
            clock = time.monotonic()
            if stage != (now.activity, now.total):
                stage, began = (now.activity, now.total), clock
            if now.done and now.total:
                left = (clock - began) * (now.total - now.done) / now.done
                about = timedelta(seconds=round(left))
                now = replace(now, unit=f"{now.unit}, about {about} left")
            if bar is not None:
                bar(now)
            elif now.total and clock > logged + _LOG_SECONDS:
                logged = clock
                print(
                    f"secnvm: {now.activity}: {now.done:,} of {now.total:,} {now.unit}",
                    file=sys.stderr,
                )

        yield report
