"""`secnvm check`, as a user runs it."""

import json
import shlex
from pathlib import Path

import pytest

import secnvm
from secnvm.nvmm import coverage

MUTANTS = Path(__file__).resolve().parents[2] / "programs/plugins/mutants"
RIVALS = ("leaf", "strict", "osiris", "agit", "amnt", "dbmf", "asit", "star", "eadr")
CRASH_PROPERTIES = (
    *("consistency", "fences", "trusted_root", "offline_attacks"),
    *("fresh_pads", "persistent_state", "second_crash", "resume"),
)


def test_every_shipped_scheme_passes_what_it_promises(cli):
    done = cli("check", "--json")
    assert (done.returncode, done.stderr) == (0, "")
    verdicts = {each["scheme"]: each["verdicts"] for each in json.loads(done.stdout)}
    assert sorted(verdicts) == sorted(s["name"] for s in secnvm.catalog()["schemes"])
    for scheme in ("sp", "pipeline", "triad", "sbmf", *RIVALS):
        assert set(verdicts[scheme].values()) == {"pass"}
    for scheme in ("o3", "coalescing"):
        assert verdicts[scheme].pop("fresh_pads") == "not promised"
        assert set(verdicts[scheme].values()) == {"pass"}
    for scheme in ("secure_wb", "unordered", "sgx", "vault", "morphable", "synergy"):
        assert verdicts[scheme]["live_attacks"] == "pass"
        assert {verdicts[scheme][each] for each in CRASH_PROPERTIES} == {"not promised"}
    assert verdicts["xts"]["consistency"] == "pass"
    assert verdicts["xts"]["offline_attacks"] == "not promised"


@pytest.mark.parametrize(
    ("scheme", "params"),
    [
        ("coalescing", {"epoch_commit": "atomic"}),
        ("o3", {"epoch_commit": "atomic", "counters": "monolithic", "macs": "ecc"}),
        ("sbmf", {"persist_on": "writeback", "macs": "ecc"}),
    ],
)
def test_other_parts_and_atomic_epochs_pass(scheme, params):
    (record,) = secnvm.check(scheme, params=params, seed=2)
    assert set(record.verdicts.values()) == {"pass"}
    assert record.guarantee["recovers"] == "any_cycle"
    assert record.metrics["offline_attacks"] > 1000
    assert record.metrics["resumes"] > 20


def test_a_forged_counter_does_not_make_a_roll_back_count_up_to_it():
    params = {"epoch_commit": "atomic", "counters": "monolithic", "tree": "none"}
    (record,) = secnvm.check("o3", params=params)
    assert not record.failures


def test_the_manuals_scheme_passes_and_its_scan_is_billed(stop_loss):
    (record,) = secnvm.check("stop_loss", plugins=stop_loss)
    assert not record.failures
    # Data and MACs, then the counters and the tree above them.
    blocks = 2**27 * 9 / 8 + 2**21 * 8 / 7
    assert record.metrics["recovery_time_s"] == pytest.approx(blocks * 5e-9, rel=1e-3)
    assert record.metrics["recovery_serial_time_s"] == pytest.approx(
        blocks * 1e-7, rel=1e-3
    )


@pytest.mark.parametrize(
    ("file", "scheme", "broken", "most_lines", "symptom"),
    [
        ("running", "m_root_late", "consistency", 3, "does not match the root"),
        ("running", "m_lose_nodes", "honest_run", 12, "integrity violation"),
        ("recovery", "m_cheat_mac", "offline_attacks", 5, "nothing raises an alarm"),
    ],
)
def test_a_failure_comes_with_a_short_trace_and_its_command(
    cli, file, scheme, broken, most_lines, symptom
):
    done = cli(
        "check", "--plugin", MUTANTS / f"{file}.cc", "--scheme", scheme, "-o", "r.json"
    )
    assert done.returncode == 1
    failure = secnvm.load(cli.folder / "r.json")[0].failures[broken]
    assert f"  {failure['command']}\n" in done.stdout
    assert ("stopped early" in " ".join(done.stdout.split())) == (
        broken == "honest_run"
    )
    assert sum(text.count("\n") for text in failure["traces"]) <= most_lines
    again = cli(*shlex.split(failure["command"])[1:])
    assert again.returncode == 1
    assert symptom in " ".join((again.stdout + again.stderr).split())


def test_what_the_user_sets_holds_in_every_scenario_and_in_a_repeat(caplog):
    (record,) = secnvm.check("sp", fence="buffered", seed=3)
    assert "never taken under sp: a wait at a durable fence" in caplog.text
    assert record.verdicts["fences"] == "not promised"
    assert secnvm.repeat(record) == record


def test_the_counter_block_that_an_overflow_writes_is_no_eviction(tmp_path):
    (tmp_path / "t").write_text("# secnvm-trace 1\n" + "I 1\nS 0x0 8\nC 0x0\nF\n" * 200)
    (record,) = secnvm.crash(tmp_path / "t", "osiris", points=2)
    assert record.metrics["counter_cache_writebacks"] == 1
    assert "the eviction of dirty metadata" in coverage.untaken(record)


def test_bad_input_is_refused(cli):
    assert "secnvm crash" in cli.refuses("check", "--set", "fault=spoof")
    assert "nearest" in cli.refuses("check", "--scheme", "pipelin")
    assert "o3" in cli.refuses(
        "check", "--scheme", "o3", "--set", "persist_on=writeback"
    )
    assert "with tiny caches" in cli.refuses("check", "--set", "l1_ways=32")
    (cli.folder / "s.toml").write_text('mode = "check"\nworkloads = ["gcc"]\n')
    assert "takes no workload" in cli.refuses("sweep", "s.toml", "-o", "out")
