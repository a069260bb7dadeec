"""What a scheme costs beside time: space, cell writes and energy."""

import json

import pytest

import secnvm
from secnvm._native import nvmm
from secnvm.nvmm import released

MIB = 1 << 20
SIZES = ("counter", "mac", "tree", "scheme", "metadata")
# Above 2**21 counter blocks: 8**6 + ... + 8 + 1 nodes, and one for the ninth level.
TREE = ((8**7 - 1) // 7 + 1) * 64


@pytest.mark.parametrize(
    ("scheme", "params", "sizes"),
    [
        ("insecure", {}, [0, 0, 0, 0]),
        ("sp", {}, [128 * MIB, 1024 * MIB, TREE, 0]),
        ("sp", {"macs": "ecc", "tree": "none"}, [128 * MIB, 0, 0, 0]),
        ("sp", {"counters": "monolithic", "tree": "none"}, [1 << 30, 1 << 30, 0, 0]),
        ("o3", {"epoch_commit": "atomic"}, [128 * MIB, 1024 * MIB, TREE, 256 * MIB]),
    ],
)
def test_the_sizes_of_the_metadata_outlast_a_warm_up(
    store_trace, scheme, params, sizes
):
    m = secnvm.run(store_trace([0] * 4), scheme, warmup=2, **params)[0].metrics
    assert [m[f"{each}_bytes"] for each in SIZES] == [*sizes, sum(sizes)]
    assert isinstance(m["metadata_bytes"], int)


def test_only_aligned_metadata_makes_time_depend_on_capacity():
    def cycles(placement):
        options = {"instructions": "100K", "metadata_placement": placement}
        runs = (
            secnvm.run("gamess", "o3", baseline="o3", capacity=size, **options)
            for size in ("8GiB", "8200MiB", "8388612KiB")
        )
        return {each[0].metrics["cycles"] for each in runs}

    assert len(cycles("staggered")) == 1 < len(cycles("aligned"))


def test_persistent_bytes_hold_the_devices_write_queue(store_trace):
    def held(**params):
        done = secnvm.crash(store_trace([0]), "sp", **params)
        return done[0].metrics["persistent_bytes"]

    without = held(device="ideal")
    assert (held() - without, held(pcm_write_queue=8) - without) == (8192, 512)


def test_an_overflow_raises_the_amplification_of_a_persist(store_trace):
    m = secnvm.run(store_trace([0] * 128), "sp")[0].metrics
    # Each persist writes a line, a counter and a MAC; the overflow 63 lines, 8 MACs.
    writes = 3 * 128 + 63 + 8
    assert m["reencryption_writes"] == 63
    assert m["write_amplification"] == writes / (128 + 63) < 3
    assert m["persist_amplification"] == writes / 128 > 3


@pytest.mark.parametrize(
    ("device", "cells", "hottest"), [("ideal", 150, 50), ("pcm", 3, 1)]
)
def test_wear_counts_cell_writes_for_each_instruction(
    store_trace, device, cells, hottest
):
    for latency in (40, 400):
        done = secnvm.run(
            store_trace([0] * 50), "sp", device=device, mac_latency=latency
        )
        assert done[0].metrics["cell_writes"] == cells
        assert done[0].metrics["wear_per_minstr"] == hottest * 1e6 / 50


def test_each_use_of_the_cipher_and_each_hash_has_its_energy(store_trace):
    prices = {"aes_energy": 2, "hash_energy": 3}
    done = secnvm.run(store_trace([0] * 128), "sp,xts,insecure", **prices)
    # The line is read once. The overflow opens and seals 63 others.
    lines = 1 + 128 + 2 * 63
    # The first miss verifies nine levels, and each persist updates them.
    hashes = lines + 9 + 128 * 9
    m = done["sp"].metrics
    assert (m["aes_operations"], m["mac_operations"]) == (lines, lines)
    assert (m["aes_energy_nj"], m["hash_energy_nj"]) == (2 * lines, 3 * hashes)
    assert m["crypto_energy_nj"] == 2 * lines + 3 * hashes
    assert done["xts"].metrics["hash_energy_nj"] == 0
    assert done["xts"].metrics["aes_energy_nj"] > 0
    assert done["insecure"].metrics["crypto_energy_nj"] == 0


def test_a_slowdown_below_one_is_explained(tmp_path):
    trace = tmp_path / "flushes.trace"
    steps = (f"I 1\nS {a:#x} 8\nC {a:#x}\n" for a in [*range(0, 4096, 64)] * 8)
    trace.write_text("# secnvm-trace 1\n" + "".join(steps))

    def said(schemes, **options):
        return " ".join(str(secnvm.run(trace, schemes, **options)).split())

    text = said("insecure,secure_wb,o3")
    assert "below 1 for insecure: that protects less than secure_wb" in text
    assert "below 1 for o3: secure_wb is no lower bound" in text
    assert "below 1 for o3: that takes fewer cycles" in said("o3", baseline="sp")
    assert "below 1" not in said("secure_wb,o3", baseline="insecure")


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        ({"scheme": "leaf,sgx,sp"}, "the tree of leaf has fewer levels than the 9"),
        ({"scheme": "leaf", "tree_levels": "auto"}, ""),
        ({"scheme": "leaf", "baseline": "insecure"}, ""),
        ({"scheme": "sp", "flushes": 16}, "16 flushes or more to a fence"),
        ({"scheme": "o3", "flush": "explicit"}, ""),
        ({"scheme": "sgx", "tree_arity": 16}, "tree_arity has no effect"),
    ],
)
def test_an_unfair_comparison_is_pointed_out(options, warning, tmp_path, caplog):
    options = dict(options)
    lines = range(0, 64 * options.pop("flushes", 15), 64)
    steps = "".join(f"I 1\nS {a:#x} 8\nC {a:#x}\n" for a in lines)
    (tmp_path / "t").write_text(f"# secnvm-trace 1\n{steps}F\n")
    secnvm.run(tmp_path / "t", **options)
    assert [warning in each for each in caplog.messages] == [True] * bool(warning)


@pytest.mark.parametrize(
    ("store", "lines", "warning"), [("8", 0, "flushes nothing"), ("64 nt", 32, "")]
)
def test_only_non_temporal_stores_need_no_flush(
    store, lines, warning, tmp_path, caplog
):
    steps = "".join(f"I 1\nS {64 * n} {store}\n" for n in range(32))
    (tmp_path / "t").write_text(f"{steps}F\n")
    (record,) = secnvm.run(tmp_path / "t", "o3", flush="explicit")
    assert record.metrics["nontemporal_lines"] == record.metrics["persists"] == lines
    assert [warning in each for each in caplog.messages] == [True] * bool(warning)


def test_a_checkpoint_is_not_lost_among_the_fences_of_a_log(tmp_path, caplog):
    log = "I 1\nS 0 8\nC 0\nF\n" * 100
    runs = ("".join(f"C {64 * n}\n" for n in range(size)) for size in (15, 16, 40))
    (tmp_path / "t").write_text(log + "F\n".join(runs))
    (record,) = secnvm.run(tmp_path / "t", "o3")
    assert record.metrics["bulk_flushes"] == 16 + 40
    assert "16 flushes or more" in caplog.text


@pytest.mark.parametrize("samples", [None, 50])
def test_non_temporal_lines_hide_no_run_of_flushes(tmp_path, caplog, samples):
    def lines(form, count):
        return "".join(f"I 100\n{form.format(64 * n)}\n" for n in range(count))

    stream, short, long = lines("S {} 64 nt", 90), lines("C {}", 15), lines("C {}", 20)
    (tmp_path / "t").write_text(f"{stream}{short}F\n{long}F\n" * 100)
    (record,) = secnvm.run(tmp_path / "t", "o3", samples=samples)
    assert record.metrics["bulk_flushes"] == 100 * 20
    assert record.metrics["bulk_lines"] == 100 * (90 + 15 + 20)
    assert "16 flushes or more" in caplog.text


def test_a_scheme_without_epochs_needs_no_flush(tmp_path, caplog):
    (tmp_path / "t").write_text("I 1\nS 0 8\nF\n")
    secnvm.run(tmp_path / "t", "sp,leaf,o3", flush="explicit")
    (warning,) = (each for each in caplog.messages if "flushes nothing" in each)
    assert "no epoch of o3 persists" in warning


def test_a_gain_from_reads_that_the_wpq_serves_is_explained(tmp_path):
    (tmp_path / "t").write_text("I 1\nS 0 8\nC 0 clflushopt\nF\n" * 100)
    for baseline in ("insecure", "sp"):
        text = str(secnvm.run(tmp_path / "t", "pipeline", baseline=baseline))
        explained = "still in the WPQ" in " ".join(text.split())
        assert explained == (baseline == "insecure")


@pytest.mark.parametrize(
    ("manifest", "given", "placement"),
    [
        ({"format": 1}, None, "aligned"),
        ({"format": 1}, "staggered", "staggered"),
        ({"format": 1, "metadata_placement": "aligned"}, None, "staggered"),
        (None, None, "staggered"),
    ],
)
def test_only_an_earlier_releases_checkpoint_brings_its_placement(
    tmp_path, manifest, given, placement
):
    params = nvmm.default_params()
    if given:
        params.set("metadata_placement", given)
    if manifest:
        (tmp_path / "secnvm-checkpoint.json").write_text(json.dumps(manifest))
    released.follow_checkpoint(params, tmp_path)
    assert params.values()["metadata_placement"] == placement
