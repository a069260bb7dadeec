"""One HTML page that needs no other file. Every text passes through escape()."""

import base64
from collections.abc import Iterable, Iterator, Sequence
from html import escape

from secnvm.figures.chart import Chart
from secnvm.figures.draw import STYLE
from secnvm.figures.labels import part_names, y_label
from secnvm.studies.intervals import Estimate
from secnvm.studies.plot_spec import shown
from secnvm.studies.table import Row, Sweep, unrecovered

_CSS = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1a1a1a; background: white;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
img { max-width: 100% }
figure { margin: 2rem 0 0.5rem }
.scroll { overflow-x: auto }
table { border-collapse: collapse; margin: 0.5rem 0; font-size: 13px;
        font-variant-numeric: tabular-nums }
caption { text-align: left; font-weight: 600; white-space: nowrap }
th, td { padding: 0.15rem 0.6rem; border-bottom: 1px solid #ddd; text-align: right }
th:first-child, td:first-child, .words th, .words td { text-align: left }
summary { cursor: pointer }
.quiet { color: #555 }
.failed { color: #a33c00; font-weight: 600 }
"""


def document(title: str, body: Iterable[str]) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{_text(title)}</title>\n<style>{_CSS}</style>\n"
        f"<h1>{_text(title)}</h1>\n" + "\n".join(body) + "\n</html>\n"
    )


def heading(text: str) -> str:
    return f"<h2>{_text(text)}</h2>"


def paragraph(text: str, style: str = "") -> str:
    return f'<p class="{style}">{_text(text)}</p>' if text else ""


def table(
    headings: Sequence[str],
    rows: Iterable[Sequence[object]],
    caption: str = "",
    style: str = "",
) -> str:
    head = "".join(f"<th>{_text(each)}</th>" for each in headings)
    body = "\n".join(
        "<tr>" + "".join(f"<td>{_text(cell)}</td>" for cell in row) + "</tr>"
        for row in rows
    )
    title = f"<caption>{_text(caption)}</caption>" if caption else ""
    return (
        f'<div class="scroll"><table class="{style}">{title}'
        f"<tr>{head}</tr>\n{body}</table></div>"
    )


def introduction(sweep: Sweep) -> list[str]:
    """What was run, and every run that failed, warned or did not recover."""
    parts = [
        paragraph(sweep.description),
        paragraph(
            f"{len(sweep.rows):,} runs of {sweep.mode}; {sweep.made_by}", "quiet"
        ),
    ]
    if sweep.failed:
        parts.append(paragraph(f"{len(sweep.failed):,} runs failed.", "failed"))
    if lost := [row for row in sweep.rows if unrecovered(row)]:
        said = (
            f"{len(lost):,} runs did not recover from every crash, and "
            f"{len(sweep.violated):,} of them broke their scheme's guarantee."
        )
        shown_of = [*sweep.dimensions, "status", "recovered", "points"]
        listed = table(
            shown_of, ([row[name] for name in shown_of] for row in lost), style="words"
        )
        parts += [paragraph(said, "failed"), details("Not recovered", listed)]
    if noted := list(_messages(sweep)):
        listed = table(("message", "status", "runs", "which"), noted, style="words")
        parts.append(details("Messages", listed, opened=bool(sweep.failed)))
    return parts


def _messages(sweep: Sweep) -> Iterator[tuple[str, str, int, str]]:
    """Each message once, with the values that set its runs apart."""
    groups: dict[tuple[str, str], list[Row]] = {}
    for row in sweep.rows:
        if row["message"]:
            groups.setdefault((row["message"], row["status"]), []).append(row)
    for (message, status), rows in groups.items():
        which = []
        for name, labels in sweep.dimensions.items():
            own = dict.fromkeys(shown(row[name]) for row in rows)
            if len(own) < len(labels):
                which.append(f"{name}: {', '.join(own)}")
        rest = "all" if len(rows) == len(sweep.rows) else "see results.csv"
        yield message, status, len(rows), "; ".join(which) or rest


def image(png: bytes, description: str) -> str:
    """At one and a half times its printed size."""
    width = int.from_bytes(png[16:20]) * 144 // STYLE["savefig.dpi"]
    return (
        f'<figure><img width="{width}" alt="{_text(description)}" '
        f'src="data:image/png;base64,{base64.b64encode(png).decode()}"></figure>'
    )


def details(summary: str, content: str, *, opened: bool = True) -> str:
    state = " open" if opened else ""
    return f"<details{state}><summary>{_text(summary)}</summary>{content}</details>"


def figure(chart: Chart, png: bytes) -> str:
    tables = [table(headings, rows, title) for title, headings, rows in numbers(chart)]
    summary = "; ".join(filter(None, [f"Table: {y_label(chart)}", chart.note]))
    picture = image(png, chart.spec.title or y_label(chart))
    return picture + paragraph(chart.spec.caption) + details(summary, "".join(tables))


def numbers(chart: Chart) -> Iterator[tuple[str, list[str], list[tuple[str, ...]]]]:
    """Each panel's title, headings and rows."""
    parts = dict(zip(chart.spec.metric, part_names(chart), strict=True))
    if chart.spec.against:
        parts[chart.spec.against] = chart.spec.against.replace("_", " ")
    for panel in chart.panels:
        headings = [
            f"{name} {parts[metric]}".strip() if len(parts) > 1 or not name else name
            for name, metric in panel.values
        ]
        columns = [
            [
                f"{_number(each)} {mark}".rstrip()
                for each, mark in zip(values, panel.marks[name], strict=True)
            ]
            for (name, _), values in panel.values.items()
        ]
        rows = list(zip(chart.labels, *columns, strict=True))
        yield panel.title, [chart.spec.x, *headings], rows


def _number(value: Estimate | None) -> str:
    if value is None:
        return "missing"
    text = f"{value.mean:.0f}" if abs(value.mean) >= 1000 else f"{value.mean:.4g}"
    return text if value.margin is None else f"{text} ± {value.margin:.2g}"


def _text(value: object) -> str:
    return escape(shown(value))
