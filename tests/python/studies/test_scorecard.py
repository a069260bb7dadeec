"""The committed studies, the scorecard's rules, and the results that are published."""

import csv
import importlib
import re

import pytest

import secnvm
from secnvm.studies.study import read_study


@pytest.fixture
def reproduction(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "scripts")
    for name in ("claims", "parts", "scorecard"):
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
        with open(results / name / "scorecard.csv", newline="") as file:
            rows = list(csv.DictReader(file))
        assert rows
        for row in rows:
            assert "nan" not in row["ours"], row
            assert row["verdict"] in ("hit", "agrees") or row["note"], row


def test_each_figure_has_a_caption_and_no_page_is_html(root):
    assert list(root.glob("results/**/*.html")) == []
    for path in root.glob("configs/studies/*.toml"):
        if re.match("plp|dmt|pac|fastver|disk|confirmation", path.name):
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
