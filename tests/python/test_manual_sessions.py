"""The manual's `console` blocks print what they show. docs/developing.md has how."""

import csv
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted(p for p in ROOT.glob("docs/*.md") if "\n```console" in p.read_text())
FILE = re.compile(r"Save this as `(\S+)`:\n\n```\w+\n(.*?)```", re.S)
SESSION = re.compile(r"^```console(.*?)\n(.*?)```", re.S | re.M)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.M)
# The tutorial's league takes minutes at its real size, so it is run as a trial.
TRIAL = " --scale 0.01 --set kernel_size=20K --set l2=64KiB --set llc=128KiB"


def words(text, varies):
    text = " ".join(re.sub("─+", "─", text).split())
    return re.sub(r"\b\d[\d,.]*", "#", text) if varies else text


def run(cli, command):
    secnvm = f'secnvm() {{ {shlex.join(cli.command())} "$@"; }}'
    return subprocess.run(
        ["bash", "-c", f"{secnvm}\n{command}"],
        cwd=cli.folder,
        env=cli.env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )


def check_the_tutorials_league(cli, command):
    done = run(cli, command + TRIAL)
    assert done.returncode == 0, done.stdout
    with open(cli.folder / "league/league.csv") as file:
        verdicts = {row["scheme"]: row["verdict"] for row in csv.DictReader(file)}
    schemes = ("insecure", "leaf", "strict", "agit", "mine")
    assert verdicts == dict.fromkeys(schemes, "pass")
    assert (cli.folder / "league/league.png").stat().st_size > 0


def test_the_tutorial_is_among_them():
    assert ROOT / "docs/tutorial.md" in PAGES


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_commands_print_what_it_shows(cli, page):
    shutil.copy(ROOT / "include/secnvm.h", cli.folder)
    for name, text in FILE.findall(page.read_text()):
        (cli.folder / name).write_text(text)
    for marks, session in SESSION.findall(page.read_text()):
        commands = COMMAND.findall(session)
        assert commands
        for command, shown in commands:
            if page.stem == "tutorial" and command.startswith("secnvm league"):
                check_the_tutorials_league(cli, command)
                continue
            done = run(cli, command)
            fails = "fails" in marks and command == commands[-1][0]
            assert (done.returncode != 0) == fails, done.stdout
            rest = words(done.stdout, "varies" in marks)
            for piece in re.split(r"^\.\.\.$", shown, flags=re.M):
                if piece := words(piece, "varies" in marks):
                    _, found, rest = rest.partition(piece)
                    assert found, f"$ {command}\n{done.stdout}"
