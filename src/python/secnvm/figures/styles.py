"""The look of a series. A scheme's follows from its name, so all figures agree."""

import itertools
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib import colormaps, colors

_COLOURS = (
    # Okabe and Ito's, less the faint yellow. Any common colour blindness tells them
    # apart. The rest are mostly Tol's muted colours.
    *("#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#555555"),
    *("#332288", "#999933", "#882255", "#44AA99", "#AAAAAA", "#AA4499", "#8C510A"),
)
# Tol's light colours, which no scheme has.
_PARTS = (
    *("#77AADD", "#EE8866", "#EEDD88", "#FFAABB"),
    *("#99DDFF", "#44BB99", "#BBCC33", "#DDDDDD"),
)
# For print in grey, and for more series than colours.
_HATCHES = ("", "////", "....", "\\\\\\\\", "xxxx")
_MARKERS = "os^DvP<>X"
_DASHES = ("-", "--", ":", "-.")

# For each mode, the schemes and usual variants in the order of their colours. The
# table only keeps likely neighbours apart: a name needs no entry.
_PLACES = {
    name: place
    for names in (
        "sp pipeline o3 coalescing unordered triad secure_wb leaf strict osiris agit "
        "insecure asit star amnt morphable synergy eadr sgx vault - sbmf dbmf xts",
        "balanced dmt huffman pac 4-ary 8-ary aead 64-ary batch integrity verity plain",
        "binary",
        "merkle hybrid deferred",
    )
    for place, name in enumerate(names.split())
} | {"dmt 4-ary": 12, "dmt 8-ary": 13, "M": 0, "DV": 2}


@dataclass(frozen=True)
class Style:
    colour: str
    hatch: str
    marker: str
    dashes: str


def of_schemes(names: Sequence[str]) -> dict[str, Style]:
    """A variant, such as "dmt, PAC", has its scheme's colour and other strokes."""
    kin: dict[str, tuple[str, int]] = {}
    for name in sorted(names):
        scheme = name.partition(",")[0]
        turn = 1 + sum(each == scheme and n > 0 for each, n in kin.values())
        # With more variants than dashes, the rest need colours of their own.
        varies = scheme != name and turn < len(_DASHES)
        kin[name] = (scheme, turn) if varies else (name, 0)
    places, styles = _places({scheme for scheme, _ in kin.values()}), {}
    for name, (scheme, turn) in kin.items():
        lap, colour = divmod(places[scheme], len(_COLOURS))
        styles[name] = _style(_COLOURS[colour], places[scheme] + turn, lap + turn)
    return styles


def _places(names: set[str]) -> dict[str, int]:
    """A name outside the table goes by its hash, unless another has that colour."""
    places: dict[str, int] = {}
    for name in sorted(names, key=lambda name: (name not in _PLACES, name)):
        taken, count = set(places.values()), len(_COLOURS)
        if name in _PLACES and _PLACES[name] not in taken:
            places[name] = _PLACES[name]
            continue
        start = zlib.crc32(name.encode(errors="replace"))
        used = {place % count for place in taken}
        unused = (n % count for n in range(start, start + count))
        spare = (n for n in itertools.count() if n not in taken)
        places[name] = next((n for n in unused if n not in used), next(spare))
    return places


def of_values(labels: Sequence[str]) -> dict[str, Style]:
    """For any other dimension: from dark to light, in its order."""
    ramp, last = colormaps["viridis"], max(1, len(labels) - 1)
    return {
        label: _style(colors.to_hex(ramp(0.8 * n / last)), n, n)
        for n, label in enumerate(labels)
    }


def of_part(place: int) -> Style:
    """For a metric in a stack."""
    return _style(_PARTS[place % len(_PARTS)], place, 0)


def _style(colour: str, place: int, dashes: int) -> Style:
    return Style(
        colour,
        _HATCHES[place % len(_HATCHES)],
        _MARKERS[place % len(_MARKERS)],
        _DASHES[dashes % len(_DASHES)],
    )
