"""`--samples` against the same run in detail, and against closed forms."""

import random
import re

import pytest

import secnvm
from secnvm.figures.chart import chart, default_plots

# So that a few million instructions fill the caches and take many windows.
SMALL = {"l1": "4KiB", "l2": "16KiB", "llc": "64KiB", "mac_cache": "4KiB"}
FEW = {"samples": 500}
SCHEMES = "insecure,secure_wb,sp,coalescing,triad,sbmf,xts"


@pytest.fixture(scope="module")
def phased(tmp_path_factory):
    """Two million instructions that only compute, then as many with accesses."""
    chance = random.Random(1)
    forms = ["L {} 8", "L {} 8 dep=1", "S {} 8", "S 0x900000 8 stack", "S 0x40 8"]
    forms = 20 * forms + ["C {}", "C 0x900000", "F"]
    path = tmp_path_factory.mktemp("sampling") / "phased.trace"
    path.write_text(
        "I 2000000\n"
        + "".join(
            f"I {chance.randint(1, 39)}\n"
            + chance.choice(forms).format(8 * chance.randrange(16000))
            + "\n"
            for _ in range(100_000)
        )
    )
    return path


@pytest.fixture(scope="module")
def pair(phased):
    return [secnvm.run(phased, SCHEMES, **SMALL, **more) for more in ({}, FEW)]


def declared(kind):
    return {m["name"] for m in secnvm.catalog()["metrics"] if m["sampled"] == kind}


def test_each_metric_is_what_it_is_declared_to_be(pair):
    exact, warmed, absent = map(declared, ("exact", "warmed", "absent"))
    for whole, sampled in zip(*pair, strict=True):
        found = sampled.metrics
        assert found["detailed_instructions"] < found["instructions"] / 2
        assert whole.metrics.keys() - found.keys() == whole.metrics.keys() & absent
        for name in whole.metrics.keys() & exact:
            assert found[name] == whole.metrics[name], (whole.scheme, name)
        for name in whole.metrics.keys() & warmed - {"lifetime_s"}:
            close = pytest.approx(whole.metrics[name], rel=0.05, abs=3)
            assert found[name] == close, (whole.scheme, name)


def test_the_interval_holds_the_detailed_slowdown(pair):
    for whole, sampled in zip(*pair, strict=True):
        low, high = (sampled.metrics[f"slowdown_{end}"] for end in ("low", "high"))
        assert low <= whole.metrics["slowdown"] <= high < 1.3 * low
    assert pair[1]["secure_wb"].metrics["slowdown_high"] == 1


def test_the_interval_holds_the_detailed_slowdown_on_four_channels(phased, pair):
    whole, sampled = (
        secnvm.run(phased, "sp", channels=4, **SMALL, **more)[0].metrics
        for more in ({}, FEW)
    )
    assert sampled["slowdown_low"] <= whole["slowdown"] <= sampled["slowdown_high"]
    assert sampled["cell_writes"] == pytest.approx(whole["cell_writes"], rel=0.1)
    assert whole["cell_writes"] < 0.8 * pair[0]["sp"].metrics["cell_writes"]


def test_the_estimated_parts_add_up_to_the_cycles(pair):
    for record in pair[1]:
        parts = [v for k, v in record.metrics.items() if k.startswith("core_")]
        assert sum(parts) == pytest.approx(record.metrics["cycles"], abs=len(parts))


def test_the_phases_show_where_the_stores_are(pair):
    found = pair[1]["sp"].metrics
    assert [found[f"slowdown_phase_{n}"] for n in (1, 9)] == pytest.approx([1, 1])
    assert min(found[f"slowdown_phase_{n}"] for n in range(12, 21)) > 1.5


def test_a_burst_between_long_idle_stretches_takes_360_cycles_a_store(tmp_path):
    """The burst is a ten-thousandth of the instructions, and a fifth of the time."""
    path = tmp_path / "burst.trace"
    burst = "".join(f"I 1\nS {64 * (n % 512)} 8\n" for n in range(40_000))
    path.write_text(f"I 200000000\n{burst}I 200000000\n")
    (record,) = secnvm.run(path, "sp", samples=20_000, trace_ipc=8, mac_latency=40)
    assert record.metrics["cycles"] == pytest.approx(50e6 + 40_000 * 360, rel=0.02)


def test_a_run_too_short_to_sample_is_the_detailed_run():
    whole, sampled = (
        secnvm.run("gamess", instructions="30K", **more)
        for more in ({}, {"samples": 100_000})
    )
    for expected, record in zip(whole, sampled, strict=True):
        found = record.metrics
        assert found["cycles"] == expected.metrics["cycles"]
        assert found["slowdown_low"] == found["slowdown"] == found["slowdown_high"]


def test_a_warmup_is_not_counted(phased):
    cut = {"warmup": "3M", **SMALL}
    whole, sampled = (secnvm.run(phased, "o3", **cut, **m)[0] for m in ({}, FEW))
    for name in ("instructions", "llc_misses", "persistent_stores", "epochs"):
        assert sampled.metrics[name] == whole.metrics[name]


def test_a_result_depends_on_the_seed_and_on_no_other_scheme(phased, pair):
    alone, other = (
        secnvm.run(phased, "sp", **SMALL, **FEW, jobs=1, seed=seed)[0]
        for seed in (1, 2)
    )
    assert alone == pair[1]["sp"] == secnvm.repeat(alone)
    assert alone.metrics["cycles"] != other.metrics["cycles"]


def test_a_tiny_metadata_cache_is_pointed_out(phased):
    def warnings(**params):
        (record,) = secnvm.run(phased, "secure_wb", **FEW, **params)
        return " ".join(record.provenance["warnings"])

    assert "so small a bmt_cache," in warnings(bmt_cache="16KiB")
    assert "so small" not in warnings(bmt_cache="16KiB", metadata_cache="32KiB")


def test_a_scheme_that_only_inherits_its_warming_says_so(phased, stop_loss):
    whole, sampled = (
        secnvm.run(phased, "stop_loss", plugins=stop_loss, **SMALL, **more)[0]
        for more in ({}, FEW)
    )
    assert "only in the windows" in " ".join(sampled.provenance["warnings"])
    assert "wear_counter" not in sampled.metrics
    for name in ("slowdown", "nvm_writes_counter", "skipped_counters"):
        assert sampled.metrics[name] == pytest.approx(whole.metrics[name], rel=0.15)


def test_the_manuals_hook_gives_a_scheme_its_wear(phased, stop_loss, root, tmp_path):
    manual = (root / "docs/schemes.md").read_text()
    hook = re.search(r"## Sampled runs.*?```cpp\n(.*?)```", manual, re.S)[1]
    path = tmp_path / "hooked.cc"
    path.write_text(stop_loss.read_text().replace("  private:", f"{hook}  private:"))
    whole, sampled = (
        secnvm.run(phased, "stop_loss", plugins=path, **more)[0] for more in ({}, FEW)
    )
    for name in ("wear_counter", "nvm_writes_counter"):
        assert sampled.metrics[name] == whole.metrics[name]


def sparse_stores(path, count, gap):
    with path.open("a") as file:
        file.writelines(f"I {gap}\nS {64 * (n % 900)} 8\n" for n in range(count))
    return path


def test_queues_that_take_many_leads_to_fill_are_carried_over(tmp_path):
    """A store every 300 cycles, of which sp takes one every 360."""
    path = sparse_stores(tmp_path / "steady.trace", 50_000, 300)
    (record,) = secnvm.run(path, "sp", trace_ipc=1, **FEW)
    assert record.metrics["slowdown"] == pytest.approx(360 / 300, rel=0.02)


def test_a_lead_grows_to_take_short_overloads_and_one_too_short_is_pointed_out(
    tmp_path,
):
    """Each busy phase overflows the queues, which take eight cells to fill."""
    path = tmp_path / "bursts.trace"
    for _ in range(150):
        sparse_stores(path, 500, 200)
        sparse_stores(path, 1, 100_000)
    whole, auto, leadless = (
        secnvm.run(path, "sp", trace_ipc=1, **more)[0]
        for more in ({}, {"samples": "auto"}, {"samples": 2000, "sample_lead": 0})
    )
    true = whole.metrics["slowdown"]
    assert auto.metrics["slowdown"] == pytest.approx(true, rel=0.03)
    assert auto.metrics["slowdown_low"] < true < auto.metrics["slowdown_high"]
    assert "raise sample_lead" in " ".join(leadless.provenance["warnings"])


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("lull", [40_000, 100_000])
def test_bursts_that_keep_a_long_queue_busy_take_360_cycles_a_store(
    tmp_path, lull, seed
):
    """sp needs 108,000 cycles for a burst, which is more than lie between two."""
    burst = "".join(f"I 2\nS {64 * line} 8\n" for line in range(300))
    path = tmp_path / "bursts.trace"
    path.write_text(1000 * f"I {lull}\n{burst}")
    options = {"trace_ipc": 1, "wpq_entries": 256, "charge_overflow": False}
    (record,) = secnvm.run(path, "sp", seed=seed, **options, **FEW)
    assert record.metrics["cycles"] == pytest.approx(1000 * 300 * 360, rel=0.03)


def test_the_flushes_of_a_sync_get_windows(tmp_path):
    """They have no instructions, and most find their line clean."""
    path = tmp_path / "flushes.trace"
    flushes = "".join(f"C {64 * n}\n" for n in range(40_000))
    path.write_text(f"I 20000000\n{flushes}I 20000000\n")
    whole, sampled = (
        secnvm.run(path, "secure_wb", **more)[0] for more in ({}, {"samples": 2000})
    )
    assert sampled.metrics["cycles"] == pytest.approx(whole.metrics["cycles"], rel=0.01)


@pytest.mark.parametrize(
    "ending", ["", "F\n" + 99 * "I 1\nS 0 8\n" + "I 9000000\n"], ids=["last", "fenced"]
)
def test_one_huge_epoch_is_paid_for_or_pointed_out(tmp_path, ending):
    path = tmp_path / "epoch.trace"
    stores = "".join(f"I 300\nS {64 * n} 8\n" for n in range(30_000))
    path.write_text(stores + ending)
    whole, sampled = (
        secnvm.run(path, "o3", epoch_size=0, fence="durable", **more)[0]
        for more in ({}, FEW)
    )
    assert whole.metrics["slowdown"] > 1.05
    if ending:
        assert "in bursts" in " ".join(sampled.provenance["warnings"])
    else:
        expected = pytest.approx(whole.metrics["slowdown"], rel=0.02)
        assert sampled.metrics["slowdown"] == expected


def test_the_parts_of_a_warmed_count_add_up_to_it(pair):
    for record in pair[1]:
        m = record.metrics
        parts = m["cell_writes"] + m["pcm_merged_writes"]
        assert parts == pytest.approx(m["nvm_writes"], abs=1)
        assert m["pcm_bank_writes"] <= m["cell_writes"]
        assert m["pcm_row_hits"] <= m["pcm_bank_reads"] + m["pcm_bank_writes"]


def test_traffic_that_the_windows_miss_keeps_its_latency_and_is_pointed_out(tmp_path):
    path = tmp_path / "rare.trace"
    start = "".join(f"I 1000\nL {4096 * n} 8\n" for n in range(10))
    burst = "".join(f"I 1\nS {4096 * n} 8\n" for n in range(10, 60))
    path.write_text(f"{start}I 50000000\n{burst}I 50000000\n")
    (record,) = secnvm.run(path, "sp", samples=50)
    assert record.metrics["nvm_reads"] > 100
    # No read of a bank is quicker than its row takes to open.
    assert record.metrics["pcm_read_latency_mean"] > 55 * 4
    assert "missed most of the device" in " ".join(record.provenance["warnings"])


@pytest.mark.parametrize("step", ["S 0 8", "L {} 8"])
def test_a_little_traffic_in_the_windows_does_not_hide_a_missed_burst(tmp_path, step):
    burst = "".join(f"I 1\n{step.format(4096 * n)}\n" for n in range(100))
    (tmp_path / "t").write_text(f"I 1\nS 0 8\nI 50000000\n{burst}I 50000000\n")
    (record,) = secnvm.run(tmp_path / "t", "sp", samples=50)
    assert "missed most of the device" in " ".join(record.provenance["warnings"])


def test_a_sampled_part_of_a_trace_is_still_one_window(phased):
    (record,) = secnvm.run(phased, "sp", instructions="3M", **FEW)
    assert "all of it without --skip" in " ".join(record.provenance["warnings"])


def synced(addresses, gap):
    """A store to each, `gap` instructions apart, then their flushes and a fence."""
    stores = "".join(f"I {gap}\nS {a} 8\n" for a in addresses)
    return stores + "".join(f"C {a}\n" for a in addresses) + "F\n"


@pytest.mark.parametrize("samples", [1000, 2000, 4000])
def test_syncs_whose_persists_outlast_a_window_are_pointed_out(tmp_path, samples):
    """The more windows, the likelier that one sees a fence but not what follows."""
    path = tmp_path / "syncs.trace"
    path.write_text(synced(range(0, 64 * 3000, 64), 400) * 40)
    options = {"flush": "explicit", "fence": "durable", "baseline": "insecure"}
    whole, sampled = (
        secnvm.run(path, "o3", epoch_size=0, **options, **more)[0]
        for more in ({}, {"samples": samples})
    )
    warnings = " ".join(sampled.provenance["warnings"])
    assert "as at a sync" in warnings
    low, high = (sampled.metrics[f"slowdown_{end}"] for end in ("low", "high"))
    assert low <= whole.metrics["slowdown"] <= high or "in bursts" in warnings


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_no_large_sync_falls_between_two_windows(tmp_path, seed):
    log = "".join(f"I 4000\nS {64 * n} 8\nC {64 * n}\nF\n" for n in range(3000))
    table = synced(range(1 << 20, 2 << 20, 64), 4)
    (tmp_path / "t").write_text((log + table) * 3 + log)
    whole, sampled = (
        secnvm.run(tmp_path / "t", "o3", flush="explicit", seed=seed, **more)[0].metrics
        for more in ({}, {"samples": 100})
    )
    assert sampled["detailed_instructions"] < whole["instructions"] / 3
    for name in ("slowdown", "stall_cycles", "persist_latency_mean", "root_updates"):
        assert sampled[name] == pytest.approx(whole[name], rel=0.05), name


def test_a_large_sync_stays_in_its_own_phase(tmp_path):
    table = synced(range(0, 1 << 20, 64), 4)
    (tmp_path / "t").write_text(f"I 5000000\n{table}I 5000000\n")
    (record,) = secnvm.run(tmp_path / "t", "o3", flush="explicit", samples=100)
    idle = [record.metrics[f"slowdown_phase_{part}"] for part in range(12, 20)]
    assert idle == pytest.approx([1] * 8, abs=0.01)


def test_sparse_flushes_with_no_fence_are_no_large_sync(tmp_path):
    (tmp_path / "t").write_text("I 40000\nC 0\n" * 3000)
    (record,) = secnvm.run(tmp_path / "t", "o3", samples=100)
    assert record.metrics["detailed_instructions"] < record.metrics["instructions"] / 10


def test_rare_syncs_are_pointed_out_whichever_scheme_comes_first(tmp_path):
    (tmp_path / "t").write_text(synced(range(0, 4096 * 200, 4096), 11000) * 10)
    records = secnvm.run(tmp_path / "t", "eadr,sp", samples=50)
    assert "as at a sync" in " ".join(records[0].provenance["warnings"])


def test_a_log_that_syncs_often_gets_its_own_writes_in_the_devices_queue(tmp_path):
    def commit(first):
        lines = [64 * n for n in range(first, first + 14)]
        appends = "".join("I 260\n" + f"S {line} 8\n" * 4 for line in lines)
        flushes = "".join(f"C {line}\n" for line in lines)
        return f"{appends}{flushes}F\nI 9\nS 0 8\nC 0\nF\n"

    (tmp_path / "t").write_text("".join(map(commit, range(1, 80_000, 14))))
    (whole,), (sampled,) = (
        secnvm.run(tmp_path / "t", "o3", samples=samples) for samples in (None, 400)
    )
    for name, error in (("cycles", 0.02), ("cell_writes", 0.05)):
        assert sampled.metrics[name] == pytest.approx(whole.metrics[name], rel=error)


def test_a_stream_of_stores_finds_its_own_writes_in_the_devices_queue(tmp_path):
    """Those of an earlier window would lie in another bank, and drain beside them."""
    path = tmp_path / "stream.trace"
    path.write_text("".join(f"I 80\nS {64 * n} 8\n" for n in range(400_000)))
    whole, sampled = (
        secnvm.run(path, "secure_wb", store_buffer=4, **more)[0] for more in ({}, FEW)
    )
    assert sampled.metrics["cycles"] == pytest.approx(whole.metrics["cycles"], rel=0.01)


@pytest.mark.parametrize(
    ("params", "slow"),
    [
        ({"pcm_twp": 60}, True),
        ({"pcm_page_policy": "close"}, True),
        ({"pcm_twr": 100, "pcm_trrd": 6}, False),
    ],
)
def test_a_slow_device_is_pointed_out(phased, params, slow):
    (record,) = secnvm.run(phased, "sp", params=params, **FEW)
    assert (
        "slower than the default" in " ".join(record.provenance["warnings"])
    ) == slow


def test_the_devices_mean_latency_is_estimated(pair):
    for whole, sampled in zip(*pair, strict=True):
        name = "pcm_read_latency_mean"
        assert sampled.metrics[name] == pytest.approx(whole.metrics[name], rel=0.25)


def test_long_runs_of_non_temporal_lines_are_pointed_out_too(tmp_path):
    stream = "".join(f"I 11000\nS {64 * n} 64 nt\n" for n in range(200))
    (tmp_path / "t").write_text(f"{stream}F\n" * 10)
    (record,) = secnvm.run(tmp_path / "t", "o3", samples=50)
    warnings = " ".join(record.provenance["warnings"])
    assert "as at a sync" in warnings
    assert "one at a time" not in warnings


def test_warming_counts_an_epoch_that_has_only_evicted_lines(tmp_path):
    """The flush is of a clean line, and its fence seals what was evicted before."""
    evict = "".join(f"I 1\nS {(1 << 20) + 64 * n} 8\n" for n in range(2000))
    (tmp_path / "t").write_text("I 1\nS 0 8\n" + f"{evict}I 400000\nC 0\nF\n" * 40)
    for more in ({}, FEW):
        (record,) = secnvm.run(tmp_path / "t", "o3", flush="explicit", **SMALL, **more)
        assert record.metrics["epochs"] == 40


def test_the_table_shows_the_interval_and_what_is_absent(cli, phased):
    printed = cli.ok(
        *("run", phased, "--samples", "auto", "--scheme", "sp,o3"),
        *("--set", "epoch_commit=atomic"),
    )
    assert re.search(r"^sp .*x +±[\d.]+% ", printed, re.M)
    assert "windows" in printed
    assert "/Minstr" not in printed
    assert re.search(r"^sp .* counter +[\d,]+ +[\d,.]+ *$", printed, re.M)
    assert re.search(r"^o3 .* - +- +[\d,.]+ *$", printed, re.M)


def test_a_study_draws_intervals_and_phases(phased, tmp_path):
    study = tmp_path / "study.toml"
    study.write_text(f'workloads = ["{phased}"]\nschemes = ["sp"]\nsamples = 500\n')
    sweep = secnvm.sweep(study, tmp_path / "out")
    bars, phases = (chart(sweep, each) for each in default_plots(sweep)[:2])
    (row,), (bar,) = sweep.rows, bars.panels[0].values["sp", "slowdown"]
    assert bar.mean + bar.margin == pytest.approx(row["slowdown_high"])
    assert len(phases.labels) == 20


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"samples": "many"}, "auto or a whole number from 50"),
        ({"functional": True}, "functional=true needs every access"),
        ({"cores": 2}, "runs one core"),
        ({"workload": secnvm.mix("gamess", "gcc")}, "not a mix"),
    ],
)
def test_what_cannot_be_sampled_is_refused(options, message):
    with pytest.raises(secnvm.InputError, match=message):
        secnvm.run(**{"workload": "gamess", "samples": "auto", **options})


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"instructions": "2500K", **SMALL}, ["one window"]),
        ({"skip": "3M", **SMALL}, ["cold"]),
        ({"instructions": "1M"}, ["wrote nothing back", "one window"]),
        (SMALL, []),
    ],
)
def test_a_window_points_to_samples(phased, options, expected):
    warnings = secnvm.run(phased, "insecure", **options)[0].provenance["warnings"]
    assert len(warnings) == len(expected)
    for warning, words in zip(warnings, expected, strict=True):
        assert words in warning
        assert "--samples auto" in warning
