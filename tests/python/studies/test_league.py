"""`secnvm league` at a tiny size. Single runs and closed forms are the reference."""

import csv
import itertools
import statistics
from dataclasses import replace

import pytest

import secnvm
from secnvm import leagues
from secnvm._native import nvmm
from secnvm.core.settings import Settings
from secnvm.figures import styles
from secnvm.leagues import figure, standings, tables
from secnvm.leagues.entrants import Entrant, admit

SCALE = 0.01
TINY = {"kernel_size": "20K", "l1": "2KiB", "l2": "8KiB", "llc": "16KiB"}
GIB = 2**30


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("league")


@pytest.fixture(scope="module")
def league(folder):
    return secnvm.league(folder, "pipeline,secure_wb,xts", scale=SCALE, params=TINY)


def test_rows_go_by_persist_on_and_then_by_guarantee(league, folder):
    assert not league.problems
    expected = [
        ("writeback", "any_cycle", "none", "xts", "pass"),
        ("writeback", "never", "all", "secure_wb", "pass"),
        ("writeback", "never", "none", "insecure", "pass"),
        ("store", "any_cycle", "all", "pipeline", "pass"),
    ]
    names = ("persist_on", "recovers", "detects", "scheme", "verdict")
    with open(folder / "league.csv") as file:
        assert [tuple(map(row.get, names)) for row in csv.DictReader(file)] == expected
    for text in (str(league), (folder / "league.md").read_text()):
        assert text.count("persist_on=") == 2
        assert (
            text.index("detects no attack") < text.index("xts") < text.index("=store")
        )
        assert "this is a trial" in text


def test_the_means_are_geometric_and_the_interval_is_students(league, folder):
    runs = secnvm.load_frame(folder / "speed").set_index(["scheme", "seed", "workload"])
    ratios = runs.loc["pipeline", ["cycles", "nvm_writes"]]
    ratios /= runs.loc["insecure", ["cycles", "nvm_writes"]]
    seeds = ratios.groupby("seed").agg(statistics.geometric_mean)
    row = league["pipeline"]
    assert row["slowdown"] == pytest.approx(seeds.cycles.mean())
    assert row["relative_writes"] == pytest.approx(seeds.nvm_writes.mean())
    margin = 4.3027 * seeds.cycles.sem()
    assert row["slowdown_high"] - row["slowdown"] == pytest.approx(margin, rel=1e-4)
    wear = runs.loc["pipeline"].groupby("workload").wear_per_minstr.mean()
    assert row["wear_per_minstr"] == pytest.approx(wear.max())
    assert league["insecure"]["slowdown"] == league["xts"]["relative_writes"] == 1


def test_recovery_and_sizes_are_those_of_the_tree(league):
    row = league["pipeline"]
    for name, capacity in [("8GiB", 8 * GIB), ("2TiB", 2048 * GIB)]:
        # Each counter block is read, and a seventh as many nodes are written.
        blocks = capacity / 4096 * 8 / 7
        assert row[f"recovery_time_s_{name}"] == pytest.approx(blocks * 5e-9, rel=1e-3)
        serial = row[f"recovery_serial_time_s_{name}"]
        assert serial == pytest.approx(blocks * 100e-9, rel=1e-3)
    assert row["metadata_bytes"] == pytest.approx(GIB + GIB / 8 * 8 / 7, rel=1e-4)
    assert league["xts"]["recovery_time_s_2TiB"] == league["xts"]["metadata_bytes"] == 0
    assert "recovery_time_s_8GiB" not in league["secure_wb"]


def test_the_check_keeps_its_own_caches(league, folder):
    (record, *_) = secnvm.load(folder / "check/records.json")
    assert record.provenance["arguments"]["fixed"] == []


def test_no_setting_keeps_the_checks_metadata_from_being_evicted():
    def check(**given):
        return leagues._params_by_part(given)["check"]

    assert check(ideal_metadata=True, metadata_cache="separate") == {}
    assert check(metadata_cache="4MiB", macs="ecc") == {
        "metadata_cache": "1KiB",
        "macs": "ecc",
    }


def ranked(league, part, change):
    """The row of pipeline, with the first of its runs in one part changed."""
    sweeps = {name: getattr(league, name) for name in ("speed", "recovery", "check")}
    rows = list(sweeps[part].rows)
    first = [row["scheme"] for row in rows].index("pipeline")
    rows[first] = change(rows[first])
    sweeps[part] = replace(sweeps[part], rows=rows)
    entrant = Entrant("pipeline", "store", {"recovers": "any_cycle", "detects": []})
    return standings.rank([entrant], **sweeps)[0]


def test_a_run_that_failed_leaves_no_verdict_and_no_mean_of_the_rest(league):
    def failed(row):
        kept = {"scheme", "workload", "seed", "capacity"} & row.keys()
        return {name: row[name] for name in kept} | {"status": "failed"}

    assert "verdict" not in ranked(league, "recovery", failed)
    row = ranked(league, "speed", failed)
    assert not row.keys() & {"slowdown", "slowdown_ycsb", "relative_writes"}
    assert row["slowdown_btree"] == league["pipeline"]["slowdown_btree"]


def test_a_drain_is_shown_only_where_there_is_one(league):
    drain = {"drain_blocks": 1234, "drain_energy_nj": 5e6}
    row = ranked(league, "recovery", lambda row: row | drain)
    drained = secnvm.League(**vars(league) | {"rows": [row]})
    assert drained.frame().loc[0, list(drain)].to_dict() == drain
    page = tables.as_markdown(drained, "")
    assert "| 1,234 | 5 |" in page and "With a battery (pipeline)" in page
    assert "drain" not in tables.as_markdown(league, "")


def test_a_plugin_joins_and_only_it_is_run_and_its_fault_is_shown(
    league, folder, cli, stop_loss
):
    broken = stop_loss.read_text().replace("ahead < tries;", "ahead < tries - 1;")
    (cli.folder / "mine.cc").write_text(broken)
    kept = set((folder / "cache/runs").iterdir())
    done = cli(
        *("league", "-o", "out", "--cache", folder / "cache", "--scale", SCALE),
        *("--plugin", "mine.cc", "--scheme", "pipeline"),
        *(f"--set={name}={value}" for name, value in TINY.items()),
    )
    assert done.returncode == 1, done.stderr
    assert "stop_loss, on battery: fails consistency" in done.stderr
    verdicts = {w[0]: w[-1] for w in map(str.split, done.stdout.splitlines()) if w}
    assert (verdicts["pipeline"], verdicts["stop_loss"]) == ("pass", "FAIL")
    # Four workloads on three seeds, two capacities, and the check.
    assert len(set((folder / "cache/runs").iterdir()) - kept) == 12 + 2 + 1
    assert (cli.folder / "out/league.png").read_bytes().startswith(b"\x89PNG")


def test_all_schemes_enter_but_those_that_refuse_what_is_set(stop_loss):
    def admitted(**params):
        options = {"scheme": None, "plugins": [stop_loss]}
        return admit(Settings(nvmm.default_params, None, options, params), False)

    entrants, notes = admitted()
    assert ({each.name for each in entrants}, notes) == (
        {*nvmm.schemes(), "stop_loss"},
        [],
    )
    entrants, notes = admitted(persist_on="writeback")
    assert {each.persist_on for each in entrants} == {"writeback"}
    assert "o3" not in {each.name for each in entrants}
    assert any("o3" in note and "epochs" in note for note in notes)


def test_the_figure_names_each_scheme_apart_and_at_its_slowdown(league):
    tied = [league["pipeline"] | {"scheme": f"s{n}"} for n in range(20)]
    crowded = secnvm.League(**vars(league) | {"rows": [league["xts"], *tied]})
    drawn = figure.draw(crowded)
    drawn.draw_without_rendering()
    labels = [text for axes in drawn.axes for text in axes.texts]
    assert {each.get_text().split()[0]: each.xy[1] for each in labels} == {
        row["scheme"]: row["slowdown"] for row in crowded.rows
    }
    assert labels[-1].get_text() == "s19 (12ms to 3.07s)"
    assert labels[0].get_color() == styles.of_schemes(["xts"])["xts"].colour
    assert len({axes.lines[-2].get_marker() for axes in drawn.axes}) == 2
    axes = drawn.axes[1]
    heights = sorted(axes.transAxes.transform(t.xyann)[1] for t in axes.texts)
    assert min(b - a for a, b in itertools.pairwise(heights)) > 8 / 72 * drawn.dpi


def test_caches_that_the_runs_cannot_fill_get_a_warning(league):
    def doubts(**params):
        settings = Settings(nvmm.default_params, None, {}, params)
        return " ".join(leagues._doubts(league.speed, league.recovery, settings, 1))

    small = {"llc": "2KiB", "metadata_cache": "1KiB"}
    assert doubts(**small) == ""
    assert "pagerank missed too seldom" in doubts(**small | {"llc": "64MiB"})
    assert "metadata caches" in doubts(**small | {"metadata_cache": "4MiB"})


def test_a_slowdown_below_one_is_explained(league):
    def text(slowdown):
        rows = [league["xts"] | {"slowdown_ycsb": slowdown}]
        return " ".join(str(secnvm.League(**vars(league) | {"rows": rows})).split())

    assert "insecure is slower than xts" in text(0.9)
    assert "is slower than" not in text(1.0)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "name a folder"),
        (["-o", "out", "--set", "seed=2"], "chooses its seeds"),
        (["-o", "out", "--set", "wpq=2"], "unknown parameter 'wpq'"),
        (["-o", "out", "--scheme", "o3", "--set", "persist_on=writeback"], "epochs"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(cli, words, message):
    assert message in cli.refuses("league", *words)
    assert not (cli.folder / "out").exists()


def test_a_users_file_is_not_replaced(league, folder, tmp_path):
    (tmp_path / "league.md").write_text("My notes")
    with pytest.raises(secnvm.InputError, match="secnvm did not write it"):
        secnvm.league(tmp_path, "xts", scale=SCALE, params=TINY, cache=folder / "cache")
    assert (tmp_path / "league.md").read_text() == "My notes"
