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
def hypercalls(gem5_binary):
    header = gem5_binary.resolve().parents[2] / "include/gem5/asm/generic/m5ops.h"
    if "M5OP_HYPERCALL" not in header.read_text():
        pytest.skip("this gem5 has no hypercalls")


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

    def __call__(self, script, *arguments, options=()):
        path = ROOT / "tests/programs" / script
        return subprocess.run(
            [*self.command, *options, path, *map(str, arguments)],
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
        """The log of a script that must fail before gem5 has run any event."""
        watch = ["--debug-flags=Event", "--debug-file=events", "--debug-end=1000"]
        done = self(*arguments, options=watch)
        assert done.returncode != 0
        assert " executed @" not in (self.folder / "events").read_text(), "too late"
        return done.stderr

    def stat(self, name):
        """Its value in the first dump of stats.txt."""
        text = (self.folder / "stats.txt").read_text()
        return float(re.search(rf"^\S*{re.escape(name)} +(\S+)", text, re.M)[1])


@pytest.fixture
def gem5(gem5_binary, tmp_path):
    return Gem5(gem5_binary, tmp_path)
