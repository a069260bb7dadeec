"""Under every scheme, two threads with a shared lock give their native output."""

from functools import partial

from suites import add_suite, assert_native_output, program, stats_in

from secnvm._native import nvmm

COMMAND = [program("threads"), "2"]
# Each thread takes the lock and flushes the counter this often.
PASSES = 100


def check(flushes, folder):
    assert_native_output(folder, COMMAND)
    stats = stats_in(folder)
    assert stats["persists"] >= stats["flushes"] == flushes


for scheme in nvmm.schemes():
    # The program then computes on what the model has decrypted.
    settings = ["--set=cores=2", "--set=functional=true"]
    ignored = nvmm.ignores_flushes(scheme, nvmm.default_params())
    add_suite(
        f"threads-{scheme}",
        [f"--scheme={scheme}", *settings, "--", *COMMAND],
        partial(check, 0 if ignored else 2 * PASSES),
    )
