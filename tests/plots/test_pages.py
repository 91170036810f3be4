"""The pages, in headless Chromium with no network."""

import shutil

import networkx as nx
import numpy as np
import pytest

import mdscli
from mdscli.data import Layout
from mdscli.plots.plotly import layers
from tests.support.pictures import CITIES, MESH, ODD_LABELS, odd_graph, snapshots

FLAGS = "gpu quic background-networking component-update sync"


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    """One tab, its file and its faults. A new tab or file would take seconds to compile plotly again."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in FLAGS.split())]
        page = driver.chromium.launch(executable_path=chromium, args=flags).new_page(offline=True)
        page.set_default_timeout(90_000)
        faults = []
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.startswith(("http", "ws")) and faults.append(sent.url))
        yield page, tmp_path_factory.mktemp("pages") / "page.html", faults


@pytest.fixture
def visit(tab):
    """Draw a page and open it. The test fails if it logs an error or asks for another file."""
    page, path, faults = tab
    faults.clear()
    page.set_viewport_size({"width": 1000, "height": 700})

    def opened(*sources, **options):
        mdscli.plot(*sources, output=path, **options)
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-frame]")
        return page

    yield opened
    assert not faults


def slide(page, frame):
    page.fill("#slider", str(frame))
    page.wait_for_selector(f"body[data-frame='{frame}']")


def outlines(page):
    """What each panel has drawn."""
    return [layer.inner_html() for layer in page.locator(".panel .scatterlayer").all()]


def test_the_slider_and_play_move_a_layout_and_its_error(visit):
    run = mdscli.layout(MESH, schedule="zheng", max_iter=3, record=True)
    page = visit(run)
    points = page.evaluate(
        "(({x, y}) => Array.from(x, (_, at) => [x[at], y[at]]))(explorers[0].plot.data[1])"
    )
    assert np.array_equal(points, run.coordinates)
    last = outlines(page)
    slide(page, 0)
    assert page.inner_text("#caption").startswith("start")
    assert [now != before for now, before in zip(outlines(page), last, strict=True)] == [True, True]
    page.click("#play")
    page.wait_for_selector("body[data-frame='4']")
    assert page.inner_text("#caption").startswith("result")


def test_the_slider_moves_the_cells_and_the_histogram(visit):
    page = visit(mdscli.gridify(CITIES, backend="cmds", record=True))
    last = outlines(page)
    slide(page, 0)
    assert page.inner_text("#caption").startswith("round 0")
    assert [now != before for now, before in zip(outlines(page), last, strict=True)] == [True, True]


def test_labels_stay_text(visit, tmp_path):
    title = "</title><i>a</i> $plotly"
    page = visit(mdscli.layout(odd_graph(tmp_path / "odd.csv")), title=title)
    assert sorted(page.locator(".overlay text").all_text_contents()) == sorted(ODD_LABELS)
    assert page.inner_text("h1") == page.title() == title
    assert not page.is_visible("#slider")


def test_3d_turns_and_keeps_its_view_between_frames(visit):
    run = mdscli.layout(CITIES, dim=3, schedule="zheng", max_iter=2, record=True)
    page = visit(run, size=2, label={"Rome": "R&D <b>"})
    texts = page.evaluate("explorers[0].plot.data.flatMap(trace => trace.text ?? [])")
    assert "R&D <\u2060b>" in texts  # plotly would show an entity as it is, and obey a whole tag
    eye = "explorers[0].plot._fullLayout.scene._scene.getCamera().eye"
    before = page.evaluate(eye)
    page.hover(".panel")
    page.mouse.down()
    box = page.locator(".panel").first.bounding_box()
    page.mouse.move(box["x"] + 0.8 * box["width"], box["y"] + 0.5 * box["height"], steps=3)
    page.mouse.up()
    slide(page, 1)
    assert page.evaluate(eye) != pytest.approx(before, abs=0.05)


def drawn_edges(page):
    """Each edge of plotly's traces, as the coordinates of its two ends."""
    lines = page.evaluate(
        """explorers[0].plot.data.filter(trace => trace.mode === "lines")
               .flatMap(({x, y}) => Array.from(x, (_, at) => [x[at], y[at]]))"""
    )
    return np.reshape(lines, (-1, 3, 2))[:, :2]


def canvas_at(page, positions):
    """The RGBA of the most opaque of the canvas's four pixels around each position."""
    read = """xy => {
        const [{view, canvas: {canvas}}] = explorers;
        const {data, width} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        return Array.from({length: xy.length / 2}, (_, row) => {
            const corner = width * Math.floor(view.y({xy}, row) - 0.5) + Math.floor(view.x({xy}, row) - 0.5);
            const pixels = [corner, corner + 1, corner + width, corner + width + 1]
                .map(at => [...data.subarray(4 * at, 4 * at + 4)]);
            return pixels.sort((first, second) => second[3] - first[3])[0];
        });
    }"""
    return np.array(page.evaluate(read, positions.ravel().tolist()))


def test_every_edge_is_drawn_or_else_painted(visit, mesh, monkeypatch):
    edges = mesh.coordinates[mesh.input.edges]
    assert np.array_equal(drawn_edges(visit(mesh, show="layout")), edges)

    monkeypatch.setattr(layers, "PAINTED_SIDE", 700)
    for limit, kind in ("MAX_PLOTLY_EDGES", "Segments"), ("MAX_EDGES", "Bitmap"):
        monkeypatch.setattr(layers, limit, 100)
        page = visit(mesh, show="layout", color="red")
        assert page.evaluate("explorers[0].canvas.layers.map(layer => layer.kind)") == [kind, "Points"]
        assert canvas_at(page, edges.mean(axis=1))[:, 3].all()
        assert (canvas_at(page, mesh.coordinates) == [255, 0, 0, 255]).all()
        assert not canvas_at(page, mesh.coordinates.mean(axis=0)).any()  # the hole in the ring
    assert "All 798 edges are painted" in page.inner_text("footer")


def labels(page):
    return set(page.locator(".overlay text").all_text_contents())


def middle_of(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_search_hover_and_click_tell_of_a_vertex_and_its_neighbours(visit, miserables):
    graph, run = miserables
    page = visit(run, color={name: "<i>law</i>" if name == "Javert" else "other" for name in graph})
    page.fill("#search", "jav")
    page.press("#search", "Enter")
    assert page.inner_text("#found") == "1 match"
    assert labels(page) == {"Javert", *graph["Javert"]}
    assert set(page.locator("#details button").all_text_contents()) == set(graph["Javert"])

    javert = middle_of(page.locator(".ring"))
    drawn = [middle_of(point) for point in page.locator(".panel .point").all()]
    assert np.hypot(*(np.array(drawn) - javert).T).min() < 1
    page.press("#search", "Escape")
    assert not page.is_visible("#details")
    page.mouse.move(*javert)
    assert page.inner_text("#tooltip").split() == ["Javert", "degree", "17", "colour", "<i>law</i>"]
    page.mouse.click(*javert)
    assert "17 neighbours" in page.inner_text("#details")
    page.fill("#search", "Quasimodo")
    assert page.inner_text("#found") == "no matches"


def test_the_page_fills_its_window_and_zooming_reveals_labels(visit, mesh):
    page = visit(Layout(ids=mesh.ids, coordinates=mesh.coordinates, input=mesh.input))
    page.set_viewport_size({"width": 900, "height": 600})
    page.wait_for_function("explorers[0].plot.querySelector('.main-svg').clientWidth < 900")
    box = page.locator(".panel .main-svg").first.bounding_box()
    assert box["width"] > 870
    assert box["height"] > 540
    assert not labels(page)
    page.mouse.move(*middle_of(page.locator(".panel .point").first))
    for _ in range(8):
        page.mouse.wheel(0, -100)
    page.wait_for_selector(".overlay text")
    assert labels(page) <= set(map(str, mesh.ids))
    assert len(labels(page)) > 10


def test_a_chosen_vertex_is_followed_through_the_snapshots(visit):
    page = visit(snapshots())
    page.fill("#search", "c")
    assert labels(page) == {"b", "c", "d"}
    slide(page, 0)
    assert page.inner_text("#caption") == "1990"
    assert labels(page) == {"b", "c"}
    assert page.locator("#details button").all_text_contents() == ["b"]


def test_tiles_hold_their_labels_and_arrows_their_heads(visit, cities):
    page = visit(mdscli.gridify(cities))
    assert labels(page) == set(cities.ids.tolist())
    page = visit(mdscli.layout(nx.DiGraph([("a", "b"), ("c", "b")])))
    assert page.get_attribute(".arrowheads", "d").count("Z") == 2


def test_a_comparison_has_a_legend_of_methods(visit):
    page = visit(mdscli.compare(CITIES, backend="sgd,smacof", allowances="2,4", starts=2))
    assert page.locator("aside li").all_text_contents() == ["sgd", "smacof"]
