"""Distance tables, layouts and other tables of numbers."""

import io

import networkx
import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

from mdscli.data import Graph, Layout
from mdscli.errors import DataError, UsageError
from mdscli.files.ids import as_ids, match_rows
from mdscli.files.read import read_any, read_columns, read_input, read_layout, read_matrix, read_sources
from mdscli.options.reading import ReadOptions
from tests.support.table_files import edges_of

SQUARE = [[0, 7, 2.5, 3], [7, 0, 4, 5], [2.5, 4, 0, 6], [3, 5, 6, 0]]
NUMBERS, LETTERS = [1, 2, 3, 4], list("abcd")


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "text, ids",
    [
        ("0,7,2.5,3 / 7,0,4,5 / 2.5,4,0,6 / 3,5,6,0", NUMBERS),
        (",7,2.5,3 / 7,,4,5 / 2.5,4,,6 / 3,5,6,", NUMBERS),
        ("- 7 2.5 3 / 7 - 4 5 / 2.5 4 - 6 / 3 5 6 -", NUMBERS),
        ("0,0,0,0 / 7,0,0,0 / 2.5,4,0,0 / 3,5,6,0", NUMBERS),
        ("0 / 7 0 / 2.5 4 0 / 3 5 6 0", NUMBERS),
        ("7 / 2.5 4 / 3 5 6", NUMBERS),
        ("0 7 2.5 3 / 0 4 5 / 0 6 / 0", NUMBERS),
        ("7 2.5 3 / 4 5 / 6", NUMBERS),
        ("0,7,2.5,3 / ,0,4,5 / ,,0,6 / ,,,0", NUMBERS),
        (",7,2.5,3 / ,,4,5 / ,,,6 / ,,,", NUMBERS),
        ("4 / 0 7 2.5 3 / 7 0 4 5 / 2.5 4 0 6 / 3 5 6 0", NUMBERS),
        ("0,1,2,3 / 0,7,2.5,3 / 7,0,4,5 / 2.5,4,0,6 / 3,5,6,0", [0, 1, 2, 3]),
        (",0,1,2,3 / 0,0,7,2.5,3 / 1,7,0,4,5 / 2,2.5,4,0,6 / 3,3,5,6,0", [0, 1, 2, 3]),
        ("1 2 3 4 / 1 0 7 2.5 3 / 2 7 0 4 5 / 3 2.5 4 0 6 / 4 3 5 6 0", NUMBERS),
        (",X1,X2,X3,X4 / 1,0,7,2.5,3 / 2,7,0,4,5 / 3,2.5,4,0,6 / 4,3,5,6,0", NUMBERS),
        ("a,b,c,d / 0,7,2.5,3 / 7,0,4,5 / 2.5,4,0,6 / 3,5,6,0", LETTERS),
        ("a,b,c,d / 0,,, / 7,0,, / 2.5,4,0, / 3,5,6,0", LETTERS),
        ("0,1,2,3 / 0,,, / 7,0,, / 2.5,4,0, / 3,5,6,0", [0, 1, 2, 3]),
        ("1,0,7,2.5,3 / 2,,0,4,5 / 3,,,0,6 / 4,,,,0", NUMBERS),
        ("a 0 7 2.5 3 / b 7 0 4 5 / c 2.5 4 0 6 / d 3 5 6 0", LETTERS),
        ("a,b,c,d / a,0,7,2.5,3 / b,7,0,4,5 / c,2.5,4,0,6 / d,3,5,6,0", LETTERS),
        ("Towns;;;; / ;;;; / km;a;b;c;d / a;0;7;2,5;3 / b;7;0;4;5 / c;2,5;4;0;6 / d;3;5;6;0", LETTERS),
        (",,a,b,c,d / ,a,0,7,2.5,3 / ,b,7,0,4,5 / ,c,2.5,4,0,6 / ,d,3,5,6,0", LETTERS),
        (",d,b,c,a / a,3,7,2.5,0 / b,5,0,4,7 / c,6,4,0,2.5 / d,0,5,6,3", LETTERS),
        (",D,B,C,A / a,3,7,2.5,0 / b,5,0,4,7 / c,6,4,0,2.5 / d,0,5,6,3", LETTERS),
        (",a,b,c,d / a,0,7,2.5,3 / b,7,0,4,5 / c,2.5,4,0,6 / d,3,5,6,0 /  / Source: an atlas", LETTERS),
        ("d,c,b,a,town / 3,2.5,7,0,a / 5,4,0,7,b / 6,0,4,2.5,c / 0,6,5,3,d", LETTERS),
        (",a,b,c,d,note / a,0,7,2.5,3,ok / b,7,0,4,5,ok / c,2.5,4,0,6, / d,3,5,6,0,ok", LETTERS),
        (",a,b,c,d / a,0,,, / b,7,0,, / c,2.5,4,0, / d,3,5,6,0", LETTERS),
        ("town,a,b,c,d / a,,,, / b,7,,, / c,2.5,4,, / d,3,5,6,", LETTERS),
        (",a,b,c,d / a,,7,2.5,3 / b,,,4,5 / c,,,,6 / d,,,,", LETTERS),
        ("  a b c / b 7 / c 2.5 4 / d 3 5 6", LETTERS),
        (",b,c,d / a,7,2.5,3 / b,,4,5 / c,,,6", LETTERS),
        ("a / b,7 / c,2.5,4 / d,3,5,6", LETTERS),
        ("A title / a,0 / b,7,0 / c,2.5,4,0 / d,3,5,6,0", LETTERS),
        (" 4 / a 0 7 2.5 3 / b 7 0 4 5 / c 2.5 4 0 6 / d 3 5 6 0", LETTERS),
        ("4 / a 0 7 /   2.5 3 / b 7 0 /   4 5 / c 2.5 4 /   0 6 / d 3 5 /   6 0", LETTERS),
        ("\t4 / a / b\t7 / c\t2.5\t4 / d\t3\t5\t6", LETTERS),
        ("4 / a 0 / b 7 0 / c 2.5 4 0 / d 3 5 6 0", LETTERS),
        ("4 / a 7 2.5 3 / b 4 5 / c 6 / d", LETTERS),
        ("4 / a 0 7 2.5 3 / b 0 4 5 / c 0 6 / d 0", LETTERS),
        (
            "4 / Squir Monk 0 7 2.5 3 / Chimpanzee7 0 4 5 / Ape 1     2.5 4 0 6 / d 3 5 6 0",
            ["Squir Monk", "Chimpanzee", "Ape 1", "d"],
        ),
        (",x,y,z,w / x,0,7,2.5,3 / y,7,0,4,5 / z,2.5,4,0,6 / w,3,5,6,0", list("xyzw")),
        (
            "%%MatrixMarket matrix array real symmetric / 4 4 / 0 / 7 / 2.5 / 3 / 0 / 4 / 5 / 0 / 6 / 0",
            NUMBERS,
        ),
        (npy(SQUARE), [0, 1, 2, 3]),
        (npy(squareform(SQUARE).astype("f4")), [0, 1, 2, 3]),
    ],
)
def test_every_shape_gives_the_same_table(load, text, ids):
    table = load(text)
    assert table.distances.tolist() == SQUARE
    assert table.ids.tolist() == ids


@pytest.mark.parametrize(
    "text, message",
    [
        (",a,b / a,0,2.3 / b,2.2,0", "'a' and 'b' are 2.3 .* 2.2 .*--symmetrize"),
        (",a,b / a,0,-2 / b,-2,0", "'a' and 'b' is negative"),
        (",a,b / a,0,inf / b,inf,0", "'a' and 'b' is infinite"),
        (",a,b / a,1,0.3 / b,0.3,1", "--similarities"),
        ("1 0.5 0.2 / 0.5 1 0.4 / 0.2 0.4 1", "--similarities"),
        ("1 / 0.5 1 / 0.2 0.4 1", "--similarities"),
        (",a,b / a,0.1,3 / b,3,0", "'a' is at 0.1 from itself"),
        (",a,b,c / a,0,1,2 / b,1,0,x / c,2,3,0", "line 3: 'x' is not a number"),
        (",a,b,c / a,0,1,2 / b,1,0,3 / c,2,3,0 / Total,3,4,5", "not square"),
        (",a,b,c,d / a,0,1,2,3 / b,1,0,3,4 / c,2,3,0,5", "not square"),
        (",a,a,c / a,0,1,2 / a,1,0,3 / c,2,3,0", "'a' is repeated"),
        ("0 2 0 0 / 2 0 3 0 / 0 3 0 4 / 0 0 4 0", "--input-format adjacency"),
        (",7,2.5,3 / 7,0,4,5 / 2.5,4,0,6 / 3,5,6,0", "(?s)--header .*--no-header"),
        (",a,b,c / a,x,1,2 / b,1,x,3 / c,2,3,x", "line 2: 'x' is not a number"),
        ("3 / a 0 1 2 / b 1 0 3", "cut short"),
        (npy(np.arange(4.0)), "not the pairs"),
        (npy(SQUARE)[:-8], "cut short"),
        (npy(np.array(["a"], object)), "real numbers"),
    ],
)
def test_faulty_tables_name_the_cause(load, text, message):
    with pytest.raises(DataError, match=message):
        load(text)


@pytest.mark.parametrize("text", ["1,2 / 0,5 / 5,0", "1,0,5 / 2,5,0", ",V1,V2 / 1,0,5 / 2,5,0"])
def test_two_items_with_numbers_for_labels_could_be_two_edges(load, text):
    with pytest.raises(DataError, match=r"(?s)--input-format distances .*--input-format edges"):
        load(text)
    table = load(text, input_format="distances")
    assert (table.ids.tolist(), table.distances.tolist()) == ([1, 2], [[0, 5], [5, 0]])
    assert isinstance(load(text, input_format="edges"), Graph)


@pytest.mark.parametrize(
    "text, pairs",
    [(",1,2 / 1,0,5 / 2,5,0", [5]), (",a,b / a,,5 / b,5,", [5]), (",a,b / b,5 / c,6,7", [5, 6, 7])],
)
def test_the_smallest_tables(load, text, pairs):
    assert load(text).distances.tolist() == squareform(pairs).tolist()


def test_a_zero_in_the_corner_is_no_item(load):
    def as_text(table):
        return " / ".join(",".join(map(str, row)) for row in table)

    line = np.abs(np.subtract.outer(range(7), range(7)))
    assert load(as_text(line)).distances.tolist() == line.tolist()
    line[1:, 1:] *= 10
    with pytest.raises(DataError, match=r"(?s)--header .*--no-header"):
        load(as_text(line))
    assert load(as_text(line), header=True).distances.tolist() == line[1:, 1:].tolist()


def test_rounding_gaps_and_twins(load):
    assert load("0 2.2000000001 / 2.2 0").distances[0, 1] == pytest.approx(2.2)
    assert load("0,2 / 4,0", symmetrize=True).distances.tolist() == [[0, 3], [3, 0]]
    assert np.isnan(load("0,1,,3 / 1,0,4,5 / ,4,0,6 / 3,5,6,0").distances).sum() == 2
    assert load("0 0 2 / 0 0 2 / 2 2 0").distances[0].tolist() == [0, 0, 2]


@pytest.mark.parametrize(
    "how, expected",
    [
        ("complement", [0.25, 0.64, 0.5]),
        ("correlation", [0.5, 0.8, 0.5**0.5]),
        ("reverse", [0.36, 0.75, 0.61]),
        ("reciprocal", [4 / 3, 1 / 0.36, 2]),
    ],
)
def test_similarities(load, how, expected):
    table = load("1 .75 .36 / .75 1 .5 / .36 .5 1", similarities=how)
    np.testing.assert_allclose(table.distances, squareform(expected))


def test_adjacency_matrices_are_graphs(load):
    assert edges_of(load(",a,b,c / a,,1, / b,1,,1 / c,,1,")) == {"a-b": 1, "b-c": 1}
    assert edges_of(load("0 1 0 0 / 1 0 1 0 / 0 1 0 1 / 0 0 1 0")) == {"1-2": 1, "2-3": 1, "3-4": 1}
    assert edges_of(load(",a,b,c / a,0,2,0 / b,2,0,3 / c,0,3,0", input_format="adjacency")) == {
        "a-b": 2,
        "b-c": 3,
    }


def test_points(load):
    table = load("name,height,kind,mass / a,1,cat,2 / b,3,cat,5", input_format="points", metric="cosine")
    assert (table.ids.tolist(), table.points.tolist(), table.metric) == (
        ["a", "b"],
        [[1, 2], [3, 5]],
        "cosine",
    )
    assert load("p,q,r / 1,2,3 / 4,5,6", input_format="points", columns="r,p").points.tolist() == [
        [3, 1],
        [6, 4],
    ]
    assert load("label,p,q / 1,2,3 / 1,5,6 / 1,0,0", input_format="points").points.shape == (3, 2)
    with pytest.raises(UsageError, match="--metric"):
        load("1,2 / 3,4", input_format="points", metric="crow")


POINTS = [[0.5, -1], [2, 3.25], [4, 5]]


@pytest.mark.parametrize(
    "text, ids",
    [
        ("id,x,y / a,0.5,-1 / b,2,3.25 / 007,4,5", ["a", "b", "007"]),
        ("Y;Name;X / -1;a;0,5 / 3,25;b;2 / 5;c;4", ["a", "b", "c"]),
        ("a 0.5 -1 / b 2 3.25 / c 4 5", ["a", "b", "c"]),
        ("7 0.5 -1 / 3 2 3.25 / 9 4 5", [7, 3, 9]),
        (",0,1 / 0,0.5,-1 / 1,2,3.25 / 2,4,5", [0, 1, 2]),
        ('"V1" "V2" / "a" 0.5 -1 / "b" 2 3.25 / "c" 4 5', ["a", "b", "c"]),
        (",id,V1,V2 / 0,a,0.5,-1 / 1,b,2,3.25 / 2,c,4,5", ["a", "b", "c"]),
        (",town,x (m),y (m) / 0,a,0.5,-1 / 1,b,2,3.25 / 2,c,4,5", ["a", "b", "c"]),
        (",town,V1,V2 / 0,70,0.5,-1 / 1,30,2,3.25 / 2,90,4,5", [70, 30, 90]),
        ("town,V1,V2 / 70,0.5,-1 / 30,2,3.25 / 90,4,5", [70, 30, 90]),
        ("Node,0,1 / a,0.5,-1 / b,2,3.25 / c,4,5", ["a", "b", "c"]),
        ("town,lat,lon,size / a,-1,0.5,9 / b,3.25,2,9 / c,5,4,9", ["a", "b", "c"]),
        (
            'graph 1 4 5 / node "a b" 0.5 -1 1 1 "x\nnode y 1 1" solid / node 2 2 3.25 / node c 4 5 / stop',
            ["a b", "2", "c"],
        ),
        ("0.5 -1 / 2 3.25 / 4 5", None),
        ("x,y / 0.5,-1 / 2,3.25 / 4,5", None),
        ("0,1 / 0.5,-1.0 / 2.0,3.25 / 4.0,5.0", None),
        ("# x y / 0.5 −1 / 2 3.25 / 4 5", None),
        ("%%MatrixMarket matrix array real general / 3 2 / .5 / 2 / 4 / -1 / 3.25 / 5", None),
        (npy(POINTS), None),
    ],
)
@pytest.mark.parametrize("read", [read_layout, read_any])
def test_layouts(save, read, text, ids):
    layout = read(save(text))
    assert layout.coordinates.tolist() == POINTS
    assert (layout.ids.tolist() if layout.has_ids else None) == ids


def test_other_columns_are_attributes_as_typed(save):
    attributes = read_layout(save("id,x,y,col,price / a,1,2,3,1.50 / b,3,4,5,")).attributes
    assert {name: values.tolist() for name, values in attributes.items()} == {
        "col": [3, 5],
        "price": ["1.50", ""],
    }


@pytest.mark.parametrize(
    "text, message",
    [
        ("id,x,y / a,1,nan / b,1,2", "'y' of 'a'"),
        ("1.5,2 / inf,3", "row 2 is infinite"),
        ("id,x,y / a,1,2 / a,3,4", "'a' is repeated"),
        ("id,x,y / a,1,2 / b,3,4 / Total,4,6", "total"),
        ("source,target / 1,2", "edge list"),
        (",a,b / a,0,1 / b,1,0", "distance table"),
        ("graph 1 4 5 / node a 1 2", "cut short"),
    ],
)
def test_faulty_layouts(save, text, message):
    with pytest.raises(DataError, match=message):
        read_layout(save(text))


def test_matrices_columns_and_sources(save):
    matrix = read_matrix(save("person,p,q,r / 1,3,,1 / 2,1,2,3 / 3,2,1,3"))
    assert (matrix.ids.tolist(), matrix.names, matrix.values.shape) == ([1, 2, 3], ["p", "q", "r"], (3, 3))
    assert np.isnan(matrix.values[0, 1])
    for text in "0 1 2 / 1 2 3 / 2 3 4 / 3 4 5", "0,1,1 / 1,1,0", "0 1 2 / 1 0 .5 / 2 .5 0":
        assert (
            read_matrix(save(text)).values.tolist()
            == np.loadtxt(text.replace(",", " ").split(" / ")).tolist()
        )
    columns = read_columns(save("id;size;kind;code / 1.0;1,5;cat;007 / 2;;dog;8"))
    np.testing.assert_equal(
        {name: values.tolist() for name, values in columns.items()},
        {"id": ["1.0", "2"], "size": [1.5, np.nan], "kind": ["cat", "dog"], "code": ["007", "8"]},
    )
    sources = read_sources(save("source,a,b,distance / s,p,q,1 / s,q,r,2 / s,p,r,3 / t,q,p,4 / t,r,q,5"))
    np.testing.assert_equal(
        {name: squareform(each.distances, checks=False) for name, each in sources.items()},
        {"s": [1, 3, 2], "t": [4, np.nan, 5]},
    )
    assert list(read_sources(save("0 2 / 2 0", "ann.csv"))) == ["ann"]


def test_objects_in_memory():
    square = np.array(SQUARE)
    assert read_input(square).distances is square
    assert read_input(pdist(POINTS)).distances.tolist() == squareform(pdist(POINTS)).tolist()
    square[0, 1] = 9
    assert read_input(square, ReadOptions(symmetrize=True)).distances[0, 1] == 8
    assert square[:2, :2].tolist() == [[0, 9], [7, 0]]
    assert edges_of(read_input(sparse.csr_array([[0, 2], [2, 0]]))) == {"0-1": 2}
    assert edges_of(read_input(sparse.csr_array([[4, -2], [-2, 4]]))) == {"0-1": 1}
    assert edges_of(read_input([(5, 7, 0.5), (7, 9, 2)], ReadOptions(input_format="edges"))) == {
        "5-7": 0.5,
        "7-9": 2,
    }
    assert edges_of(read_input([("from", "to"), ("a b", "c")])) == {"from-to": 1, "a b-c": 1}
    graph = networkx.Graph([("a", "b", {"length": 2, "weight": 5})])
    graph.add_node("alone")
    assert (edges_of(read_input(graph)), len(read_input(graph))) == ({"a-b": 2}, 3)
    with pytest.raises(DataError, match="--input-format points"):
        read_input(POINTS)
    with pytest.raises(DataError, match="real numbers"):
        read_input([[0, 1], [1]])


def test_data_frames():
    frame = pytest.importorskip("pandas").DataFrame
    table = read_input(frame(SQUARE, LETTERS, LETTERS)[list("dcba")])
    assert (table.ids.tolist(), table.distances.tolist()) == (LETTERS, SQUARE)
    graph = read_input(frame({"source": [1, 2, 3], "target": [2, 3, 4], "km": [1.5, 2, 3]})[1:])
    assert isinstance(graph, Graph) and edges_of(graph) == {"2-3": 2, "3-4": 3}
    assert read_layout(frame(POINTS, list("abc"), ["x", "y"])).ids.tolist() == list("abc")
    assert not read_layout(frame(POINTS)).has_ids


def test_rows_are_matched_by_id():
    def layout(*labels, **more):
        return Layout(ids=as_ids(labels), coordinates=np.zeros((len(labels), 2)), **more)

    assert match_rows(as_ids([3, 1, 2]), layout(1, 2, 3)).tolist() == [2, 0, 1]
    assert match_rows(as_ids(["a", 2, 1]), layout(1, 2), subset=True).tolist() == [-1, 1, 0]
    assert match_rows(as_ids(["é", "b"]), layout("b", "e\u0301")).tolist() == [1, 0]
    assert match_rows(as_ids("ba"), layout(1, 2, has_ids=False)).tolist() == [0, 1]
    for other, message in [
        (layout(1), "'2' is missing"),
        (layout(1, 2, "x"), "'x' is extra"),
        (layout(1, 2, 2), "'2' is repeated"),
        (layout(1, has_ids=False), "1 rows and no ids"),
    ]:
        with pytest.raises(DataError, match=message):
            match_rows(as_ids([1, 2]), other)


@pytest.mark.parametrize(
    "text, expected",
    [
        ("id,x,y / a,1990, / b,2001,", [[1990, np.nan], [2001, np.nan]]),
        ("a,,3 / b,,4", [[np.nan, 3], [np.nan, 4]]),
        ("name,Y,size / a,3,9 / b,4,9", [[np.nan, 3], [np.nan, 4]]),
        ("id,z,x / a,3,1 / b,,2", [[1, np.nan, 3], [2, np.nan, np.nan]]),
        ("id,x / a,1 / b,", [[1], [np.nan]]),
    ],
)
def test_a_layout_with_gaps_keeps_its_axes(save, text, expected):
    layout = read_layout(save(text), allows_gaps=True)
    assert layout.ids.tolist() == ["a", "b"]
    np.testing.assert_equal(layout.coordinates, expected)


def test_positions_with_gaps():
    np.testing.assert_equal(read_layout({"a": (1, None)}, allows_gaps=True).coordinates, [[1, np.nan]])
    with pytest.raises(DataError, match="infinite"):
        read_layout({"a": (np.inf, None)}, allows_gaps=True)


def test_one_axis_named_x_is_a_layout(tmp_path):
    (tmp_path / "line.csv").write_text("id,x\na,1\nb,2\nc,4\n")
    assert read_any(tmp_path / "line.csv").coordinates.tolist() == [[1], [2], [4]]
