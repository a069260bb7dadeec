"""Fixtures for the tests that need the real gem5. Without one, those skip."""

import functools
import subprocess
from pathlib import Path

import pytest

from secnvm.errors import InputError
from secnvm.gem5.binary import find_gem5

ROOT = Path(__file__).resolve().parents[3]


@pytest.fixture(scope="session")
def gem5_binary():
    try:
        return find_gem5()
    except InputError as error:
        pytest.skip(f"THE GEM5 ENGINE IS NOT TESTED: {error}")


@pytest.fixture(scope="session")
def program(gem5_binary, tmp_path_factory):
    """Compiles a file of tests/programs, once."""

    @functools.cache
    def build(name, *flags, compiler="gcc"):
        source = ROOT / "tests/programs" / f"{name}.c"
        binary = tmp_path_factory.mktemp("gem5") / source.stem
        command = [compiler, "-O2", f"-I{ROOT}/include", source, "-o", binary]
        subprocess.run([*command, *(flags or ["-static"])], check=True)
        return str(binary)

    return build
