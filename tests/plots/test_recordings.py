"""Recorded runs: their frames are real states, and recording changes nothing."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial.distance import pdist, squareform

import mdscli
from mdscli.plots import motion
from mdscli.plots.picture import Points
from tests.support.pictures import CITIES, MESH, hops, of_kind, picture


def test_a_perfect_fit_shows_no_rounding_as_error():
    run = mdscli.layout([("a", "b")], schedule="zheng", max_iter=2, record=True)
    run.frames.figures["normalized_error"][:] = 0, 2e-16, 1e-16
    run.summary["normalized_error"] = 0
    found = picture(run, format="html")
    assert {caption.partition(": ")[2] for caption in found.captions} == {"error 0"}
    assert not any(curve.xy[:, 1].any() for curve in found.panels[1].layers)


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
    stages = recorded.frames.figures["stage"]
    assert (np.diff(passes) >= 0).all()
    assert np.count_nonzero(np.diff(passes) == 0) <= np.count_nonzero(stages[1:] != stages[:-1])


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


@pytest.mark.parametrize("words", [1, 38])
def test_a_gif_cuts_off_no_text(mesh, tmp_path, words):
    mdscli.plot(mesh, show="frames", title="Word " * words, size=1, output=tmp_path / "a.gif")
    pixels = np.asarray(Image.open(tmp_path / "a.gif").convert("L"))
    assert min(edge.min() for edge in (pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1])) > 240


def test_frames_need_somewhere_to_go(cli):
    assert "--plot" in cli("layout", CITIES, "--record").err
    assert cli("gridify", CITIES, "--backend", "cmds", "--record", "--plot", "a.html").code == 0
