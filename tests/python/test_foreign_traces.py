"""Traces of other simulators, from the command line to the device's counts."""

import gzip
import json
import lzma
import shutil
import subprocess

import pytest

import secnvm
from secnvm.errors import InputError

IDEAL = {"device": "ideal", "ideal_metadata": True}


@pytest.fixture
def trace(tmp_path):
    def write(lines):
        (tmp_path / "t").write_text("".join(f"{line}\n" for line in lines))
        return tmp_path / "t"

    return write


def metrics(path, scheme="insecure", **options):
    return secnvm.run(path, scheme, **options)[0].metrics


@pytest.mark.parametrize(
    ("name", "reads", "writes"),
    [
        ("spec2006/403.gcc.gz", 45_675, 4_349),
        ("spec2006/444.namd.gz", 21_403, 2_861),
        ("spec2006/445.gobmk.gz", 107_852, 70_252),
        ("dram/dramsim3-example.trace.gz", 5_365, 33_009),
    ],
)
def test_public_traces_give_their_published_counts(root, name, reads, writes):
    path = root.parent / "shared/traces" / name
    if not path.exists():
        pytest.skip(f"{path} is absent")
    m = metrics(path)
    assert (m["nvm_reads"], m["nvm_writes"]) == (reads, writes)


def test_a_filtered_trace_bypasses_the_caches_and_the_output_says_so(cli, trace):
    path = trace(["999 4096 8192"] * 50)
    (record,) = cli.json("run", path, "--scheme", "sp")
    m, source = record["metrics"], record["provenance"]
    assert (m["instructions"], m["nvm_reads_data"], m["persists"]) == (50_000, 50, 50)
    assert m["tree_updates"] == 9 * 50
    assert (source["trace_format"], source["cache_filtered"]) == ("Ramulator CPU", True)
    assert "per-store persistency" in source["trace_notes"][0]
    assert "per-store persistency" in " ".join(cli.ok("run", path).split())


def test_a_miss_stops_the_core_once_the_window_is_full(trace):
    path = trace(f"999 {64 * i}" for i in range(1000))
    # Of each 1,000 instructions at 2 a cycle, 192 enter while the line takes its
    # 118 cycles through the caches.
    m = metrics(path, trace_ipc=2, **IDEAL)
    assert m["cycles"] == pytest.approx(1000 * ((1000 - 192) / 2 + 118), rel=0.001)


def test_misses_overlap_only_as_far_as_the_mshrs_allow(trace):
    path = trace(f"0 {64 * i}" for i in range(4000))
    m = metrics(path, mshrs=4, **IDEAL)
    assert m["cycles"] == pytest.approx(4000 / 4 * 118, rel=0.01)


def test_a_timed_trace_keeps_its_times_on_its_own_clock(trace):
    path = trace(f"{64 * i:#x} READ {10**9 + 100 * i}" for i in range(101))
    assert metrics(path, **IDEAL)["cycles"] == 10_000
    assert metrics(path, trace_clock_ghz=0.5, **IDEAL)["cycles"] == 80_000


def test_a_burst_is_held_back_and_drains(trace):
    path = trace(f"{64 * i:#x} WRITE 0" for i in range(500))
    m = metrics(path, "sp", **IDEAL)
    assert m["persists"] == m["nvm_writes_data"] == 500
    assert m["cycles"] == pytest.approx(500 * 9 * 40, rel=0.01)


def test_regions_cut_a_filtered_trace_exactly(trace):
    path = trace(f"9 {128 * i} {128 * i + 64}" for i in range(10_000))
    m = metrics(path, skip=50_005, warmup=1000, instructions=205)
    assert (m["instructions"], m["nvm_reads"], m["nvm_writes"]) == (205, 21, 21)
    with pytest.raises(InputError, match="ends after 100000"):
        metrics(path, skip=100_000)


def test_trace_level_decides_only_where_the_format_leaves_it_open(trace):
    path = trace(["ST 0x40", "LD 0x80"] * 10)
    cached = metrics(path, "sp")
    assert (cached["persists"], cached["nvm_reads_data"]) == (10, 2)
    assert metrics(path, trace_level="memory")["nvm_reads"] == 10
    with pytest.raises(InputError, match="trace_level=core does not fit"):
        metrics(trace(["0x40 READ 1"]), trace_level="core")


def test_a_filtered_trace_can_be_crashed_but_not_mixed(trace):
    path = trace(f"{64 * i:#x} WRITE {1000 * i}" for i in range(20))
    m = secnvm.crash(path, "sp", points=5)[0].metrics
    assert m["recovered"] == m["points"] == 5
    with pytest.raises(InputError, match="core of a mix"):
        secnvm.run(secnvm.mix(path, "gcc"), "sp", instructions=10)


@pytest.mark.parametrize("tool", ["cat", "gzip", "xz", "zstd"])
def test_a_compressed_trace_is_read_from_a_pipe(cli, trace, tool):
    path = trace(f"{i} W {4096 * i:#x} {'0' * 128} 0" for i in range(300))
    with open(path) as plain:
        packer = subprocess.Popen([tool], stdin=plain, stdout=subprocess.PIPE)
    with packer:
        done = subprocess.run(
            cli.command("run", "-", "--json", "--scheme", "insecure"),
            stdin=packer.stdout,
            env=cli.env,
            capture_output=True,
            check=True,
        )
    assert json.loads(done.stdout)[0]["metrics"]["nvm_writes"] == 300


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"0x40 READ 1\n0x80 ERASE 2\n", "t:2: unknown operation 'ERASE'"),
        (b"0x40 READ 1\n0x80 WRITE", "t:2: the file is cut short"),
        (b"1 64\n" + b"1" * 70_000, "t:2: the line is longer than 64 KiB"),
        (gzip.compress(b"1 64\n" * 99)[:20], "truncated, after byte 20"),
        (lzma.compress(b"\x01" + bytes(99)), "instruction 2, at byte 64"),
        (b"0x40 READ 0\n0x40 READ 18446744073709551615\n", "over 10^14 cycles"),
    ],
    ids=["operation", "cut", "long", "gzip", "champsim", "late"],
)
def test_a_bad_trace_exits_with_2_and_says_where(cli, content, message):
    (cli.folder / "t").write_bytes(content)
    assert message in cli.refuses("run", "./t")


def test_real_lackey_output_gives_valgrinds_own_count(tmp_path):
    if not shutil.which("valgrind"):
        pytest.skip("valgrind is absent")
    log = tmp_path / "lackey.log"
    options = ["--tool=lackey", "--trace-mem=yes", f"--log-file={log}"]
    subprocess.run(["valgrind", *options, "true"], check=True)
    total = next(x for x in log.read_text().splitlines() if "guest instrs:" in x)
    m = metrics(log, "sp")
    assert m["instructions"] == int(total.split()[-1].replace(",", ""))
    assert 0 < m["persistent_stores"] < m["stores"] / 2
