import numpy as np
import pytest

from mdscli.data import DistanceTable
from mdscli.errors import DataError, UsageError
from tests.support.table_files import ROADS, SAVED, edges_of


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_graph(load, form):
    assert edges_of(load(SAVED[form])) == ROADS


@pytest.mark.parametrize(
    "text, edges",
    [
        ("A B 1 / B C 1 / C A 1 / D E 1", {"A-B": 1, "B-C": 1, "A-C": 1, "D-E": 1}),
        ("a b", {"a-b": 1}),
        ("0 1", {"0-1": 1}),
        ("0 1 0 / 1 2 1", {"0-1": 0, "1-2": 1}),
        ("1 2 / 2 3", {"1-2": 1, "2-3": 1}),
        ("0 1 / 1 2 / 2 0", {"0-1": 1, "1-2": 1, "0-2": 1}),
        ("1 2 3 / 2 3 4 / 3 1 5", {"1-2": 3, "2-3": 4, "1-3": 5}),
        ("0 1 1 / 1 2 1 / 2 3 1", {"0-1": 1, "1-2": 1, "2-3": 1}),
        ("1 2 1 9 / 2 3 1 9 / 3 4 2 9 / 4 1 1 9", {"1-2": 1, "2-3": 1, "3-4": 2, "1-4": 1}),
        ("10 2000000000 / 2000000000 7", {"10-2000000000": 1, "2000000000-7": 1}),
        ("a#1 b / c d", {"a#1-b": 1, "c-d": 1}),
        ("a b / c d / d e / e f", {"a-b": 1, "c-d": 1, "d-e": 1, "e-f": 1}),
        ("n1 n2 / n3 n4 / n4 n5 / n5 n6", {"n1-n2": 1, "n3-n4": 1, "n4-n5": 1, "n5-n6": 1}),
        ("0, 1, 3 / 1, 2, 4", {"0-1": 3, "1-2": 4}),
        ("0 1 / 2 0", {"0-1": 1, "0-2": 1}),
        ("u,v / a,b / b,c", {"a-b": 1, "b-c": 1}),
        ("My data /  / A B / C A", {"A-B": 1, "A-C": 1}),
        ("x y / y z", {"x-y": 1, "y-z": 1}),
        ("root 1 / 1 2 / 1 3", {"1-root": 1, "1-2": 1, "1-3": 1}),
        ("source sink / sink a / a source", {"sink-source": 1, "a-sink": 1, "a-source": 1}),
        ("NA,null / null,007 / 007,7", {"NA-null": 1, "007-null": 1, "007-7": 1}),
        ("1,2,{'weight': 3, 'colour': 'red'}", {"1-2": 1}),
        ("a b {'colour': 'red', 'length': np.float64(2.5)} / b c {'length': 3}", {"a-b": 2.5, "b-c": 3}),
        ("a b {} / b c {}", {"a-b": 1, "b-c": 1}),
        ("a b 5 / b a 2 / a a 9", {"a-b": 2}),
        ("gene1,gene2 / TP53,MDM2", {"MDM2-TP53": 1}),
        ("who,whom / 1,2 / 2,3", {"1-2": 1, "2-3": 1}),
        ("source,target,weight / a,b,5", {"a-b": 1}),
        ("Id,Source,Target,Cost / 0,a,b,5", {"a-b": 5}),
        (",0,1,2 / 0,a,b,5 / 1,b,c,6", {"a-b": 5, "b-c": 6}),
        ("a,b,friend / b,c,foe", {"a-b": 1, "b-c": 1}),
        ("a,b,2020-01-05 / b,c,2020-02-01", {"a-b": 1, "b-c": 1}),
        ("a -> b / c -> d", {"a-b": 1, "c-d": 1}),
        ("a pp b / b pp c / c pd d / d pp a", {"a-b": 1, "b-c": 1, "c-d": 1, "a-d": 1}),
        ("1\t0; / 2\t1;", {"0-1": 1, "1-2": 1}),
        ("1 2\t0.5 / 2 3\t4", {"1-2": 0.5, "2-3": 4}),
        ("1\t2 / 2 3 / 3\t4", {"1-2": 1, "2-3": 1, "3-4": 1}),
        ("1,2.0 / 2,3.0", {"1-2": 1, "2-3": 1}),
        ("1.1 1.2 / 1.2 1.3 / 1.3 1.1", {"1.1-1.2": 1, "1.2-1.3": 1, "1.1-1.3": 1}),
        ("Doe, J;Roe, A / Roe, A;Poe, E", {"Doe, J-Roe, A": 1, "Poe, E-Roe, A": 1}),
        ("from,to / a;b,c;d / c;d,e;f", {"a;b-c;d": 1, "c;d-e;f": 1}),
        ("My little road network / 1 2 / 2 3 / 3 4", {"1-2": 1, "2-3": 1, "3-4": 1}),
        ("Test graph / 1 2 5 / 1 3 6 / 2 3 7", {"1-2": 5, "1-3": 6, "2-3": 7}),
        (",,0 / a,b,5 / a,c,6", {"a-b": 5, "a-c": 6}),
        (",node1,node2,km / 0,11,25,1.5 / 1,11,37,2 / 2,25,37,3", {"11-25": 1.5, "11-37": 2, "25-37": 3}),
        ("1 1e+05 / 100000 2", {"1-100000": 1, "100000-2": 1}),
        ("City A,City B / p,q / City A,City B / q,r", {"p-q": 1, "q-r": 1}),
        ("ann,#tag / #tag,bob / bob,ann", {"#tag-ann": 1, "#tag-bob": 1, "ann-bob": 1}),
        ('ann,#tag / "#tag",bob', {"#tag-ann": 1, "#tag-bob": 1}),
        ("from,to,district / a,b,7", {"a-b": 1}),
        ("from\tto / 1\t1\t2 / 2\t1\t3 / 3\t2\t3", {"1-2": 1, "1-3": 1, "2-3": 1}),
        ("% sym posweighted / 1 2 7 / 2 3", {"1-2": 1, "2-3": 1}),
        ("% bip unweighted / 1 1 / 1 2", {"c1-r1": 1, "c2-r1": 1}),
        ("# FromNodeId ToNodeId Time / 1 2 1082040961", {"1-2": 1}),
    ],
)
def test_reading(load, text, edges):
    assert edges_of(load(text)) == edges


@pytest.mark.parametrize(
    "text, message",
    [
        ("0 1 -1 / 1 2 1", "line 1: .*-1.*--edge-values"),
        ("# note /  / a,b,1 / b,c, / c,d,2", "line 4: .*no length"),
        ("a,b,1 / b,c,inf", "line 2: .*inf"),
        ("a,b,1 / b,c,2 km", "line 2: '2 km' is not a number"),
        ("a,b,1_0 / b,c,2", "line 1: '1_0' is not a number"),
        ("a;b;1,5 / b;c;2.5", "line 2: .*decimal comma"),
        ("a;b;1.250 / b;c;800", "line 1: .*--decimal"),
        ('a,b,"1,250" / b,c,800', "line 1: .*--decimal"),
        ("a,b / b, / c,d", "line 2: column 2 is empty"),
        ("Paris Rome / New York Paris / Rome Oslo", "line 2: 3 cells"),
        ("a,b / Washington, DC,b / b,c", "line 2: 3 cells"),
        ('a,b / "b,c / c,d / d,e', "line 2: a quote is never closed"),
        ("boss,underling / Ann,Bob / Bob,Cy / Cy,Dee", "line 1: .*--header .*--no-header"),
        (
            "5 9 / " + " / ".join(f"{a} {b}" for a in range(5) for b in range(a) if a + b > 1),
            "line 1: .*count.*--header",
        ),
        ("5 4 / 1 2 / 2 3 / 3 4 / 4 5", "line 1: .*count.*--header"),
        ("(1, 2) / (2, 3)", "brackets"),
        ("a: b / b: c", "colon"),
        ("a -> b, 3 / b -> c, 4", "arrow"),
        ("Test graph / 1 2 5 / 2 3 6 / 3 4 7", "line 1: .*title"),
        ("from,to / 1,2,5 / 2,3,7 / 3,4,1", "line 1: .*one cell shorter"),
        ("from,to / 1,2,5 / 1,3,7 / 3,4,1", "line 2: 3 cells where the header has 2"),
        ("from to / 1 2 0.5 / 2 3 0.7", "line 1: .*one cell shorter"),
        ("source,target / a,b,2 / b,c,3", "line 1: .*one cell shorter"),
        ("from,to,km / a,b,1,5 / a,c,2,5", "line 2: 4 cells where the header has 3"),
        ("a\tb\t1.200 / b\tc\t950", "line 1: .*--decimal"),
        ("SUID,shared interaction,shared name / 71,pp,a (pp) b", "Cytoscape"),
        (",who,score / 0,a,1.5 / 1,a,2.5 / 2,a,3.5", "--input-format points"),
        ("from,to / 1,2 / 2,3 / 1,3 /  / Source: a survey", "line 6: column 'to' is empty"),
        ("-13 -4 / 20 -11 / 33 7", "--input-format points"),
        ("source,target", "no rows"),
        ("# nothing", "no data"),
        (b"", "empty"),
        ("a / b / c", "two cells"),
        ('"a,b" / "b,c"', "quotes around whole rows"),
        ("id,x,y / 1,2,3 / 2,3,1", "--input-format points"),
        ("0.5 1.5 / 2.5 3.25 / 1 7", "--input-format points"),
        ("0,511;-7,633 / 3,771;-6,014", "--input-format points"),
        ("a 31 67 / b 27 5 / c 49 8", "--input-format points"),
        ("1 31 67 / 2 27 5 / 3 49 8 / 4 80 1 / 5 12 12", "--input-format points"),
        ("5 1 4 2 6 / 2 2 3 9 9", "--input-format points"),
        ("who,a,b,distance / 1,p,q,2 / 1,p,r,2 / 2,p,q,3 / 2,p,r,1", "--model"),
    ],
)
def test_refusals_name_the_cause(load, text, message):
    with pytest.raises(DataError, match=f"(?s){message}"):
        load(text)


@pytest.mark.parametrize(
    "text, options, edges",
    [
        ("a b 4", {"edge_values": "strength"}, {"a-b": 0.25}),
        ("a b -4", {"edge_values": "ignore"}, {"a-b": 1}),
        ("from,to,weight / a,b,4", {"edge_values": "length"}, {"a-b": 4}),
        ("p,q,r,s / a,1,b,3", {"columns": "P,r,4"}, {"a-b": 3}),
        ("#p\tq\tr / 9\ta\tb", {"columns": "q,r"}, {"a-b": 1}),
        ("boss,underling / Ann,Bob", {"header": True}, {"Ann-Bob": 1}),
        ("from,to / Ann,Bob", {"header": False}, {"from-to": 1, "Ann-Bob": 1}),
        ("a:b / b:c", {"delimiter": ":"}, {"a-b": 1, "b-c": 1}),
        ("a;b;1.250 / b;c;800", {"decimal": "comma"}, {"a-b": 1250, "b-c": 800}),
        ("x,y / 1,2", {"input_format": "edges"}, {"1-2": 1}),
    ],
)
def test_options_settle_the_reading(load, text, options, edges):
    assert edges_of(load(text, **options)) == edges


@pytest.mark.parametrize(
    "text, options",
    [
        ("a b", {"edge_values": "length"}),
        ("a b", {"metric": "cosine"}),
        ("a b", {"symmetrize": True}),
        ("a b", {"columns": "1,7"}),
        ("a b", {"columns": "1"}),
        ("a b", {"input_format": "novel"}),
        ("%%MatrixMarket matrix coordinate pattern general / 2 2 1 / 1 2", {"header": True}),
    ],
)
def test_an_option_that_cannot_apply_is_an_error(load, text, options):
    with pytest.raises(UsageError):
        load(text, **options)


def test_ids_come_back_as_typed_and_in_order(load):
    assert load("NA,null / null,007 / 007,7").ids.tolist() == ["NA", "null", "007", "7"]
    assert load("10 2000000000 / 2000000000 7 / 3 3").ids.tolist() == [10, 2000000000, 7, 3]


def test_the_reading_is_named(load):
    assert load("a b 2").reading == "edge list, column 3 as lengths"
    assert load("from,to,count / a,b,2").reading == "edge list, column 'count' ignored"


def test_labels_that_differ_only_in_case_draw_a_warning(load, caplog):
    assert len(load("Ann,Bob / Bob,ANN")) == 3
    assert "'Ann' and 'ANN'" in caplog.text


@pytest.mark.parametrize("header", ["", "Var1 Var2 value / "])
def test_all_pairs_with_zero_self_pairs_are_a_table(load, header):
    table = load(header + "a a 0 / b a 1 / b b 0 / c a 9 / c b 1 / c c 0")
    assert isinstance(table, DistanceTable)
    assert table.distances.tolist() == [[0, 1, 9], [1, 0, 1], [9, 1, 0]]


def test_pairs_are_the_only_known_distances(load):
    distances = load("a b 0 / b c 2", input_format="pairs").distances
    np.testing.assert_equal(distances, [[0, 0, np.nan], [0, 0, 2], [np.nan, 2, 0]])
    with pytest.raises(DataError, match="two values"):
        load("a b 1 / a b 2", input_format="pairs")
