"""Judges a paper's claims into its scorecard.csv, and makes one page of those files."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from reproduction import find_paper, paper_names
from reproduction.claims import MOVED, NO_CHANGE, TIE, TOLERANCE, Paper
from reproduction.parts import Tables
from secnvm import RunError
from secnvm.core import markdown

Row = dict[str, str]

_INTRODUCTION = """\
This page sets what four papers claim in their text and tables beside what secnvm gives.
Nothing is read off a published graph. A *reading* is one way to fill in what a paper
leaves open, and every claim is tried under every reading. `scripts/results` writes the
page."""

_RULES = f"""\
- **One scale.** Whatever compares two times or two speeds is scored as an overhead: how
  much longer the slower one takes. So 2.1x is 110%, and a loss of 75% of the throughput
  is 300%. The *gap* is our overhead over the published one, less one. A throughput is
  scored as the time that a byte or an operation takes. Any other quantity with no
  baseline, such as a depth, is scored as it stands.
- **A number** is a *hit* if its gap is within {TOLERANCE:.0%}, and else a *miss*.
- **No change.** Where a paper claims 1x, ours must be within {NO_CHANGE:.0%} of it, and
  the gap is in percentage points. These are counted apart, since a model that lacks an
  effect gets them for nothing.
- **A bound**, such as "over 85%", is a miss if we break it by any amount. Bounds are
  counted apart too, since many ask only which of two designs is faster. To win that by
  under {TIE:.0%} on our one seed is a *tie*, and no hit. "As fast or faster", written
  "at least 1x" or "at most 1x", allows the {NO_CHANGE:.0%} of no change.
- **Errors that cancel** are no hit. Such a number is marked *cancels*.
- **Only a prediction can hit.** An *input* was given to the model, and an *implied*
  number follows from inputs by arithmetic. A *fitted* number changes its verdict, or
  moves by over {MOVED:.0%}, when the fitted constants are taken away. These three
  merely *agree* or *differ*.
- **A repeat** measures what another row does, and is in no tally.

Even so the rows are not independent: one cause can make several miss, or several hit.
Our numbers in a note are those of the paper's first reading, unless it names
another."""


def rows(paper: Paper, tables: Tables) -> Iterator[Row]:
    """One for each claim under each reading."""
    found = {
        each.name: list(paper.claims(tables, each.name)) for each in paper.readings
    }
    for each in found.values():
        for (source, what), count in Counter((c.source, c.what) for c in each).items():
            if count > 1:
                raise RunError(f"{count} claims of {source} have the words {what!r}")
    for claims in zip(*found.values(), strict=True):
        under = dict(zip(found, claims, strict=True))
        for reading in paper.readings:
            claim = under[reading.name]
            unfitted = under[reading.unfitted or reading.name]
            role = claim.role_beside(unfitted)
            yield {
                "source": claim.source,
                "claim": claim.what,
                "kind": unfitted.kind,
                "published": f"{claim.bound} {claim.show(claim.published)}".strip(),
                "reading": reading.name,
                "ours": claim.show(claim.ours),
                "gap": claim.show_gap(),
                "role": role,
                "verdict": claim.verdict(role),
                "note": claims[0].note,
            }


def page(output: Path) -> str:
    """It runs nothing, so a part that was skipped keeps its rows."""
    tallies, sections = [], []
    for name in paper_names():
        if (path := output / name / "scorecard.csv").exists():
            paper, judged = find_paper(name), _read(path)
            for reading in paper.readings:
                own = [row for row in judged if row["reading"] == reading.name]
                link = f"[{paper.title}](#{paper.title.lower()})"
                tallies.append([link, reading.name, *tally(own), len(paper.unscored)])
            sections += _section(name, paper, judged)
            # The paper's page ends with the model that made these rows.
            sections += path.with_name("README.md").read_text().splitlines()[-1:]
    headings = ["Paper", "Reading", "Numbers that hit", '"No change" that holds']
    headings += ["Bounds that hold", "Inputs and implied that agree", "Not scored"]
    top = ["# Scorecard", _INTRODUCTION, markdown.table(headings, tallies)]
    top.append(
        "The first three tallies are of predictions. A claim that rests on a fitted "
        "constant stays in its total and cannot hit, so fitting never raises a score."
    )
    return "\n\n".join([*top, "## Rules", _RULES, *sections]) + "\n"


def tally(judged: Sequence[Row]) -> list[str]:
    """One for each kind that counts. Every reading of a paper has the same totals."""
    cells = []
    for kind in ("number", "no change", "bound", "given"):
        own = [row for row in judged if row["kind"] == kind]
        # A prediction becomes an input where a constant is fitted to it.
        apart = ("fitted",) if kind == "given" else ("fitted", "input")
        fair = [row for row in own if row["role"] not in apart]
        good = sum(row["verdict"] in ("hit", "agrees") for row in fair)
        fitted = len(own) - len(fair)
        cells.append(f"{good} of {len(own)}" + f" ({fitted} fitted)" * bool(fitted))
    return cells


def _section(name: str, paper: Paper, judged: Sequence[Row]) -> list[str]:
    notes = list(dict.fromkeys(row["note"] for row in judged if row["note"]))
    claims: dict[tuple[str, str], list[str]] = {}
    for row in judged:
        mark = f" (note {notes.index(row['note']) + 1})" if row["note"] else ""
        first = [row["source"], row["claim"] + mark, row["published"]]
        cells = claims.setdefault((row["source"], row["claim"]), first)
        word = f"**{row['verdict']}**"
        if row["role"] != "prediction":
            word = f"{row['role']}, {row['verdict']}"
        cells += [row["ours"], f"{word} {row['gap']}".strip()]
    headings = ["Source", "Claim", "Published"]
    headings += [
        x for each in paper.readings for x in (f"Ours: {each.name}", "Verdict")
    ]
    unscored = [(each.source, each.what, each.reason) for each in paper.unscored]
    return [
        f"## {paper.title}",
        f"{paper.citation}, {paper.year}. [Figures and studies]({name}/README.md).",
        paper.method.strip(),
        markdown.table(headings, claims.values()),
        "\n".join(f"{n}. {note}" for n, note in enumerate(notes, 1)),
        markdown.table(("Source", "Claim that is not scored", "Why not"), unscored),
    ]


def _read(path: Path) -> list[Row]:
    """Without the apostrophes that keep a spreadsheet from running a cell."""
    with open(path, newline="") as file:
        return [
            {name: cell.removeprefix("'") for name, cell in row.items()}
            for row in csv.DictReader(file)
        ]
