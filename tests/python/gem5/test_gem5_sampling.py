"""--samples on the real gem5."""

import re
import subprocess

import pytest

import secnvm
from secnvm.gem5 import run_program

# Of the loop in phases.c.
PASSES = 16000
SMALL = {"l1": "4KiB", "l2": "16KiB", "llc": "64KiB", "sample_window": 1000}
# Short queues keep the leads short too.
SMALL |= {"wpq_entries": 8, "ptt_entries": 8, "store_buffer": 16}


def run(command, scheme, **options):
    return secnvm.run(command, scheme, engine="gem5", params=SMALL, **options)


def test_a_sampled_region_gives_the_detailed_runs_answer(program, tmp_path):
    command = [program("phases")]
    (whole,) = (each.metrics for each in run(command, "coalescing"))
    output = tmp_path / "output"
    # It flushes, so each lead is five times this.
    options = {"samples": 50, "sample_lead": 1}
    (record,) = run(command, "coalescing", stdout=output, outdir=tmp_path, **options)
    found = record.metrics

    assert output.read_bytes() == subprocess.check_output(command)
    assert found["persistent_stores"] == PASSES
    assert found["flushes"] == found["fences"] == PASSES / 8
    for name in ("instructions", "stores", "epochs"):
        assert found[name] == pytest.approx(whole[name], abs=2), name
    for name in ("persists", "nvm_writes", "line_reads"):
        assert found[name] == pytest.approx(whole[name], rel=0.03), name
    assert found["detailed_instructions"] < 0.65 * found["instructions"]
    # With only 50 short windows, the error's standard deviation over seeds is 4%.
    assert found["cycles"] == pytest.approx(whole["cycles"], rel=0.1)
    assert found["slowdown_low"] < whole["slowdown"] < found["slowdown_high"]

    assert "wear_per_minstr" in whole.keys() - found.keys()
    text = (tmp_path / "coalescing/stats.txt").read_text()
    assert re.search(rf"^system\.secure\.cycles +{found['cycles']} ", text, re.M)


def test_every_scheme_gets_the_same_windows_of_an_exact_stretch(program):
    options = {"skip": 999, "warmup": 20_000, "instructions": 150_001, "samples": 50}
    done = run_program([program("phases")], ["insecure", "sp"], SMALL, **options)
    quick, slow = done.stats.values()
    assert quick["instructions"] == slow["instructions"] == 150_001
    assert quick["stores"] == slow["stores"] == slow["persists"]
    places = [
        [(window.instructions, window.weight) for window in each.windows]
        for each in done.sampled.values()
    ]
    assert places[0] == places[1]
    assert max(weight for _, weight in places[0]) > 5


@pytest.mark.parametrize("way", [[], ["flush"]], ids=["msync", "flushes"])
def test_no_large_sync_falls_between_two_windows(program, way, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = [program("persistence/checkpoints"), *way]
    params = {"persistent": "mapped", "flush": "explicit", "sample_window": 1000}
    whole, sampled = (
        run_program(command, ["o3"], params, **more).stats["o3"]
        for more in ({}, {"samples": 50})
    )
    assert sampled["bulk_flushes"] == sampled["persists"] == 2 * 1024
    for name in ("cycles", "root_updates"):
        assert sampled[name] == pytest.approx(whole[name], rel=0.05), name


def test_non_temporal_lines_are_no_bulk_flushes_in_windows_or_between(program):
    command = [program("persistence/nontemporal", "-static", "-mavx"), "stream"]
    stats = run_program(command, ["o3"], SMALL, samples=50).stats["o3"]
    assert (stats["bulk_flushes"], stats["bulk_lines"]) == (0, 1000)


def test_a_users_scheme_is_sampled_to_the_programs_exit(program, stop_loss):
    command = [program("phases"), "exit"]
    options = {"plugins": stop_loss, "baseline": "stop_loss"}
    (record,) = run(command, "stop_loss", samples=50, **options)
    assert record.metrics["flushes"] == PASSES / 8
    assert record.metrics["skipped_counters"] > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"functional": True}, "functional=true needs every access"),
        ({"warmup": "1M"}, r"region ended [\d,]+ instructions into --warmup"),
    ],
)
def test_what_cannot_be_sampled_is_refused(program, options, message):
    with pytest.raises(secnvm.InputError, match=message):
        run([program("phases")], "sp", samples="auto", **options)
