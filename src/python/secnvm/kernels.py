"""The built-in kernels: their programs, their pools and recovery.

`params` is always a mapping such as a record's. Of it, only PARAMS and `seed`
matter, and one that is absent has its default.
"""

import platform
import subprocess
import tempfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from secnvm._native import nvmm
from secnvm.building import cache
from secnvm.building.paths import source_root
from secnvm.core import values
from secnvm.errors import InputError, RunError

Params = Mapping[str, object]

TRANSACTIONAL = {
    "array_swap": "persistent kernel: swaps random items of an array",
    "queue": "persistent kernel: adds to and takes from a linked queue",
    "hash_table": "persistent kernel: inserts and deletes in a chained hash table",
    "btree": "persistent kernel: inserts and deletes in a B-tree",
    "rbtree": "persistent kernel: inserts and deletes in a red-black tree",
    "ycsb": "persistent kernel: YCSB's reads and updates on a hash table",
}
KERNELS = TRANSACTIONAL | {
    "bfs": "graph kernel: breadth-first search of a random graph",
    "pagerank": "graph kernel: PageRank on a random graph",
}
PARAMS = ("kernel_size", "kernel_operations", "transaction_size", "ycsb_reads")
_ARGUMENTS = ("kernel_size", "kernel_operations", "seed")
_LINE = 64
_MOST_BYTES = 1 << 30

FLAGS = (
    *("-std=gnu11", "-O2", "-Wall", "-Wextra", "-static", "-no-pie", "-fno-pie"),
    "-fno-stack-protector",
    # Both engines must see the same stores, but the C library picks its memcpy by
    # the processor.
    "-fno-tree-loop-distribute-patterns",
    # The pool's table is words to the log, and pointers to a kernel.
    "-fno-strict-aliasing",
)
# By ISA: the compiler, its package, and flags that keep out vector stores, which
# gem5 splits in two.
_COMPILERS = {
    "x86": (
        "gcc",
        "gcc",
        ["-march=x86-64", "-mgeneral-regs-only", "-fcf-protection=none"],
    ),
    "riscv": ("riscv64-linux-gnu-gcc", "gcc-riscv64-linux-gnu", ["-march=rv64gc"]),
}


@dataclass(frozen=True)
class Pool:
    """The virtual addresses that hold all of a kernel's persistent state."""

    address: int
    size: int


@dataclass(frozen=True)
class Recovery:
    operations: int | None
    """The operations whose result the pool holds; None if it is inconsistent."""
    problem: str = ""


def binary(name: str, params: Params | None = None, *, isa: str = "x86") -> Path:
    """The kernel's program, which is compiled into the cache on first use.

    `isa` is "x86" or "riscv". Only gem5 runs the second.
    """
    name = values.choose("kernel", name, list(KERNELS))
    compiler, package, flags = _COMPILERS[values.choose("isa", isa, list(_COMPILERS))]
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise RunError("the kernels need Linux on x86-64")
    folder, include = source_root() / "src/kernels", source_root() / "include"
    what = f"the kernel {name}"
    units = [folder / f"{unit}.c" for unit in ("main", "pool", name)]
    words = [cache.require(compiler, what, package), *FLAGS, *flags]
    words += [*definitions(name, params), f"-I{include}", *map(str, units)]
    sources = cache.with_includes(units, include)
    return cache.compiled(what, f"kernels-{{key}}/{name}", words, sources)


def definitions(name: str, params: Params | None = None) -> list[str]:
    """The compiler's options for the parameters that are constants of the program."""
    given = checked(params)
    if name not in TRANSACTIONAL:
        return ["-DUNLOGGED_PERCENT=100"]
    reads = given["ycsb_reads"] if name == "ycsb" else 0
    return [f"-DITEM_BYTES={given['transaction_size']}", f"-DUNLOGGED_PERCENT={reads}"]


def command(name: str, params: Params | None = None, *, isa: str = "x86") -> list[str]:
    """The command line that runs the kernel, natively or in either engine."""
    given = checked(params)
    return [str(binary(name, params, isa=isa)), *(str(given[k]) for k in _ARGUMENTS)]


def checked(params: Params | None) -> dict[str, int]:
    """The parameters that matter, as numbers."""
    parsed = nvmm.default_params()
    for key, value in (params or {}).items():
        if key in (*PARAMS, "seed"):
            parsed.set(key, values.as_text(key, value))
    given = {key: int(parsed.values()[key]) for key in (*PARAMS, "seed")}
    item, items = given["transaction_size"], given["kernel_size"]
    if item % _LINE:
        raise InputError(f"transaction_size must be a multiple of 64B, not {item}B")
    if item * items > _MOST_BYTES:
        raise InputError(
            f"a kernel's items take at most 1GiB, so with transaction_size={item}B "
            f"kernel_size is at most {_MOST_BYTES // item:,}, not {items:,}"
        )
    return given


def unread_by(names: Collection[str]) -> list[str]:
    """Those of PARAMS that none of these kernels reads."""
    readers = {"transaction_size": TRANSACTIONAL, "ycsb_reads": ["ycsb"]}
    return [p for p in PARAMS if set(names).isdisjoint(readers.get(p, KERNELS))]


def own_params(given: Params) -> Params:
    """For a user's words, where a parameter that does not matter is a mistake."""
    return {
        values.choose("kernel parameter", key, (*PARAMS, "seed")): value
        for key, value in given.items()
    }


def pool(name: str, params: Params | None = None) -> Pool:
    address, size = _run(name, [*command(name, params), "--pool"]).stdout.split()
    return Pool(int(address, 16), int(size))


def pool_after(name: str, operations: int, params: Params | None = None) -> bytes:
    """The pool's bytes after so many operations; after 0, as the region begins."""
    program, size, _, seed = command(name, params)
    count = str(values.count("operations", operations))
    with tempfile.NamedTemporaryFile(prefix="secnvm-pool-") as file:
        _run(name, [program, size, count, seed, "--save", file.name])
        return file.read()


def recover(
    name: str,
    pool_bytes: bytes | bytearray | memoryview,
    params: Params | None = None,
    *,
    roll_back: bool = True,
) -> Recovery:
    """Rolls back the undo log in a copy of a crashed pool, and checks the result."""
    if values.choose("kernel", name, list(KERNELS)) not in TRANSACTIONAL:
        raise InputError(f"{name} has no transactions, and so nothing to recover by")
    with tempfile.NamedTemporaryFile(prefix="secnvm-pool-") as file:
        file.write(pool_bytes)
        file.flush()
        options = ["--recover", file.name, *([] if roll_back else ["--no-rollback"])]
        done = _run(name, [*command(name, params), *options], allowed=(0, 1, 2))
    if done.returncode == 2:
        raise InputError(
            f"the pool of {name} has {pool(name, params).size:,} bytes with these "
            f"parameters, not {len(pool_bytes):,}"
        )
    if done.returncode == 1:
        return Recovery(None, done.stderr.strip())
    return Recovery(int(done.stdout))


def _run(
    name: str, words: list[str], allowed: tuple[int, ...] = (0,)
) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(words, capture_output=True, text=True, check=False)
    except OSError as error:
        raise RunError(f"cannot run {words[0]}: {error.strerror}") from None
    if done.returncode not in allowed:
        cause = done.stderr.strip() or f"exit status {done.returncode}"
        raise RunError(f"the kernel {name} failed: {cause}")
    return done
