"""A user's own file of schemes and parts, from outside the repository."""

import hashlib
import re
import shlex
import shutil
from pathlib import Path

import pytest

import secnvm

PLUGINS = Path(__file__).resolve().parents[2] / "programs/plugins"
SHORT = {"instructions": "20K"}


@pytest.mark.parametrize("counters", ["split", "monolithic"])
def test_the_manuals_scheme_skips_three_counters_in_four_and_recovers(
    stop_loss, store_trace, counters
):
    trace = store_trace([0x1000] * 100)
    (record,) = secnvm.crash(trace, "stop_loss", plugins=stop_loss, counters=counters)
    found = record.metrics
    assert (found["nvm_writes_counter"], found["skipped_counters"]) == (25, 75)
    assert found["recovered"] == found["points"] == 100
    assert found["recovery_reads"] > (8 << 30) / 64 * 9 / 8
    assert record.guarantee["recovers"] == "any_cycle"


def test_an_edit_takes_effect_in_the_same_process_and_is_caught(
    stop_loss, tmp_path, cli
):
    path = Path(shutil.copy(stop_loss, tmp_path))
    (before,) = secnvm.crash("gamess", "stop_loss", plugins=[path], **SHORT)
    assert secnvm.repeat(before) == before
    path.write_text(path.read_text().replace("ahead < tries", "ahead < tries - 1"))
    (after,) = secnvm.crash("gamess", "stop_loss", plugins=[path], **SHORT)
    assert before.metrics["mac_failures"] == 0 < after.metrics["mac_failures"]
    assert cli(*shlex.split(secnvm.violation(after).command)[1:]).returncode == 1
    with pytest.raises(secnvm.InputError, match=r"stop_loss\.cc has changed"):
        secnvm.repeat(before)


def test_only_its_own_records_know_of_it(stop_loss):
    both = secnvm.run("gcc", "sp,stop_loss", plugins=[stop_loss], interval=8, **SHORT)
    assert both["sp"] == secnvm.run("gcc", "sp", **SHORT)["sp"]
    digest = hashlib.sha256(stop_loss.read_bytes()).hexdigest()
    assert both["stop_loss"].provenance["plugins_sha256"] == {str(stop_loss): digest}
    assert both["stop_loss"].params["interval"] == 8
    assert str(both).count("gcc (") == 1
    with pytest.raises(secnvm.InputError, match=r"scheme 'stop_loss'.*needs --plugin"):
        secnvm.run("gcc", "stop_loss")


def test_a_sweep_runs_again_only_what_an_edit_can_change(stop_loss, tmp_path):
    path = Path(shutil.copy(stop_loss, tmp_path))
    study = tmp_path / "study.toml"
    study.write_text(
        'plugins = ["stop_loss.cc"]\nworkloads = ["gcc"]\ninstructions = "20K"\n'
        'schemes = ["sp", "stop_loss"]\n[sweep]\ninterval = [1, 4]\n'
    )

    def sweep():
        done = secnvm.sweep(study, tmp_path / "out", jobs=1)
        assert not done.failed
        return done

    skipped = [row.get("skipped_counters") for row in sweep().rows]
    assert skipped[:3] == [None, 0, None] and skipped[3] > 0
    assert len(list(tmp_path.glob("out/cache/runs/*"))) == 3
    assert sweep().reused == 4
    path.write_text(path.read_text() + "// An edit.\n")
    assert sweep().reused == 2


def test_it_is_listed_and_drawn(stop_loss, cli):
    listed = cli.json("list", "--plugin", stop_loss, "--mode", "run")["run"]
    names = {each["name"] for entries in listed.values() for each in entries}
    assert {"stop_loss", "interval", "skipped_counters"} <= names
    words = ("--plugin", stop_loss, "--scheme", "stop_loss,xts,sbmf")
    cli.ok("timeline", "gcc", "--instructions=5K", *words, "-o", "a.json")
    assert "stop_loss" in (cli.folder / "a.json").read_text()


def test_a_part_serves_every_scheme_and_a_disk_scheme_loads_too(store_trace):
    plugins = [PLUGINS / "extras.cc"]
    trace = store_trace(range(0, 8192, 64))
    (record,) = secnvm.crash(trace, "sp", plugins=plugins, counters="half_words")
    assert record.metrics["nvm_reads_counter"] == 8192 / 64 / 16
    assert record.metrics["recovered"] == 128
    assert "plugins_sha256" in record.provenance
    (record,) = secnvm.run(trace, "halved", plugins=plugins)
    assert record.params["counters"] == "half_words"
    assert record.provenance["baseline"]["params"]["counters"] == "split"
    assert secnvm.repeat(record) == record
    disks = secnvm.disk("uniform", "aead,sealed", plugins=plugins, ios=100)
    assert disks["sealed"].metrics == disks["aead"].metrics


@pytest.mark.parametrize(
    ("mistake", "rule"),
    [
        ("early_step", r"updateNode\(\) came before counterReady"),
        ("early_root", r"commitRoot\(\) needs"),
        ("node", r"addNodeToTuple\(\) belongs"),
        ("finish", r"finish\(\) came twice"),
        ("register", "only 16 registers"),
        ("region", "past the end of scheme_region"),
        ("past", "due in the past"),
        ("ring", "a Ring is empty"),
        ("epoch", "does not hold that epoch"),
        ("recovery", "array::at"),
        ("deadlock", r"persist 3 waits for updateNode\(\)"),
        ("timer", "its events never end"),
    ],
)
def test_a_broken_rule_names_the_scheme_and_the_cycle(mistake, rule):
    options = {"plugins": PLUGINS / "misbehaving.cc", "mistake": mistake}
    message = rf"scheme misbehaving (failed|deadlocked) at cycle \d+: .*{rule}"
    with pytest.raises(secnvm.RunError, match=message):
        secnvm.crash("gamess", "misbehaving", **options, **SHORT)


def test_a_rule_holds_for_steps_that_nobody_observes():
    options = {"plugins": PLUGINS / "misbehaving.cc", "instructions": "20K"}
    with pytest.raises(secnvm.RunError, match="came after the update's end"):
        secnvm.run("gamess", "misbehaving", mistake="early_finish", **options)


def test_a_statistic_that_exists_is_refused():
    options = {"plugins": PLUGINS / "misbehaving.cc", "mistake": "statistic"}
    with pytest.raises(secnvm.RunError, match=r"misbehaving .* twice: persists"):
        secnvm.run("gamess", "misbehaving", **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("int f() { return missing; }", r"mine\.cc:1:\d+: error: .missing. was not"),
        ("// Nothing.", "registers nothing"),
        ("void g(); int x = (g(), 1);", "undefined symbol"),
    ],
)
def test_a_bad_file_is_bad_input(cli, text, message):
    (cli.folder / "mine.cc").write_text(text)
    assert re.search(message, cli.refuses("run", "gcc", "--plugin", "mine.cc"))


def test_a_missing_file_a_clash_and_an_overwrite_are_refused(cli, stop_loss):
    assert "no such file" in cli.refuses("run", "gcc", "--plugin", "none.cc")
    words = ("run", "gcc", "--plugin", stop_loss)
    assert "also an input" in cli.refuses(*words, "-o", stop_loss)
    twin = shutil.copy(stop_loss, cli.folder)
    assert "stop_loss is registered twice" in cli.refuses(*words, "--plugin", twin)


def test_a_module_that_is_older_than_its_sources_says_so(root, cli, stop_loss):
    for name in ("src", "site_scons"):
        shutil.copytree(root / name, cli.folder / name)
    shutil.copy(root / "SConstruct", cli.folder)
    cli.env["PYTHONPATH"] = str(cli.folder / "src/python")
    assert cli("list", "schemes").stderr == ""
    with open(cli.folder / "src/mem/secure/nvmm/scheme.hh", "a") as header:
        header.write("\n")
    assert "older than its sources" in cli("list", "schemes").stderr
    assert cli("run", "gcc", "--plugin", stop_loss).returncode == 1
