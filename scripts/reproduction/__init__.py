"""What scripts/results is made of: all that writes results/.

A paper NAME is new files only: its studies are configs/studies/NAME-*.toml, whose
[[plot]] tables are its figures, and papers/NAME.py defines PAPER, with its claims.
Any other part is a module of pages/. It defines PART, which is such a folder of studies
without claims, or a function write(output). performance.py runs the benchmarks.
"""

import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from reproduction.claims import Paper
from reproduction.parts import Part
from secnvm import InputError, __version__
from secnvm._native.base import SOURCE_DIGEST

ROOT = Path(__file__).resolve().parents[2]
STUDIES = ROOT / "configs/studies"
MODEL = SOURCE_DIGEST[:12]
# For a page whose runs are made now. A study's table names its own model.
MADE_WITH = f"secnvm {__version__}, model {MODEL}"


class Missing(Exception):
    """A program that a part needs is not on this machine."""


@contextmanager
def needed() -> Iterator[None]:
    """Around the search for a program without which a part is skipped."""
    try:
        yield
    except InputError as error:
        raise Missing(str(error)) from None


def page_names() -> list[str]:
    folder = Path(__file__).with_name("pages")
    return [module.name for module in pkgutil.iter_modules([str(folder)])]


def find_part(name: str) -> Part | None:
    """None for a page that writes itself."""
    if name in paper_names():
        return find_paper(name)
    return getattr(import_module(f"{__name__}.pages.{name}"), "PART", None)


def write_page(name: str, output: Path) -> None:
    output.mkdir(parents=True, exist_ok=True)
    import_module(f"{__name__}.pages.{name}").write(output.absolute())


def paper_names() -> list[str]:
    folder = Path(__file__).with_name("papers")
    names = [module.name for module in pkgutil.iter_modules([str(folder)])]
    return sorted(names, key=lambda name: (find_paper(name).year, name))


def find_paper(name: str) -> Paper:
    paper: Paper = import_module(f"{__name__}.papers.{name}").PAPER
    return paper
