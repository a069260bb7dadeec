"""The built-in kernels: their results, their recovery, and running them."""

import collections
import random
import re
import shutil
import struct
import subprocess
from pathlib import Path

import numpy
import pytest

import secnvm
from secnvm import kernels
from secnvm.building import elf

ROOT = Path(__file__).resolve().parents[3]
MASK = 2**64 - 1

# Behind the header and the log.
STRUCTURE = 2 * 64 + 3072 * 8
TABLE = STRUCTURE + 64

each_kernel = pytest.mark.parametrize("name", kernels.TRANSACTIONAL)


def splitmix(seed, index):
    z = (seed + (index + 1) * 0x9E3779B97F4A7C15) & MASK
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & MASK
    z = (z ^ z >> 27) * 0x94D049BB133111EB & MASK
    return z ^ z >> 31


def ycsb_key(size, seed, number):
    """Rejection from octaves, with Python's own powers."""
    octaves, chance = size.bit_length(), splitmix(seed, number)
    while True:
        place = splitmix(seed, chance)
        chance = splitmix(seed, place)
        octave = (place >> 32) * octaves >> 32
        rank = 2**octave + (place % 2**32 << octave >> 32)
        kept = 2**octave / rank * 2 ** (0.01 * (octave + 1 - octaves))
        if rank <= size and chance / 2**64 < kept:
            return (splitmix(seed, ~rank) >> 32) * size >> 32


def ycsb_updates(operations, seed, reads=50):
    return [
        n for n in range(operations) if splitmix(seed, n) % 2**32 * 100 >> 32 >= reads
    ]


def expected_output(name, size, operations, seed):
    """From Python's own list, deque and dict."""
    draws = [(size + n + 1, splitmix(seed, n)) for n in range(operations)]
    if name == "array_swap":
        items = list(range(1, size + 1))
        for _, draw in draws:
            a, b = (draw >> 32) * size >> 32, draw % 2**32 * (size - 1) >> 32
            b += b >= a
            items[a], items[b] = items[b], items[a]
        held = dict(enumerate(items))
    elif name == "queue":
        queue = collections.deque(range(1, size + 1))
        for value, draw in draws:
            if not queue or (len(queue) < 2 * size and draw >> 63):
                queue.append(value)
            else:
                queue.popleft()
        held = dict(enumerate(queue))
    elif name == "ycsb":
        held = {key: key + 1 for key in range(size)}
        for n in ycsb_updates(operations, seed):
            held[ycsb_key(size, seed, n)] = size + n + 1
    else:
        held = {
            i * 2654435761 % size * 2 + splitmix(seed, ~i) % 2: i + 1
            for i in range(size)
        }
        for value, draw in draws:
            key = (draw >> 32) * 2 * size >> 32
            if not held.pop(key, None):
                held[key] = value
    checksum = 0
    for index in range(2 * size):
        checksum = (checksum ^ held.get(index, 0)) * 0x100000001B3 & MASK
    return (
        f"{name}: {operations} operations, {len(held)} items, "
        f"checksum {checksum:016x}\n"
    )


def sized(size, operations, seed=1):
    return {"kernel_size": size, "kernel_operations": operations, "seed": seed}


@each_kernel
@pytest.mark.parametrize("shape", [(2, 500, 3), (9, 3000, 4), (700, 6000, 5)])
def test_a_kernel_computes_what_pythons_containers_do(name, shape):
    printed = subprocess.check_output(kernels.command(name, sized(*shape)), text=True)
    assert printed == expected_output(name, *shape)


@each_kernel
def test_the_size_of_an_item_does_not_change_the_result(name):
    params = sized(90, 900, 2) | {"transaction_size": "4KiB"}
    printed = subprocess.check_output(kernels.command(name, params), text=True)
    assert printed == expected_output(name, 90, 900, 2)


@each_kernel
@pytest.mark.parametrize(("item", "operations"), [(64, 100), (192, 25)])
def test_a_power_loss_before_any_fence_is_recovered_only_by_the_log(
    name, item, operations, tmp_path
):
    params = sized(30, operations) | {"transaction_size": item}
    sources = [ROOT / f"src/kernels/{unit}.c" for unit in ("main", "pool", name)]
    flags = [f"-I{ROOT}/tests/programs/power_loss", *kernels.definitions(name, params)]
    subprocess.run(["gcc", *flags, *sources, "-o", tmp_path / "k"], check=True)
    _, *arguments = command = kernels.command(name, params)
    subprocess.run(["./k", *arguments], cwd=tmp_path, check=True, capture_output=True)
    images = sorted(tmp_path.glob("[0-9]*"), key=lambda path: int(path.name))

    done = [int(subprocess.check_output([*command, "--recover", i])) for i in images]
    assert done == sorted(done)
    commits = ycsb_updates(operations, 1) if name == "ycsb" else range(operations)
    assert set(done) >= {number + 1 for number in commits[:-1]}
    assert any(
        kernels.recover(name, i.read_bytes(), params, roll_back=False).problem
        for i in images
    )


@each_kernel
def test_recovery_judges_damaged_pools_without_crashing(name):
    params = sized(20, 50)
    pool = kernels.pool_after(name, 37, params)
    # Reads leave nothing in the pool.
    done = ycsb_updates(37, 1)[-1] + 1 if name == "ycsb" else 37
    assert len(pool) == kernels.pool(name, params).size
    assert kernels.recover(name, pool, params).operations == done
    assert kernels.recover(name, pool, sized(20, 50, 2)).operations is None
    with pytest.raises(secnvm.InputError, match="bytes with these parameters"):
        kernels.recover(name, pool[1:], params)

    used = [at for at in range(STRUCTURE, len(pool)) if pool[at]]
    verdicts = set()
    for at in random.Random(1).sample(used, 25):
        damaged = bytearray(pool)
        damaged[at] ^= 0x40
        verdicts.add(kernels.recover(name, damaged, params).operations)
    # Some bytes are those of free nodes.
    assert None in verdicts
    assert verdicts <= {None, done}


def test_array_swap_persists_its_log_its_items_and_its_commit(tmp_path):
    output = tmp_path / "output"
    results = secnvm.run("Array-Swap", "sp", params=sized(50, 40, 7), stdout=output)
    metrics = results["sp"].metrics
    assert output.read_text() == expected_output("array_swap", 50, 40, 7)
    assert metrics["persistent_stores"] == 40 * (2 * (2 + 8) + 2 * 8 + 1)
    assert metrics["fences"] == 40 * 3
    assert metrics["flushes"] == 40 * (3 + 2 + 1)


@pytest.mark.parametrize("item", [256, 4096])
def test_a_transaction_logs_and_writes_whole_items(item):
    params = sized(50, 10) | {"transaction_size": item}
    (record,) = secnvm.run("array_swap", "secure_wb", params=params)
    words, lines = item // 8, item // 64
    assert record.metrics["persistent_stores"] == 10 * (2 * (2 + words) + 2 * words + 1)
    assert record.metrics["flushes"] == 10 * ((2 * lines + 1) + 2 * lines + 1)
    assert secnvm.repeat(record) == record


@pytest.mark.parametrize("name", ["queue", "hash_table", "btree", "rbtree", "ycsb"])
def test_a_larger_item_adds_its_lines_to_each_transaction_that_writes_one(name):
    def flushes(item):
        params = sized(50, 60) | {"transaction_size": item}
        return secnvm.run(name, "insecure", params=params)[0].metrics["flushes"]

    # About half of the operations write an item: once to the log, and once in place.
    assert 0.3 < (flushes(4096) - flushes(64)) / (60 * 2 * 63) < 0.7


@pytest.mark.parametrize("reads", [0, 95, 100])
def test_ycsb_fences_only_its_updates(reads):
    params = sized(50, 200) | {"ycsb_reads": reads}
    metrics = secnvm.run("ycsb", "insecure", params=params)[0].metrics
    assert metrics["fences"] == 3 * len(ycsb_updates(200, 1, reads))


def test_ycsb_draws_its_records_by_zipfs_law():
    """A record shows when it was last updated, so distinct ones can be counted."""
    size, operations = 4000, 6000
    params = sized(size, operations) | {"ycsb_reads": 0}
    weights = numpy.arange(1, size + 1) ** -0.99
    keys = [(splitmix(1, ~rank) >> 32) * size >> 32 for rank in range(1, size + 1)]
    chances = numpy.bincount(keys, weights / weights.sum(), size)
    pool = kernels.pool_after("ycsb", operations, params)
    nodes = numpy.frombuffer(pool, "<u8", 8 * size, TABLE + 8 * size).reshape(-1, 8)
    for last in (100, 1000, operations):
        touched = (nodes[:, 2] > size + operations - last).sum()
        expected = (1 - (1 - chances) ** last).sum()
        assert touched == pytest.approx(expected, abs=2.5 * expected**0.5)


def adjacency(size, seed):
    matrix = numpy.zeros((size, size))
    for index in range(8 * size):
        draw = splitmix(seed, ~index)
        matrix[(draw >> 32) * size >> 32, draw % 2**32 * size >> 32] += 1
    return matrix + matrix.T


@pytest.mark.parametrize("searches", [1, 3])
def test_bfs_finds_the_distances_that_powers_of_the_matrix_give(searches):
    size, seed = 600, 4
    matrix = adjacency(size, seed)
    reached = numpy.zeros(size, bool)
    reached[(splitmix(seed, (searches - 1) * size) >> 32) * size >> 32] = True
    levels = numpy.ones(size, int)
    for _ in range(10):
        levels += ~reached
        reached |= matrix @ reached > 0
    assert reached.all()
    pool = kernels.pool_after("bfs", searches * size, sized(size, 1, seed))
    assert list(struct.unpack_from(f"<{size}I", pool, TABLE)) == list(levels)


def test_pagerank_converges_to_the_solution_of_its_linear_system():
    size, seed = 300, 2
    matrix = adjacency(size, seed)
    system = numpy.eye(size) - 0.85 * matrix / matrix.sum(axis=0)
    exact = numpy.linalg.solve(system, numpy.full(size, 0.15))
    pool = kernels.pool_after("pagerank", 40 * size, sized(size, 1, seed))
    ranks = numpy.frombuffer(pool, "<u8", size, TABLE) / 2**32
    assert ranks == pytest.approx(exact, rel=1e-6)


@pytest.mark.parametrize("name", ["bfs", "pagerank"])
def test_a_graph_kernel_passes_its_own_check_wherever_it_stops(name):
    program = kernels.binary(name)
    for size, operations in [(2, 9), (500, 1), *((40, n) for n in range(0, 130, 3))]:
        subprocess.check_output([program, str(size), str(operations), "3"])


def test_a_graph_kernel_has_no_transactions(caplog):
    params = sized(200, 200) | {"transaction_size": 128}
    metrics = secnvm.run("pagerank", "sp", params=params)[0].metrics
    assert (metrics["fences"], metrics["flushes"]) == (0, 0)
    assert metrics["persistent_stores"] == 2 * 200
    assert "transaction_size has no effect on pagerank" in caplog.text
    with pytest.raises(secnvm.InputError, match="no transactions"):
        kernels.recover("pagerank", b"")


def test_the_items_may_take_a_gibibyte_and_no_more():
    for size, item in [(2**24, 64), (2**18, 4096)]:
        params = sized(size, 1) | {"transaction_size": item}
        assert kernels.pool("array_swap", params).size > 2**30
    with pytest.raises(secnvm.InputError, match="kernel_size is at most 262,144"):
        secnvm.run("btree", kernel_size=2**18 + 1, transaction_size="4KiB")
    with pytest.raises(secnvm.InputError, match="multiple of 64B, not 100B"):
        secnvm.run("btree", transaction_size=100)


@pytest.mark.skipif(
    not shutil.which("riscv64-linux-gnu-gcc"),
    reason="needs: sudo apt install gcc-riscv64-linux-gnu",
)
def test_a_kernel_for_riscv_cleans_fences_and_announces_its_region():
    program = kernels.binary("queue", isa="riscv")
    listing = subprocess.check_output(
        ["riscv64-linux-gnu-objdump", "--disassemble=txCommit", program], text=True
    )
    words = [int(each, 16) for each in re.findall(r":\t([0-9a-f]{8}) ", listing)]
    # Zicbom's encoding of cbo.clean, without its register.
    assert any(word & ~(31 << 15) == 0x0010200F for word in words)
    assert listing.count("fence\trw,rw") >= 2
    assert elf.announces_region(str(program))


def test_a_kernels_results_do_not_vary_with_the_environment(monkeypatch):
    (first,) = secnvm.run("rbtree", "o3", params=sized(50, 40), persist_stack=True)
    monkeypatch.setenv("PADDING", "x" * 1234)
    assert secnvm.repeat(first).metrics == first.metrics
