import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, spatial, stats

import mdscli
from mdscli import procrustes
from mdscli.scores.surface import surface_error


@given(st.integers(0, 999), st.integers(1, 4))
def test_matched_alignment_agrees_with_scipy(seed, dim):
    points, reference = np.random.default_rng(seed).normal(3, 2, size=(2, 20, dim))
    centred = points - points.mean(axis=0)
    rotation, _ = linalg.orthogonal_procrustes(centred, reference - reference.mean(axis=0))
    assert procrustes.aligned(points, reference) == pytest.approx(centred @ rotation + reference.mean(axis=0))
    assert procrustes.disparity(points, reference) == pytest.approx(spatial.procrustes(reference, points)[2])


@pytest.mark.parametrize("name", ["kinship_procrustes", "eurodist_procrustes"])
def test_alignment_agrees_with_r(shared, name):
    cases = {
        case["id"]: case for case in json.loads((shared / "data/classic/expected.json").read_text())["cases"]
    }
    moving, target = (np.array(cases[cases[name][role]]["configuration"]) for role in ("moving", "target"))
    result = mdscli.align(moving, to=target, scale=True)
    assert result.coordinates == pytest.approx(np.array(cases[name]["configuration"]), abs=1e-6)
    assert result.summary["scale"] == pytest.approx(cases[name]["dilation"], abs=1e-8)
    assert result.summary["reflected"] == (np.linalg.det(cases[name]["rotation"]) < 0)


@given(st.integers(0, 999), st.sampled_from([2, 3]))
def test_nothing_is_reflected_where_a_turn_fits_as_well(seed, dim):
    points, reference = np.random.default_rng(seed).normal(size=(2, 9, dim))
    flat = (reference * [*[1] * (dim - 1), 0]) @ stats.ortho_group.rvs(dim, random_state=seed)
    assert not mdscli.align(points, to=flat).summary["reflected"]
    result = mdscli.align(flat, to=flat[:, ::-1])
    assert not result.summary["reflected"] and result.summary["max_residual"] < 1e-12


def test_the_command_matches_ids_and_resizes_only_when_asked(cli):
    Path("big.csv").write_text("id,x,y,kind\nb,0,8,u\na,0,0,v\nc,6,0,w\n")
    Path("small.csv").write_text("id,x,y\na,1,1\nb,5,1\nc,1,4\n")
    result = cli("align", "big.csv", "--to", "small.csv", "--summary", "run.json", "-o", "moved.csv")
    moved = np.loadtxt("moved.csv", delimiter=",", skiprows=1, usecols=(1, 2))
    assert spatial.distance.pdist(moved) == pytest.approx([8, 10, 6])
    summary = json.loads(Path("run.json").read_text())
    assert summary["rms_residual"] == pytest.approx(50**0.5 / 3) and summary["reflected"]
    assert "rms_residual 2.357" in result.err
    rows = [line.split(",") for line in cli("align", "big.csv", "--to", "small.csv", "--scale").out.split()]
    assert [(row[0], row[3]) for row in rows] == [("id", "kind"), ("b", "u"), ("a", "v"), ("c", "w")]
    assert np.array(rows)[1:, 1:3].astype(float) == pytest.approx(np.array([[5, 1], [1, 1], [1, 4]]))


def test_a_flat_layout_joins_one_in_space():
    flat = np.random.default_rng(0).random((9, 2))
    tilted = np.column_stack([flat, np.zeros(9)]) @ stats.ortho_group.rvs(3, random_state=0)
    assert mdscli.align(flat, to=tilted).coordinates == pytest.approx(tilted)


def test_the_shared_ids_move_every_point(cli):
    Path("new.csv").write_text("id,x,y\nnewcomer,-5,5\na,0,0\nb,0,2\nc,-1,0\n")
    Path("old.csv").write_text("id,x,y\nc,10,1\ngone,7,7\na,10,0\nb,12,0\n")
    result = cli("align", "new.csv", "--to", "old.csv", "-o", "moved.csv", "--summary", "run.json")
    moved = np.loadtxt("moved.csv", delimiter=",", skiprows=1, usecols=(1, 2))
    assert moved == pytest.approx(np.array([[15, 5], [10, 0], [12, 0], [10, 1]]))
    assert (
        "3 ids that it shares" in result.err and json.loads(Path("run.json").read_text())["shared_ids"] == 3
    )
    (row,) = mdscli.score("new.csv", reference="old.csv")
    assert (row["shared_ids"], row["vertices"]) == (3, 4) and row["procrustes_disparity"] < 1e-20

    Path("other.csv").write_text("id,x,y\na,0,0\nb,1,0\np,0,1\nq,1,1\n")
    for command in ("align", "new.csv", "--to"), ("score", "new.csv", "--reference"):
        result = cli(*command, "other.csv")
        assert result.code == 1 and "right file" in result.err


def test_parallel_triangles_are_their_gap_apart():
    points = np.array([[0, 0, 0], [2, 0, 0], [0, 1, 0.0]])
    assert surface_error(points, points + np.array([0, 0, 0.25]), np.array([[0, 1, 2]]), 6) == pytest.approx(
        0.25
    )


def test_shapes_align_though_their_vertices_have_slid(monkeypatch):
    """The same saddle, sampled more densely towards one corner."""
    monkeypatch.setattr("mdscli.scores.surface.TURNS", 4)
    saddle = mdscli.generate("saddle", points=64)
    reference = saddle.reference.coordinates
    x, y = (reference[:, :2] + 0.3 * (1 - reference[:, :2] ** 2)).T
    points = np.column_stack([x, y, 0.8 * (x**2 - y**2)])
    turned = points @ stats.ortho_group.rvs(3, random_state=1) + 4
    matched = mdscli.align(turned, reference).coordinates
    one, two = (
        mdscli.align(turned, reference, triangles=saddle.triangles, threads=count) for count in (1, 2)
    )
    assert np.array_equal(one.coordinates, two.coordinates)
    assert spatial.distance.pdist(one.coordinates) == pytest.approx(spatial.distance.pdist(points))
    truth = surface_error(points, reference, saddle.triangles, 9)
    assert (
        one.summary["surface_error_81"]
        < 1.2 * truth
        < surface_error(matched, reference, saddle.triangles, 9) / 2
    )


@pytest.mark.parametrize(
    ("triangles", "code", "words"),
    [
        ("p q r\nq r s\n", 0, "surface_error_81"),
        ("a;b;c\np;q;r\n", 0, "surface_error_81"),
        ("p q r\nq r t\n", 1, "triangle 2 has the id 't'"),
        ("p q\nq r\n", 1, "three ids"),
        ("a,b,c\n", 1, "t.txt"),
        ("p q q\n", 1, "no area"),
    ],
)
def test_triangle_files(cli, triangles, code, words):
    Path("xyz.csv").write_text("id,x,y,z\np,0,0,0\nq,1,0,0\nr,0,1,0\ns,1,1,1\n")
    Path("t.txt").write_text(triangles)
    result = cli("align", "xyz.csv", "--to", "xyz.csv", "--triangles", "t.txt")
    assert result.code == code and words in result.err


def test_bad_usage():
    with pytest.raises(mdscli.UsageError, match="to=LAYOUT"):
        mdscli.align(np.eye(3))
    with pytest.raises(mdscli.UsageError, match="stdin"):
        mdscli.align("-", to="-")
    with pytest.raises(mdscli.UsageError, match="2-D"):
        mdscli.align(np.eye(3)[:, :2], np.eye(3)[:, :2], triangles=[[0, 1, 2]])
