"""A warning goes to standard error, and into the records of its run."""

import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import secnvm

PREFIX = "secnvm: warning: "


@pytest.mark.parametrize(
    "words",
    [
        ["run", "gcc", "--instructions=1k", "--set=trace_ipc=3"],
        ["crash", "gcc", "--instructions=1k", "--at=9999999"],
        ["disk", "uniform", "--set=ios=10", "--set=speed=2"],
        ["kv", "ycsb-a", "--set=records=1k", "--set=operations=1k"],
    ],
    ids=lambda words: words[0],
)
def test_each_record_holds_what_standard_error_said(cli, words):
    done = cli(*words, "--json")
    lines = [line for line in done.stderr.splitlines() if "Never taken" not in line]
    said = sorted(line.removeprefix(PREFIX) for line in lines)
    assert done.returncode == 0 and said
    for record in json.loads(done.stdout):
        assert record["provenance"]["warnings"] == said


def test_runs_in_threads_keep_their_own_warnings():
    def warnings(params):
        (got,) = secnvm.run("gcc", "sp", instructions="100k", params=params)
        return len(got.provenance["warnings"])

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(warnings, [{}, {"trace_ipc": 3}] * 2)) == [0, 1, 0, 1]


def test_a_warning_from_a_thread_of_a_mix_is_kept(tmp_path):
    path = tmp_path / "t"
    path.write_bytes(4 * (0x401000).to_bytes(64, "little") + bytes(64))
    (got,) = secnvm.run(secnvm.mix(path, path), "sp")
    assert any("at address 0" in each for each in got.provenance["warnings"])


def test_warnings_change_neither_equality_nor_the_table():
    first, second = results = secnvm.run("gcc", "sp,o3", instructions=1000)
    warned = replace(second, provenance=second.provenance | {"warnings": ["!"]})
    assert warned == second != first
    assert str(secnvm.Results([first, warned])) == str(results)


def test_a_script_that_sets_up_no_logging_still_sees_them(cli):
    script = "import secnvm; secnvm.run('gcc', 'sp', instructions=1000, trace_ipc=3)"
    done = subprocess.run(
        [sys.executable, "-c", script], env=cli.env, capture_output=True, text=True
    )
    assert done.stderr.count("trace_ipc has no effect") == 1


def test_a_pool_of_processes_can_be_given_the_function():
    assert pickle.loads(pickle.dumps(secnvm.run)) is secnvm.run


def test_a_sweep_says_a_warning_once_and_keeps_it_in_each_row(tmp_path, caplog):
    study = tmp_path / "study.toml"
    study.write_text('workloads = ["gcc", "milc"]\ninstructions = 1000')
    done = secnvm.sweep(study, tmp_path, schemes="sp", params={"trace_ipc": 3}, jobs=1)
    assert caplog.text.count("trace_ipc has no effect") == 1
    assert "other workloads share 1 of" in caplog.text
    assert ["trace_ipc has no" in row["message"] for row in done.rows] == [True] * 2
    assert "were kept" not in caplog.text
    secnvm.sweep(study, tmp_path, schemes="sp", params={"trace_ipc": 3}, jobs=1)
    assert "2 of the runs that were kept had warnings" in caplog.text
