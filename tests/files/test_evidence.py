"""A reading needs evidence, every column gets a role, and a refusal offers options that work."""

import itertools
import shlex

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform

from mdscli.data import DistanceTable, Graph
from mdscli.errors import DataError, UsageError
from mdscli.files.ids import as_ids, match_rows
from mdscli.files.metrics import full_name
from mdscli.files.questions import UnclearInput
from mdscli.files.read import read_any, read_columns, read_input, read_layout, read_matrix
from mdscli.files.source import Source
from mdscli.options.reading import ReadOptions
from tests.support.table_files import edges_of, keywords_of, lists_of

RECTANGLE = [3, 4, 5, 5, 4, 3]  # the distances between the corners of a 3 × 4 rectangle
MOTHUR = "label Group numOtus Otu1 Otu2 Otu3 / 0.03 pond 3 4 0 0 / 0.03 lake 3 0 4 0 / 0.03 sea 3 0 0 4"
PLINK_PAIRS = "FID1 IID1 FID2 IID2 RT DST / " + " / ".join(
    f"0 {one} 0 {other} OT 0.{value}"
    for (one, other), value in zip(itertools.combinations("pqrs", 2), RECTANGLE, strict=True)
)
SHEET = "code,season,depth,ant,bee,fly / A,wet,1.5,1,0,2 / B,dry,2.5,0,3,1 / C,wet,4.0,5,1,0"


@pytest.mark.parametrize(
    "text, ids, features",
    [
        ("site,a,b,c / 18,0.5,1.5,0 / 15,2.5,0,1 / 24,1,1,3.5", [18, 15, 24], ["a", "b", "c"]),
        ("Plot No,a,b / 18,0,1 / 15,2,0 / 24,1,1", [18, 15, 24], ["a", "b"]),
        ("Aufnahme,a,b / 1,0,1 / 2,2,0 / 3,1,1", [1, 2, 3], ["a", "b"]),
        (MOTHUR, ["pond", "lake", "sea"], ["Otu1", "Otu2", "Otu3"]),
        ("site,plot,batch,a,b / 1,11,7,0,1 / 1,12,7,2,0 / 2,13,8,1,1", [11, 12, 13], ["a", "b"]),
        (
            "FID IID PAT MAT rs1_A rs2_C / 1 p 0 0 0 1 / 2 q 0 0 2 0 / 3 r 0 0 1 1",
            list("pqr"),
            ["rs1_A", "rs2_C"],
        ),
        ("a,b,kind / 1.5,2,cat / 2.5,3,cat / 0.5,1,dog / 4,4,dog", [1, 2, 3, 4], ["a", "b"]),
        ("key,b,c / 0.3,1,2 / 0.1,3,4 / 0.9,5,7", [1, 2, 3], ["key", "b", "c"]),
        ("f1,f2,f3 / 34,1.7,2 / 25,1.8,4 / 61,1.6,7", [1, 2, 3], ["f1", "f2", "f3"]),
        (",town,a,b / 0,p,1,2 / 1,q,3,4 / 2,r,5,7", list("pqr"), ["a", "b"]),
        ('"a" "b" / "18" 1 2 / "15" 3 4 / "24" 5 7', [18, 15, 24], ["a", "b"]),
        (
            "country,2001,2002,2003 / Peru,1.5,2.5,3.5 / Chad,0.5,1.5,1.1",
            ["Peru", "Chad"],
            ["2001", "2002", "2003"],
        ),
        ("name,a,b,notes / p,1,2, / q,3,4,torn net / r,5,7,", list("pqr"), ["a", "b"]),
        (
            "name,a,b / Ann,1.5,2 / #1 Hit,2.5,3 / # a note / % fat,4.5,1",
            ["Ann", "#1 Hit", "% fat"],
            ["a", "b"],
        ),
        ("colour,a,b / #f00,1,2 / #0f0,3,4", ["#f00", "#0f0"], ["a", "b"]),
        ("#SampleID\ta\tb / #q2:types\tnumeric\tnumeric / S1\t1\t2 / S2\t3\t4", ["S1", "S2"], ["a", "b"]),
        ("sample,species,count / p,ant,2 / p,bee,1 / q,bee,5 / r,ant,1", list("pqr"), ["ant", "bee"]),
    ],
)
def test_an_id_is_never_a_feature(load, text, ids, features):
    table = load(text, metric="braycurtis")
    assert (table.ids.tolist(), table.feature_names) == (ids, features)


@pytest.mark.parametrize(
    "text, options, expected",
    [
        (MOTHUR, {}, "--input-format points"),
        (SHEET, {}, "--input-format points"),
        ("site,sp1,sp2,sp3 / 1,2,0,1 / 2,1,3,0 / 3,0,1,2 / 4,3,2,2", {}, "--input-format points"),
        ("site,ant,bee / 1,2,0 / 2,1,3 / 3,0,1 / 4,3,2", {}, "--input-format points"),
        (",ant,bee,fly / 0,2,0,1 / 1,1,3,0 / 2,0,1,2 / 3,3,2,2", {}, "--input-format points"),
        ("ant,bee,fly / pond,2,0,1 / lake,1,3,0 / sea,0,1,2 / bog,3,2,2", {}, "--input-format points"),
        ("id,f1,f2 / 0,538,660 / 1,211,675 / 2,508,787", {}, "--input-format points"),
        ("sp1,sp2,sp3 / 2,0,1 / 1,3,0 / 2,1,2 / 3,2,2", {}, "--input-format points"),
        ("name,species,mass / Tom,cat,4 / Rex,dog,20 / Kit,cat,3", {}, "--input-format points"),
        ("name,ant,bee,fly / p,1,,2 / q,,3,1 / r,5,1, / s,1,1,1", {}, "--input-format counts"),
        (
            "herdA cow1 -0.13 -0.08 / herdA cow2 -0.12 0.07 / herdB cow3 0.14 -0.06",
            {},
            "--input-format points",
        ),
        ("ann,film1,5,2020 / ann,film2,3,2021 / bob,film1,4,2020", {}, "--input-format edges --columns 1,2"),
        ("a,b,c / a,c,d / b,c,d", {}, "--input-format neighbours"),
        ("34,1.7,61.5 / 25,1.8,80.2 / 61,1.6,55.1 / 47,1.9,90.3", {"input_format": "points"}, "--no-ids"),
        (
            "age,height,mass / 34,1.7,61 / 25,1.8,80 / 61,1.6,55",
            {"input_format": "points"},
            "--id-column age",
        ),
        ("age,height,mass / 34,1.7,61 / 25,1.8,80 / 61,1.6,55", {}, "--input-format points --no-ids"),
        ("source,target,distance,cost / a,b,1,2 / b,c,3,4", {}, "--columns source,target,cost"),
        ("from,to,p,q / a,b,1,2", {"edge_values": "length"}, "--columns from,to,q"),
        ("p q 98.5 850 900 / p r 80.2 400 900 / r s 85 500 900", {}, "--similarities reverse"),
        ("name,left,right,mass / p,1.5,2.5,1 / q,3.2,4.5,2", {}, "--input-format points"),
        ("name,start,end / p,100,200 / q,300,450 / r,500,650", {}, "--input-format points"),
        (
            "OID,IN_FID,NEAR_FID,NEAR_DIST / 1,10,20,3.5 / 2,20,30,4.5",
            {},
            "--columns IN_FID,NEAR_FID,NEAR_DIST",
        ),
        ("site,year,ant,bee / A,2020,1,2 / B,2021,3,4", {"metric": "bray"}, "--drop-columns year"),
        ("1 101 -0.1 0.5 / 1 102 0.2 -0.4 / 2 103 0.3 0.1", {"input_format": "points"}, "--id-column 2"),
        (PLINK_PAIRS, {}, "--columns 2,4,6 --input-format pairs"),
        ("blue,1.5,2 / #f00,2.5,3 / green,1.1,4", {"input_format": "points"}, "--no-comments"),
        ("0 2 0 0 / 2 0 3 0 / 0 3 0 4 / 0 0 4 0", {}, "--input-format adjacency"),
        ("a b 98.5 850 900 / a a 100 900 900 / b c 85 500 900 / c d 90 1 2", {}, "--similarities reverse"),
        ("query,subject,pident,length / a,b,98.5,300 / b,c,80,250", {}, "pident --edge-values rank"),
        ("from,to,similarity,title_length / a,b,-0.5,30 / b,c,0.8,25", {}, "--columns from,to,title_length"),
        (
            "graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 cost 3 dist 4 ] ]",
            {},
            "--columns cost",
        ),
        ("city,population / Bern,130000 / Basel,170000 / Chur,37000", {}, "--input-format points"),
        ("20 1 2 / 40 2 3 / 40 3 4 / 60 4 1", {}, "--input-format edges --columns 2,3"),
        ("0 5 6 1.5 / 1 6 7 2.5 / 2 7 8 0.5 / 3 8 5 2.2 / 4 5 7 7.1", {}, "--columns 2,3,4"),
        ("speed,dist / 4,2 / 4,10 / 7,4 / 7,22", {}, "--input-format points"),
        ("tree,age,girth / 1,118,30 / 1,484,58 / 2,118,33", {}, "--input-format points"),
        ("a a 1 / b b 1 / c c 1 / a b -0.2 / a c 0.5 / b c 0.1", {}, "--similarities complement"),
        ("name,total,ant,bee / p,3,1,2 / q,5,4,1", {"metric": "bray"}, "--drop-columns total"),
        ("name,wet,soil,ant,bee / p,3,clay,1,2 / q,5,clay,4,1", {"metric": "bray"}, "--drop-columns wet"),
        (
            "name,wet,ant,bee / p,3.5,1,2 / q,5.1,4,1 / r,2.2,0,1 / s,4.0,1,1",
            {"metric": "bray"},
            "--drop-columns wet",
        ),
        (
            "gene,Start,Strand,Length,p,q / g1,100,+,800,5,6 / g2,950,+,90,0,61",
            {"transpose": True},
            "--drop-columns Start,Length",
        ),
        (
            "site,year,species,cover / A,2020,ant,3 / A,2020,bee,1 / B,2021,ant,5 / B,2021,fly,2",
            {"metric": "bray"},
            "--input-format counts --columns site,species,cover",
        ),
        ("boss,underling / Ann,Bob / Bob,Cy / Cy,Dee", {}, "--header"),
    ],
)
def test_an_unclear_table_gets_choices_that_all_work(load, text, options, expected):
    with pytest.raises(UnclearInput, match=expected) as refusal:
        load(text, **options)
    for choice in refusal.value.choices:
        assert len(load(text, **options | keywords_of(choice.options))) > 1


def test_the_command_line_prints_whole_commands(cli, save):
    path = save(MOTHUR, "my otus.shared")
    run = cli("layout", path, "--backend", "classical")
    assert run.code == 1 and "column 2 'Group': 'pond', 'lake', 'sea'" in run.err
    command = next(line for line in run.err.splitlines() if line.strip().startswith("mdscli layout"))
    assert cli(*shlex.split(command)[1:]).out.splitlines()[1].startswith("pond,")


@pytest.mark.parametrize(
    "text, edges, attributes",
    [
        ("source,target,cost_centre,km / a,b,4100,1.5", {"a-b": 1.5}, {"cost_centre": [4100], "km": [1.5]}),
        ("source,target,m,length / a,b,4100,2", {"a-b": 2}, {"m": [4100], "length": [2]}),
        ("source,target,cost_centre / a,b,4100", {"a-b": 1}, {"cost_centre": [4100]}),
        (
            ',u,v,osmid,length / 0,51,52,9,30.5 / 1,52,53,"[7, 8]",40',
            {"51-52": 30.5, "52-53": 40},
            {"osmid": ["9", "[7, 8]"], "length": [30.5, 40]},
        ),
        (
            "kind,gene_a,gene_b,code / x,p,q,007 / x,q,r,8",
            {"p-q": 1, "q-r": 1},
            {"kind": ["x", "x"], "code": ["007", "8"]},
        ),
        ("a b 2 road / b c 3 rail", {"a-b": 2, "b-c": 3}, {"length": [2, 3], "column4": ["road", "rail"]}),
        ("1 2 1082040961 / 2 3 1082155839", {"1-2": 1, "2-3": 1}, {"weight": [1082040961, 1082155839]}),
        ("1 2 1000000000 / 2 3 2000000000", {"1-2": 1e9, "2-3": 2e9}, {"length": [1e9, 2e9]}),
        (
            "a b {'colour': 'dark red', 'weight': 2} / b c {'weight': 1}",
            {"a-b": 1, "b-c": 1},
            {"colour": ["dark red", ""], "weight": [2, 1]},
        ),
        ("(0, 0) (1, 0) {} / (0, 0) (0, 1) {}", {"(0, 0)-(1, 0)": 1, "(0, 0)-(0, 1)": 1}, {}),
        ("(0, 0),(1, 0),2", {"(0, 0)-(1, 0)": 2}, {"length": [2]}),
        ("a;b;c / b;c;d / e;a;f", dict.fromkeys(["a-b", "a-c", "b-c", "b-d", "a-e", "e-f"], 1), {}),
        (
            "source,target / ann,bob / #python,ann / # a, b / %share,bob",
            {"ann-bob": 1, "#python-ann": 1, "%share-bob": 1},
            {},
        ),
        (",station,next / 0,1,2 / 1,2,3", {"1-2": 1, "2-3": 1}, {}),
        ("u,v,w / 1,2,5 / 2,3,6", {"1-2": 1, "2-3": 1}, {"w": [5, 6]}),
        ("1 2 / #2 3 / # the end / 3 1", {"1-2": 1, "1-3": 1}, {}),
        ("a b / #old edges / b c", {"a-b": 1, "b-c": 1}, {}),
        ("source,target / '-a,b / -a,c", {"'-a-b": 1, "-a-c": 1}, {}),
    ],
)
def test_edge_lists_keep_their_other_columns(load, text, edges, attributes):
    graph = load(text)
    assert (edges_of(graph), lists_of(graph.listed_edges().attributes)) == (edges, attributes)


def test_adjacency_lists(load):
    text = "e / a;b / b;c;d / f;a;c;e"
    assert len(load(text, input_format="neighbours").edges) == 6
    assert edges_of(load("1: 2 3 / 2: 3", input_format="neighbors")) == {"1-2": 1, "1-3": 1, "2-3": 1}
    with pytest.raises(DataError, match="--input-format neighbours"):
        load(text)


def test_comments_can_be_settled(load):
    text = "source,target / a,b / #b,c"
    assert len(load(text, comments=True)) == 2
    assert len(load("#a,b / #b,c", comments=False)) == 4


def test_accents_merge_however_late_they_come(load):
    path = " / ".join(f"v{vertex} v{vertex + 1}" for vertex in range(20_100))
    assert len(load(f"{path} / Zürich v0 / Zu\u0308rich v1")) == 20_102


@pytest.mark.parametrize(
    "text, options, attributes",
    [
        (
            "p,1 Elm Way,841,0,3,4,5 / q,Mill,842,3,0,5,4 / r,Oak,843,4,5,0,3 / s,Ash,844,5,4,3,0",
            {},
            2,
        ),
        ("zip,stop,p,q,r,s / 841,p,0,3,4,5 / 842,q,3,0,5,4 / 843,r,4,5,0,3 / 844,s,5,4,3,0", {}, 1),
        ("herd,cow,D1,D2,D3,D4 / A,p,0,3,4,5 / A,q,3,0,5,4 / B,r,4,5,0,3 / B,s,5,4,3,0", {}, 1),
        (
            ",p,q,r,s,Sum / p,0,3,4,5,12 / q,3,0,5,4,12 / r,4,5,0,3,12 / s,5,4,3,0,12",
            {"drop_columns": "Sum"},
            1,
        ),
        ("#names\tp\tq\tr\ts / p\t0\t3\t4\t5 / q\t3\t0\t5\t4 / r\t4\t5\t0\t3 / s\t5\t4\t3\t0", {}, 0),
        ("a,b,distance / p,q,3 / p,r,4 / p,s,5 / q,r,5 / q,s,4 / r,s,3", {}, 0),
        ("p q 3 0.1 9/9 / p r 4 0.1 9/9 / p s 5 0.2 9/9 / q r 5 0 9/9 / q s 4 0 9/9 / r s 3 0 9/9", {}, 0),
    ],
)
def test_distances_among_other_columns(load, text, options, attributes):
    table = load(text, **options)
    assert isinstance(table, DistanceTable) and len(table.attributes) == attributes
    assert (table.ids.tolist(), squareform(table.distances).tolist()) == (list("pqrs"), RECTANGLE)


def test_a_label_in_a_square_may_start_with_a_hash(load):
    assert load(",a,#b,c / a,0,3,4 / #b,3,0,5 / c,4,5,0").ids.tolist() == ["a", "#b", "c"]


def test_ids_in_the_file_beside_a_square(load, save):
    save("herd\tp / herd\tq", "cows.mdist.id")
    assert load("0 0.3 / 0.3 0", "cows.mdist").ids.tolist() == ["p", "q"]


def test_slightly_negative_distances_can_be_clipped(load):
    text = ",a,b,c / a,0,-0.002,0.04 / b,-0.002,0,0.05 / c,0.04,0.05,0"
    with pytest.raises(DataError, match="--clip-negative") as refusal:
        load(text)
    assert "similarities" not in str(refusal.value).partition(": ")[2]
    assert squareform(load(text, clip_negative=True).distances).tolist() == [0, 0.04, 0.05]


@pytest.mark.parametrize(
    "options, features",
    [
        ({"columns": "4-6"}, ["ant", "bee", "fly"]),
        ({"columns": "5-"}, ["bee", "fly"]),
        ({"columns": "Ant:FLY"}, ["ant", "bee", "fly"]),
        ({"columns": ["fly", "depth:ant"]}, ["fly", "depth", "ant"]),
        ({"columns": "3-6", "drop_columns": "bee"}, ["depth", "ant", "fly"]),
        ({"drop_columns": "depth"}, ["ant", "bee", "fly"]),
    ],
)
def test_columns_are_chosen_by_names_numbers_and_ranges(load, options, features):
    table = load(SHEET, input_format="points", **options)
    assert (table.ids.tolist(), table.feature_names) == (list("ABC"), features)
    assert set(table.attributes) == {"season", "depth", "ant", "bee", "fly"} - set(features)


@pytest.mark.parametrize(
    "options",
    [
        {"columns": "6-4"},
        {"columns": "ant:wasp"},
        {"columns": "4-6,bee"},
        {"id_column": "1-2"},
        {"sheet": "1"},
        {"id_column": "ant", "columns": "4-6"},
        {"largest_component": True},
        {"metric": len},
        {"metric": "crow"},
    ],
)
def test_options_that_do_not_fit_a_table_of_points(load, options):
    with pytest.raises(UsageError):
        load(SHEET, input_format="points", **options)


def test_ids_can_be_given_or_refused(load):
    assert load(SHEET, id_column="depth").ids.tolist() == ["1.5", "2.5", "4.0"]
    table = load(SHEET, no_ids=True)
    assert (table.ids.tolist(), table.attributes["code"].tolist()) == ([1, 2, 3], list("ABC"))


def test_a_feature_table_is_transposed(load):
    text = "# From biom / #OTU ID\t101\t102\ttaxonomy / o1\t1.0\t2.0\tk__A; p__B / o2\t3.0\t4.0\tk__C"
    table = load(text, transpose=True)
    assert (table.ids.tolist(), table.feature_names) == ([101, 102], ["o1", "o2"])
    assert table.points.tolist() == [[1, 3], [2, 4]]


def test_counts_are_zero_where_nothing_is_said(load):
    long = load("p,ant,2 / p,bee,1 / q,bee,5 / p,ant,1", input_format="counts")
    wide = load("name,ant,bee / p,3,1 / q,,5", input_format="counts")
    assert long.points.tolist() == wide.points.tolist() == [[3, 1], [0, 5]]


def test_metadata_beside_a_series_draws_a_warning(load, caplog):
    load("name,pH,Otu1,Otu2,Otu3 / p,6.5,1,2,3 / q,7.1,0,1,0", metric="cosine")
    assert "'pH' is fitted" in caplog.text


@pytest.mark.parametrize(
    "text, options, edges",
    [
        ("from,to,inverse_distance / a,b,4", {}, {"a-b": 1}),
        ("from,to,path_length_score / a,b,4", {}, {"a-b": 1}),
        ("from,to,cosine_distance / a,b,4", {}, {"a-b": 4}),
        ("from,to,km,weight / a,b,5,4", {"edge_values": "strength"}, {"a-b": 0.25}),
        ("gene1,gene2,fusion,text,combined_score / a,b,0,7,4", {"edge_values": "strength"}, {"a-b": 0.25}),
        ("BP_A SNP_A BP_B SNP_B R2 / 7 rs1 9 rs2 0.5", {}, {"rs1-rs2": 1}),
        (
            "site1,plot1,site2,plot2,km / A,1,A,2,3 / A,1,B,1,4 / B,1,B,2,5",
            {},
            {"A_1-A_2": 3, "A_1-B_1": 4, "B_1-B_2": 5},
        ),
        ("FID1 IID1 FID2 IID2 / f 1 f 2 / f 1 g 1", {"columns": "2,4"}, {"f_1-f_2": 1, "f_1-g_1": 1}),
        ("id1,name1,id2,name2 / 7,Al,8,Al / 8,Al,9,Bo", {}, {"7-8": 1, "8-9": 1}),
        ("pupil,friend1,friend2 / a,b,c / b,a,c / c,a,b", {}, {"a-b": 1, "a-c": 1, "b-c": 1}),
        ("id,nn1,nn2 / 1,2,3 / 2,1,3", {"input_format": "neighbours"}, {"1-2": 1, "1-3": 1, "2-3": 1}),
        ("from,to,length_sd / a,b,4", {}, {"a-b": 1}),
        ("user,item / 1,1 / 1,2 / 2,1", {}, {"c1-r1": 1, "c2-r1": 1, "c1-r2": 1}),
    ],
)
def test_names_choose_the_ends_and_their_value(load, text, options, edges):
    assert edges_of(load(text, **options)) == edges


def test_a_list_of_neighbours_in_one_cell_is_no_vertex(load):
    with pytest.raises(DataError, match="several vertices in a cell"):
        load('node,neighbours / a,"b,c" / b,"a,c" / c,"a,b"')


def test_nameless_strengths_are_not_kept_as_lengths(load):
    assert list(load("a b 4 / b c 2", edge_values="strength").listed.attributes) == ["weight"]


def test_a_comment_from_snap_gives_the_direction(load):
    assert load("# Directed graph: votes / # FromNodeId\tToNodeId / 1\t2 / 2\t3").listed.directed


def test_word_vectors_start_with_their_size(load):
    table = load("2 3 / the 0.1 0.2 -0.3 / of 0.5 -0.1 0.2", metric="cosine")
    assert (table.ids.tolist(), table.points.shape) == (["the", "of"], (2, 3))


def test_a_table_of_items_is_not_offered_as_edges(load):
    with pytest.raises(UnclearInput) as refusal:
        load(MOTHUR)
    assert [choice.options for choice in refusal.value.choices] == [["--input-format", "points"]]


@pytest.mark.parametrize("option", ["id_column", "sheet", "input_format"])
@pytest.mark.parametrize("value", [1.5, ["a"], True, b"a", -1])
def test_a_wrongly_typed_option_is_a_usage_error(load, option, value):
    with pytest.raises(UsageError, match=option.replace("_", ".")):
        load("name,a,b / p,1,2 / q,3,5", metric="euclidean", **{option: value})


def test_a_column_of_totals_is_no_feature(load):
    with pytest.raises(DataError, match="'Total' is the total"):
        load("name,ant,bee,Total / p,1,2,3 / q,4,1,5", metric="euclidean")


@pytest.mark.parametrize(
    "alias", ["se", "s", "mahal", "mah", "cos", "co", "sqe", "cb", "js", "cheb", "ha", "eu"]
)
def test_a_metric_has_one_name(alias):
    points = np.random.default_rng(0).random((9, 3))
    assert full_name(alias) != alias
    np.testing.assert_array_equal(pdist(points, full_name(alias)), pdist(points, alias))


def test_a_metric_means_points_unless_they_are_distances():
    options = ReadOptions(metric="cosine")
    assert read_input(np.arange(9.0).reshape(3, 3), options).metric == "cosine"
    with pytest.raises(UsageError, match="--metric"):
        read_input(squareform(RECTANGLE), options)


@pytest.mark.parametrize(
    "text, options",
    [
        ("FID IID SOL C1 C2 / n p 0 -0.1 0.5 / n q 0 0.2 -0.4", {}),
        ("herd p -0.1 0.5 / herd q 0.2 -0.4", {}),
        ("#FID\tIID\tPC1\tPC2 / 1\tp\t-0.1\t0.5 / 2\tq\t0.2\t-0.4", {}),
        ("cell,e,f,g / p,-0.1,0.5,7 / q,0.2,-0.4,8", {"columns": "e,f"}),
    ],
)
def test_layouts_from_other_programs(save, text, options):
    layout = read_any(save(text), ReadOptions(**options))
    assert (layout.ids.tolist(), layout.coordinates.tolist()) == (["p", "q"], [[-0.1, 0.5], [0.2, -0.4]])


def test_a_family_and_an_individual_may_both_be_numbers(save):
    layout = read_layout(save("1 101 -0.1 0.5 / 1 102 0.2 -0.4 / 2 103 0.3 0.1"))
    assert (layout.ids.tolist(), layout.coordinates.shape) == ([101, 102, 103], (3, 2))


def test_the_purpose_settles_columns_of_whole_numbers(save):
    path = save("cell,e,f / p,1,2 / q,2,3")
    options = ReadOptions(columns="e,f")
    assert read_any(path, options, prefers_layout=True).coordinates.tolist() == [[1, 2], [2, 3]]
    assert isinstance(read_any(path, options), Graph)


@pytest.mark.parametrize(
    "text",
    [
        "flock,animal,x,y / n,q,1,0 / n,r,2,0 / s,p,0,0",
        "tag,animal,x,y / t1,q,1,0 / t2,r,2,0 / t3,p,0,0",
        "id,x,y,animal / 7,1,0,q / 8,2,0,r / 9,0,0,p",
    ],
)
def test_rows_are_matched_by_the_column_that_holds_the_ids(save, text):
    assert match_rows(as_ids("pqr"), read_layout(save(text))).tolist() == [2, 0, 1]


def test_an_id_matches_its_other_spelling(save):
    assert match_rows(as_ids([1, 2]), read_layout(save("id,x,y / 2.0,0,0 / 1.0,1,1"))).tolist() == [1, 0]


def test_attributes_are_joined_by_id(load, save, caplog):
    meta = save("#SampleID\tdepth\tsoil / c\t3.5\tclay / z\t9\tsand / a\t1\tloam", "meta.tsv")
    graph = load("a b / b c", attributes=meta)
    np.testing.assert_equal(
        lists_of(graph.attributes), {"depth": [1, np.nan, 3.5], "soil": ["loam", "", "clay"]}
    )
    assert "1 of the 3 items are not in it, such as 'b'" in caplog.text
    later = save("rank,animal / 2,b / 1,c / 3,a", "meta.csv")
    assert lists_of(load("a b / b c", attributes=later).attributes) == {"rank": [3, 2, 1]}
    assert lists_of(load("a b", attributes={"id": ["b", "a"], "n": [1, 2]}).attributes) == {"n": [2, 1]}


@pytest.mark.parametrize(
    "text, message", [("id,n / y,1 / z,2", "none of the ids"), ("id,n / a,1 / a,2", "repeated")]
)
def test_attributes_that_cannot_be_joined(load, save, text, message):
    with pytest.raises(DataError, match=message):
        load("a b", attributes=save(text, "meta.csv"))


def test_the_largest_component_keeps_its_attributes(load):
    graph = load("source,target,road / x,y,A1 / a,b,B2 / b,c,C3", largest_component=True)
    assert (edges_of(graph), lists_of(graph.listed.attributes)) == (
        {"a-b": 1, "b-c": 1},
        {"road": ["B2", "C3"]},
    )


def test_a_graph_file_gives_columns_and_a_layout(save):
    path = save('{"nodes": [{"id": "a", "x": 1, "y": 2, "kind": "oak"}], "links": []}', "g.json")
    assert read_columns(path)["kind"].tolist() == ["oak"]
    assert read_layout(path).coordinates.tolist() == [[1, 2]]


def test_a_table_to_unfold_keeps_a_row_that_starts_with_a_hash(save):
    assert read_matrix(save("who,p,q,r / ann,1,2,3 / #2,3,2,1")).ids.tolist() == ["ann", "#2"]


@given(
    st.integers(3, 6),
    st.permutations(["name", "kind", "f1", "f2", "f3"]),
    st.sampled_from(",;\t"),
    st.randoms(use_true_random=True),
)
def test_no_column_of_a_table_of_points_is_lost(count, order, delimiter, random):
    columns = {name: [random.randrange(90) / 4 for _ in range(count)] for name in ("f1", "f2", "f3")}
    columns |= {"name": [f"item {row}" for row in range(count)], "kind": random.choices("ab", k=count)}
    rows = [order, *zip(*(columns[name] for name in order), strict=True)]
    text = "".join(delimiter.join(map(str, row)) + "\n" for row in rows)
    table = read_input(Source("file", text.encode()), ReadOptions(input_format="points"))
    features = dict(zip(table.feature_names, table.points.T, strict=True))
    assert lists_of({"name": table.ids, **features, **table.attributes}) == columns
