"""What pictures hold, read back from their descriptions and from the files."""

import io
import shutil
import subprocess
import sys
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.font_manager import fontManager
from PIL import Image
from scipy.sparse import coo_array, csgraph
from scipy.spatial.distance import pdist, squareform

import mdscli
from mdscli.api.plot import describe
from mdscli.data import Layout
from mdscli.files.ids import as_ids
from mdscli.observer import Observer
from mdscli.options.plot import PlotOptions
from mdscli.plots import motion, raster, still, still_marks
from mdscli.plots.picture import Curve, Labels, Points, Segments, Squares
from tests.conftest import ROOT, run_process

MESH, CITIES = ROOT / "examples/mesh.txt", ROOT / "examples/cities.csv"
ODD_LABELS = ["$x^2$", "$\\nosuch$", "<b>bold</b>", "</script>", "a&amp;b", "_under", "%{x}", "back\\N"]


def odd_graph(path):
    """A ring with labels that some language would take for markup."""
    ring = zip(ODD_LABELS, np.roll(ODD_LABELS, 1), strict=True)
    Path(path).write_text("source,target\n" + "".join(f'"{a}","{b}"\n' for a, b in ring))
    return path


def picture(*sources, **options):
    return describe(sources, PlotOptions.parse(options), Observer())


def of_kind(kind, layers):
    return [layer for layer in getattr(layers, "layers", layers) if isinstance(layer, kind)]


def svg_texts(path):
    return [each.text for each in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def hops(layout):
    edges, count = layout.input.edges, len(layout)
    return csgraph.shortest_path(coo_array((np.ones(len(edges)), edges.T), (count, count)), directed=False)


@pytest.fixture(scope="module")
def mesh():
    return mdscli.layout(MESH, schedule="zheng", max_iter=6, record=True)


@pytest.fixture(scope="module")
def cities():
    return mdscli.layout(CITIES)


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
    monkeypatch.setattr(still, "Sheet", lambda *_: 1 / 0)
    run = cli("layout", CITIES, "-o", "xy.csv", "--plot", "a.png")
    assert (run.code, "results are saved" in run.err) == (1, True)
    assert len(Path("xy.csv").read_text().splitlines()) == 17
    assert Path("a.png").read_text() == "old"


def test_frames_need_somewhere_to_go(cli):
    assert "--plot" in cli("layout", CITIES, "--record").err
    assert cli("gridify", CITIES, "--backend", "cmds", "--record", "--plot", "a.html").code == 0


def test_each_input_of_a_batch_has_its_picture(cli):
    assert cli("layout", MESH, CITIES, "-o", "{name}.csv", "--plot", "a.html").code == 2
    assert cli("layout", MESH, CITIES, "-o", "{name}.csv", "--plot", "out/{name}.html", "--jobs", 1).code == 0
    assert sorted(path.name for path in Path("out").iterdir()) == ["cities.html", "mesh.html"]


def test_score_draws_a_piped_layout(cli):
    layout = cli("layout", CITIES).out
    run = run_process("score", CITIES, "-", "--plot", "a.svg", input=layout)
    assert run.returncode == 0, run.stderr
    assert {"share of the stress (%)", "input distance", "Lisbon"} <= set(svg_texts("a.svg"))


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


@pytest.mark.parametrize("scale", [1, 72])
def test_colours_are_each_points_share_of_the_stress(mesh, scale):
    given, drawn = squareform(hops(mesh)), pdist(mesh.coordinates)
    stress = squareform((drawn / given - 1) ** 2).sum(axis=0)
    backwards = Layout(ids=mesh.ids[::-1], coordinates=scale * mesh.coordinates[::-1])
    found = picture(MESH, backwards, color="stress")
    expected = 100 * stress[::-1] / stress.sum()
    assert found.panels[0].ramp.values == pytest.approx(expected, rel=1e-4 if scale == 1 else 0.05)
    assert any("times the input's scale" in note for note in found.notes) == (scale != 1)


def test_colours_from_a_file_match_by_id(cities, tmp_path):
    table = tmp_path / "about.csv"
    table.write_text("City;Coast;People\nRome;no;2,8\nAtlantis;yes;0,1\nLisbon;yes;0,5\nParis;no;\n")
    classes = of_kind(Points, picture(cities, color="coast", color_file=table).panels[0])
    named = {each.name: set(each.ids.tolist()) for each in classes}
    assert (named["no"], named["yes"], len(named["no value"])) == ({"Rome", "Paris"}, {"Lisbon"}, 13)
    dots = of_kind(Points, picture(cities, color="People", color_file=table).panels[0])[-1]
    assert dict(zip(dots.ids.tolist(), dots.colour.values, strict=True)) == {"Rome": 2.8, "Lisbon": 0.5}
    with pytest.raises(mdscli.UsageError, match=r"no column 'area' .*'Coast'"):
        picture(cities, color="area", color_file=table)


def test_labels_do_not_overlap_as_drawn():
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("WAbcdefgilmo"), rng.integers(3, 12))) for _ in range(150)]
    axes = mdscli.plot(Layout(ids=as_ids(words), coordinates=rng.normal(size=(150, 2)))).axes[0]
    boxes = [text.get_window_extent().padded(-2) for text in axes.texts]
    assert 50 < len(boxes) < 150
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


def test_labels_stay_text(cli):
    cli("layout", odd_graph("odd.csv"), "-o", "_a$b$.h5")
    assert (
        cli("plot", "_a$b$.h5", "--reference", "_a$b$.h5", "--title", "$5 or $\x1b6", "-o", "a.svg").code == 0
    )
    assert {*ODD_LABELS, "_a$b$.h5", "$5 or $ 6"} <= set(svg_texts("a.svg"))


@pytest.mark.filterwarnings("error:Glyph")
def test_letters_that_our_font_lacks_come_from_another(caplog):
    """matplotlib's STIX fonts have this letter. Its DejaVu Sans has not."""
    figure = mdscli.plot(Layout(ids=as_ids(["の", "b"]), coordinates=np.eye(2)))
    figure.savefig(io.BytesIO())
    assert (len(figure.axes[0].texts[0].get_family()), caplog.text) == (2, "")


def test_a_letter_that_no_font_has_is_named(caplog, monkeypatch):
    monkeypatch.setattr(
        fontManager, "ttflist", [each for each in fontManager.ttflist if "DejaVu" in each.name]
    )
    mdscli.plot(np.eye(2), title="東")
    assert "such as 東" in caplog.text


@pytest.mark.parametrize("words", [1, 38])
def test_a_gif_cuts_off_no_text(mesh, tmp_path, words):
    mdscli.plot(mesh, show="frames", title="Word " * words, size=1, output=tmp_path / "a.gif")
    pixels = np.asarray(Image.open(tmp_path / "a.gif").convert("L"))
    assert min(edge.min() for edge in (pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1])) > 240


def test_a_line_has_no_scale_for_its_heights():
    line = np.array([[0.0], [1], [3]])
    for sources in [line], [mdscli.layout(MESH, dim=1)], [line, -line]:
        (panel,) = picture(*sources).panels
        assert (panel.x.title, panel.y.title) == ("x", "")
    assert not mdscli.plot(line).axes[0].yaxis.get_visible()


def test_a_perfect_fit_shows_no_rounding_as_error():
    run = mdscli.layout([("a", "b")], schedule="zheng", max_iter=2, record=True)
    run.frames.figures["normalized_error"][:] = 0, 2e-16, 1e-16
    run.summary["normalized_error"] = 0
    found = picture(run, format="html")
    assert {caption.partition(": ")[2] for caption in found.captions} == {"error 0"}
    assert not any(curve.xy[:, 1].any() for curve in found.panels[1].layers)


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
    "options",
    [
        {},
        {"schedule": "hybrid", "max_iter": 4, "record_every": 3000},
        {"record_every": 3000},
        {"backend": "smacof"},
        {"pivots": 20},
        {"pivots": 20, "record_every": 500},
        {"via_dim": 4},
    ],
)
def test_recording_leaves_the_fit_as_it_was(options):
    plain = mdscli.layout(MESH, **{**options, "record_every": None})
    recorded = mdscli.layout(MESH, record=True, **options)
    assert np.array_equal(recorded.coordinates, plain.coordinates)
    frames = picture(recorded, format="html").frames
    assert np.array_equal(of_kind(Points, frames[-1].layers[0])[0].xy, plain.coordinates)
    passes = [frame.layers[1][-1].xy[0, 0] for frame in frames[:-1]]
    assert (np.diff(passes) > 0).all()


def test_recording_leaves_a_grid_as_it_was(cities):
    plain, recorded = (mdscli.gridify(cities, backend="cmds", record=each) for each in (False, True))
    assert np.array_equal(recorded.coordinates, plain.coordinates)


def test_a_recording_over_the_cap_is_refused():
    with pytest.raises(mdscli.DataError, match="cap of 1 GB"):
        mdscli.layout(MESH, schedule="zheng", max_iter=10**6, record=True)


def test_frames_are_real_states_with_their_errors(mesh):
    given, frames = squareform(hops(mesh)), picture(mesh, format="html").frames
    assert len(frames) == 8
    for frame, state in zip(frames, mesh.frames.coordinates, strict=False):
        drawn = pdist(of_kind(Points, frame.layers[0])[0].xy)
        assert drawn == pytest.approx(pdist(state), abs=1e-4)
        ratios = drawn / given
        error = np.sqrt(1 - ratios.mean() ** 2 / np.mean(ratios**2))
        assert frame.layers[1][-1].xy[0, 1] == pytest.approx(error, rel=1e-3)


def test_other_components_rest_while_one_moves(tmp_path):
    (tmp_path / "two.txt").write_text(MESH.read_text() + "9001 9002\n9002 9003\n")
    run = mdscli.layout(tmp_path / "two.txt", record=True)
    frames = motion.aligned_frames(run, np.arange(4))
    assert frames[:, -3:] == pytest.approx(np.stack([run.coordinates[-3:]] * 4), abs=1e-4)


def test_a_gif_plays_every_frame(mesh, tmp_path):
    mdscli.plot(mesh, output=tmp_path / "a.gif", dpi=40)
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 8


@given(st.integers(1, 10_000), st.integers(2, 500), st.sampled_from([1, 3]))
def test_thinning_keeps_the_ends_and_repeats_nothing(count, most, power):
    kept = motion.spaced(count, most, power)
    assert (len(kept), kept[0], kept[-1]) == (min(count, most), 0, count - 1)
    assert (np.diff(kept) > 0).all()


def test_a_grid_is_the_same_from_hdf5_and_from_csv(cli):
    cli("layout", CITIES, "-o", "xy.csv")
    for name in "grid.h5", "grid.csv":
        cli("gridify", "xy.csv", "-o", name)
    origins = np.loadtxt("xy.csv", delimiter=",", skiprows=1, usecols=(1, 2))
    for cells, bars in picture("grid.h5").panels, picture("grid.csv", reference="xy.csv").panels:
        (moves,), (squares,), (outline,) = (of_kind(kind, cells) for kind in (Segments, Squares, Curve))
        assert moves.xy[moves.ends] == pytest.approx(np.stack([origins, squares.xy], axis=1))
        places = (squares.xy - outline.xy[0]) / pdist(squares.xy).min() - 0.5
        assert places == pytest.approx(places.round(), abs=1e-6)
        assert places.min(axis=0) == pytest.approx(0, abs=1e-6)
        assert bars.layers[0].xy[:, 1].sum() == 2 * 16


def test_the_shepard_diagram_holds_every_pair_of_a_small_table(cities):
    (dots,) = of_kind(Points, picture(cities, show="shepard").panels[0])
    expected = np.column_stack([squareform(cities.input.distances), pdist(cities.coordinates)])
    assert dots.xy[dots.xy[:, 1].argsort()] == pytest.approx(expected[expected[:, 1].argsort()])


def test_a_model_shows_its_disparities():
    run = mdscli.layout(CITIES, transform="ordinal", trace=True)
    (line,) = of_kind(Curve, picture(run).panels[2])
    assert set(line.xy[:, 1]) == set(run.diagnostics["pairs"]["disparity"])


@pytest.mark.parametrize("name", ["fits.csv", "fits.h5"])
def test_a_comparison_shows_medians_and_quartiles(tmp_path, name):
    result = mdscli.compare(MESH, backend="sgd,smacof", allowances="2,4", starts=3, output=tmp_path / name)
    rows, (panel,) = result.rows, picture(tmp_path / name).panels
    for dots, bars in zip(of_kind(Points, panel), of_kind(Segments, panel), strict=True):
        for at, allowance in enumerate((2, 4)):
            own = (rows["method"] == dots.name) & (rows["allowance"] == allowance)
            fits = np.column_stack([rows["seconds"][own], rows["normalized_error"][own]])
            assert dots.xy[at] == pytest.approx(np.median(fits, axis=0))
            tips = bars.xy[bars.ends[at::2]].reshape(-1, 2)
            assert [tips.min(axis=0), tips.max(axis=0)] == pytest.approx(
                np.quantile(fits, [0.25, 0.75], axis=0)
            )
    assert sorted(of_kind(Labels, panel)[0].texts) == ["2", "2", "4", "4"]


@given(st.lists(st.tuples(*[st.floats(2, 57)] * 2), min_size=2, max_size=2, unique=True))
def test_a_painted_line_has_its_length_and_place(ends):
    xy, cover = np.array(ends), np.zeros((60, 60), np.float32)
    raster._add_lines(xy, np.array([[0, 1]], np.int32), 1.0, cover)
    assert cover.sum() == pytest.approx(pdist(xy)[0], abs=1e-3)
    if cover.sum() > 0.01:
        centre = [np.average(np.arange(60) + 0.5, weights=cover.sum(axis=axis)) for axis in (0, 1)]
        assert centre == pytest.approx(xy.mean(axis=0), abs=0.51)


def test_painted_layers_lie_where_drawn_ones_do(mesh, tmp_path, monkeypatch):
    inks = []
    for most in 10**6, 10:
        monkeypatch.setattr(still_marks, "MOST_SHAPES", most)
        mdscli.plot(mesh, show="layout", output=tmp_path / "a.png", size=3)
        inks.append(np.asarray(Image.open(tmp_path / "a.png").convert("L").reduce(4), float).ravel())
    assert np.corrcoef(inks)[0, 1] > 0.9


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
