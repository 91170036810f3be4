"""The pages, in headless Chromium with no network."""

import shutil

import numpy as np
import pytest

import mdscli
from mdscli.plots import page_traces
from tests.plots.test_plot import CITIES, MESH, ODD_LABELS, odd_graph

FLAGS = "gpu quic background-networking component-update sync"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in FLAGS.split())]
        yield driver.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def visit(browser, tmp_path):
    """Draw a page and open it. The test fails if it logs an error or asks for another file."""
    context, faults, path = browser.new_context(offline=True), [], tmp_path / "page.html"
    context.set_default_timeout(90_000)

    def opened(*sources, **options):
        mdscli.plot(*sources, output=path, **options)
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda each: each.url.startswith(("http", "ws")) and faults.append(each.url))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-frame]")
        return page

    yield opened
    context.close()
    assert not faults


def slide(page, frame):
    page.fill("#slider", str(frame))
    page.wait_for_selector(f"body[data-frame='{frame}']")


def outlines(page):
    """What each panel has drawn."""
    return [each.inner_html() for each in page.locator(".panel .scatterlayer").all()]


def test_the_slider_and_play_move_a_layout_and_its_error(visit):
    run = mdscli.layout(MESH, schedule="zheng", max_iter=3, record=True)
    page = visit(run)
    points = page.evaluate("panels[0].data[1].x.map((x, at) => [x, panels[0].data[1].y[at]])")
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
    assert sorted(page.locator(".textpoint").all_text_contents()) == sorted(ODD_LABELS)
    assert page.inner_text("h1") == page.title() == title
    assert not page.is_visible("#slider")


def test_3d_turns_and_keeps_its_view_between_frames(visit):
    page = visit(mdscli.layout(CITIES, dim=3, schedule="zheng", max_iter=2, record=True), size=2)
    eye = "panels[0]._fullLayout.scene._scene.getCamera().eye"
    before = page.evaluate(eye)
    page.hover(".panel")
    page.mouse.down()
    box = page.locator(".panel").first.bounding_box()
    page.mouse.move(box["x"] + 0.8 * box["width"], box["y"] + 0.5 * box["height"], steps=3)
    page.mouse.up()
    slide(page, 1)
    assert page.evaluate(eye) != pytest.approx(before, abs=0.05)


def test_a_heavy_page_is_thinned_and_says_so(visit, monkeypatch):
    monkeypatch.setattr(page_traces, "MOST_EDGES", 100)
    monkeypatch.setattr(page_traces, "MOST_POINTS", 50)
    page = visit(mdscli.layout(MESH), color="stress")
    assert page.evaluate("panels[0].data.map(trace => trace.x.length)") == [300, 50]
    assert "100 of 798 edges" in page.inner_text("body")


def test_a_comparison_has_a_legend_of_methods(visit):
    page = visit(mdscli.compare(CITIES, backend="sgd,smacof", allowances="2,4", starts=2))
    assert page.locator(".legendtext").all_text_contents() == ["sgd", "smacof"]
