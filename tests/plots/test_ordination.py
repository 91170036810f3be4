"""The figure of an ordination: its axes, groups, arrows, species and weights."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist, squareform
from sklearn.linear_model import LinearRegression

import mdscli
from mdscli.data import PointTable
from mdscli.ordination.biplot import species_scores
from mdscli.plots.picture import Curve, Labels, Points, Segments
from tests.support.pictures import legend, of_kind, picture, texts_of

HABITATS = np.repeat(["bog", "fen", "heath"], 6)


@pytest.fixture(scope="module")
def counts():
    rng = np.random.default_rng(0)
    means = rng.gamma(1, 2, (3, 8)).repeat(6, axis=0) + rng.gamma(1, 2, (18, 8))
    return PointTable(
        ids=np.arange(18),
        points=rng.poisson(means).astype(float),
        feature_names=list("ABCDEFGH"),
        metric="braycurtis",
        attributes={
            "habitat": HABITATS,
            "pH": means[:, 0] + rng.normal(size=18),
            "depth": rng.normal(size=18),
        },
    )


@pytest.fixture(scope="module")
def pcoa(counts):
    return mdscli.layout(counts, backend="classical", dim=4)


def test_pcoa_axes_give_their_shares(counts, pcoa):
    centring = np.eye(18) - 1 / 18
    squares = squareform(pdist(counts.points, "braycurtis")) ** 2
    eigenvalues = np.linalg.eigvalsh(-centring @ squares @ centring / 2)[::-1]
    shares = eigenvalues / eigenvalues.clip(0).sum()
    (panel,) = picture(pcoa, axes=(1, 3)).panels
    assert (panel.x.title, panel.y.title) == (f"PCoA1 ({shares[0]:.1%})", f"PCoA3 ({shares[2]:.1%})")
    assert np.array_equal(of_kind(Points, panel)[0].xy, pcoa.coordinates[:, [0, 2]])
    assert picture(pcoa).panels[0].y.title.startswith("PCoA2")


def test_nmds_shows_its_stress(counts):
    run = mdscli.layout(counts, transform="ordinal")
    (panel,) = picture(run).panels
    assert (panel.x.title, panel.y.title) == ("NMDS1", "NMDS2")
    assert f"stress = {run.summary['stress_1']:.3f}" in texts_of(panel)


def test_outlines_surround_their_groups_in_their_colours(pcoa):
    (panel,) = picture(pcoa, hulls="habitat", ellipses="habitat").panels
    curves = of_kind(Curve, panel)
    for habitat, hull, ellipse in zip(["bog", "fen", "heath"], curves[:3], curves[3:], strict=True):
        own = pcoa.coordinates[habitat == HABITATS, :2]
        assert hull.colour == ellipse.colour == legend(panel, "habitat")[habitat].colour
        assert ConvexHull(hull.xy).volume == pytest.approx(ConvexHull(own).volume)
        assert ellipse.xy[1:].mean(axis=0) == pytest.approx(own.mean(axis=0))
        assert ((ellipse.xy > panel.corners[0]) & (ellipse.xy < panel.corners[1])).all()


def test_arrows_point_up_their_gradients_and_are_as_long_as_their_correlations(counts, pcoa):
    (panel,) = picture(pcoa, vectors="pH,depth,habitat", axes="1,3", labels=False).panels
    (arrows,) = of_kind(Segments, panel)
    xy = pcoa.coordinates[:, [0, 2]]
    expected = []
    for name in "pH", "depth":
        model = LinearRegression().fit(xy, counts.attributes[name])
        expected.append(
            model.coef_ / np.hypot(*model.coef_) * model.score(xy, counts.attributes[name]) ** 0.5
        )
    stretch = (arrows.xy[1:] - arrows.xy[0]) / expected
    assert stretch == pytest.approx(abs(stretch[0, 0]))
    assert texts_of(panel) == ["pH", "depth", "habitat: bog", "habitat: fen", "habitat: heath"]


def test_an_arrows_name_leaves_its_head_in_sight(pcoa):
    x, y = pcoa.coordinates[:, :2].T
    (panel,) = picture(pcoa, vectors={"W": -x, "E": x, "S": -y, "N": y}, labels=False).panels
    (arrows,) = of_kind(Segments, panel)
    names = of_kind(Labels, panel)[-1]
    assert names.texts == ["W", "E", "S", "N"]
    assert (np.sum(names.sides * (arrows.xy[1:] - arrows.xy[0]), axis=1) > -1e-9).all()


def test_the_most_abundant_species_are_named(counts, pcoa):
    expected = [counts.feature_names[at] for at in counts.points.sum(axis=0).argsort()[:-4:-1]]
    assert texts_of(picture(pcoa, species=3, labels=False).panels[0]) == expected


@pytest.mark.parametrize("store", [np.asarray, csr_array])
def test_species_are_placed_by_their_standardised_abundances(counts, pcoa, store):
    run = replace(pcoa, input=replace(counts, points=store(counts.points), standardize=("sqrt",)))
    (panel,) = picture(run, species=8, color="C", labels=False).panels
    scores = species_scores(pcoa.coordinates[:, :2], np.sqrt(counts.points), expand=True)
    columns = list(map(counts.feature_names.index, texts_of(panel)))
    assert of_kind(Points, panel)[-1].xy == pytest.approx(scores[columns])
    assert panel.keys[0].high == counts.points[:, 2].max()


def test_a_constant_and_a_group_of_one_get_a_note(pcoa, caplog):
    (panel,) = picture(pcoa, vectors={"salt": np.ones(18)}, ellipses=["lone", *["rest"] * 17]).panels
    assert "salt does not vary" in caplog.text
    assert "none for 'lone'" in caplog.text
    assert (len(of_kind(Curve, panel)), of_kind(Segments, panel)) == (1, [])


def test_indscal_shows_the_weights_of_its_sources():
    points = np.random.default_rng(0).random((10, 2))
    tables = {"wide": squareform(pdist(points * [3, 1])), "tall": squareform(pdist(points * [1, 3]))}
    run = mdscli.layout(tables, model="indscal")
    _, panel = picture(run).panels
    sources = run.diagnostics["sources"]
    assert np.array_equal(of_kind(Points, panel)[0].xy.T, [sources["weight_1"], sources["weight_2"]])
    assert texts_of(panel) == ["wide", "tall"]
    assert texts_of(picture(run, hulls=["a", "b"] * 5).panels[1]) == ["wide", "tall"]


def test_a_box_shows_its_stress_in_a_corner_and_a_page_below_it(counts):
    run = mdscli.layout(counts, transform="ordinal", dim=3)
    remark = f"3-D stress = {run.summary['stress_1']:.3f}"
    (panel,) = picture(run, labels=False).panels
    (corner,) = (labels for labels in of_kind(Labels, panel) if labels.texts == [remark])
    seen = corner.xy[0] @ panel.view[:, :2]
    assert np.isclose(seen, panel.corners).any(axis=0).all()
    assert picture(run, format="html").notes[0].endswith(remark)


def test_ids_give_way_to_groups_unless_they_are_asked_for(pcoa):
    def label_count(**options):
        return len(texts_of(picture(pcoa, **options).panels[0]))

    assert label_count(ellipses="habitat") == 0
    assert label_count() == label_count(ellipses="habitat", labels=True) == 18
    assert label_count(ellipses="habitat", label="habitat") == 18


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"axes": "1,5"}, "the layout has 4"),
        ({"axes": "2,2"}, "different dimensions"),
        ({"axes": "1,2,3", "hulls": "habitat"}, "two axes"),
        ({"vectors": "pH,salt"}, "no column 'salt'"),
        ({"ellipse_of": "mean"}, "without ellipses"),
    ],
)
def test_a_wrong_request_says_why(pcoa, options, cause):
    with pytest.raises(mdscli.UsageError, match=cause):
        mdscli.plot(pcoa, **options)
