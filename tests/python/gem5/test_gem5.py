"""The gem5 engine, on the real gem5. Without one, these tests skip."""

import bz2
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import secnvm
from secnvm.building.paths import cache_dir
from secnvm.errors import InputError, RunError
from secnvm.gem5 import run_program
from secnvm.gem5.binary import find_gem5

ROOT = Path(__file__).resolve().parents[3]
PROGRAMS = ROOT / "tests/programs"
OWN = "own_system.py"
CONFIG = ROOT / "configs/secure_nvmm.py"
SCHEMES = ["insecure", "secure_wb", "unordered", "sp", "pipeline", "o3", "coalescing"]
# The passes of the loop in stores.c.
COUNT = 2000
IDEAL = {"device": "ideal", "ideal_metadata": True, "charge_overflow": False}
SMALL_CACHES = {"l1": "4KiB", "l2": "16KiB", "llc": "64KiB"}

try:
    find_gem5()
except InputError as error:
    pytest.skip(f"THE GEM5 ENGINE IS NOT TESTED: {error}", allow_module_level=True)


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    binary = tmp_path_factory.mktemp("gem5") / "stores"
    flags = ["-O2", "-static", "-nostdlib", "-fno-stack-protector"]
    subprocess.run(["gcc", *flags, "-o", binary, PROGRAMS / "stores.c"], check=True)
    return str(binary)


def run(program, scheme, params=None, **options):
    return run_program(program, [scheme], params or {}, **options).stats[scheme]


def test_sp_pays_for_every_level_and_pipeline_for_one(stores):
    params = IDEAL | {"mac_latency": 30, "tree_levels": 10}
    # The warm-up takes the stores' misses.
    stats = run_program([stores, "h"], ["sp", "pipeline"], params, warmup=2000).stats
    persists = stats["sp"]["persists"]
    assert stats["pipeline"]["persists"] == persists > 0.9 * COUNT
    assert stats["sp"]["tree_updates"] == 10 * persists
    assert stats["sp"]["cycles"] / persists == pytest.approx(10 * 30, rel=0.01)
    assert stats["pipeline"]["cycles"] / persists == pytest.approx(30, rel=0.02)


def test_stack_stores_do_not_persist(stores):
    stats = run([stores, "s"], "sp")
    assert stats["stores"] >= COUNT
    assert stats["persistent_stores"] == stats["persists"] == 0


def test_a_store_across_two_lines_is_held_and_persisted_twice(stores):
    stats = run([stores, "x"], "pipeline", IDEAL | {"wpq_entries": 1})
    assert stats["persists"] == 2 * COUNT
    assert stats["stall_wpq_cycles"] > 0


def test_a_flush_and_a_fence_make_one_epoch_of_one_persist(stores):
    params = IDEAL | {"epoch_size": 0, "flush": "explicit", "fence": "durable"}
    stats = run([stores, "f"], "o3", params)
    for name in ("flushes", "fences", "epochs", "persists"):
        assert stats[name] == COUNT, name
    assert stats["cycles"] >= COUNT * 9 * 40


def test_a_locked_instruction_ends_an_epoch(stores):
    stats = run([stores, "l"], "coalescing", {"epoch_size": 0, "ett_entries": 1})
    assert stats["epochs"] == stats["persists"] == COUNT


def test_every_scheme_reads_back_the_lines_that_it_evicted(stores, tmp_path):
    # The program exits with 0 only if it does.
    params = SMALL_CACHES | {"wpq_entries": 2, "read_entries": 2}
    params |= {"pcm_write_queue": 4, "pcm_read_queue": 2}
    stats = run_program([stores, "e"], SCHEMES, params, outdir=tmp_path).stats
    for scheme in SCHEMES:
        assert stats[scheme]["persistent_stores"] == COUNT
        assert stats[scheme]["line_reads"] > 1.4 * COUNT
        # gem5's own memory controller saw all of the model's traffic.
        text = (tmp_path / scheme / "stats.txt").read_text()
        for ours, theirs in (("nvm_reads", "readReqs"), ("nvm_writes", "writeReqs")):
            count = re.search(rf"^system\.mem_ctrl\.{theirs} +(\d+)", text, re.M)
            assert int(count[1]) == stats[scheme][ours]
        merged = re.search(r"^system\.mem_ctrl\.mergedWrBursts +(\d+)", text, re.M)
        assert stats[scheme]["cell_writes"] == int(count[1]) - int(merged[1])
    assert stats["sp"]["dropped_writebacks"] > 0
    assert (
        stats["insecure"]["nvm_reads_counter"] == 0 < stats["sp"]["nvm_reads_counter"]
    )


def test_writes_that_merge_in_gem5s_queue_do_not_wear_the_cells(stores):
    (record,) = secnvm.run([stores, "h"], "sp", engine="gem5", baseline="sp")
    found = record.metrics
    assert found["cell_writes"] < found["nvm_writes"] / 2
    assert 0 < found["pcm_wear_counter"] < found["wear_counter"] / 2
    hottest = max(found[f"pcm_wear_{kind}"] for kind in ("data", "counter", "mac"))
    assert found["wear_per_minstr"] == 1e6 * hottest / found["instructions"]


def test_the_region_is_exact_and_every_statistic_is_in_stats_txt(stores, tmp_path):
    whole = run([stores, "h"], "sp", IDEAL)
    per_store = round(whole["instructions"] / COUNT)
    region = {"skip": 3000, "warmup": 3000, "instructions": 500 * per_store}
    stats = run([stores, "h"], "sp", IDEAL, outdir=tmp_path, **region)
    assert stats.pop("instructions") == 500 * per_store
    assert stats["persists"] == 500
    assert stats["cycles"] == pytest.approx(500 * 9 * 40, rel=0.01)

    text = (tmp_path / "sp/stats.txt").read_text()
    assert text.count("Begin Simulation Statistics") == 1
    shown = dict(
        re.findall(r"^system\.((?:secure|persist_unit)\.\S+) +(\S+)", text, re.M)
    )
    by_name = {path.rpartition(".")[2]: float(value) for path, value in shown.items()}
    assert {name: by_name[name] for name in stats} == pytest.approx(stats, abs=1e-6)
    assert {
        "persist_unit.stores",
        "secure.persists",
        "secure.scheduler.tree_updates",
        "secure.counter_cache.counter_cache_hits",
    } <= shown.keys()
    assert shown["secure.mac_cache.hits"] == shown["secure.mac_cache.mac_cache_hits"]
    assert int(shown["secure.persist_latency::samples"]) == 500
    mean = float(shown["secure.persist_latency::mean"])
    assert mean == pytest.approx(stats["persist_latency_mean"])
    buckets = [v for k, v in shown.items() if re.search(r"read_latency::\d", k)]
    assert sum(map(int, buckets)) == stats["line_reads"]


def test_a_fast_forward_skips_exactly_and_leaves_the_caches_cold(stores):
    whole = run([stores, "h"], "insecure")
    rest = run([stores, "h"], "insecure", skip=5000)
    assert rest["instructions"] == pytest.approx(whole["instructions"] - 5000, abs=3)
    assert rest["line_reads"] >= 64


@pytest.mark.parametrize("mode", "ef")
def test_insecure_takes_the_cycles_of_stock_gem5(gem5, stores, mode):
    stock = gem5.report(OWN, "stock", stores, mode)
    insecure = gem5.report(OWN, "insecure", stores, mode)
    assert insecure["cycles"] == stock["cycles"]


def test_a_drain_empties_the_model_and_a_reset_clears_it(gem5, stores):
    report = gem5.report(OWN, "drain", stores, "e")
    assert len(report["undrained"]) > 3
    assert set(report["undrained"]) == {0}
    assert report["stats"]["persistent_stores"] == COUNT
    kept = {name for name, value in report["after_reset"].items() if value}
    assert kept == {f"{each}_bytes" for each in ("counter", "mac", "tree", "metadata")}

    # The script set no parameter, so these are the SimObjects' defaults.
    assert report["resolved"] == report["defaults"]
    assert all(report["help"].values())


def test_every_simobject_parameter_reaches_the_model(gem5, stores):
    report = gem5.report(OWN, "changed", stores, "s")
    # These two cannot change along with the others.
    assert report["help"].keys() - report["asked"].keys() == {"tree", "persist_on"}
    for name, value in report["asked"].items():
        assert report["resolved"][name] == value != report["defaults"][name]


def test_a_simobject_leaves_to_the_scheme_what_is_not_set(gem5, stores):
    resolved = gem5.report(OWN, "sbmf", stores, "s")["resolved"]
    assert (resolved["tree_levels"], resolved["macs"]) == (8, "ecc")


def test_the_timing_simple_cpu_persists_its_stores(gem5, stores):
    report = gem5.report(OWN, "timing_simple", stores, "x")
    assert report["stats"]["persistent_stores"] == 2 * COUNT


def test_an_nvm_interface_can_be_the_device(gem5, stores):
    report = gem5.report(OWN, "nvm", stores, "e")
    text = (gem5.folder / "config.ini").read_text()
    assert "type=NVMInterface" in text
    assert report["stats"]["nvm_reads_data"] > COUNT


@pytest.mark.parametrize(
    ("variation", "advice"),
    [
        # o3 has epochs, so persist_on=writeback would be no help.
        ("no_unit", r"0 persist units for 1 CPUs; .* such as leaf\n"),
        ("stock_workload", r"must be SecureEmuLinux.* such as leaf\n"),
        ("no_tso", r"set needsTSO, .* such as leaf\n"),
        ("small_device", "connect_device"),
    ],
)
def test_an_unsupported_system_is_refused(gem5, stores, variation, advice):
    assert re.search(advice, gem5.refuses(OWN, variation, stores, "h"))


def test_a_failure_in_mid_run_does_not_pass_for_a_refusal(gem5, stores):
    with pytest.raises(AssertionError, match="too late"):
        gem5.refuses(OWN, "insecure", stores)


def test_the_config_script_runs_by_itself_and_prints_debug_flags(gem5, stores):
    options = ["--scheme", "Coalescing", "--set", "coalesce=chain"]
    options += ["--instructions", "1K", "--debug-flags", "SecureMemory"]
    done = gem5(CONFIG, *options, "--", stores, "h")
    assert done.returncode == 0, done.stderr
    for line in (
        r"system\.persist_unit: epoch \d+ closed",
        r"system\.secure: persist 1 of 0x\w+ durable",
        r"system\.secure\.scheduler: persist \d+ hands level \d+ over",
        r"system\.secure\.mac_cache: block 0x\w+ missed",
    ):
        assert re.search(line, done.stdout)
    result = json.loads((gem5.folder / "secnvm.json").read_text())
    assert result["params"]["coalesce"] == "chain"
    assert result["stats"]["instructions"] == 1000


@pytest.mark.skipif(not shutil.which("bzip2"), reason="bzip2 is not installed")
def test_a_real_program_gets_its_input_and_gives_its_output_once(cli):
    text = b"".join(b"line %d\n" % number for number in range(20))
    command = cli.command("run", "--engine", "gem5", "--json")
    command += ["--scheme", "coalescing", "--skip", "120K", "--stdin", "/dev/stdin"]
    done = subprocess.run(
        [*command, "--", "bzip2", "-d"],
        input=bz2.compress(text),
        env=cli.env,
        capture_output=True,
    )
    (record,) = json.loads(done.stdout)
    (warning,) = record["provenance"]["warnings"]
    assert "caches cold" in warning
    assert done.stderr == text + f"secnvm: warning: {warning}\n".encode()
    assert record["provenance"]["gem5_version"].startswith(("24.0", "25.1"))
    assert record["metrics"]["slowdown"] >= 1


def test_a_failing_program_leaves_the_output_file_alone(stores, tmp_path):
    output = tmp_path / "output"
    output.write_text("earlier")
    with pytest.raises(RunError, match="exited with status 3"):
        run([stores, "?"], "sp", stdout=output)
    assert output.read_text() == "earlier"


def test_a_panic_is_one_line(stores):
    # Without its argument the program reads through a null pointer.
    with pytest.raises(RunError, match=r"^gem5 failed under sp: .*unmapped address.*$"):
        run([stores], "sp")


@pytest.mark.parametrize(
    ("params", "options", "message"),
    [
        ({}, {"skip": 10**6}, r"ended [\d,]+ instructions into --skip"),
        ({}, {"warmup": 10**6}, r"ended [\d,]+ instructions into --warmup"),
        ({"page_map": "random"}, {}, "page_map=random .* replay engine only"),
        ({"llc": "3MiB"}, {}, "power of two"),
        ({"capacity": "64KiB"}, {}, "more memory than capacity"),
        ({"profile_ipc": 1}, {}, "profile_ipc .* replay engine only"),
    ],
)
def test_bad_input_names_its_cause(stores, params, options, message):
    with pytest.raises(InputError, match=message):
        run([stores, "s"], "insecure", params, **options)


def test_a_missing_program_is_named():
    with pytest.raises(InputError, match="no-such-program is not on PATH"):
        secnvm.run(["no-such-program"], engine="gem5")


def test_runs_share_one_plug_in(stores):
    def libraries():
        found = (cache_dir() / "gem5").glob("*.so")
        return {path: os.stat(path).st_mtime_ns for path in found}

    run([stores, "s"], "insecure", instructions=10)
    before = libraries()
    run([stores, "s"], "sp", instructions=10)
    assert libraries() == before
