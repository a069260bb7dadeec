"""What commands print: results on standard output, progress on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from secnvm.files import check_writable
from secnvm.progress import Progress, Reporter
from secnvm.records import Results


@contextmanager
def progress_bar() -> Iterator[Reporter | None]:
    """A bar that erases itself, or None where standard error is no terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress as bars
    from rich.console import Console

    from secnvm.tables import short_count

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(bar_width=24),
        bars.TextColumn("{task.fields[amount]}", markup=False),
        bars.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("starting", total=None, amount="")

        def report(now: Progress) -> None:
            counts = [short_count(n) for n in (now.done, now.total) if n is not None]
            bar.update(
                task,
                description=now.activity,
                completed=now.done,
                total=now.total,
                amount=f"{' of '.join(counts)} {now.unit}",
            )

        yield report


def simulate_and_print(
    simulate: Callable[[Reporter | None], Results], as_json: bool, output: str | None
) -> Results:
    """Refuses an unwritable `output` before the simulation, not after it."""
    if output is not None:
        check_writable(output)
    with progress_bar() as report:
        results = simulate(report)
    if output is not None:
        results.save(output)
    if as_json:
        print(results.to_json(), end="", flush=True)
    else:
        from secnvm import tables

        tables.show(tables.describe(results))
    return results
