"""Formats that mdscli does not read. They are refused by name, and never taken for an edge list."""

import re

from mdscli.files.source import Source

Signature = tuple[bytes, str, str]  # how a file starts, the name of its format, and what to do
AS_CSV = "save the table as CSV"
AS_GRAPH = "export an edge list or GraphML"
AS_NEIGHBOURS = "if each line is a vertex and its neighbours, give --input-format neighbours"
UNPACK = "unpack it first"
JUDGED_BYTES = 4096
BINARY = [
    (rb"PK\x03\x04.*opendocument", "an OpenDocument spreadsheet", AS_CSV),
    (
        rb"PK\x03\x04.{26,60}\.npy",
        "a numpy .npz archive",
        "save one array as .npy, or a sparse matrix as .mtx",
    ),
    (rb"PK\x03\x04", "a ZIP archive", UNPACK),
    (rb"\xd0\xcf\x11\xe0", "an Excel 97 workbook", "save it as .xlsx or CSV"),
    (rb".{257}ustar(\x0000|  \x00)", "a tar archive", UNPACK),
    (rb"7z\xbc\xaf", "a 7-Zip archive", UNPACK),
    (rb"\x1f\x8b", "compressed twice", UNPACK),
    (rb"ARROW1\0", "Arrow (Feather)", "save the table as Parquet or CSV"),
    (rb"SQLite format 3\0", "an SQLite database", AS_CSV),
    (rb"MATLAB \d\.\d MAT", "a MATLAB file", "save the matrix as Matrix Market or CSV"),
    (rb"(RD[AX]\d\n)?X\n\0\0\0", "R data", AS_CSV),
    (rb"\x80[\x02-\x05]", "a Python pickle", "save it as CSV or .npy"),
    (rb"\$FL2@", "an SPSS file", AS_CSV),
    (rb"%PDF-\d", "a PDF document", AS_CSV),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "a picture", "give the data that it was drawn from"),
]
TEXT = [
    (rb"(?i)<!doctype html|<html", "HTML", AS_CSV),
    (rb"(?!.*<graphml)(<\?xml|<svg)", "XML other than GraphML or GEXF", AS_GRAPH),
    (
        rb'\{\s*"[^"]*"\s*:|\[\s*[\[{]|\[\s*[-\d"][^\]\n]*[,\n]',
        "JSON that holds no graph",
        "export an edge list or a table as CSV",
    ),
    (
        rb'((```|//)[^\n]*\n\s*|/\*.*?\*/\s*)++(\{\s*"[^"]*"\s*:|<\?xml|<graphml|<gexf|(di)?graph\b[^\n,]*\{)',
        "a graph file below a comment or inside a code fence",
        "remove those lines",
    ),
    (rb"(?i)#nexus", "NEXUS", "export its distances as PHYLIP"),
    (rb"\([^ \n]*(\n[^ \n]*)*?\)[^ \n]*;\s*\Z", "a Newick tree", "export its edges or distances"),
    (rb">[^\n]*\n[A-Za-z*-]{20}", "FASTA", "compute the distances between the sequences first"),
    (rb"(c\b[^\n]*\n)*+p +(edge|col|sp|max|min|tw) +\d+ +\d+", "DIMACS", AS_GRAPH),
    (rb"#[^\n]*\n# GMT \w+ \w+ ", "an adjacency list from networkx", AS_NEIGHBOURS),
    (rb"<NUMBER OF [A-Z]+>", "a TNTP road network", "keep only the table of links, under its header"),
    (rb"(?i)(%[^\n]*\n\s*)*+@relation\s", "ARFF", AS_CSV),
    (rb"([-+]?\d+( +\d+:[-+.\de]+){2,} *\r?\n){2}", "LIBSVM", "save the matrix as Matrix Market or CSV"),
    (rb"nodedef>", "GDF", AS_GRAPH),
    (rb"(?i)dl[\s,]+n\w? *=", "UCINET DL", AS_GRAPH),
    (rb"LEDA\.GRAPH", "LEDA", AS_GRAPH),
    (rb"\(tlp ", "Tulip", AS_GRAPH),
    (rb">>(di)?(graph|sparse)6<<", "graph6", AS_GRAPH),
    (rb"NAME *:.*\nDIMENSION *:", "TSPLIB", AS_CSV),
    (rb"ply\s+format |OFF\s+\d+ \d+ \d+", "a PLY or OFF mesh", AS_GRAPH),
    (
        rb"[^\n]*\n( +\d+){4,5} *\r?\n(?i:[rcpi][suhzr][ae]) +\d+ +\d+",
        "Harwell-Boeing",
        "convert it to Matrix Market",
    ),
    (rb"version https://git-lfs", "a Git LFS pointer", "fetch the file with `git lfs pull`"),
]
SUFFIXES = {
    ".tgf": "TGF",
    ".lgl": "LGL",
    ".g6": "graph6",
    ".s6": "sparse6",
    ".obj": "an OBJ mesh",
}


def _matching(signatures: list[Signature], start: bytes) -> tuple[str, str] | None:
    return next(((name, hint) for pattern, name, hint in signatures if re.match(pattern, start, re.S)), None)


def refuse_foreign(source: Source) -> None:
    """Raise an error that names the file's format, if it is one of these."""
    opening = source.opening[:JUDGED_BYTES].lstrip()
    is_all_numbers = re.fullmatch(rb"[\d\s.,;-]+", opening)  # then no signature need be compiled
    found = None if is_all_numbers else _matching(BINARY, source.start) or _matching(TEXT, opening)
    if not found and source.suffix in SUFFIXES:
        found = SUFFIXES[source.suffix], AS_GRAPH
    if not found and source.suffix == ".adjlist":
        found = "an adjacency list", AS_NEIGHBOURS
    if found:
        name, hint = found
        raise source.error(f"this is {name}, which mdscli does not read as it is; {hint}")
