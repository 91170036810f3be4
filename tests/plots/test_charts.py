"""The Shepard diagram, and the picture of a comparison."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import mdscli
from mdscli.plots.picture import Curve, Labels, Points, Segments
from tests.support.pictures import CITIES, MESH, legend, of_kind, picture, svg_texts


def test_the_shepard_diagram_holds_every_pair_of_a_small_table(cities):
    (dots,) = of_kind(Points, picture(cities, show="shepard").panels[0])
    expected = np.column_stack([squareform(cities.input.distances), pdist(cities.coordinates)])
    assert dots.xy[dots.xy[:, 1].argsort()] == pytest.approx(expected[expected[:, 1].argsort()])


def test_a_model_shows_its_disparities():
    run = mdscli.layout(CITIES, transform="ordinal", trace=True)
    (line,) = of_kind(Curve, picture(run, show="shepard").panels[0])
    assert set(line.xy[:, 1]) == set(run.diagnostics["pairs"]["disparity"])


@pytest.mark.parametrize("name", ["fits.csv", "fits.h5"])
def test_a_comparison_shows_medians_and_quartiles(tmp_path, name):
    result = mdscli.compare(MESH, backend="sgd,smacof", allowances="2,4", starts=3, output=tmp_path / name)
    rows, (panel,) = result.rows, picture(tmp_path / name).panels
    assert panel.title == "mesh"
    methods = legend(panel, "method")
    for method, dots, bars in zip(methods, of_kind(Points, panel), of_kind(Segments, panel), strict=True):
        assert dots.colour == methods[method].colour
        for at, allowance in enumerate((2, 4)):
            own = (rows["method"] == method) & (rows["allowance"] == allowance)
            fits = np.column_stack([rows["seconds"][own], rows["normalized_error"][own]])
            assert dots.xy[at] == pytest.approx(np.median(fits, axis=0))
            tips = bars.xy[bars.ends[at::2]].reshape(-1, 2)
            assert [tips.min(axis=0), tips.max(axis=0)] == pytest.approx(
                np.quantile(fits, [0.25, 0.75], axis=0)
            )
    assert sorted(of_kind(Labels, panel)[0].texts) == ["2", "2", "4", "4"]


def test_diagnostics_are_drawn_with_the_fit_and_later_only_if_asked(cli):
    assert cli("layout", CITIES, "--trace", "-o", "a.h5", "--plot", "a.svg").code == 0
    assert {"pass", "input distance"} <= set(svg_texts("a.svg"))
    assert len(picture("a.h5").panels) == 1
    assert [panel.x.title for panel in picture("a.h5", show="diagnostics").panels] == [
        "pass",
        "input distance",
    ]
