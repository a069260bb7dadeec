"""Fixtures for the tests that need the real gem5. Without one, those skip."""

import functools
import json
import re
import shutil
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
        (source,) = (ROOT / "tests/programs").glob(f"{name}.[cS]")
        binary = tmp_path_factory.mktemp("gem5") / source.stem
        command = [compiler, "-O2", f"-I{ROOT}/include", source, "-o", binary]
        subprocess.run([*command, *(flags or ["-static"])], check=True)
        return str(binary)

    return build


@pytest.fixture(scope="session")
def needs(gem5_binary):
    """Skips the test unless this gem5 was built with a SimObject."""

    def check(name):
        if not (gem5_binary.parent / f"params/{name}.hh").exists():
            pytest.skip(f"this gem5 has no {name}")

    return check


@pytest.fixture(scope="session")
def riscv(program, needs):
    needs("RiscvEmuLinux")
    compiler = "riscv64-linux-gnu-gcc"
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    return functools.partial(program, compiler=compiler)


class Gem5:
    """Runs a script in the test's scratch folder, which gets gem5's files too."""

    def __init__(self, binary, folder):
        self.command = [binary, f"--outdir={folder}", "--dot-config="]
        self.folder = folder

    def __call__(self, script, *arguments):
        return subprocess.run(
            [*self.command, ROOT / "tests/programs" / script, *map(str, arguments)],
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )

    def report(self, *arguments):
        """The JSON that the script prints last, with all its output and its log."""
        done = self(*arguments)
        assert done.returncode == 0, done.stderr
        found = json.loads(done.stdout.splitlines()[-1])
        assert found.get("status", 0) == 0
        return found | {"output": done.stdout, "log": done.stderr}

    def refuses(self, *arguments):
        """The log of a script that must fail before it simulates anything."""
        done = self(*arguments)
        assert done.returncode != 0
        assert "Starting simulation" not in done.stdout + done.stderr
        return done.stderr

    def stat(self, name):
        """Its value in the first dump of stats.txt."""
        text = (self.folder / "stats.txt").read_text()
        return float(re.search(rf"^\S*{re.escape(name)} +(\S+)", text, re.M)[1])


@pytest.fixture
def gem5(gem5_binary, tmp_path):
    return Gem5(gem5_binary, tmp_path)
