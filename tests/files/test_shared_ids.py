import logging

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mdscli.data import Layout
from mdscli.errors import DataError
from mdscli.files.ids import as_ids
from mdscli.files.shared_ids import shared_rows


def layout_with(ids, **fields):
    return Layout(ids=as_ids(ids), coordinates=np.zeros((len(ids), 2)), name="old.csv", **fields)


@given(st.permutations(range(12)), st.permutations(range(4, 20)), st.sampled_from(["", "v"]))
def test_rows_pair_equal_ids(own, other, prefix):
    own = [f"{prefix}{number}" for number in own]
    other = [f"{prefix}{number}" for number in other]
    rows = shared_rows(as_ids(own), layout_with(other))
    expected = [label for label in own if label in other]
    assert [own[row] for row in rows.own] == [other[row] for row in rows.other] == expected


def test_only_a_partial_match_is_noted(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("mdscli"), "handlers", [caplog.handler])
    caplog.set_level(logging.INFO, "mdscli")
    shared_rows(as_ids("abc"), layout_with("cab"))
    assert not caplog.text
    shared_rows(as_ids("abcd"), layout_with("cabx"))
    assert "using the 3 ids that it shares, of 4; 1 of its own match nothing ('x')" in caplog.text


def test_too_few_shared_ids_are_an_error():
    with pytest.raises(DataError, match="1 of its 10 ids match, and at least 2 must"):
        shared_rows(np.arange(100), layout_with(range(99, 109)))
    with pytest.raises(DataError, match="at least 3"):
        shared_rows(np.arange(100), layout_with([5, 7]), at_least=3)
    assert shared_rows(np.arange(100), layout_with([7])).own.tolist() == [7]


def test_rows_without_ids_must_all_be_there():
    assert shared_rows(as_ids("ab"), layout_with([1, 2], has_ids=False)).other.tolist() == [0, 1]
    with pytest.raises(DataError, match="no ids"):
        shared_rows(as_ids("abc"), layout_with([1, 2], has_ids=False))
