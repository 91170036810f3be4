"""The snapshots of a changing network, and what `stability` adds to a layout."""

import numpy as np
import pytest
from PIL import Image
from scipy import stats

import mdscli
from mdscli.data import Layout
from mdscli.plots.picture import Curve, Items, Points, Segments
from tests.support.pictures import legend, of_kind, picture, snapshots, texts_of


def drawn_edges(layers):
    (items,) = of_kind(Items, layers)
    (lines,) = of_kind(Segments, layers)
    return ["".join(pair) for pair in items.ids[lines.ends].tolist()]


def test_a_still_has_a_panel_for_each_snapshot_on_the_same_axes():
    run = snapshots()
    early, late = picture(run).panels
    assert (early.title, late.title) == ("1990", "2000")
    assert (early.x, early.y) == (late.x, late.y)
    assert (drawn_edges(early), drawn_edges(late)) == (["ab", "bc"], ["bc", "bd", "cd"])
    assert (sorted(texts_of(early)), sorted(texts_of(late))) == (["a", "b", "c"], ["b", "c", "d"])
    assert np.array_equal(of_kind(Points, late)[0].xy, run.frames.coordinates[1, 1:])


def test_the_snapshots_share_their_scales_and_have_their_own_degrees():
    early, late = picture(snapshots(), color=["x", "y", "y", "z"], point_size="degree").panels
    for panel, classes, degrees in (early, "xyy", "121"), (late, "yyz", "222"):
        (dots,) = of_kind(Points, panel)
        order = dots.rows.argsort()
        colours = [dots.colour.colours[code] for code in dots.colour.codes[order]]
        assert colours == [legend(late, "")[name].colour for name in classes]
        assert dots.size[order] == pytest.approx([legend(late, "degree")[name].size for name in degrees])


def test_an_animation_plays_the_snapshots(tmp_path):
    frames = picture(snapshots(), format="html").frames
    assert [frame.caption for frame in frames] == ["1990", "2000"]
    assert drawn_edges(frames[0].layers[0]) == ["ab", "bc"]
    mdscli.plot(snapshots(), output=tmp_path / "a.gif", dpi=40)
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 2
    assert len(of_kind(Points, picture(snapshots(), show="layout", format="html").panels[0])[0].xy) == 4


def test_each_point_with_a_covariance_has_its_ellipse():
    covariances = {
        "var_1": [4, np.nan],
        "var_2": [9, 9],
        "var_3": [1, 1],
        "cov_1_2": [0, 0],
        "cov_1_3": [1, 0],
    }
    layout = Layout(
        ids=np.arange(2),
        coordinates=np.array([[5.0, 6, 7], [0, 0, 0]]),
        attributes={name: np.array(values, float) for name, values in covariances.items()},
        summary={"level": 0.9},
    )
    (outline,) = of_kind(Segments, picture(layout, axes="3,1").panels[0])
    offsets = outline.xy[outline.ends[:, 0]] - [7, 5]
    squared = np.sum(offsets @ np.linalg.inv([[1, 1], [1, 4]]) * offsets, axis=1)
    assert squared == pytest.approx(stats.chi2.ppf(0.9, 2))


def test_stress_by_dimension_and_permutations_have_their_panels():
    layout = Layout(ids=np.arange(3), coordinates=np.eye(3)[:, :2], summary={"stress_1": 0.1, "p": 0.01})
    layout.diagnostics["dimensions"] = {"dim": np.array([1, 2]), "stress_1": np.array([0.3, 0.1])}
    layout.diagnostics["permutations"] = {"stress_1": np.linspace(0.2, 0.3, 99)}
    _, by_dimension, shuffled = picture(layout).panels
    assert of_kind(Points, by_dimension)[0].xy.tolist() == [[1, 0.3], [2, 0.1]]
    bars, observed = of_kind(Curve, shuffled)
    assert bars.xy[:, 1].sum() == 2 * 99
    assert observed.xy[:, 0].tolist() == [0.1, 0.1]
    assert "p = 0.01" in shuffled.title
