"""What a user asks for either counts, or is pointed out."""

import pytest

import secnvm


@pytest.mark.parametrize("name", ["kernel_size", "profile_ipc", "sample_lead"])
def test_a_trace_points_out_parameters_of_other_runs(store_trace, caplog, name):
    trace = store_trace([0])
    usual = secnvm.run(trace, "sp")[0]
    secnvm.run(trace, "sp", params=usual.params)
    assert not caplog.text
    assert secnvm.run(trace, "sp", params={name: 5})[0].metrics == usual.metrics
    assert f"{name} has no effect" in caplog.text


@pytest.mark.parametrize(
    ("name", "value", "reader", "other"),
    [
        ("osiris_n", 8, "osiris", "sp"),
        ("update_order", "sequential", "leaf", "o3"),
        # xts declares it, but has no tree.
        ("update_order", "sequential", "leaf", "xts"),
        ("epoch_size", 4, "o3", "sp"),
        ("ett_entries", 1, "o3", "pipeline"),
        ("flush", "explicit", "coalescing", "sp"),
        ("persist_latency", 500, "sp", "osiris"),
        # coalescing inherits it from o3.
        ("epoch_commit", "atomic", "coalescing", "pipeline"),
    ],
)
def test_a_parameter_needs_a_scheme_that_reads_it(
    store_trace, caplog, name, value, reader, other
):
    trace, params = store_trace([0, 64]), {name: value}
    secnvm.run(trace, [other, reader], params=params)
    secnvm.run(trace, other, baseline=reader, params=params)
    assert "no effect" not in caplog.text
    (usual,), (changed,) = (secnvm.run(trace, other, params=p) for p in ({}, params))
    assert changed.metrics == usual.metrics
    assert f"{name} has no effect on {other}" in caplog.text


@pytest.mark.parametrize(
    ("name", "value", "options"),
    [
        ("pcm_twr", 300, {"scheme": "sp", "device": "ideal"}),
        ("tree_levels", 12, {"scheme": "xts", "baseline": "insecure"}),
        ("address_space", "shared", {"scheme": "sp"}),
    ],
)
def test_a_parameter_needs_the_part_that_it_is_for(
    store_trace, caplog, name, value, options
):
    trace = store_trace([0, 64])
    (usual,) = secnvm.run(trace, **options)
    assert "no effect" not in caplog.text
    assert (
        secnvm.run(trace, params={name: value}, **options)[0].metrics == usual.metrics
    )
    assert f"{name} has no effect" in caplog.text


def test_trace_ipc_needs_a_workload_that_is_no_profile(store_trace, caplog):
    both = secnvm.mix("gamess", store_trace(range(100)))
    secnvm.run(both, "sp", instructions=100, trace_ipc=1, profile_ipc=1)
    assert "no effect" not in caplog.text
    secnvm.run("gamess", "sp", instructions=100, trace_ipc=1)
    assert "trace_ipc has no effect" in caplog.text


def test_a_crash_that_tests_little_says_so(store_trace, tmp_path, caplog):
    trace = store_trace([0, 64])
    secnvm.crash(trace, "sp", at=100)
    assert not caplog.text
    secnvm.crash(trace, "sp", at="1M", points=7)
    assert "before the crash at 1000000" in caplog.text
    assert "crash_points has no effect" in caplog.text
    (tmp_path / "loads").write_text("I 1\nL 0x1000 8\n")
    secnvm.crash(tmp_path / "loads", "sp")
    assert "proves little" in caplog.text


def test_disk_points_out_what_it_does_not_use(tmp_path, caplog):
    secnvm.disk("uniform", "dmt", ios=5, io_size="4K", policy="batch", batch_size=2)
    assert "no effect" not in caplog.text
    log = tmp_path / "fio.log"
    log.write_text("fio version 2 iolog\n/d add\n/d open\n/d write 0 4096\n")
    secnvm.disk(log, "dmt", io_size="4K", batch_size=2)
    assert "io_size has no effect on a trace" in caplog.text
    assert "batch_size has no effect without policy=batch" in caplog.text
    secnvm.disk(log, "balanced", splay_probability=0.5)
    assert "splay_probability has no effect without the scheme dmt" in caplog.text
    secnvm.disk(log, "dmt", functional=True, attack="corrupt")
    assert "never struck dmt" in caplog.text


def test_words_after_two_dashes_are_not_dropped(cli):
    small = ("--set", "ios=1", "--scheme", "plain")
    assert "seed=2" in cli.refuses("disk", "uniform", *small, "--", "--set", "seed=2")
    assert cli.json("disk", *small, "--", "uniform")[0]["workload"] == "uniform"


def test_too_many_persists_are_refused_by_the_name_that_was_typed():
    with pytest.raises(secnvm.InputError, match=r"^persists .* 1 to 1000000"):
        secnvm.timeline("gamess", persists="2M")


def test_a_quoted_study_version_is_explained(cli, tmp_path):
    (tmp_path / "s.toml").write_text('version = "1"\nworkloads = ["gcc"]\n')
    assert "without quotes" in cli.refuses("sweep", "s.toml", "-o", "out")


def test_a_trace_without_instructions_explains_its_zeros(tmp_path, caplog):
    (tmp_path / "stores").write_text("S 0x1000 8\n")
    assert secnvm.run(tmp_path / "stores", "sp")[0].metrics["persists"] == 1
    assert "only I lines" in caplog.text
