"""Markers, checkpoints, cores and the standard library, on the real gem5."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

import secnvm
from secnvm.errors import InputError, RunError
from secnvm.gem5 import run_program
from secnvm.gem5.binary import find_gem5

ROOT = Path(__file__).resolve().parents[3]
PROGRAMS = ROOT / "tests/programs"
# The passes of the loops in marked.c, and of each thread in threads.c.
COUNT = 300
PASSES = 100
STACK_STORES = 2000
IDEAL = {"device": "ideal", "ideal_metadata": True, "charge_overflow": False}
FENCES_ONLY = IDEAL | {"epoch_size": 0, "flush": "explicit", "mac_latency": 100}
# One update of the tree's nine levels. It dwarfs the miss after a clflushopt.
UPDATE = 9 * 100

try:
    GEM5 = find_gem5()
except InputError as error:
    pytest.skip(f"THE GEM5 ENGINE IS NOT TESTED: {error}", allow_module_level=True)


def compiled(factory, name, *flags):
    binary = factory.mktemp("gem5") / name
    command = ["gcc", "-O2", f"-I{ROOT}/include", *flags, PROGRAMS / f"{name}.c"]
    subprocess.run([*command, "-o", binary], check=True)
    return str(binary)


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    return compiled(tmp_path_factory, "marked", "-static")


@pytest.fixture(scope="module")
def threads(tmp_path_factory):
    return compiled(tmp_path_factory, "threads", "-static", "-pthread")


def run(program, scheme, params=None, **options):
    return run_program(program, [scheme], params or {}, **options).stats[scheme]


def gem5(folder, script, *arguments):
    command = [GEM5, f"--outdir={folder}", "--dot-config=", script, *arguments]
    return subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600
    )


def report(*arguments):
    done = gem5(*arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_counts_start_at_the_region_and_must_fit_in_it(marked):
    with pytest.raises(InputError, match=r"region ended ([\d,]+) instr") as refusal:
        run([marked, "r"], "sp", skip=10**6)
    length = int(re.search(r"ended ([\d,]+)", str(refusal.value))[1].replace(",", ""))
    # Start-up alone is longer than the loop's ten instructions a pass.
    assert 3 * COUNT < length < 10 * COUNT
    rest = run([marked, "r"], "sp", IDEAL, skip=length // 3, warmup=length // 3)
    assert rest["instructions"] == pytest.approx(length / 3, abs=5)
    assert rest["persists"] == pytest.approx(COUNT / 3, abs=2)


def test_a_region_that_never_begins_is_an_error(marked):
    with pytest.raises(InputError, match="without reaching secnvm_region_begin"):
        run([marked, "n"], "sp")


@pytest.mark.parametrize(
    ("mode", "lines", "fence", "least", "most"),
    [
        # The epoch's two lines climb the tree together, and the fence waits.
        ("w", 2, "durable", UPDATE, 2 * UPDATE),
        ("o", 2, "durable", UPDATE, 2 * UPDATE),
        # Two epochs overlap.
        ("h", 1, "buffered", UPDATE / 2, UPDATE),
    ],
)
def test_tree_latency_reaches_the_program_once_an_epoch(
    marked, mode, lines, fence, least, most
):
    stats = run([marked, mode], "o3", FENCES_ONLY | {"fence": fence})
    assert stats["fences"] == stats["epochs"] == COUNT
    assert stats["flushes"] == stats["persists"] == lines * COUNT
    assert least <= stats["cycles"] / COUNT < most


def test_one_fast_forward_serves_every_scheme_and_is_kept(tmp_path_factory, tmp_path):
    # Linked dynamically, so that mapped files must be restored too.
    command = [compiled(tmp_path_factory, "marked"), "i", str(tmp_path / "read")]
    (tmp_path / "read").touch()
    (tmp_path / "input").write_text("abcdefgh")
    folder = tmp_path / "checkpoint"
    options = {"stdin": tmp_path / "input", "outdir": tmp_path / "out"}

    def seeks(scheme):
        return "seeking" in (tmp_path / "out" / scheme / "gem5.log").read_text()

    fresh = run_program(command, ["sp", "o3"], {}, **options).stats
    assert (seeks("sp"), seeks("o3")) == (True, False)
    assert fresh["sp"]["stores"] >= 3 * COUNT
    assert fresh["sp"]["persistent_stores"] == fresh["sp"]["persists"] == COUNT

    # Now o3 makes the fast-forward, and sp restores it in a later command.
    assert run(command, "o3", checkpoint=folder, **options) == fresh["o3"]
    output = tmp_path / "output"
    assert (
        run(command, "sp", checkpoint=folder, stdout=output, **options) == fresh["sp"]
    )
    assert (seeks("sp"), seeks("o3")) == (False, True)
    assert output.read_text() == f"before\nafter {sum(range(COUNT))} abcdefgh\n"
    assert sum(part.stat().st_size for part in folder.iterdir()) < 2**21

    with pytest.raises(InputError, match="made with --skip 0, not 5"):
        run(command, "sp", checkpoint=folder, skip=5, **options)
    with open(folder / "system.secure.pages", "ab") as pages:
        pages.write(b"\0")
    with pytest.raises(InputError, match="is damaged"):
        run(command, "sp", checkpoint=folder, **options)
    (tmp_path / "read").write_text("new")
    with pytest.raises(InputError, match="read, which has changed"):
        run(command, "sp", checkpoint=folder, **options)


def test_no_checkpoint_is_taken_that_would_truncate_a_file(marked, tmp_path):
    with pytest.raises(InputError, match="written is open for writing"):
        run([marked, "f", str(tmp_path / "written")], "sp", checkpoint=tmp_path / "new")
    assert [path.name for path in tmp_path.iterdir()] == ["written"]
    with pytest.raises(InputError, match="holds other files"):
        run([marked, "r"], "sp", checkpoint=tmp_path)


def test_a_program_that_changes_files_is_told_why_it_failed_later(marked, tmp_path):
    with pytest.raises(RunError, match=r"status 1; .* each scheme runs it again"):
        run_program([marked, "d", str(tmp_path / "new")], ["sp", "o3"], {})


def test_a_restored_run_matches_one_that_carried_on(tmp_path_factory, tmp_path):
    flags = ["-static", "-nostdlib", "-fno-stack-protector"]
    command = [compiled(tmp_path_factory, "stores", *flags), "c"]

    def timed(scheme, action, folder):
        script = PROGRAMS / "restore.py"
        found = report(tmp_path, script, scheme, action, tmp_path / folder, *command)
        assert found["status"] == 0
        return found

    def pair(scheme):
        return timed(scheme, "save", scheme), timed(scheme, "restore", scheme)

    def gap(runs):
        return abs(runs[1]["cycles"] / runs[0]["cycles"] - 1)

    carried, restored = ours = pair("sp")
    # Metadata was on chip, and the counter on its way to an overflow.
    assert carried["stats"]["counter_overflows"] > 0
    same = [name for name in carried["stats"] if name.endswith("_cache_misses")]
    for name in ("persists", "counter_overflows", "tree_updates", "nvm_writes", *same):
        assert restored["stats"][name] == carried["stats"][name], name
    stock = pair("stock")
    assert gap(ours) <= gap(stock), (ours, stock)

    other = timed("pipeline", "restore", "sp")["stats"]
    assert other["counter_overflows"] == carried["stats"]["counter_overflows"]
    assert other["cycles"] < carried["stats"]["cycles"]


def test_a_checkpoint_keeps_the_pages_above_those_that_were_freed(program, tmp_path):
    command = [program("systems/unmaps")]
    options = {"checkpoint": tmp_path / "kept", "stdout": tmp_path / "output"}
    found = []
    for _ in ("saves", "restores"):
        found.append(run(command, "sp", {"functional": True}, **options))
        assert options["stdout"].read_text() == f"{sum(range(65))}\n"
    assert found[0] == found[1]


def test_the_stack_of_every_thread_is_volatile(threads):
    stats = run([threads, "4", "stack"], "sp", IDEAL | {"cores": 4})
    assert stats["stores"] > 3.5 * STACK_STORES
    assert stats["persistent_stores"] < 0.1 * STACK_STORES


def test_instructions_are_counted_over_all_cores(threads):
    options = {"engine": "gem5", "warmup": "3K", "instructions": "5K", "cores": 3}
    results = secnvm.run([threads, "3"], "secure_wb", **options)
    # To drain, each other core commits one more.
    assert 5000 <= results["secure_wb"].metrics["instructions"] <= 5002


@pytest.mark.skipif(
    "GEM5_EXTRAS" not in os.environ,
    reason="GEM5_EXTRAS does not name a gem5 with these sources built in",
)
def test_extras_gives_the_statistics_of_the_plug_in(threads, monkeypatch):
    arguments = ([threads, "2"], ["sp", "coalescing"], {"cores": 2})
    # The environment is on the program's stack, so it must keep its length.
    binaries = (str(GEM5), os.environ["GEM5_EXTRAS"])
    found = []
    for binary, other in (binaries, binaries[::-1]):
        monkeypatch.setenv("GEM5", binary)
        monkeypatch.setenv("GEM5_EXTRAS", other)
        found.append(run_program(*arguments).stats)
    assert found[0] == found[1]


def test_more_threads_than_cores_is_explained(threads):
    with pytest.raises(
        RunError, match=r"status 3; .* more threads than there are cores"
    ):
        run([threads, "2"], "sp")


def test_replay_refuses_a_checkpoint():
    with pytest.raises(InputError, match="needs --engine gem5"):
        secnvm.run("gcc", checkpoint="folder")


def test_the_example_for_the_standard_library_runs(marked, tmp_path):
    done = gem5(tmp_path, ROOT / "configs/examples/standard_library.py", "sp", marked)
    assert re.search(rf"sp: {COUNT} persists in [\d,]+ cycles", done.stdout), (
        done.stderr
    )


def test_the_memory_works_behind_stock_caches_and_a_switch_of_cpus(threads, tmp_path):
    done = gem5(tmp_path, PROGRAMS / "own_board.py", threads, "2")
    assert "200 passes, which sum to 300" in done.stdout, done.stderr
    stats = json.loads(done.stdout.splitlines()[-1])
    assert stats["flushes"] == 2 * PASSES <= stats["epochs"]
