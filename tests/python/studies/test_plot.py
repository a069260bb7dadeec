"""`secnvm plot`: the numbers drawn are the sweep's, and users' text stays text."""

import json
import math
import re
from dataclasses import replace

import pytest
from matplotlib import style
from matplotlib.colors import to_rgba

import secnvm
from secnvm.figures import draw, page, report, styles
from secnvm.figures.chart import chart
from secnvm.studies.plot_spec import PlotSpec

ODD = r"_$\oops{$ <script>"
STUDY = f"""
title = '<b>{ODD}'
workloads = ["gamess", {{ name = '{ODD}', workload = "povray" }}]
schemes = ["sp", {{ name = '{ODD}', scheme = "o3" }}]
instructions = "5K"
seeds = 2
[sweep]
mac_latency = [20, 40]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plot")
    (folder / "study.toml").write_text(STUDY)
    secnvm.sweep(folder / "study.toml", folder, jobs=1)
    return folder


def figure_of(sweep, **spec):
    with style.context(["default", draw.STYLE]):
        return draw.draw(chart(sweep, PlotSpec.parse(spec)))


def test_the_report_holds_all_four_kinds_and_needs_no_other_file(cli, folder):
    names = [name.split("/")[1] for name in cli.ok("plot", folder, "-o", "f").split()]
    kinds = ["slowdown-by-workload", "slowdown-by-mac_latency"]
    kinds += ["stack-by-scheme", "latency-by-workload"]
    costs = ("persist_amplification", "wear_per_minstr", "cell_writes", "energy_nj")
    kinds += [f"{each}-by-workload" for each in costs]
    assert names == [f"{k}.{e}" for k in kinds for e in ("pdf", "png")] + [
        "report.html"
    ]
    pdf = (cli.folder / "f" / names[0]).read_bytes()
    assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf
    html = (cli.folder / "f/report.html").read_text()
    assert re.findall(r'(?:src|href)="(.{10})', html) == ["data:image"] * len(kinds)
    assert "<script" not in html and "<b>" not in html
    assert "&lt;script&gt;" in html and "±" in html


def test_bars_end_with_the_geometric_mean(folder):
    rows = secnvm.load_frame(folder).query("mac_latency == 40 and seed == 2")
    figure = figure_of(secnvm.load_sweep(folder), where={"mac_latency": 40, "seed": 2})
    a, b = rows[rows["scheme"] == "sp"]["slowdown"]
    heights = [bar.get_height() for bar in figure.axes[0].containers[0]]
    assert heights == pytest.approx([a, b, math.sqrt(a * b)])
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["sp", ODD]


def test_lines_can_be_relative_to_one_point(folder):
    chosen = {"workload": "gamess", "scheme": "sp", "seed": 1}
    rows = [r for r in secnvm.load_sweep(folder).rows if chosen.items() <= r.items()]
    figure = figure_of(
        secnvm.load_sweep(folder),
        x="mac_latency",
        metric="cycles",
        where=chosen,
        relative_to={"mac_latency": "20"},
    )
    ratio = rows[1]["cycles"] / rows[0]["cycles"]
    assert list(figure.axes[0].lines[0].get_ydata()) == pytest.approx([1, ratio])


def test_a_stack_adds_up_to_the_share_of_stalled_cycles(folder):
    sweep = secnvm.load_sweep(folder)
    row = sweep.rows[0]
    where = {name: row[name] for name in sweep.dimensions}
    top = figure_of(sweep, kind="stack", where=where).axes[0].patches[-1]
    share = row["stall_cycles"] / row["cycles"]
    assert top.get_y() + top.get_height() == pytest.approx(share)


def test_a_part_too_thin_to_see_is_named_and_has_no_key(folder):
    sweep = secnvm.load_sweep(folder)
    parts = {"thick": 1000, "slim": 10, "thin": 1, "absent": 0}
    rows = [row | parts for row in sweep.rows]
    sweep = replace(sweep, rows=rows, metrics=sweep.metrics | dict.fromkeys(parts, ""))
    figure = figure_of(sweep, kind="stack", metric=list(parts))
    keys = [text.get_text() for text in figure.legends[0].get_texts()]
    assert keys == ["thick", "slim"]
    assert note_of(figure).endswith("too thin to see: thin")


def test_a_failed_run_leaves_a_cross_and_no_mean(folder):
    sweep = secnvm.load_sweep(folder)
    failed = {name: sweep.rows[0][name] for name in sweep.dimensions}
    sweep = replace(sweep, rows=[failed | {"status": "failed"}, *sweep.rows[1:]])
    axes = figure_of(sweep, where={"mac_latency": 20, "seed": 1}).axes[0]
    missing = [math.isnan(bar.get_height()) for bar in axes.containers[0]]
    assert (missing, len(axes.texts)) == ([True, False, True], 2)


def note_of(figure):
    return figure.legends[0].get_title().get_text().replace("\n", " ")


def test_a_scheme_keeps_its_colour_whatever_stands_beside_it(folder):
    sweep, where = secnvm.load_sweep(folder), {"mac_latency": 20}
    schemes = sweep.dimensions["scheme"]
    turned = replace(sweep, dimensions=sweep.dimensions | {"scheme": schemes[::-1]})
    first = figure_of(sweep, where=where).axes[0].containers[0][0]
    last = figure_of(turned, where=where).axes[0].patches[-1]
    along_x = figure_of(sweep, x="scheme", where=where).axes[0].patches[0]
    line = figure_of(sweep, x="mac_latency").axes[0].lines[0]
    colours = [bar.get_facecolor() for bar in (first, last, along_x)]
    assert colours == [to_rgba(line.get_color())] * 3


def test_no_two_schemes_look_alike():
    names = [each["name"] for each in secnvm.catalog()["schemes"]] + ["mine", "yours"]
    together = styles.of_schemes(names)
    assert len(set(together.values())) == len(set(names))
    assert all(styles.of_schemes([name])[name] == together[name] for name in names[:-2])
    variants = styles.of_schemes(["sp", *"abcdefghij"])
    assert len({each.colour for each in variants.values()}) == 11


def test_a_variant_has_its_schemes_colour_and_other_strokes():
    looks = styles.of_schemes(["dmt", *(f"dmt, {each}" for each in "abcd")])
    *kin, last = looks.values()
    assert {each.colour for each in kin} == {styles.of_schemes(["dmt"])["dmt"].colour}
    for stroke in ("hatch", "marker", "dashes"):
        assert len({getattr(each, stroke) for each in kin}) == 4
    assert last.colour != kin[0].colour


def test_an_axis_names_its_unit_and_its_baseline(tmp_path):
    study = tmp_path / "study.toml"
    study.write_text(f'baseline = "insecure"\n{STUDY}'.replace("seeds = 2", ""))
    secnvm.sweep(study, tmp_path, jobs=1, schemes="sp")
    sweep = secnvm.load_sweep(tmp_path)

    def labels(**spec):
        axes = figure_of(sweep, x="mac_latency", **spec).axes[0]
        return axes.get_xlabel(), axes.get_ylabel().replace("\n", " ")

    assert labels() == ("mac_latency (cycles)", "time / time under insecure")
    assert labels(metric="energy_nj")[1] == "energy (nJ)"
    relative = labels(metric="cycles", relative_to={"mac_latency": 20})
    assert relative[1] == "time / time at mac_latency=20"


def test_profiles_are_marked_as_synthetic(folder):
    sweep = secnvm.load_sweep(folder)
    figure = figure_of(replace(sweep, synthetic=sweep.synthetic[:1]))
    ticks = [each.get_text() for each in figure.axes[0].get_xticklabels()]
    assert ticks == ["gamess*", ODD, "geomean"]
    assert "* a synthetic profile" in note_of(figure)
    assert "all are synthetic" in note_of(figure_of(sweep, x="mac_latency"))


def test_no_bar_stands_on_a_log_axis(folder):
    sweep = secnvm.load_sweep(folder)
    row = sweep.rows[0]
    where = {name: row[name] for name in sweep.dimensions}
    axes = figure_of(sweep, log=True, where=where).axes[0]
    assert (axes.get_yscale(), list(axes.patches)) == ("log", [])
    assert list(axes.lines[0].get_ydata()) == [row["slowdown"]]
    assert figure_of(sweep, kind="stack", log=True).axes[0].get_yscale() == "linear"


def test_an_empty_series_is_left_out_and_named(folder):
    # Strict persistency has no epochs.
    figure = figure_of(secnvm.load_sweep(folder), metric="epochs")
    assert [text.get_text() for text in figure.legends[0].get_texts()] == [ODD]
    assert "nothing to show: sp" in note_of(figure)


def test_the_report_gives_a_repeated_warning_once(folder):
    sweep = secnvm.load_sweep(folder)
    rows = [r | {"message": "look out" * (r["scheme"] == "sp")} for r in sweep.rows]
    html = "".join(page.introduction(replace(sweep, rows=rows)))
    assert html.count("look out") == 1
    assert "<td>8</td><td>scheme: sp</td>" in html


def test_every_panel_is_drawn(folder, monkeypatch):
    monkeypatch.setattr(report, "MOST_PANELS", 3)
    spec = PlotSpec(x="scheme", series="mac_latency", panels="workload", name="f")
    sweep = secnvm.load_sweep(folder)
    names = [*"abcde"]
    rows = [row | {"workload": name} for name in names for row in sweep.rows[:8]]
    sweep = replace(sweep, rows=rows, dimensions=sweep.dimensions | {"workload": names})
    drawn = report.pictures(sweep, [spec], formats=[])
    assert [each.name for each in drawn] == ["f", "f-2"]
    assert [panel.title for each in drawn for panel in each.chart.panels] == names


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"metric": "slowdwn"}, "nearest is 'slowdown'"),
        ({"x": "llc"}, "unknown dimension 'llc'"),
        ({"where": {"mac_latency": 7}}, "unknown mac_latency '7'"),
        ({"x": "scheme", "series": "scheme"}, "must differ"),
        ({"name": "../up"}, "a file's name"),
        ({"kind": "pie"}, "unknown kind"),
        ({"log": "yes"}, "true or false"),
    ],
)
def test_a_bad_plot_is_refused(folder, spec, message):
    with pytest.raises(secnvm.InputError, match=message):
        secnvm.plot(folder, **spec)


def test_a_folder_without_a_readable_sweep_is_refused(tmp_path, folder):
    good = json.loads((folder / "sweep.json").read_text())
    with pytest.raises(secnvm.InputError, match="holds no finished sweep"):
        secnvm.plot(tmp_path)
    for change, message in [({"version": 2}, "version 2"), ({"rows": [{}]}, "damaged")]:
        (tmp_path / "sweep.json").write_text(json.dumps(good | change))
        with pytest.raises(secnvm.InputError, match=message):
            secnvm.plot(tmp_path)
