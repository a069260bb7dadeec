"""`eadr` runs a program as a write-back memory runs it without its flushes."""

import random

import pytest

import secnvm

SMALL = {"l1": "2KiB", "l2": "8KiB", "llc": "16KiB", "tree_levels": "auto"}
ALIKE = ("instructions", "cycles", "nvm_reads", "nvm_writes")


@pytest.fixture
def traces(tmp_path):
    draw = random.Random(1)
    lines = [0x10000000 + 64 * draw.randrange(600) for _ in range(3000)]
    paths = tmp_path / "flushes.trace", tmp_path / "none.trace"
    for path, flush in zip(paths, ("I 1\nC {:#x}\n", "I 1\n"), strict=True):
        steps = (f"I 9\nS {each:#x} 8\n{flush.format(each)}F\n" for each in lines)
        path.write_text("# secnvm-trace 1\n" + "".join(steps))
    return tuple(map(str, paths))


@pytest.mark.parametrize("cores", [1, 2])
def test_flushes_cost_it_nothing_while_its_baseline_pays(traces, cores):
    flushing, plain = (secnvm.mix(t, t) if cores > 1 else t for t in traces)
    eadr, baseline = secnvm.run(
        flushing, "eadr,secure_wb", update_order="sequential", **SMALL
    )
    (without,) = secnvm.run(plain, "secure_wb", **SMALL)
    # Several cores take turns by the trace's records, of which a flush is one.
    expected = pytest.approx(
        [without.metrics[n] for n in ALIKE], rel=0.01 * (cores - 1)
    )
    assert [eadr.metrics[n] for n in ALIKE] == expected
    assert baseline.metrics["persists"] == 3000 * cores > eadr.metrics["persists"]


def test_a_pipe_cannot_serve_both_kinds_of_scheme(cli):
    done = cli("run", "/dev/null", "--scheme", "eadr")
    assert done.returncode == 2
    assert "eadr ignores flushes and secure_wb does not" in done.stderr


def test_a_crash_says_what_the_battery_writes(cli, store_trace):
    # Two lines, their MAC block, their counter block, and seven nodes.
    shown = cli.ok("crash", store_trace([0, 64], "two.trace"), "--scheme", "eadr")
    assert "battery writes at most 11 blocks, for 0.008 mJ" in shown
