"""The committed studies, the scorecard's rules, and the results that are published."""

import csv
import importlib
import re
import statistics

import pytest

import secnvm
from secnvm.studies.study import read_study


@pytest.fixture
def reproduction(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "scripts")
    for name in ("claims", "parts", "scorecard", "regenerate", "performance"):
        importlib.import_module(f"reproduction.{name}")
    return importlib.import_module("reproduction")


def test_every_committed_study_reads(root):
    studies = [read_study(path) for path in root.glob("configs/studies/*.toml")]
    assert {"run", "disk"} <= {study.mode.name for study in studies}


def test_the_profiles_keep_the_papers_order(root, tmp_path, reproduction):
    path = tmp_path / "study.toml"
    text = (root / "configs/studies/plp-strict.toml").read_text()
    path.write_text(text.partition("[sweep")[0])
    schemes = ("sp", "pipeline", "o3", "coalescing")
    done = secnvm.sweep(path, tmp_path, scale=0.0003, schemes=schemes)
    table = reproduction.parts.Table(done)
    sp, pipeline, o3, coalescing = (
        table.geomean("slowdown", scheme=s) for s in schemes
    )
    assert sp > pipeline > o3 == pytest.approx(coalescing, rel=0.02)
    before, after = (table.values("tree_updates", scheme=s) for s in schemes[2:])
    assert all(a < b for a, b in zip(after, before, strict=True))


def test_lock_step_and_durable_fences_leave_a_strict_profile_as_it_is():
    """PLP's studies rely on it, and leave those runs out."""
    default, other = (
        [
            r.metrics
            for r in secnvm.run(
                "gcc", "unordered,sp,pipeline", instructions="20K", **params
            )
        ]
        for params in ({}, {"epoch_schedule": "lockstep", "fence": "durable"})
    )
    assert default == other


@pytest.mark.parametrize(
    ("published", "ours", "unit", "bound", "gap", "verdict"),
    [
        (2.1, 1.75, "x", "", "-32%", "miss"),
        (2, 2.2, "x", "", "+20%", "hit"),
        (0.75, 0.6, "loss", "", "-50%", "miss"),
        (0.5, 0.4, "share", "", "+50%", "miss"),
        (1, 1.17, "x", "", "+17 points", "miss"),
        (1, 0.97, "x", "", "-3 points", "hit"),
        (10, 12, "us", "", "+20%", "hit"),
        (0.85, 0.849, "share", "over", "", "miss"),
        (1, 1, "x", "over", "", "miss"),
        (1, 0.2, "x", "at most", "", "hit"),
        (1, 1.04, "x", "at most", "", "hit"),
        (1, 1.06, "x", "at most", "", "miss"),
        (0.02, 0.021, "overhead", "at most", "", "miss"),
        (1, 1.001, "x", "over", "", "tie"),
        (500, 383, "MB/s", "", "+31%", "miss"),
    ],
)
def test_a_verdict_is_on_the_overhead_and_a_bound_is_exact(
    reproduction, published, ours, unit, bound, gap, verdict
):
    claim = reproduction.claims.Claim("", "", published, ours, unit, bound=bound)
    assert (claim.show_gap(), claim.verdict("prediction")) == (gap, verdict)


def judge(reproduction, under):
    claims = reproduction.claims
    readings = [claims.Reading("fitted", "plain"), claims.Reading("plain")]
    about = {"title": "", "citation": "", "year": 0, "method": "", "unscored": ()}
    paper = claims.Paper(claims=under, readings=readings, **about)
    return list(reproduction.scorecard.rows(paper, {}))


def test_only_a_prediction_whose_errors_do_not_cancel_is_a_hit(reproduction):
    claims = reproduction.claims

    def under(_, reading):
        yield claims.Claim("", "moves", 2.4, 2.4 if reading == "fitted" else 1.6)
        yield claims.Claim("", "stays", 2, 2)
        yield claims.Claim("", "cancels", 2, 2, cancels=True)
        yield claims.Claim("", "bound", 1, 2, bound="over")
        yield claims.Claim("", "same", 1, 1)
        yield claims.Claim("", "again", 2, 2, role="repeat")
        yield claims.Claim("", "given", 2, 2, role="input")

    rows = judge(reproduction, under)
    rest = ["1 of 1"] * 3
    assert reproduction.scorecard.tally(rows[0::2]) == ["1 of 3 (1 fitted)", *rest]
    assert reproduction.scorecard.tally(rows[1::2]) == ["1 of 3", *rest]


def test_two_claims_with_the_same_words_are_refused(reproduction):
    claim = reproduction.claims.Claim("Fig. 1", "speed", 2, 2)
    with pytest.raises(secnvm.RunError, match="2 claims of Fig"):
        judge(reproduction, lambda *_: [claim, claim])


def test_the_scorecard_is_that_of_its_files_and_notes_each_miss(root, reproduction):
    results = root / "results"
    assert (results / "scorecard.md").read_text() == reproduction.scorecard.page(
        results
    )
    for name in reproduction.paper_names():
        rows = rows_of(results / name / "scorecard.csv")
        assert rows
        for row in rows:
            assert "nan" not in row["ours"], row
            assert row["verdict"] in ("hit", "agrees") or row["note"], row


def test_each_figure_has_a_caption_and_no_page_is_html(root):
    assert list(root.glob("results/**/*.html")) == []
    for path in root.glob("configs/studies/*.toml"):
        if re.match("plp|dmt|pac|fastver|disk|confirmation|rivals", path.name):
            assert all(plot.caption for plot in read_study(path).plots), path


def test_the_results_index_every_page_and_every_link_leads_somewhere(root):
    results = root / "results"
    for page in results.rglob("*.md"):
        for target in re.findall(r"\]\(([^):#]+)(?:#[^)]*)?\)", page.read_text()):
            assert (page.parent / target).exists(), (page, target)
    index = (results / "README.md").read_text()
    pages = [*results.glob("*.md"), *results.glob("*/README.md")]
    names = {str(page.relative_to(results)) for page in pages} - {"README.md"}
    assert {name for name in names if f"({name})" not in index} == set()


def test_a_redraw_runs_nothing_and_names_the_model_of_the_runs(
    reproduction, tmp_path, monkeypatch
):
    study, work = tmp_path / "tiny-one.toml", tmp_path / "work"
    study.write_text('workloads = ["gcc"]\nschemes = ["sp"]\ninstructions = 1000')
    secnvm.sweep(study, work / study.stem, jobs=1)
    kept = work / study.stem / "sweep.json"
    kept.write_text(kept.read_text().replace(reproduction.MODEL, "older"))
    monkeypatch.setattr(reproduction.regenerate, "STUDIES", tmp_path)
    monkeypatch.setattr(secnvm, "sweep", None)
    part = reproduction.parts.Part(title="Tiny")
    reproduction.regenerate.folder("tiny", part, work, tmp_path, redraw=True)
    assert (tmp_path / "tiny/README.md").read_text().endswith("model older.\n")


def test_a_benchmark_replaces_only_its_own_section(
    root, reproduction, tmp_path, monkeypatch
):
    performance = reproduction.performance
    files = (root / "scripts/benchmarks").glob("[!_]*.py")
    assert set(performance.SECTIONS) == {each.stem for each in files}
    monkeypatch.setattr(performance, "_measure", lambda _, scale, __: f"### {scale}")
    for scale, name in enumerate(("kv", "crash", "kv")):
        performance.write(tmp_path, name, scale, None)
    page = (tmp_path / "performance/README.md").read_text()
    assert page.split("\n## ")[1:] == [
        "Crashes\n\n### 1\n",
        "Key-value store\n\n### 2\n",
    ]


def test_the_rivals_page_says_where_an_order_breaks(reproduction):
    order = importlib.import_module("reproduction.pages.rivals").order
    assert order("abc", {"x": "abc".index}) == "The order is the paper's."
    assert order("abc", {"x": "abc".index, "y": "acb".index}).endswith(
        ': `b` is not ahead of `c` under "y".'
    )


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def test_the_readmes_errors_against_gem5_are_those_of_the_results(root):
    rows = rows_of(root / "results/engines/engines.csv")
    traced, recorded = (
        [
            abs(float(row[f"{source}_slowdown"]) / float(row["gem5_slowdown"]) - 1)
            for row in rows
            if row["scheme"] != "insecure"
        ]
        for source in ("valgrind", "recording")
    )
    readme = " ".join((root / "README.md").read_text().split())
    assert re.search(r"gem5's by .*? \(\[accuracy", readme)[0] == (
        f"gem5's by {statistics.fmean(traced):.1%} on average, and by "
        f"{max(traced):.0%} at worst. From traces that gem5 had recorded, the worst "
        f"was {max(recorded):.0%} ([accuracy"
    )


def test_the_readmes_demo_is_within_the_intervals_of_the_results(root):
    """They are two recordings of one program, so their samples differ."""
    readme = (root / "README.md").read_text()
    shown = dict(re.findall(r"^(\w+) +\w+ +\w+ +([\d.]+)x ", readme, re.M))
    inside = {
        row["scheme"]: float(row["slowdown_low"])
        <= float(shown[row["scheme"]])
        <= float(row["slowdown_high"])
        for row in rows_of(root / "results/plp/programs.csv")
        if (row["workload"], row["reading"]) == ("bzip2", "defaults")
    }
    assert inside == dict.fromkeys(("sp", "pipeline", "o3", "coalescing"), True)
