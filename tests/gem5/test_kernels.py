"""Each persistent kernel gives its native output under every scheme.

The quick suites pair each scheme with one kernel; the long ones are all the rest.
"""

from functools import partial

from suites import add_suite, assert_native_output, stats_in

from secnvm import kernels
from secnvm._native import nvmm

SIZE = {"kernel_size": 50, "kernel_operations": 20}
# Small enough that lines leave the caches, and come back decrypted.
SETTINGS = ["l1=1KiB", "l2=2KiB", "llc=4KiB", "functional=true"]


def check(command, scheme, folder):
    assert_native_output(folder, command)
    stats = stats_in(folder)
    assert stats["fences"] >= SIZE["kernel_operations"]
    assert 0 < stats["persistent_stores"] < stats["stores"]
    if nvmm.ignores_flushes(scheme, nvmm.default_params()):
        assert stats["flushes"] == 0
    else:
        assert stats["persists"] > 0


for row, scheme in enumerate(nvmm.schemes()):
    for column, kernel in enumerate(kernels.TRANSACTIONAL):
        command = kernels.command(kernel, SIZE)
        options = [f"--scheme={scheme}", *(f"--set={each}" for each in SETTINGS)]
        add_suite(
            f"{kernel}-{scheme}",
            [*options, "--", *command],
            partial(check, command, scheme),
            long=row % len(kernels.TRANSACTIONAL) != column,
        )
