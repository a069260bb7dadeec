"""The league's own files. Like a sweep's, they replace no file of the user's."""

from pathlib import Path

from secnvm.core.files import atomic_output, check_writable, refuse_foreign
from secnvm.figures import report
from secnvm.leagues import figure, tables
from secnvm.leagues.standings import Standings
from secnvm.studies.table import write_csv

_OPENINGS = {
    "league.csv": rb"persist_on,recovers,detects,scheme,",
    "league.md": rb"# The league\n\nMade by secnvm ",
}
_FORMATS = ("pdf", "png")


def check_folder(folder: Path) -> None:
    for name, opening in _OPENINGS.items():
        refuse_foreign(folder / name, opening)
        check_writable(folder / name)
    report.refuse_foreign_figures(folder, [f"league.{kind}" for kind in _FORMATS])


def write(folder: Path, league: Standings) -> None:
    write_csv(folder / "league.csv", league.columns, league.rows)
    drawn = report.render(lambda: figure.draw(league), _FORMATS)
    contents = {f"league.{kind}": data for kind, data in drawn.items()}
    contents["league.md"] = tables.as_markdown(league, "league.png").encode()
    for name, data in contents.items():
        with atomic_output(folder / name) as partial:
            partial.write_bytes(data)
