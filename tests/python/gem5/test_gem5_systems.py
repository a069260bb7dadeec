"""The systems that gem5's users build, around a SecureMemCtrl."""

import pytest

from secnvm._native import nvmm
from secnvm.gem5 import run_program

PLAIN, BOARD = "systems/plain.py", "systems/board.py"
FUNCTIONAL = "--set=functional=true"
# Of each thread in flushes.c, with a fence after every fourth.
PASSES = 200
# Of mapped.c, each with a fence.
STORES = 257


@pytest.fixture(scope="module")
def flushes(program):
    return program("systems/flushes")


@pytest.fixture(scope="module")
def mapped(program):
    return program("systems/mapped")


def test_channels_behind_a_crossbar_share_the_traffic(gem5, flushes):
    found = gem5.report(PLAIN, "--crossbar", flushes, "w")
    assert found["persists"] == PASSES
    halves = [gem5.stat(f"device{half}.writeReqs") for half in (0, 1)]
    assert min(halves) > 0.3 * sum(halves) >= 0.3 * found["nvm_writes"] > 0


def test_channels_are_gem5s_own_controllers(gem5, flushes):
    done = run_program([flushes, "w"], ["sp"], {"channels": 4}, outdir=gem5.folder)
    stats, gem5.folder = done.stats["sp"], gem5.folder / "sp"
    writes = [gem5.stat(f"mem_ctrl{channel}.writeReqs") for channel in range(4)]
    assert sum(writes) == stats["nvm_writes"]
    assert min(writes) >= PASSES / 4 - 2


def test_a_memory_of_the_library_can_be_the_device(gem5):
    found = gem5.report(BOARD, "--scheme=insecure", "--memory=DualChannelDDR4_2400")
    writes = [gem5.stat(f"mem_ctrl{channel}.writeReqs") for channel in (0, 1)]
    assert writes == [250, 250]
    assert found["cell_writes"] == 500


@pytest.mark.parametrize(
    ("dram", "place", "persistent"),
    [
        ("high", 0x50000000, 0),
        ("high", 0x10000000, STORES),
        ("low", 0x50000000, STORES),
    ],
)
def test_dram_lies_beside_the_secure_memory(gem5, mapped, dram, place, persistent):
    options = ("--scheme=sp", FUNCTIONAL, f"--dram={dram}", f"--map={place}")
    found = gem5.report(PLAIN, *options, mapped)
    assert found["persistent_stores"] == persistent
    assert found["persists"] - found["writeback_persists"] == persistent
    assert ("those stores do not persist" in found["log"]) == (not persistent)
    assert ("gets its pages from system.dram" in found["log"]) == (dram == "low")


@pytest.mark.parametrize(("scheme", "epochs"), [("sp", 0), ("o3", STORES)])
def test_an_uncached_store_keeps_its_bytes_and_persists(gem5, mapped, scheme, epochs):
    options = (f"--scheme={scheme}", FUNCTIONAL, "--uncached", "--map=0x10000000")
    found = gem5.report(PLAIN, *options, mapped)
    assert found["persistent_stores"] == found["persists"] == STORES
    assert (found["epochs"], found["flushes"]) == (epochs, 1)


def test_a_device_writes_through_a_cache_over_persisted_lines(gem5, mapped):
    options = ("--scheme=sp", FUNCTIONAL, "--intruder", "--map=0x10000000")
    found = gem5.report(PLAIN, *options, mapped)
    assert found["persists"] == gem5.stat("secure.unannounced_writes") == 256


def test_with_no_caches_a_store_persists_once(gem5, flushes):
    options = ("--scheme=sp", FUNCTIONAL, "--caches=none", "--cpu=TIMING")
    found = gem5.report(BOARD, *options, flushes, "w")
    assert found["persistent_stores"] == PASSES
    assert found["persists"] == found["stores"]


def test_memtest_reads_what_it_wrote_under_every_scheme(gem5):
    found = gem5.report("systems/memtest.py", *nvmm.schemes())
    for scheme in nvmm.schemes():
        writes = gem5.stat(f"{scheme}.secure.unannounced_writes")
        assert found[scheme]["persists"] == writes > 200, scheme


def test_each_write_of_a_traffic_generator_climbs_the_tree(gem5):
    found = gem5.report(BOARD, "--scheme=sp")
    assert (found["persists"], found["tree_updates"]) == (500, 500 * 9)
    assert "cycles is how long it runs" in found["log"]


def test_the_papers_caches_are_refused_under_a_generator(gem5):
    assert "needs CPUs" in gem5(BOARD, "--scheme=sp", "--caches=paper").stderr


def test_a_region_that_the_script_does_not_see_gets_a_warning(gem5, mapped):
    found = gem5.report(PLAIN, "--deaf", "--map=0x10000000", mapped)
    assert "region is ignored" in found["log"]


def test_a_dump_amid_persists_gets_a_warning(gem5, program):
    command = [program("persistence/gem5_operations"), "r2d"]
    assert "call finish() first" in gem5.report(BOARD, "--scheme=sp", *command)["log"]


@pytest.mark.parametrize("kind", "wof")
def test_the_timing_simple_cpu_flushes_and_fences(gem5, flushes, kind):
    options = ("--cpu=X86TimingSimpleCPU", "--set=epoch_size=0", "--set=flush=explicit")
    found = gem5.report(PLAIN, *options, flushes, kind)
    assert found["flushes"] == found["persists"] == PASSES
    # clflush holds a fence.
    assert found["epochs"] == (PASSES if kind == "f" else PASSES / 4)


def test_the_timing_simple_cpu_shows_both_fences_of_a_locked_addition(gem5, flushes):
    found = gem5.report(PLAIN, "--cpu=X86TimingSimpleCPU", flushes, "l")
    assert found["fences"] == 2 * PASSES + PASSES / 4


def test_an_atomic_cpu_is_told_that_it_counts_nothing(gem5, flushes):
    found = gem5.report(PLAIN, "--cpu=X86AtomicSimpleCPU", flushes, "w")
    assert "no persist is counted" in found["log"]


def test_the_controller_stands_alone_under_gem5s_own_workload(gem5, flushes):
    found = gem5.report(PLAIN, "--alone", "--scheme=leaf", FUNCTIONAL, flushes, "o")
    assert f"\n{PASSES}\n" in found["output"]
    assert found["persists"] == found["writeback_persists"] >= PASSES
    assert "no fence waits for a persist" in found["log"]
    assert "ignores the markers of secnvm.h" in found["log"]


@pytest.mark.parametrize("options", [["--alone", "--scheme=leaf"], []])
def test_the_controller_must_have_the_clock_of_the_cores(gem5, flushes, options):
    log = gem5.refuses(PLAIN, *options, "--cpu-clock=2GHz", flushes, "w")
    assert "give it the clk_domain of system.cpu" in log


def test_mem_side_is_one_port_into_which_a_monitor_is_spliced(gem5, flushes):
    found = gem5.report(PLAIN, "--monitor", flushes, "w")
    assert found["persists"] == PASSES
    assert gem5.stat("monitor.totalWrittenBytes") == 64 * gem5.stat("secure.nvm_writes")


def test_a_cache_with_a_prefetcher_gets_a_warning(gem5, flushes):
    found = gem5.report(BOARD, "--caches=prefetching", flushes, "w")
    assert found["flushes"] == PASSES
    assert "set prefetcher=NULL" in found["log"]


def test_the_controller_stands_behind_ruby(gem5, needs, flushes):
    needs("MESI_Two_Level_L1Cache_Controller")
    options = ("--scheme=leaf", FUNCTIONAL, "--caches=ruby", "--cores=2", "--run-on")
    found = gem5.report(BOARD, *options, "--cpu=TIMING", flushes, "n")
    assert f"\n{PASSES}\n" in found["output"]
    # 64 lines go round a cache of 32.
    assert found["persists"] > PASSES / 2
    assert "Ruby ignores flushes" in found["log"]


def test_a_region_gives_the_same_whether_or_not_the_program_runs_on(gem5, flushes):
    stopped = gem5.report(BOARD, flushes, "w")
    ran_on = gem5.report(BOARD, "--run-on", flushes, "w")
    assert f"\n{PASSES}\n" in ran_on.pop("output").replace(stopped.pop("output"), "\n")
    assert ran_on | {"log": ""} == stopped | {"log": ""}
    assert gem5.stat("secure.cycles") == stopped["cycles"]


def test_the_library_ends_a_region_at_its_hypercall(gem5, hypercalls, program):
    command = [program("persistence/gem5_operations"), "1B2E4"]
    assert gem5.report(BOARD, "--scheme=sp", *command)["persists"] == 200
    assert gem5.stat("secure.persists") == 200


def test_per_store_persistency_is_refused_behind_ruby(gem5, needs, flushes):
    needs("MESI_Two_Level_L1Cache_Controller")
    log = gem5.refuses(BOARD, "--scheme=sp", "--caches=ruby", flushes)
    assert "set persist_on=writeback" in log


def test_an_untested_release_gets_a_warning_and_is_tried(gem5, request):
    script = gem5.folder / "script.py"
    configs = str(request.config.rootpath / "configs")
    script.write_text(
        f"import sys; sys.path.insert(0, {configs!r})\n"
        "import _m5, m5, secnvm_gem5\n"
        "_m5.core.gem5Version = 'DEVELOP-FOR-26.0'\n"
        "secnvm_gem5.load(); m5.objects.SecureMemCtrl; print('{}')\n"
    )
    assert "DEVELOP-FOR-26.0, and secnvm is tested only" in gem5.report(script)["log"]
