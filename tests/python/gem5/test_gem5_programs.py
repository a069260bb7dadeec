"""What programs do in gem5: shared flushes, streams, files and m5 operations."""

import math
import re
import subprocess
from pathlib import Path

import pytest

import secnvm
from secnvm.gem5 import run_program

EXPLICIT = {"flush": "explicit", "epoch_size": 0, "charge_overflow": False}
# Of each thread in flushes.c.
PASSES = 200


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command, scheme, params=None, **options):
    return run_program(command, [scheme], params or {}, **options).stats[scheme]


@pytest.mark.parametrize(("kind", "cores"), [("w", 2), ("o", 2), ("f", 3)])
def test_several_cores_flush_one_line(program, kind, cores):
    command = [program("systems/flushes"), kind, str(cores)]
    params = {"cores": cores, "functional": True}
    stats = run(command, "o3", params, stdout=Path("output"), outdir=Path())
    assert Path("output").read_text().split() == [str(PASSES)] * cores
    assert stats["flushes"] == stats["persistent_stores"] == cores * PASSES
    assert re.search(r"unannounced_writes +0 ", Path("o3/stats.txt").read_text())


@pytest.mark.parametrize("other", ["lock", "prefetch"])
def test_a_flush_waits_for_what_another_core_does_to_its_line(program, other):
    stats = run([program("systems/races"), other], "leaf", {"cores": 2})
    # Each flush has a store of its own to write back.
    assert stats["persists"] == stats["flushes"] == 100


def test_a_load_sees_the_store_that_waits_behind_a_fence(program):
    # The program exits with 0 only if it does.
    assert run([program("systems/races"), "stream"], "o3")["persistent_stores"] == 200


def test_eight_cores_take_one_lock(program):
    command = [program("threads", "-static", "-pthread"), "8"]
    options = {"warmup": 0, "instructions": 8000}
    stats = run(command, "coalescing", {"cores": 8}, outdir=Path(), **options)
    assert 8000 <= stats["instructions"] <= 8007
    assert "system.cpu7.numCycles" in Path("coalescing/stats.txt").read_text()


@pytest.mark.parametrize(
    ("name", "persists"), [("movnti", 1), ("movntdq", 1), ("mov", 0)]
)
def test_a_non_temporal_store_persists_with_no_flush(program, name, persists, caplog):
    command = [program("persistence/nontemporal", "-static", "-mavx"), name]
    stats = run(command, "o3", EXPLICIT)
    assert stats["persists"] == stats["epochs"] == 1000 * persists
    assert ("fetches the line" in caplog.text) == bool(persists)


@pytest.mark.parametrize(
    ("action", "flushed"),
    [
        ("msync", 5),
        ("async", 0),
        ("fsync", 8),
        ("munmap", 8),
        ("move", 8),
        ("twice", 8),
        ("reuse_address", 8),
    ],
)
def test_a_sync_flushes_what_was_written_to_its_mappings(program, action, flushed):
    command = [program("persistence/files"), action]
    stats = run(command, "secure_wb", {"persistent": "mapped"})
    assert stats["nvm_writes_data"] == flushed
    assert stats["persistent_stores"] == 15


@pytest.mark.parametrize(
    ("way", "wear"),
    [("file", 1), ("window", 1), ("same", 8), ("moving", 8), ("growing", 8)],
)
def test_a_page_of_a_file_is_one_memory_wherever_it_is_mapped(program, way, wear):
    command = [program("persistence/segments"), way]
    stats = run(command, "secure_wb", stdout=Path("output"))
    assert (stats["nvm_writes_data"], stats["wear_data"]) == (8 * 16, wear)
    assert Path("output").read_bytes() == subprocess.check_output(command)


@pytest.mark.parametrize("way", ["window", "same", "moving"])
def test_a_recording_says_that_it_cannot_follow_a_page(program, way, caplog):
    secnvm.trace([program("persistence/segments"), way], "t", engine="gem5")
    assert ("record it under Valgrind" in caplog.text) == (way != "same")


@pytest.mark.parametrize(("action", "syncs"), [("fsync", 2), ("unmapped", 0)])
def test_a_recording_counts_its_syncs(program, action, syncs):
    command = [program("persistence/files"), action]
    assert secnvm.trace(command, "t", engine="gem5").syncs == syncs


def test_a_shared_mapping_and_its_file_agree_as_in_linux(program, caplog):
    command = [program("systems/shared_file")]
    native = subprocess.check_output(command, text=True)
    left = Path("shared.bin").read_bytes()
    run(command, "sp", {"functional": True}, stdout=Path("output"))
    assert Path("output").read_text() == native
    assert "the file holds 42" in native
    assert Path("shared.bin").read_bytes() == left
    assert "whole heap persists" in caplog.text
    run([*command, "m5_exit"], "insecure")
    assert Path("shared.bin").read_bytes() == left


def test_libpmemobj_persists_what_it_does_in_replay(program, monkeypatch):
    monkeypatch.setenv("PMEM_IS_PMEM_FORCE", "1")
    flags = ("-DTRANSACTIONS=20", "-lpmemobj")
    command = [program("persistence/pmdk_transactions", *flags)]
    params = EXPLICIT | {"persistent": "mapped"}
    stats = run(command, "coalescing", params)
    (replayed,) = secnvm.run(command, "coalescing", params=params)
    assert stats["persists"] == replayed.metrics["persists"] > 6 * 20


@pytest.mark.parametrize(
    ("steps", "options", "stores", "warning"),
    [
        ("9b1edxf", {}, 100, ""),
        ("9xD1c2D4", {}, 300, ""),
        ("b1r2d4", {}, 200, ""),
        ("9b1e2b4e", {"instructions": 10**6}, 100, "only the first is measured"),
        ("D1D2D4D", {}, 100, "only the first is measured"),
        ("3x4", {}, 300, "runs again"),
    ],
)
def test_gem5s_operations_mark_the_region(
    program, caplog, steps, options, stores, warning
):
    command = [program("persistence/gem5_operations"), steps]
    found = run(command, "sp", **options)["persistent_stores"]
    # Where there is no region, the C library's start is a part of the run.
    assert found == stores or (warning == "runs again" and found > stores)
    assert warning in caplog.text
    assert bool(caplog.text) == bool(warning)


def test_hypercalls_mark_the_region(program, hypercalls):
    command = [program("persistence/gem5_operations"), "1B2E4"]
    assert run(command, "sp")["persistent_stores"] == 200


def test_after_a_reset_the_ratios_are_gem5s_own(program):
    command = [program("persistence/gem5_operations"), "9r9999"]
    stats = run(command, "o3", outdir=Path())
    text = Path("o3/stats.txt").read_text()
    own = float(re.search(r"^system\.cpu\.ipc +(\S+)", text, re.M)[1])
    assert stats["persistent_stores"] == 3600
    assert stats["epochs"] == math.ceil(3600 / 32)
    assert stats["instructions"] / stats["cycles"] == pytest.approx(own, rel=0.05)


def test_m5_fail_fails_the_run(program):
    with pytest.raises(secnvm.RunError, match="m5_fail"):
        run([program("persistence/gem5_operations"), "b1f"], "sp")


def test_a_predictor_that_favours_one_scheme_is_named(program, caplog):
    command = [program("systems/random_updates"), "2000"]
    small = {"l1": "4KiB", "l2": "16KiB", "llc": "64KiB"}
    stats = run_program(command, ["insecure", "sp"], small).stats
    assert stats["sp"]["cycles"] < stats["insecure"]["cycles"]
    assert "store-set predictor" in caplog.text
