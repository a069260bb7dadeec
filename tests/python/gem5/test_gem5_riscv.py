"""RISC-V in gem5. These skip unless it was built with that ISA."""

import subprocess

import pytest

import secnvm
from secnvm import kernels
from secnvm.gem5 import run_program

IDEAL = {"device": "ideal", "ideal_metadata": True, "charge_overflow": False}
# Of each thread in flushes.c, with a fence after every fourth.
PASSES = 200
KERNEL = {"kernel_size": 50, "kernel_operations": 20}


def test_each_store_persists_in_order(riscv):
    command = [riscv("systems/flushes"), "n"]
    (record,) = secnvm.run(command, "sp", engine="gem5", params=IDEAL, baseline="sp")
    assert record.metrics["persists"] == PASSES
    assert record.metrics["cycles"] == pytest.approx(PASSES * 9 * 40, rel=0.02)


@pytest.mark.parametrize("kind", "wo")
def test_flushes_and_fences_make_epochs(riscv, kind):
    params = {"flush": "explicit", "epoch_size": 0}
    done = run_program([riscv("systems/flushes"), kind], ["o3", "leaf"], params)
    assert done.stats["o3"]["epochs"] == PASSES / 4
    for stats in done.stats.values():
        assert stats["flushes"] == stats["persists"] == PASSES


@pytest.mark.parametrize("kind", "wl")
def test_two_cores_compute_on_one_encrypted_line(riscv, tmp_path, kind):
    command = [riscv("systems/flushes"), kind, "2"]
    params, output = {"cores": 2, "functional": True}, tmp_path / "output"
    stats = run_program(command, ["sp"], params, stdout=output).stats["sp"]
    assert output.read_text() == f"{PASSES} {PASSES}\n"
    assert stats["persists"] == stats["persistent_stores"] == 2 * PASSES


def test_a_kernel_gives_its_output_and_always_recovers(riscv, tmp_path):
    command, output = kernels.command("btree", KERNEL, isa="riscv"), tmp_path / "output"
    params = {"l1": "1KiB", "l2": "2KiB", "llc": "4KiB"}
    options = {"engine": "gem5", "baseline": "sp", "stdout": output}
    (record,) = secnvm.crash(command, "sp", params=params, **options)
    assert output.read_bytes() == subprocess.check_output(
        kernels.command("btree", KERNEL)
    )
    assert record.metrics["recovered"] == record.metrics["points"] > 50


def test_the_library_orders_the_stores_of_its_o3_cores(gem5, riscv):
    found = gem5.report(
        "systems/board.py", "--isa=RISCV", riscv("systems/flushes"), "w"
    )
    assert found["persists"] == PASSES
    assert "needsTSO" in found["log"]


@pytest.mark.parametrize(
    "options",
    [
        ["--cpu=RiscvTimingSimpleCPU", "--scheme=o3"],
        ["--cpu=RiscvTimingSimpleCPU", "--scheme=leaf", "--alone"],
        ["--cpu=RiscvMinorCPU", "--scheme=secure_wb", "--alone"],
    ],
)
def test_a_bare_metal_program_runs_in_full_system(gem5, riscv, options):
    flags = ("-nostdlib", "-static", "-Wl,-N,-Ttext=0x80000000,--build-id=none")
    options += ["--bare-metal", "--set=functional=true"]
    found = gem5.report(
        "systems/plain.py", *options, riscv("systems/bare_metal", *flags)
    )
    assert found["cause"] == "m5_exit instruction encountered"
    assert found["persists"] == 100


def test_markers_are_refused_under_gem5s_own_workload(gem5, riscv):
    options = ("--cpu=RiscvTimingSimpleCPU", "--scheme=leaf", "--alone")
    log = gem5.refuses("systems/plain.py", *options, riscv("systems/flushes"), "w")
    assert "workload SecureEmuLinux()" in log


def test_a_dynamic_program_is_refused(riscv):
    with pytest.raises(secnvm.InputError, match="link it with -static"):
        run_program([riscv("systems/flushes", "-pthread")], ["sp"], {})
