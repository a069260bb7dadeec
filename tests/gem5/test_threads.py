"""Under every scheme, two threads with a shared lock give their native output."""

from suites import add_suite, assert_native_output, program, stats_in

from secnvm._native import nvmm

COMMAND = [program("threads"), "2"]
# Each thread takes the lock and flushes the counter this often.
PASSES = 100


def check(folder):
    assert_native_output(folder, COMMAND)
    stats = stats_in(folder)
    assert stats["flushes"] == 2 * PASSES
    assert stats["persists"] >= 2 * PASSES


for scheme in nvmm.schemes():
    # The program then computes on what the model has decrypted.
    settings = ["--set=cores=2", "--set=functional=true"]
    add_suite(
        f"threads-{scheme}", [f"--scheme={scheme}", *settings, "--", *COMMAND], check
    )
