"""`secnvm crash` and `secnvm timeline` on the replay engine, as users run them."""

import itertools
import json
import random
import shlex

import pytest

import secnvm

FAILURES = ("wrong_plaintext", "mac_failures", "tree_failures", "order_violations")
TINY = {
    **dict.fromkeys(("counter_cache", "mac_cache", "bmt_cache"), "512B"),
    "l1": "1KiB",
    "l2": "2KiB",
    "llc": "4KiB",
}


@pytest.fixture
def mixed(tmp_path):
    """Stack and heap stores, loads and fences, with a hot line that overflows."""

    def write(accesses):
        rng = random.Random(1)
        lines = []
        for _ in range(accesses):
            address = rng.randrange(1 << 17) * 8
            choices = {
                f"S {address:#x} 8": 45,
                "S 0x1000 8": 20,
                f"S {0x7FFF00000 + address:#x} 8 stack": 15,
                f"L {address:#x} 8": 12,
                "F": 8,
            }
            lines += ["I 3", *rng.choices(list(choices), list(choices.values()))]
        (tmp_path / "mixed.trace").write_text("\n".join(lines))
        return tmp_path / "mixed.trace"

    return write


def test_sound_schemes_recover_everywhere_with_tiny_caches(mixed):
    schemes = "sp,pipeline,triad,o3,coalescing"
    for record in secnvm.crash(
        mixed(4000), schemes, epoch_commit="atomic", wpq_entries=8, params=TINY
    ):
        metrics = record.metrics
        assert metrics["recovered"] == metrics["points"] > 500
        assert metrics["counter_overflows"] > 0
        assert metrics["writeback_persists"] > 0
        assert secnvm.violation(record) is None


def test_the_default_schemes_pass_and_a_sample_has_its_size(cli, mixed):
    records = cli.json("crash", mixed(1000), "--points", "100")
    assert [each["scheme"] for each in records] == ["sp", "pipeline"]
    for record in records:
        assert record["mode"] == "crash"
        assert record["metrics"]["points"] == record["metrics"]["recovered"] == 100


@pytest.mark.parametrize("scheme", ["unordered", "secure_wb", "o3"])
def test_a_violation_names_the_command_that_shows_it_again(cli, mixed, scheme):
    options = ("--scheme", scheme, "--set", "llc=64KiB", "--warmup", 300)
    first = cli("crash", mixed(500), *options)
    assert first.returncode == 1
    command = shlex.split(first.stdout.splitlines()[-1])
    again = cli(*command[1:])
    assert again.returncode == 1

    def explanation(done):
        return done.stdout[done.stdout.index(f"{scheme} does not") :].splitlines()[:3]

    assert explanation(again) == explanation(first)


def test_streaming_recovers_at_epoch_boundaries(mixed):
    for record in secnvm.crash(
        mixed(1000), "o3,coalescing", crash_when="epoch_boundary", params=TINY
    ):
        assert (
            record.metrics["recovered"]
            == record.metrics["points"]
            >= record.metrics["epochs"]
            > 0
        )


@pytest.mark.parametrize(
    ("fault", "item", "failing"),
    [
        ("drop_root", "root", {"tree_failures"}),
        ("drop_mac", "MAC", {"mac_failures"}),
        (
            "drop_counter",
            "counter",
            {"wrong_plaintext", "mac_failures", "tree_failures"},
        ),
        ("drop_data", "data", {"wrong_plaintext", "mac_failures"}),
    ],
)
def test_table_one_blames_the_item_that_was_dropped(store_trace, fault, item, failing):
    (record,) = secnvm.crash(store_trace([0x5040]), "sp", fault=fault)
    assert {name for name in FAILURES if record.metrics[name]} == failing
    found = secnvm.violation(record)
    assert (found.item, found.virtual_address, found.address) == (item, 0x5040, 0x40)


def test_an_attack_on_a_run_is_detected_and_an_honest_run_is_not(cli, mixed):
    words = (
        "run",
        mixed(3000),
        "--scheme",
        "sp",
        *(f"--set={k}={v}" for k, v in TINY.items()),
    )
    (plain,) = cli.json(*words)
    (real,) = cli.json(*words, "--set", "functional=true")
    assert real["metrics"] == plain["metrics"]
    done = cli(*words, "--set", "functional=true", "--set", "fault=replay")
    assert (done.returncode, done.stdout) == (1, "")
    assert "integrity violation detected" in done.stderr


def test_a_dump_holds_the_stores_that_were_durable(tmp_path):
    trace, image = tmp_path / "two.trace", tmp_path / "image"
    trace.write_text(
        "I 1\nS 0x7ffc 8 value=0x1122334455667788\nI 100000\nS 0x9000 1 value=0xff\n"
    )
    secnvm.crash(trace, "sp", at=20000, dump=image)
    memory = secnvm.MemoryImage(image)
    assert memory.cycle == 20000
    assert memory.read(0x7FFC, 8) == (0x1122334455667788).to_bytes(8, "little")
    assert memory.read(0x9000, 1) == b"\0"
    image.write_bytes(image.read_bytes()[:-1])
    with pytest.raises(secnvm.InputError, match="truncated"):
        secnvm.MemoryImage(image)


def test_recovery_time_follows_capacity_and_channels(store_trace):
    for gib, channels in [(1, 1), (64, 1), (64, 4)]:
        (record,) = secnvm.crash(
            store_trace([0]), "sp", capacity=f"{gib}GiB", channels=channels
        )
        # A counter block a page is read, and a seventh as many nodes written.
        blocks = gib * 2**18 * 8 / 7
        assert record.metrics["recovery_time_s"] == pytest.approx(
            blocks * 5e-9 / channels, rel=1e-3
        )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["crash", "--points", "0"], "points must be a whole number from 1"),
        (["crash", "--dump", "x"], "needs --at"),
        (["crash", "--set", "functional=false"], "needs functional=true"),
        (["crash", "--set", "fault=drop"], "drop_root"),
        (["run", "--set", "fault=drop_mac"], "secnvm crash"),
        (["timeline", "-o", "x.gif"], ".json"),
    ],
)
def test_bad_input_names_its_cause(cli, words, cause):
    assert cause in cli.refuses(*words, "gamess")


def test_a_timeline_shows_the_pipeline_in_slices_that_nest(cli, store_trace, tmp_path):
    ideal = ("--set", "ideal_metadata=true", "--set", "device=ideal")
    cli.ok(
        "timeline",
        store_trace([0] * 12),
        *ideal,
        "--scheme",
        "pipeline",
        "-o",
        "t.json",
        "-o",
        "t.png",
    )
    assert (tmp_path / "t.png").read_bytes().startswith(b"\x89PNG")
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    slices = [each for each in events if each["ph"] == "X"]
    roots = sorted(each["ts"] for each in slices if each["name"] == "level 1")
    # 40 cycles at 4 GHz, in microseconds.
    assert [b - a for a, b in itertools.pairwise(roots)] == pytest.approx([0.01] * 11)
    for _, on_track in itertools.groupby(slices, lambda each: each["tid"]):
        whole, *parts = on_track
        assert parts[0]["ts"] == whole["ts"]
        assert sum(each["dur"] for each in parts) == pytest.approx(whole["dur"])
