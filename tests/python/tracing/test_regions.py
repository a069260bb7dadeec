"""gem5's operations as the edges of a region, and SIGTERM as its end."""

import subprocess

import pytest

import secnvm
from secnvm.tracing import tracer


def stores(workload):
    return secnvm.run(workload, "secure_wb")[0].metrics["persistent_stores"]


@pytest.mark.parametrize(
    ("steps", "expected", "warning"),
    [
        ("9r1", 100, ""),
        ("9b1e2", 100, ""),
        ("9b1edxf", 100, ""),
        ("9xD1c2D4", 300, ""),
        ("1ed2r3xf", 300, ""),
        ("b1r2d4", 300, "resets gem5's statistics"),
        ("b1eD2D", 100, ""),
        ("D1D2D4D", 100, "only the first is traced"),
        ("D1D2d", 100, "only the first is traced"),
        ("b1e2b4e", 100, "only the first is traced"),
    ],
)
def test_the_operations_mark_the_region(program, caplog, steps, expected, warning):
    assert stores([program("gem5_operations"), steps]) == expected
    assert warning in caplog.text
    assert bool(caplog.text) == bool(warning)


@pytest.mark.parametrize(
    ("steps", "error", "message"),
    [
        ("b1f", secnvm.RunError, "exit status 1"),
        ("b1q", secnvm.RunError, "of gem5's operations, only"),
    ],
)
def test_a_run_that_they_cannot_mark_is_refused(program, steps, error, message):
    with pytest.raises(error, match=message):
        stores([program("gem5_operations"), steps])


def test_a_program_that_runs_none_of_them_is_traced_whole(program, cli):
    command = ("run", "--scheme", "secure_wb", "--", program("gem5_operations"), "9")
    (record,) = cli.json(*command)
    assert record["metrics"]["persistent_stores"] > 900
    assert "traced whole" in " ".join(record["provenance"]["warnings"])
    assert "run it as: env " in cli.refuses(*command, input="")


def test_a_program_that_begins_no_region_is_traced_from_its_start(program, caplog):
    lookalike = program("gem5_operations", "-DOPERAND")
    assert stores([lookalike, "9r1"]) > 1000
    secnvm.trace(["env", program("gem5_operations"), "1d"], "/dev/null")
    assert "the trace ends where env dumps" in caplog.text


@pytest.mark.parametrize("way", ["default", "handler", "sigwait", "signalfd"])
def test_sigterm_keeps_the_trace_and_lets_a_server_shut_down(cli, program, way):
    command = cli.command("trace", "-o", "t", "--", program("server"), way)
    pipes = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=cli.folder, env=cli.env, **pipes) as process:
        try:
            assert "up\n" in iter(process.stderr.readline, "")
            process.terminate()
            said = process.stderr.read()
            assert process.wait(60) == 0, said
        finally:
            process.kill()
    assert "its trace ends there" in said
    assert ("down\n" in said) == (way != "default")
    assert stores(cli.folder / "t") == 100


def test_a_server_that_ignores_sigterm_still_leaves_its_trace(
    program, tmp_path, monkeypatch
):
    def is_up():
        return any(b"up\n" in file.read_bytes() for file in said.iterdir())

    monkeypatch.setattr(tracer, "_GRACE_SECONDS", 1.5)
    (said := tmp_path / "said").mkdir()
    server = [program("server"), "ignore"]
    assert secnvm.trace(
        server, tmp_path / "t", stdout=said / "out", stop=is_up
    ).terminated
    assert stores(tmp_path / "t") == 100
    with pytest.raises(secnvm.RunError, match="stopped with nothing recorded"):
        secnvm.trace(server, tmp_path / "early", stop=lambda: True, skip=10**6)
