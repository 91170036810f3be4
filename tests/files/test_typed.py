"""Data frames, lists of rows, Parquet files and workbooks."""

import io
import zipfile
from unittest.mock import patch

import networkx
import numpy as np
import openpyxl
import pandas
import polars
import pyarrow
import pytest
from pyarrow import parquet
from scipy.spatial.distance import squareform

from mdscli.errors import DataError, UsageError
from mdscli.files.delimited import workbook
from mdscli.files.read import read_any, read_columns, read_input, read_layout, read_sources
from mdscli.options.reading import ReadOptions
from tests.support.table_files import edges_of, lists_of

POINTS = ReadOptions(input_format="points")


@pytest.fixture(params=["pandas", "polars", "arrow", "parquet"])
def typed(request, tmp_path):
    """Make a typed table of some kind from a dictionary of columns."""

    def saved(columns):
        parquet.write_table(pyarrow.table(columns), tmp_path / "table")
        return tmp_path / "table"

    makers = {
        "pandas": pandas.DataFrame,
        "polars": polars.DataFrame,
        "arrow": pyarrow.table,
        "parquet": saved,
    }
    return makers[request.param]


@pytest.mark.parametrize("first", [{"key": [0.3, 0.1, 0.7]}, {"rank": [1, 2, 3]}, {"age": [34, 25, 61]}])
def test_a_numeric_column_is_a_feature(typed, first):
    columns = first | {"b": [0.1 + 0.2, 1e-300, 2.0], "c": [4, 5, 6]}
    assert read_input(typed(columns), POINTS).points.T.tolist() == list(columns.values())


def test_text_is_never_a_number(typed):
    table = read_input(
        typed({"id": ["7", "8"], "zip": ["841", None], "a": [1.5, 2.0], "b": [True, False]}), POINTS
    )
    assert (table.nodes, table.points.tolist()) == (["7", "8"], [[1.5, 1], [2, 0]])
    assert lists_of(table.attributes) == {"zip": ["841", ""]}
    with pytest.raises(DataError, match="'zip' is not numeric"):
        read_input(
            typed({"zip": ["1", "2"], "a": [1, 2]}), ReadOptions(input_format="points", columns="zip,a")
        )


def test_edges(typed):
    graph = read_input(
        typed({"from": ["#a", "'=b"], "to": ["'=b", "NA"], "km": [1.5, 2.0], "lanes": [2, None]})
    )
    assert edges_of(graph) == {"#a-'=b": 1.5, "'=b-NA": 2}
    np.testing.assert_equal(graph.listed.attributes["lanes"], [2, np.nan])
    with pytest.raises(DataError, match="'to' is empty"):
        read_input(typed({"from": ["a", "b"], "to": ["b", None]}))


@pytest.mark.parametrize("labels", [{}, {"town": list("abc")}])
def test_squares(typed, labels):
    table = read_input(typed(labels | {"a": [0, 3, 4], "b": [3, 0, 5], "c": [4, 5, 0]}))
    assert (table.ids.tolist(), squareform(table.distances).tolist()) == (list("abc"), [3, 4, 5])


def test_layouts_columns_and_sources(typed):
    table = typed({"name": ["p", "q"], "x": [1.0, 2.0], "y": [3, 4], "size": [0.5, 1.5]})
    assert read_layout(table).coordinates.tolist() == [[1, 3], [2, 4]]
    assert read_columns(table)["size"].tolist() == [0.5, 1.5]
    long = typed({"source": ["s", "t"], "a": ["p", "q"], "b": ["q", "p"], "distance": [1.0, 2.0]})
    assert {name: found.distances[0, 1] for name, found in read_sources(long).items()} == {"s": 1, "t": 2}


def test_the_index_of_a_frame_names_its_rows(tmp_path):
    frame = pandas.DataFrame({"a": [1.0, 2.0], "b": [3, 5]}, index=pandas.Index([18, 15], name="where"))
    frame.to_parquet(tmp_path / "frame.parquet")
    for source in frame, tmp_path / "frame.parquet":
        table = read_input(source, POINTS)
        assert (table.ids.tolist(), table.feature_names) == ([18, 15], ["a", "b"])
    days = pandas.date_range("2020-01-01", periods=2)
    assert read_input(frame.set_index(days), POINTS).nodes == list(days)


def test_a_stacked_frame_is_a_list_of_pairs():
    square = pandas.DataFrame(squareform([3.0, 4, 5]), list("abc"), list("abc"))
    assert read_input(square.stack().to_frame("distance")).distances.tolist() == square.to_numpy().tolist()


def test_a_column_of_vectors_is_features(tmp_path):
    parquet.write_table(pyarrow.table({"word": ["p", "q"], "e": [[1.0, 2.0], [3.0, 4.0]]}), tmp_path / "a")
    assert read_input(tmp_path / "a", ReadOptions(metric="cosine")).points.tolist() == [[1, 2], [3, 4]]


def test_a_damaged_parquet_file(save):
    parquet.write_table(pyarrow.table({"a": [1, 2]}), buffer := io.BytesIO())
    with pytest.raises(DataError, match="not valid Parquet"):
        read_any(save(buffer.getvalue()[:-20]))


def test_lists_of_edges_keep_their_own_nodes():
    assert edges_of(read_input([(0, 1, 3.0), (1, 2, 4.0), (0, 2, 5.0)])) == {"0-1": 3, "1-2": 4, "0-2": 5}
    assert edges_of(read_input([(0, 1), (1, 2)])) == {"0-1": 1, "1-2": 1}
    assert read_input([("1", "2"), ("2", "3")]).nodes == ["1", "2", "3"]
    grid = networkx.grid_2d_graph(2, 2)
    networkx.set_edge_attributes(grid, 2.5, "length")
    graph = read_input(list(grid.edges(data=True)))
    assert (set(graph.nodes), graph.lengths.tolist()) == (set(grid), [2.5] * 4)


def test_lists_of_numbers_that_are_no_edges():
    assert squareform(read_input([(0, 3, 4), (3, 0, 5), (4, 5, 0)]).distances).tolist() == [3, 4, 5]
    assert read_any([(0, 0), (1, 0), (0, 1)], prefers_layout=True).coordinates.shape == (3, 2)
    assert read_layout({(0, 0): (1, 2), (0, 1): (3, 4)}).nodes == [(0, 0), (0, 1)]


def test_a_distance_matrix_of_scikit_bio():
    class DistanceMatrix:
        """The part of its interface that is read."""

        ids = ("7", "8", "9")

        def redundant_form(self):
            return squareform([1.0, 0, 1])

    table = read_input(DistanceMatrix())
    assert (table.nodes, squareform(table.distances).tolist()) == (["7", "8", "9"], [1, 0, 1])


@pytest.mark.parametrize("data", [3, True, b"a b", {1, 2}, object()])
def test_an_object_that_is_no_data(data):
    with pytest.raises(UsageError, match="expected a path"):
        read_any(data)


def book(**sheets):
    made = openpyxl.Workbook()
    made.remove(made.active)
    for title, rows in sheets.items():
        sheet = made.create_sheet(title)
        for row in rows:
            sheet.append(row)
    made.save(buffer := io.BytesIO())
    return buffer.getvalue()


ROADS = [
    ["Roads, 2020"],
    [],
    [None, "from", "to", "km"],
    [None, "Zürich", "a,b", 0.25],
    [None, "a,b", 7, 1250],
]


def test_a_sheet_is_read_as_its_csv_would_be(load):
    assert edges_of(load(book(Roads=ROADS, Empty=[]))) == {"Zürich-a,b": 0.25, "7-a,b": 1250}
    with pytest.raises(DataError, match="line 6: 'far' is not a number"):
        load(book(Roads=[*ROADS, [None, "x", "y", "far"]]))


def test_one_of_several_sheets_must_be_chosen(load):
    data = book(Notes=[["read me"]], Roads=ROADS)
    with pytest.raises(DataError, match="--sheet Roads"):
        load(data)
    assert len(load(data, sheet="roads")) == len(load(data, sheet=2)) == 3
    with pytest.raises(UsageError, match="no sheet 'Rails'"):
        load(data, sheet="Rails")


def rewritten(data, old, new):
    with zipfile.ZipFile(io.BytesIO(data)) as original, zipfile.ZipFile(buffer := io.BytesIO(), "w") as copy:
        for name in original.namelist():
            copy.writestr(name, original.read(name).replace(old, new), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def test_a_formula_gives_its_saved_result(load):
    data = book(Roads=[["a", "b", "=1+1"]])
    with pytest.raises(DataError, match="no saved result"):
        load(data)
    empty = (
        b"<v />"
        if b"<v />" in zipfile.ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml")
        else b"<v></v>"
    )
    assert edges_of(load(rewritten(data, empty, b"<v>2</v>"))) == {"a-b": 2}


def test_workbooks_past_the_limits(load):
    data = book(Roads=[["a", "b"], ["b", "c"]])
    with patch.object(workbook, "MAX_UNPACKED", 10**6), pytest.raises(DataError, match="unpacks to"):
        load(rewritten(data, b"</sheetData>", b" " * 2 * 10**6 + b"</sheetData>"))
    far = rewritten(rewritten(data, b'r="B2"', b'r="XFD9000"'), b'<row r="2"', b'<row r="9000"')
    with pytest.raises(DataError, match="limit of 10,000,000 cells"):
        load(far)
    with pytest.raises(DataError, match="not a valid Excel workbook"):
        load(data[:-50])


PATH = [("a", "b", 2.0), ("b", "c", 3.0)]
NAMES = ["source", "target", "length"]


@pytest.mark.parametrize(
    "make",
    [
        lambda: {(one, other): length for one, other, length in PATH},
        lambda: [dict(zip(NAMES, edge, strict=True)) for edge in PATH],
        lambda: dict(zip(NAMES, zip(*PATH, strict=True), strict=True)),
        lambda: np.rec.fromrecords(PATH, names=NAMES),
        lambda: pandas.DataFrame(PATH, columns=NAMES).set_index(NAMES[:2])["length"],
        lambda: networkx.parse_edgelist(["a b 2", "b c 3"], data=[("length", float)]).edges(data=True),
    ],
)
def test_edges_in_any_container(make):
    assert edges_of(read_input(make())) == {"a-b": 2, "b-c": 3}


def test_a_dictionary_of_neighbours_is_refused_with_a_remedy():
    with pytest.raises(DataError, match=r"networkx\.Graph"):
        read_input({"a": ["b", "c"], "b": ["c"]})


def test_a_row_of_millions_of_cells_is_refused_before_it_is_parsed(load):
    row = b"<sheetData><row>" + b"<c/>" * 2 * workbook.MAX_ELEMENTS + b"</row>"
    with pytest.raises(DataError, match="XML elements"):
        load(rewritten(book(Roads=[["a", "b"]]), b"<sheetData>", row))
