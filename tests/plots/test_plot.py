"""Pictures as files, the sources that they are drawn from, and overlays."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import mdscli
from mdscli.data import Layout
from mdscli.files.ids import as_ids
from mdscli.plots.mpl import figure
from mdscli.plots.picture import Points, Segments
from tests.conftest import run_process
from tests.support.pictures import CITIES, MESH, ODD_LABELS, odd_graph, of_kind, picture, svg_texts, texts_of


@pytest.mark.parametrize(
    ("suffix", "start"),
    [("png", b"\x89PNG"), ("SVG", b"<?xml"), ("pdf", b"%PDF"), ("gif", b"GIF8"), ("html", b"<!doctype html")],
)
def test_each_format_is_written_alike_every_time(cli, suffix, start):
    for name in "ab":
        assert cli("layout", CITIES, "--plot", f"{name}.{suffix}").out.startswith("id,x,y")
    assert Path(f"a.{suffix}").read_bytes().startswith(start)
    assert Path(f"a.{suffix}").read_bytes() == Path(f"b.{suffix}").read_bytes()


@pytest.mark.parametrize("command", [["layout"], ["gridify"], ["score", "b.csv"], ["compare"]])
def test_a_picture_is_refused_before_the_input_is_read(cli, command, monkeypatch):
    def run(target):
        return cli(command[0], "absent.txt", *command[1:], "--plot", target)

    assert (run("a.jpeg").code, run("nowhere/a.png").code) == (2, 1)
    assert ".png, .svg" in run("a.jpeg").err
    assert "nowhere/a.png" in run("nowhere/a.png").err
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.setitem(sys.modules, "plotly", None)
    assert all('pip install ".[plot]"' in run(target).err for target in ("a.png", "a.html"))


def test_a_failed_picture_keeps_the_fit_and_the_old_picture(cli, monkeypatch):
    Path("a.png").write_text("old")
    monkeypatch.setattr(figure, "Sheet", lambda *_: 1 / 0)
    run = cli("layout", CITIES, "-o", "xy.csv", "--plot", "a.png")
    assert (run.code, "results are saved" in run.err) == (1, True)
    assert len(Path("xy.csv").read_text().splitlines()) == 17
    assert Path("a.png").read_text() == "old"


def test_each_input_of_a_batch_has_its_picture(cli):
    assert cli("layout", MESH, CITIES, "-o", "{name}.csv", "--plot", "a.html").code == 2
    assert cli("layout", MESH, CITIES, "-o", "{name}.csv", "--plot", "out/{name}.html", "--jobs", 1).code == 0
    assert sorted(path.name for path in Path("out").iterdir()) == ["cities.html", "mesh.html"]


def test_score_draws_a_piped_layout(cli):
    layout = cli("layout", CITIES).out
    run = run_process("score", CITIES, "-", "--plot", "a.svg", input=layout)
    assert run.returncode == 0, run.stderr
    assert {"% of the stress", "input distance", "Lisbon"} <= set(svg_texts("a.svg"))


def test_edges_follow_ids_in_any_order_of_rows_and_files(mesh):
    order = np.random.default_rng(0).permutation(len(mesh))
    shuffled = Layout(ids=mesh.ids[order], coordinates=mesh.coordinates[order])
    for sources in (MESH, shuffled), (shuffled, MESH):
        (lines,) = of_kind(Segments, picture(*sources).panels[0])
        assert np.array_equal(lines.xy[lines.ends], mesh.coordinates[mesh.input.edges])


def test_a_unit_is_as_long_on_both_axes():
    axes = mdscli.plot(np.random.default_rng(0).random((9, 2)) * [7, 1]).axes[0]
    origin, corner = axes.transData.transform([[0, 0], [1, 1]])
    assert corner[0] - origin[0] == pytest.approx(corner[1] - origin[1])


def test_a_line_has_no_scale_for_its_heights():
    line = np.array([[0.0], [1], [3]])
    for sources in [line], [mdscli.layout(MESH, dim=1)], [line, -line]:
        (panel,) = picture(*sources).panels
        assert (panel.x.title, panel.y.title) == ("x", "")
    assert not mdscli.plot(line).axes[0].yaxis.get_visible()


@pytest.mark.skipif(not shutil.which("neato"), reason="needs Graphviz")
def test_neato_draws_the_dot_file(cli):
    cli("layout", odd_graph("odd.csv"), "-o", "a.dot")
    subprocess.run(["neato", "-n2", "-Tsvg", "-oa.svg", "a.dot"], check=True)
    assert sorted(svg_texts("a.svg")) == sorted(ODD_LABELS)
    assert Path("a.svg").read_text().count('class="edge"') == len(ODD_LABELS)


def test_an_overlay_aligns_and_never_resizes(cities):
    xy = cities.coordinates
    turned = xy @ [[0.6, 0.8], [0.8, -0.6]] + 1000
    grey, same, double = of_kind(Points, picture(cities, turned, 2 * turned).panels[0])
    assert np.array_equal(grey.xy, xy)
    assert same.xy == pytest.approx(xy)
    assert pdist(double.xy) == pytest.approx(2 * pdist(xy))


@pytest.mark.parametrize(
    "xy",
    [[[1, 2]], [[5, 5]] * 3, [[0], [1], [3]], [[0, 1], [2, 1], [3, 1]], [[1, 1, 1]] * 4, np.eye(6)[:, :5]]
    + [
        scale * np.array([[0, 0], [1, 0], [0, 2]]) + shift
        for scale, shift in ((1e-30, 0), (1e90, 0), (1, 1e12))
    ],
)
def test_odd_layouts_are_drawn_within_their_panel(xy, tmp_path, caplog):
    layout = Layout(ids=np.arange(len(xy)), coordinates=np.array(xy, float))
    mdscli.plot(layout, output=tmp_path / "a.png", dpi=30)
    mdscli.plot(layout, layout, output=tmp_path / "a.html")
    (panel,) = picture(layout).panels
    spots = panel.on_paper(of_kind(Points, panel)[0].xy)
    assert ((spots > 0) & (spots < [panel.width, panel.height])).all()
    assert not caplog.records


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["xy.csv", "--color", "stress"], "name the graph"),
        (["xy.csv", "--show", "trace"], "--trace"),
        (["xy.csv", "--show", "frames"], "--record"),
        (["xy.csv", "--show", "grid"], "gridify"),
        (["xy.csv", "--show", "overlay"], "two layouts"),
        (["xy.csv", "--show", "pie"], "shepard"),
        (["xy.csv", "--error", "uniform"], "comparison"),
        (["xy.csv", "--format", "svg"], "suffix"),
        (["xy.csv", MESH], "matched by id"),
        ([MESH], "name a layout"),
    ],
)
def test_what_cannot_be_drawn_says_why(cli, arguments, cause):
    Path("xy.csv").write_text("id,x,y\na,0,0\nb,1,0\nc,0,1\n")
    run = cli("plot", *arguments, "-o", "a.png")
    assert (bool(run.code), cause in run.err, Path("a.png").exists()) == (True, True, False), run.err


def test_an_overlay_aligns_by_the_ids_that_are_shared(cities):
    xy = cities.coordinates
    newcomer = [[9000, 9000]]
    ids = as_ids([*cities.ids[4:], "Atlantis"])
    later = Layout(ids=ids[::-1], coordinates=np.vstack([xy[4:], newcomer])[::-1] * [-1, 1])
    _, moved = of_kind(Points, picture(cities, later).panels[0])
    assert moved.xy[::-1] == pytest.approx(np.vstack([xy[4:], newcomer]))


def test_a_graph_file_with_positions_is_drawn_as_it_is(cli):
    cli("layout", odd_graph("odd.csv"), "-o", "a.graphml")
    (panel,) = picture("a.graphml").panels
    assert sorted(texts_of(panel)) == sorted(ODD_LABELS)
    assert len(of_kind(Segments, panel)[0].ends) == len(ODD_LABELS)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_under_a_pdf_is_a_plain_error(cities):
    with pytest.raises(OSError, match="No space left"):
        mdscli.plot(cities, output="/dev/full", format="pdf")


def test_columns_choose_the_coordinates_of_a_lone_table(cli):
    Path("xy.csv").write_text("id,x1,x2,x3\na,0,5,1\nb,1,6,0\nc,2,7,4\n")
    (dots,) = of_kind(Points, picture("xy.csv", columns="x1,x3").panels[0])
    assert dots.xy.tolist() == [[0, 1], [1, 0], [2, 4]]
