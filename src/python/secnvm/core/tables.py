"""Tables for people. No text is read as markup, and no number is ever cut."""

import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from secnvm.core.record import Record, guarantee_cells

Block = Table | Text
Metrics = Mapping[str, int | float]

_WIDTH = 80
_UNBOUNDED = 10_000


@dataclass(frozen=True)
class Column:
    heading: str
    cell: Callable[[Metrics], str]


def plain(text: str, style: str = "") -> Text:
    """Users' text, with whatever a terminal would act on spelled out."""
    shown = (c if c.isprintable() else ascii(c)[1:-1] for c in text)
    return Text("".join(shown), style=style)


def short_count(count: float) -> str:
    """At most seven characters: 999,999 and then 1.00M."""
    if count < 1e6:
        return f"{count:,.0f}"
    for suffix in "MGT":
        if (scaled := count / 1000 ** (2 + "MGT".index(suffix))) < 999.995:
            break
    return f"{scaled:.2f}{suffix}"


def percent(part: float, whole: float) -> str:
    return f"{part / whole:.1%}" if whole else "-"


def text_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    """A table of names, in which the last column wraps."""
    table = _table()
    for heading in headings[:-1]:
        table.add_column(heading, no_wrap=True)
    table.add_column(headings[-1], overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    return table


def number_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    """A name and then numbers, a line for each row."""
    table = _table()
    for at, heading in enumerate(headings):
        table.add_column(heading, justify="right" if at else "left", no_wrap=True)
    for row in rows:
        table.add_row(*map(plain, row))
    return table


def scheme_table(
    records: Sequence[Record], columns: Sequence[Column], *, promises: bool = False
) -> Table:
    """With `promises`, each scheme's guarantee too, if the records hold one."""
    stated = [
        guarantee_cells(r.guarantee) if promises and r.guarantee else {}
        for r in records
    ]
    table = _table()
    for heading in ("scheme", *stated[0]):
        table.add_column(heading, no_wrap=True)
    for column in columns:
        table.add_column(column.heading, justify="right", no_wrap=True)
    for record, promise in zip(records, stated, strict=True):
        cells = (column.cell(record.metrics) for column in columns)
        table.add_row(plain(record.scheme), *promise.values(), *cells)
    return table


def show(blocks: Iterable[Block], console: Console | None = None) -> None:
    console = console or Console(markup=False, emoji=False, highlight=False)
    width = console.width
    for block in blocks:
        if isinstance(block, Table) and all(each.no_wrap for each in block.columns):
            # Rich would drop digits to fit a narrow terminal.
            options = console.options.update_width(_UNBOUNDED)
            console.width = max(width, console.measure(block, options=options).maximum)
        else:
            console.width = max(width, _WIDTH)
        console.print(block, soft_wrap=isinstance(block, Text) and bool(block.no_wrap))


def as_text(blocks: Iterable[Block]) -> str:
    out = io.StringIO()
    show(
        blocks, Console(file=out, width=_WIDTH, color_system=None, force_jupyter=False)
    )
    return out.getvalue().rstrip("\n")


def _table() -> Table:
    return Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0)
    )
