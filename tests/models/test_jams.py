from scipy.spatial.distance import pdist

import mdscli
from benchmarks import graphs


def test_a_wide_jam_is_loosened_by_swelling(monkeypatch):
    graph = graphs.tree(1500)
    patient = pdist(mdscli.layout(graph, no_overlap=0.25).coordinates)
    monkeypatch.setattr("mdscli.models.constraints.overlap.PATIENT_SWEEPING", 0)
    swollen = pdist(mdscli.layout(graph, no_overlap=0.25).coordinates)
    assert swollen.min() >= 0.5
    assert 1 < swollen.mean() / patient.mean() < 1.15
