import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, spatial

from mdscli import procrustes


@given(st.integers(0, 999), st.integers(1, 4))
def test_matched_alignment_agrees_with_scipy(seed, dim):
    points, reference = np.random.default_rng(seed).normal(3, 2, size=(2, 20, dim))
    centred = points - points.mean(axis=0)
    rotation, _ = linalg.orthogonal_procrustes(centred, reference - reference.mean(axis=0))
    assert procrustes.aligned(points, reference) == pytest.approx(centred @ rotation + reference.mean(axis=0))
    assert procrustes.disparity(points, reference) == pytest.approx(spatial.procrustes(reference, points)[2])
