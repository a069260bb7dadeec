"""Each gem5 script and gem5 command line of the manual runs as it stands."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
PAGES = "".join(page.read_text() for page in sorted(ROOT.glob("docs/*.md")))
SCRIPTS = [
    code
    for code in re.findall(r"```python\n(.*?)```", PAGES, re.S)
    if "secnvm_gem5" in code
]
COMMANDS = re.findall(r"^gem5\.opt (configs/.*)", PAGES, re.M)


def test_the_manual_has_them():
    assert len(SCRIPTS) >= 3
    assert COMMANDS


@pytest.mark.parametrize("code", SCRIPTS, ids=range(len(SCRIPTS)))
def test_a_script_prints_its_persists(gem5, program, code):
    (gem5.folder / "secnvm").symlink_to(ROOT)
    (gem5.folder / "script.py").write_text(code)
    done = gem5(gem5.folder / "script.py", program("marked"))
    assert done.returncode == 0, done.stderr
    assert int(done.stdout.splitlines()[-1]) > 0


@pytest.mark.parametrize("line", COMMANDS, ids=range(len(COMMANDS)))
def test_a_command_line_runs(gem5, line):
    (gem5.folder / "data").write_text("some text")
    script, *arguments = shlex.split(line)
    done = gem5(ROOT / script, *arguments)
    assert done.returncode == 0, done.stderr
    assert gem5.stat("persists") > 0
