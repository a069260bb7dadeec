"""What scripts/results is made of.

A paper NAME is new files only: its studies are configs/studies/NAME-*.toml, whose
[[plot]] tables are its figures, and papers/NAME.py defines PAPER, with its claims.
"""

import pkgutil
from importlib import import_module
from pathlib import Path

from reproduction.claims import Paper

ROOT = Path(__file__).resolve().parents[2]
STUDIES = ROOT / "configs/studies"


def paper_names() -> list[str]:
    folder = Path(__file__).with_name("papers")
    names = [module.name for module in pkgutil.iter_modules([str(folder)])]
    return sorted(names, key=lambda name: (find_paper(name).year, name))


def find_paper(name: str) -> Paper:
    paper: Paper = import_module(f"{__name__}.papers.{name}").PAPER
    return paper
