"""The inputs of the real programs in configs/studies/plp-programs.toml."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy

from reproduction import ROOT
from secnvm.core.files import atomic_output

_FOLDER = ROOT / "build/inputs"
# Debian's package, and a program or file of it.
_PACKAGES = {
    "bzip2": "bzip2",
    "g++": "g++",
    "gnugo": "/usr/games/gnugo",
    "pocketsphinx": "pocketsphinx_continuous",
    "pocketsphinx-testdata": "/usr/share/pocketsphinx/test/data/tidigits",
    "povray": "povray",
    "x264": "x264",
    "xz-utils": "xz",
}


def prepare() -> Sequence[str]:
    """Returns the packages that are missing."""
    missing = [
        f"Debian's {package}"
        for package, path in _PACKAGES.items()
        if not (os.path.exists(path) if os.path.isabs(path) else shutil.which(path))
    ]
    if not missing:
        write_binary("binary", 160_000)
        found = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True)
        (_FOLDER / "cc1plus").unlink(missing_ok=True)
        (_FOLDER / "cc1plus").symlink_to(found.strip())
        with atomic_output(_FOLDER / "video.yuv") as partial:
            partial.write_bytes(b"".join(map(_frame, range(5))))
    return missing


def write_binary(name: str, size: int) -> None:
    """The start of bash, as something to compress."""
    _FOLDER.mkdir(parents=True, exist_ok=True)
    with atomic_output(_FOLDER / name) as partial:
        partial.write_bytes(Path("/bin/bash").read_bytes()[:size])


def _frame(time: int) -> bytes:
    """Drifting waves under moving rings, with grain: 352 by 288, in YUV 4:2:0."""
    y, x = numpy.mgrid[:288, :352]
    waves = 50 * numpy.sin((x + 3 * time) / 17) * numpy.cos((y - 2 * time) / 11)
    rings = 40 * numpy.sin(numpy.hypot(x - 100 - 4 * time, y - 144) / 5)
    grain = numpy.random.RandomState(time).normal(0, 3, x.shape)
    luma = (128 + waves + rings + grain).astype("u1")
    return bytes(luma.tobytes() + 2 * luma[::2, ::2].tobytes())
