"""The built-in device's wear, energy and NVMain configs, and exported traffic."""

import json
import os
import shlex
import threading

import pytest

import secnvm
from secnvm._native import nvmm
from secnvm.errors import InputError

FORMATS = ("nvmain", "dramsim3", "ramulator", "ramulator2")
KINDS = ("data", "counter", "mac", "tree")
CONFIG = """; a comment
CLK 500
BANKS 4 ; four
RANKS 1
COLS 32
tRCD 10
tRCD 20
tCAS 7ns
tBURST 4
tWP 100
UseRefresh false
INTERCONNECT OffChipBus
Voltage 1.5
Colour blue
"""


@pytest.fixture
def config(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "my.config").write_bytes(text.encode(encoding))
        return tmp_path / "my.config"

    return write


@pytest.fixture
def requests(tmp_path):
    """Writes a DRAMsim trace with a request every so many cycles."""

    def write(operation, addresses, gap):
        lines = (f"{a:#x} {operation} {gap * i}\n" for i, a in enumerate(addresses))
        (tmp_path / "requests").write_text("".join(lines))
        return tmp_path / "requests"

    return write


def test_wear_is_the_hottest_line_of_each_kind(store_trace):
    # A MAC block covers 8 lines and a counter block a page.
    path = store_trace([0] * 30 + [64] * 20 + [1024] * 10 + [4096] * 5)
    m = secnvm.run(path, "sp", device="ideal", endurance="6M")[0].metrics
    assert [m[f"wear_{kind}"] for kind in KINDS] == [30, 60, 50, 0]
    assert m["lifetime_s"] == pytest.approx(6e6 / 60 * m["cycles"] / 4e9, rel=0.01)


def test_the_warm_up_leaves_no_wear(store_trace):
    m = secnvm.run(store_trace([0] * 50), "sp", warmup=40)[0].metrics
    assert m["wear_data"] == 10


def test_evicted_tree_blocks_wear_too(store_trace):
    path = store_trace([page * 4096 for page in range(600)] * 2)
    m = secnvm.run(path, "sp", bmt_cache="1KiB", device="ideal")[0].metrics
    assert 0 < m["wear_tree"] < m["nvm_writes_tree"]


def test_writes_that_merge_in_the_queue_reach_the_cells_once(requests):
    m = secnvm.run(requests("WRITE", [0] * 9, 100), "insecure")[0].metrics
    assert (m["wear_data"], m["pcm_wear_data"]) == (9, 1)
    assert m["pcm_write_energy_nj"] == 41.6


def test_energy_is_the_sum_of_its_events_and_its_time(requests):
    path = requests("READ", range(0, 640, 64), 1000)
    prices = {"pcm_activate_energy": 7, "pcm_read_energy": 2, "pcm_standby_power": 50}
    m = secnvm.run(path, "insecure", **prices)[0].metrics
    standby = 2 * 0.05 * m["cycles"] / 4
    assert m["energy_nj"] == pytest.approx(7 + 10 * 2 + standby)


@pytest.mark.parametrize("channels", [1, 2, 8])
def test_channels_multiply_the_bandwidth_and_the_standby_power(requests, channels):
    path = requests("WRITE", range(0, 64 * 40_000, 64), 0)
    slow = {"pcm_tburst": 40, "pcm_trefi": 1e9, "pcm_max_row_accesses": 128}
    m = secnvm.run(path, "insecure", channels=channels, **slow)[0].metrics
    nanoseconds = m["cycles"] / 4
    assert nanoseconds == pytest.approx((40_000 / channels - 128) * 40, rel=0.02)
    assert m["pcm_standby_energy_nj"] == pytest.approx(
        channels * 2 * 0.036 * nanoseconds, rel=0.02
    )


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"channels": 3}, "channels must be a power of two"),
        ({"channels": 2, "device": "ideal"}, "channels=2 needs device=pcm"),
        ({"channels": 2, "device": "nvmain"}, "from CHANNELS in nvmain_config"),
    ],
)
def test_channels_that_cannot_be_are_refused(config, params, message):
    with pytest.raises(InputError, match=message):
        secnvm.run("gcc", "sp", nvmain_config=config(CONFIG), **params)


def test_a_config_of_other_channels_gets_a_note(config):
    def notes(**params):
        path = config(CONFIG + "CHANNELS 2\n")
        (record,) = secnvm.run(
            "gcc", "sp", instructions=1, nvmain_config=path, **params
        )
        return " ".join(record.provenance["device_notes"])

    assert "has channels=1, not the 2" in notes()
    assert "has channels" not in notes(channels=2)


def test_the_pcm_takes_a_configs_timings_and_lists_what_it_ignores(
    cli, config, requests
):
    path = requests("READ", [0], 0)
    words = (path, "--scheme", "insecure", "--set", f"nvmain_config={config(CONFIG)}")
    (record,) = cli.json("run", *words)
    geometry = [
        record["params"][f"pcm_{key}"] for key in ("ranks", "banks", "row_size")
    ]
    assert geometry == [1, 4, 2048]
    # tRCD, tCAS rounded up, tBURST and NVMain's off-chip delay, at 8 core cycles.
    assert record["metrics"]["pcm_read_latency_mean"] == (20 + 4 + 4 + 10) * 8
    assert record["provenance"]["device_notes"][-1].endswith(": Voltage, Colour")
    assert "Voltage, Colour" in " ".join(cli.ok("run", *words).split())


def test_a_write_pulse_holds_its_bank(config, requests):
    path = requests("WRITE", range(0, 4 * 2048 * 2000, 4 * 2048), 0)
    run = secnvm.run(
        path, "insecure", nvmain_config=config(CONFIG), page_map="identity"
    )
    m = run[0].metrics
    assert m["cycles"] > (2000 - 128) * 100 * 8


def test_a_parameter_overrides_the_config_and_the_record_repeats(config):
    (record,) = secnvm.run(
        "gcc", "sp", instructions="5k", nvmain_config=config(CONFIG), pcm_trcd=55
    )
    assert (record.params["pcm_trcd"], record.params["pcm_twp"]) == (55, 200)
    assert secnvm.repeat(record).metrics == record.metrics
    config(CONFIG + "tRP 3\n")
    with pytest.raises(InputError, match="NVMain config has changed"):
        secnvm.repeat(record)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CONFIG.replace("\n", "\r\n"), "utf-8-sig"),
        (CONFIG.replace(" ", "\t"), "utf-16"),
        (CONFIG.lower(), "utf-8"),
    ],
    ids=["windows", "wide", "lower"],
)
def test_a_config_reads_alike_however_it_was_saved(config, text, encoding):
    def params(path):
        return secnvm.run("gcc", "sp", instructions=1, nvmain_config=path)[0].params

    assert params(config(text, encoding)) == params(config(CONFIG))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tRCD 5\n", "lacks CLK"),
        ("CLK 400\ntRCD fast\n", "config:2: tRCD: expected a number"),
        ("CLK 400\ntRCD = 5\n", "config:2: tRCD: expected a number"),
        ("CLK 400\n\nBANKS 64\n", "config:3: BANKS: pcm_banks must be"),
        ("CLK 400\n" + ";" * 2**20, "limit of 1 MiB"),
    ],
    ids=["clock", "word", "equals", "range", "size"],
)
def test_a_bad_config_is_refused_at_its_line(cli, config, text, message):
    assert message in cli.refuses("run", "gcc", f"--set=nvmain_config={config(text)}")


def test_without_nvmain_the_device_says_what_is_missing(cli, config):
    cli.env["NVMAIN"] = str(cli.folder)
    words = ("run", "gcc", "--instructions=1k", f"--set=nvmain_config={config(CONFIG)}")
    assert "no libnvmain.so at $NVMAIN" in cli.refuses(*words, "--set=device=nvmain")
    cli.ok(*words)
    assert "nvmain_config=FILE" in cli.refuses("run", "gcc", "--set=device=nvmain")


def test_each_export_holds_the_measured_traffic_with_its_metadata(tmp_path):
    exports = {f"export_{name}": tmp_path / f"{{scheme}}.{name}" for name in FORMATS}
    results = secnvm.run("gcc", "sp,o3", warmup="5k", instructions="20k", **exports)
    assert len(os.listdir(tmp_path)) == 2 * len(FORMATS)
    for record in results:
        m = record.metrics
        text = (tmp_path / f"{record.scheme}.dramsim3").read_text()
        rows = [line.split() for line in text.splitlines()]
        data = [op for address, op, _ in rows if int(address, 16) < 8 << 30]
        assert data.count("WRITE") == m["nvm_writes_data"] < m["nvm_writes"]
        assert 0.9 * m["cycles"] < int(rows[-1][2]) < 1.01 * m["cycles"]
        for name in FORMATS:
            path = tmp_path / f"{record.scheme}.{name}"
            again = secnvm.run(path, "insecure", trace_level="memory")[0].metrics
            assert again["llc_misses"] == m["nvm_reads"]
            assert again["llc_writebacks"] == m["nvm_writes"]


def test_an_export_goes_into_a_pipe(tmp_path, store_trace):
    os.mkfifo(pipe := tmp_path / "pipe")
    got = []
    reader = threading.Thread(target=lambda: got.append(pipe.read_text()), daemon=True)
    reader.start()
    secnvm.run(store_trace([0] * 5), "sp", export_ramulator=pipe)
    reader.join()
    assert got[0].count(" W\n") == 3 * 5


def test_an_export_spoils_no_file(tmp_path, store_trace):
    path, old = store_trace([0]), tmp_path / "old"
    old.write_text("precious")
    with pytest.raises(InputError, match="a file of its own"):
        secnvm.run(path, "sp,o3", export_nvmain=old)
    with pytest.raises(InputError, match="also an input"):
        secnvm.run(path, "sp", export_nvmain=path)
    with pytest.raises(InputError, match="nothing is left"):
        secnvm.run(path, "sp", skip=5, export_nvmain=old)
    assert old.read_text() == "precious"
    assert len(os.listdir(tmp_path)) == 2


@pytest.mark.parametrize("name", ["nvmain", "dramsim3", "ramulator", "ramulator2"])
def test_an_export_holds_nothing_of_the_warm_up(store_trace, tmp_path, name):
    path = store_trace([0x1000, 0x200000, 0x400000, 0x1000])
    export = {f"export_{name}": tmp_path / "out"}
    (got,) = secnvm.run(path, "sp", warmup=3, **export)
    # The last store's data, counter and MAC.
    assert (got.metrics["nvm_reads"], got.metrics["nvm_writes"]) == (0, 3)
    assert (tmp_path / "out").read_text().count("\n") == 3 + (name == "nvmain")
    (back,) = secnvm.run(tmp_path / "out", "insecure", trace_level="memory")
    assert back.metrics["llc_writebacks"] == 3


@pytest.mark.parametrize(
    ("lines", "taken", "note"),
    [
        # NVMain's SubArray takes the slower bit's pulse, by default of 60 cycles.
        ("tWP 9\nUniformWrites false\ntWP0 400\ntWP1 600", {"pcm_twp": 1500}, ""),
        ("UniformWrites 0\ntWP0 4", {"pcm_twp": 150}, ""),
        ("tWP 8\nUniformWrites false\nMLCLevels 2", {"pcm_twp": 20}, "multi-level"),
        ("tRFC 40\nUseRefresh no", {"pcm_trfc": 0}, ""),
        ("tRFC 40\nUseRefresh True", {"pcm_trfc": 0}, "reads UseRefresh as false"),
        ("tRFC 40\nUseRefresh true", {"pcm_trfc": 100}, ""),
    ],
)
def test_keys_mean_what_they_mean_to_nvmain(config, lines, taken, note):
    path = config(f"CLK 400\n{lines}\n")
    (got,) = secnvm.run("gcc", "sp", instructions=1, nvmain_config=path)
    assert {name: got.params[name] for name in taken} == taken
    assert note in " ".join(got.provenance["device_notes"])


@pytest.mark.parametrize("line", ["tRCD 100 ns", "CLK 1 333", "CLK 1 GHz"])
def test_a_number_that_nvmain_would_cut_short_is_refused(config, line):
    with pytest.raises(InputError, match=r"config:2: \w+: NVMain would read only"):
        secnvm.run("gcc", nvmain_config=config(f"CLK 400\n{line}\n"))


def test_what_nvmain_itself_would_misread_gets_a_note(config, root):
    def notes(path):
        params = nvmm.default_params()
        params.set("device", "nvmain")
        params.set("nvmain_config", str(path))
        return [note.decode().split(": ")[1] for note in nvmm.device_notes(params)]

    assert notes(root / "configs/nvmain/pcm.config") == []
    text = "CLK 400\ntRP 5ns\ntRCD 100NS\ntcas 5\nROWS 65,536\nUseRefresh yes\n"
    assert notes(config(text)) == [
        "NVMain reads tRCD as 100, not as 100NS",
        "NVMain reads tcas as an unknown key, since it spells it tCAS",
        "NVMain reads ROWS as 65, not as 65,536",
        "NVMain reads UseRefresh as false, since only `true` is true to it",
    ]


def test_the_command_of_a_violation_keeps_what_overrode_the_config(
    cli, config, store_trace
):
    path = store_trace(range(0, 40 * 4096, 4096))
    # 55 is our default, and the config's is another.
    given = {"nvmain_config": config("CLK 400\ntRCD 99\n"), "pcm_trcd": 55}
    found = secnvm.violation(secnvm.crash(path, "unordered", **given)[0])
    (again,) = json.loads(cli(*shlex.split(found.command)[1:], "--json").stdout)
    assert again["params"]["pcm_trcd"] == 55
    assert again["metrics"]["first_failing_cycle"] == found.cycle
