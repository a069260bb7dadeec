"""A published number beside ours, and the rules that judge it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from reproduction.parts import Part, Tables

# Of the published overhead.
TOLERANCE = 0.25
# Where that is zero, of the baseline's time.
NO_CHANGE = 0.05
# One seed cannot say which of two times this close is the shorter.
TIE = 0.01
# A number rests on a fitted constant if it moves so much without it.
MOVED = 0.05

Role = Literal["prediction", "fitted", "implied", "input", "repeat"]
Kind = Literal["number", "no change", "bound", "given", "repeat"]

# The units that compare two times or speeds, and the overhead that each stands for.
_OVERHEADS: dict[str, Callable[[float], float]] = {
    "x": lambda ratio: ratio - 1,
    "overhead": lambda overhead: overhead,
    "share": lambda share: 1 / share - 1,
    "loss": lambda loss: loss / (1 - loss),
}
# Scored as the time of one unit of work.
_RATES = ("MB/s", "ops/s")


@dataclass(frozen=True)
class Claim:
    # Where the paper says it, such as "Fig. 8".
    source: str
    what: str
    published: float
    ours: float
    # A key of _OVERHEADS, "%" for another fraction, or such as "MB/s".
    unit: str = "x"
    _: KW_ONLY
    # "input": the model was given it. "implied": arithmetic on inputs gives it.
    # "repeat": another row measures the same thing.
    role: Role = "prediction"
    bound: Literal["", "over", "under", "at least", "at most"] = ""
    # Known errors of opposite signs make the number, so agreement is no hit.
    cancels: bool = False
    # A miss needs one: its cause, or that we know none.
    note: str = ""

    @property
    def kind(self) -> Kind:
        """The tally in which it counts."""
        if self.role != "prediction":
            return "repeat" if self.role == "repeat" else "given"
        return "bound" if self.bound else "no change" if self._at_par else "number"

    @property
    def agrees(self) -> bool:
        ours, published = self.ours, self.published
        slack = NO_CHANGE * self._at_par
        return {
            "": abs(self.gap) <= (slack or TOLERANCE),
            "over": ours > published,
            "under": ours < published,
            "at least": ours >= published - slack,
            "at most": ours <= published + slack,
        }[self.bound]

    @property
    def gap(self) -> float:
        """Relative to the published overhead; the plain difference if that is 0."""
        published = self._scored(self.published)
        return (self._scored(self.ours) - published) / (abs(published) or 1)

    def role_beside(self, unfitted: "Claim") -> Role:
        """`unfitted` is the same claim without the fitted constants."""
        ours, other = self._scored(self.ours), self._scored(unfitted.ours)
        size = max(abs(other), NO_CHANGE * (self.unit in _OVERHEADS))
        moved = abs(ours - other) > MOVED * size
        moved |= self.verdict("implied") != unfitted.verdict("implied")
        return "fitted" if moved and self.role not in ("input", "repeat") else self.role

    def verdict(self, role: Role) -> str:
        ranks = self._at_par and self.bound in ("over", "under")
        if ranks and self.agrees and abs(self.gap) < TIE:
            return "tie"
        if role != "prediction":
            return "agrees" if self.agrees else "differs"
        return "miss" if not self.agrees else "cancels" if self.cancels else "hit"

    def show_gap(self) -> str:
        if self.bound:
            return ""
        gap = f"{round(100 * self.gap):+}".replace("+0", "0")
        return gap + (" points" if self._at_par else "%")

    def show(self, value: float) -> str:
        if self.unit == "x":
            return f"{value:.3f}x" if 0.0005 < abs(value - 1) < 0.1 else f"{value:.3g}x"
        if self.unit in ("%", *_OVERHEADS):
            return f"{value:.1%}".replace(".0%", "%")
        steps = ((1e6, 1e6, "M"), (1e4, 1e3, "K"), (0, 1, ""))
        size, suffix = next(step[1:] for step in steps if abs(value) >= step[0])
        return f"{float(f'{value / size:.3g}'):g}{suffix} {self.unit}".strip()

    @property
    def _at_par(self) -> bool:
        """Whether the published number is that of no change."""
        return not self._scored(self.published)

    def _scored(self, value: float) -> float:
        if self.unit in _RATES:
            return 1 / value
        return _OVERHEADS[self.unit](value) if self.unit in _OVERHEADS else value


@dataclass(frozen=True)
class Unscored:
    """A claim for which we have no number."""

    source: str
    what: str
    reason: str


@dataclass(frozen=True)
class Reading:
    """One way to fill in what the paper leaves open. It is a column of every row."""

    name: str
    # If it has fitted constants, the reading that lacks them.
    unfitted: str = ""


@dataclass(frozen=True, kw_only=True)
class Paper(Part):
    # Authors and venue.
    citation: str
    year: int
    # How our set-up stands to the paper's, and what each reading is, in Markdown.
    method: str
    readings: Sequence[Reading]
    # Takes a reading's name, and gives the same claims for each.
    claims: Callable[[Tables, str], Iterable[Claim]]
    unscored: Sequence[Unscored]
