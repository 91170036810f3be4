"""Models as a user runs them: files in, files out, and clear refusals."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

import mdscli
from mdscli.files.read import read_columns, read_layout
from tests.support.tables import cloud, random_weights, table

NAMES = np.array(list("abcdefgh"))
POINTS = cloud(8)


def save(name, values, rows=NAMES, columns=NAMES):
    cells = [
        [row, *("" if np.isnan(value) else repr(value) for value in line)]
        for row, line in zip(rows, values.tolist(), strict=True)
    ]
    Path(name).write_text("\n".join(",".join(line) for line in [["", *columns], *cells]) + "\n")


@pytest.fixture(autouse=True)
def files(cli):
    save("d.csv", table(POINTS))
    save("z.csv", cloud(8, 3, seed=1), columns=["age", "size", "cost"])
    save("r.csv", cdist(POINTS[:5], POINTS[5:]), NAMES[:5], NAMES[5:])
    Path("pins.csv").write_text("id,x,y\nc,0.1,0.7\na,3.3,0\n")


def test_weights_are_matched_by_label_in_any_form(cli):
    distances = table(cloud(8, 4))
    weights = random_weights(8, 0.2)
    order = [3, 1, 7, 0, 2, 6, 5, 4]
    save("d.csv", distances)
    save("square.csv", (weights + 9 * np.eye(8))[order][:, order], NAMES[order], NAMES[order])
    np.savetxt("bare.txt", weights)
    rows = [f"{NAMES[j]},{NAMES[i]},{float(weights[i, j])}\n" for i, j in np.argwhere(np.triu(weights))]
    Path("list.csv").write_text("".join(["from,to,weight\n", *rows]))
    expected = mdscli.layout(distances, weights=weights, backend="smacof")
    for name in "square.csv", "bare.txt", "list.csv":
        assert cli("layout", "d.csv", "--backend", "smacof", "--weights", name, "-o", "out.h5").code == 0
        found = read_layout("out.h5")
        assert found.coordinates == pytest.approx(expected.coordinates)
        assert found.summary["weights"] == name


def test_a_graph_takes_weights_too():
    edges = np.array([(0, 1), (1, 2), (2, 3), (3, 0), (4, 5), (5, 6)])
    weights = np.ones((7, 7))
    weights[[0, 2, 1, 3], [2, 0, 3, 1]] = 1e-6
    drawn = table(mdscli.layout(edges, input_format="edges", weights=weights).coordinates)
    assert drawn[edges[:, 0], edges[:, 1]] == pytest.approx(1, abs=1e-3)


def test_pins_come_back_as_typed(cli):
    lines = cli("layout", "d.csv", "--fix", "pins.csv").out.splitlines()
    assert [list(map(float, lines[at].split(",")[1:])) for at in (1, 3)] == [[3.3, 0], [0.1, 0.7]]


def test_diagnostics_are_written(cli):
    run = cli("layout", "d.csv", "--transform", "ordinal", "--diagnostics", "fit.csv", "--summary", "s.json")
    summary = json.loads(Path("s.json").read_text())
    pairs = read_columns("fit.pairs.csv")
    assert (summary["backend"], summary["transform"], summary["ties"]) == ("smacof", "ordinal", "primary")
    assert pairs["dissimilarity"] == pytest.approx(pdist(POINTS))
    assert "stress_1" in run.err
    assert read_columns("fit.points.csv")["id"].tolist() == NAMES.tolist()


def test_several_tables_and_one_long_file_agree(cli):
    tables = {"one": table(POINTS * [1, 2]), "two": table(POINTS * [3, 1])}
    order = np.arange(8)[::-1]
    save("one.csv", tables["one"])
    save("two.csv", tables["two"][order][:, order], NAMES[order], NAMES[order])
    rows = [
        f"{name},{NAMES[i]},{NAMES[j]},{float(distances[i, j])}\n"
        for name, distances in tables.items()
        for i, j in zip(*np.triu_indices(8, 1), strict=True)
    ]
    Path("long.csv").write_text("".join(["source,a,b,distance\n", *rows]))
    several = cli("layout", "one.csv", "two.csv", "--model", "indscal", "--diagnostics", "fit.csv")
    assert several.out == cli("layout", "long.csv", "--model", "indscal").out != ""
    assert read_columns("fit.sources.csv")["source"].tolist() == ["one", "two"]
    assert "two: weights" in several.err


def test_unfolding_tells_rows_from_columns(cli):
    lines = [line.split(",") for line in cli("layout", "r.csv", "--model", "unfolding").out.splitlines()]
    assert [(line[0], line[3]) for line in lines[5:7]] == [("e", "row"), ("f", "column")]


def test_ratings_are_unfolded_as_similarities():
    distances = cdist(cloud(12), cloud(6, seed=1))
    ratings = distances.max() + distances.min() - distances
    found = mdscli.layout(ratings, model="unfolding", similarities="reverse").coordinates
    assert cdist(found[:12], found[12:]) == pytest.approx(distances, abs=0.01)


@pytest.mark.parametrize(
    "options, words",
    [
        ("--transform ordinal --backend sgd", "--transform --backend"),
        ("--transform ordinal --schedule zheng", "--transform --schedule"),
        ("--transform spline --pivots 5", "--transform --pivots"),
        ("--surface sphere --via-dim 3", "--surface --via-dim"),
        ("--ties secondary", "--ties --transform"),
        ("--transform ordinal --spline-knots 3", "--spline-knots --transform"),
        ("--row-conditional", "--row-conditional --model"),
        ("--model unfolding --penalty 2", "--penalty --transform"),
        ("--model unfolding --symmetrize", "--symmetrize --model"),
        ("--model unfolding --init pivot", "--init --model"),
        ("--model unfolding --transform ordinal --fix pins.csv", "--fix --transform"),
        ("--model indscal --surface sphere", "--model --surface"),
        ("--model indscal --fix pins.csv", "--model --fix"),
        ("--model indscal", "--model two"),
        ("r.csv --model unfolding", "--model one"),
        ("--constraint linear", "--constraint --external"),
        ("--external z.csv", "--constraint --external"),
        ("--constraint unique --external z.csv", "--constraint --external"),
        ("--constraint unique --surface sphere", "--constraint --surface"),
        ("--constraint unique --fix pins.csv", "--constraint --fix"),
        ("--constraint diagonal --external z.csv", "--external --dim"),
        ("--constraint linear --external z.csv --dim 4", "--external --dim"),
        ("--surface sphere --fix pins.csv", "--surface --fix"),
        ("--surface parabola --dim 3", "--surface --dim"),
        ("--surface sphere --dim 1", "--surface --dim"),
        ("--fix pins.csv --backend classical", "--fix --backend"),
        ("--fix pins.csv --via-dim 4", "--fix --via-dim"),
        ("--weights d.csv --backend classical", "--weights --backend"),
        ("--weights d.csv --pivots 4", "--weights --pivots"),
        ("--weights invers", "--weights inverse-squared"),
    ],
)
def test_a_meaningless_combination_names_both_options(cli, options, words):
    run = cli("layout", "d.csv", *options.split())
    assert run.code == 2, run.err
    assert all(word in run.err for word in words.split()), run.err


@pytest.mark.parametrize(
    "content, options, words",
    [
        (",a,b\na,0,-1\nb,-1,0", "d.csv --weights bad.csv", "weight 'a' 'b' -1"),
        (",a,b\na,0,1\nb,2,0", "d.csv --weights bad.csv", "weight 'a' 'b' other"),
        (",a,b\na,0,1\nb,1,0", "d.csv --weights bad.csv", "'c' missing"),
        ("a,b,0\nb,c,0", "d.csv --weights bad.csv", "every zero"),
        ("id,x,y\nq,0,0", "d.csv --fix bad.csv", "'q' right file"),
        ("id,x,y,z\na,0,0,0", "d.csv --fix bad.csv", "--dim 3"),
        ("id,p,q\na,1,\nb,2,3", "d.csv --constraint linear --external bad.csv", "'a' 'q' missing"),
        (
            "id,p,q\n" + "".join(f"{n},{i},{2 * i}\n" for i, n in enumerate(NAMES)),
            "d.csv --constraint linear --external bad.csv",
            "'q' mixture",
        ),
        (
            "id,p,q\n" + "".join(f"{n},{i},1\n" for i, n in enumerate(NAMES)),
            "d.csv --constraint linear --external bad.csv",
            "'q' constant",
        ),
        (",a,b,c\na,0,2,2\nb,2,0,2\nc,2,2,0", "bad.csv --transform ordinal", "equal --transform"),
        ("a b\nb c\nd e", "bad.csv --surface sphere", "'d' --surface"),
        (",a,b\na,0,1\nb,1,0", "d.csv bad.csv --model indscal", "'c' missing"),
        (",p,q,r\nann,1,2,3\nbob,2,-1,3", "bad.csv --model unfolding", "'bob' 'q' negative"),
        (",p,q,r\nann,1,2,3\nbob,,,\ncy,3,1,2", "bad.csv --model unfolding", "'bob'"),
        (
            ",p,q,r\nann,1,2,3\nbob,2,2,2",
            "bad.csv --model unfolding --transform ordinal --row-conditional",
            "'bob' one value",
        ),
        (",p,q,r\nann,1,0,3\nbob,2,2,2", "bad.csv --model unfolding --weights inverse", "'ann' 'q' zero"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_data_is_named(cli, content, options, words):
    Path("bad.csv").write_text(content + "\n")
    run = cli("layout", *options.split(), "-o", "out.csv")
    assert run.code == 1, run.err
    assert all(word in run.err for word in ["bad.csv", *words.split()]), run.err
    assert not Path("out.csv").exists()


def test_a_further_diagnostics_file_never_replaces_an_input(cli):
    Path("d.csv").rename("fit.pairs.csv")
    before = Path("fit.pairs.csv").read_text()
    assert cli("layout", "fit.pairs.csv", "--backend", "smacof", "--diagnostics", "fit.csv").code
    assert Path("fit.pairs.csv").read_text() == before
