"""The costs of `secnvm disk`: hashing, AES-GCM and I/O on one scratch file."""

import errno
import fcntl
import itertools
import logging
import mmap
import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from secnvm._native import block
from secnvm.calibration import Bench
from secnvm.errors import InputError, RunError
from secnvm.hosts import Cost
from secnvm.progress import Progress

SCRATCH_BYTES = 64 << 20
_HASH_SIZES = [64 << doubling for doubling in range(7)]
_IO_KIB = (4, 16, 32, 64, 256, 1024)
_CALLS = 200
_LEAST_SAMPLES = 15


def measure(bench: Bench) -> list[Cost]:
    if bench.folder is None:
        logging.getLogger(__name__).warning(
            "no folder is named, so the device's costs are those of dmt-paper"
        )
    costs = [] if bench.folder is None else _device(bench, bench.folder)
    hashes = ",".join(
        f"{size}:{_median(bench, partial(block.time_hash, size, _CALLS))}"
        for size in _HASH_SIZES
    )
    aead = _median(bench, partial(block.time_aead, _CALLS))
    costs += [
        Cost("hash_us", hashes, "HMAC-SHA-256 by libcrypto, as bytes:microseconds."),
        Cost("aead_us", aead, "AES-128-GCM of 4 KiB by libcrypto."),
    ]

    paper = block.default_params()
    block.resolve_params(paper)
    measured = {cost.name: cost for cost in costs}
    return [
        measured.get(spec.name)
        or Cost(spec.name, paper.values()[spec.name], "Not measured: as in dmt-paper.")
        for spec in block.cost_specs()
    ]


def _median(bench: Bench, sample: Callable[[], float]) -> float:
    """The median, because another process may interrupt any one sample."""
    deadline = time.monotonic() + bench.seconds
    samples = [sample() for _ in range(_LEAST_SAMPLES)]
    while time.monotonic() < deadline:
        samples.append(sample())
    return round(statistics.median(samples), 3)


def _device(bench: Bench, folder: Path) -> list[Cost]:
    try:
        # It has no name, so not even a killed process leaves it behind.
        scratch = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}") from None
    # O_DIRECT needs aligned memory.
    with scratch, mmap.mmap(-1, max(_IO_KIB) << 10) as buffer:
        try:
            return _time_io(bench, scratch.fileno(), buffer)
        except OSError as error:
            raise RunError(
                f"cannot use a scratch file of {SCRATCH_BYTES >> 20} MiB in {folder}: "
                f"{error.strerror}"
            ) from None


def _time_io(bench: Bench, file: int, buffer: mmap.mmap) -> list[Cost]:
    draw = random.Random(1)
    buffer.write(draw.randbytes(len(buffer)))
    for offset in range(0, SCRATCH_BYTES, len(buffer)):
        os.pwrite(file, buffer, offset)
    os.fsync(file)
    how = "direct" if _bypass_cache(file) else "through the page cache"

    def transfer(call: Callable[..., int], kib: int) -> float:
        offset = draw.randrange(SCRATCH_BYTES // (kib << 10)) * (kib << 10)
        with memoryview(buffer)[: kib << 10] as view:
            return _microseconds(partial(call, file, [view], offset))

    def flush() -> float:
        transfer(os.pwritev, 4)
        return _microseconds(partial(os.fdatasync, file))

    costs = []
    for kind, call in (("read", os.preadv), ("write", os.pwritev)):
        bench.report(Progress(f"timing {kind}s"))
        times = {kib: _median(bench, partial(transfer, call, kib)) for kib in _IO_KIB}
        if any(less > 1.5 * more for less, more in itertools.pairwise(times.values())):
            logging.getLogger(__name__).warning(
                f"larger {kind}s took less time than smaller ones, so the host is "
                "probably busy; measure again, or with more --seconds"
            )
        curve = ",".join(f"{kib}KiB:{spent}" for kib, spent in times.items())
        note = f"Random {kind}s of a scratch file, one at a time, {how}."
        costs.append(Cost(f"device_{kind}_us", curve, note))
    note = "fdatasync after one write."
    return [*costs, Cost("device_flush_us", _median(bench, flush), note)]


def _bypass_cache(file: int) -> bool:
    try:
        fcntl.fcntl(file, fcntl.F_SETFL, os.O_DIRECT)
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
        logging.getLogger(__name__).warning(
            "this file system has no direct I/O, so the times are the page cache's"
        )
        return False
    return True


def _microseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter_ns()
    work()
    return (time.perf_counter_ns() - start) / 1000
