"""Runs tests/gem5 under gem5's own test runner, and counts what it ran.

testlib skips a file that fails to load and still exits with 0. Set
SECNVM_GEM5_LENGTH=long for the suites that are too slow for every run.
"""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest

from secnvm._native import nvmm
from secnvm.errors import InputError
from secnvm.gem5.binary import find_gem5

ROOT = Path(__file__).resolve().parents[3]
SUITES = ROOT / "tests/gem5"
LENGTH = os.environ.get("SECNVM_GEM5_LENGTH", "quick")

try:
    GEM5 = find_gem5().resolve()
except InputError as error:
    pytest.skip(f"GEM5'S TESTLIB IS NOT RUN: {error}", allow_module_level=True)


def test_every_suite_loads_and_passes(tmp_path):
    tree = next(up for up in GEM5.parents if (up / "ext/testlib").is_dir())
    # testlib looks for the binary under this name, whichever build it is.
    (tmp_path / "X86").mkdir()
    (tmp_path / "X86/gem5.opt").symlink_to(GEM5)
    command = [sys.executable, "-B", tree / "tests/main.py", "run", "--skip-build"]
    command += [f"--build-dir={tmp_path}", "--isa=X86", "--variant=opt"]
    command += ["--host=x86_64", f"--length={LENGTH}", SUITES]
    paths = {"PYTHONPATH": f"{ROOT}/src/python", "PATH": os.environ["PATH"]}
    paths["PATH"] += f"{os.pathsep}{Path(sys.executable).parent}"
    done = subprocess.run(
        command,
        cwd=tmp_path,
        env=os.environ | paths,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    report = f"{done.stdout[-4000:]}{done.stderr[-2000:]}\nsee {tmp_path}"
    assert done.returncode == 0, report
    assert "Ignoring all tests" not in done.stdout + done.stderr, report

    results = ElementTree.parse(tmp_path / "testing-results/results.xml")
    cases = list(results.iter("testcase"))
    assert {case.get("status") for case in cases} == {"Passed"}, report
    ran = Counter(Path(case.get("classname").split(":")[1]).name for case in cases)
    # Each suite is a run and a check.
    tests = 2 * len(nvmm.schemes())
    if LENGTH == "quick":
        assert ran.keys() == {path.name for path in SUITES.glob("test_*.py")}
        assert ran["test_threads.py"] == ran["test_kernels.py"] == tests
    else:
        assert ran["test_kernels.py"] == 5 * tests
