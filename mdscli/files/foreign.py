"""Formats that mdscli does not read. They are refused by name, and never taken for an edge list."""

import re

from mdscli.files.source import Source

AS_CSV, AS_GRAPH, UNPACK = "save the table as CSV", "export an edge list or GraphML", "unpack it first"
BINARY = [
    (rb"PK\x03\x04.*(\[Content_Types|xl/|_rels/|docProps/)", "an Excel workbook", AS_CSV),
    (rb"PK\x03\x04.*opendocument", "an OpenDocument spreadsheet", AS_CSV),
    (
        rb"PK\x03\x04.{26,60}\.npy",
        "a numpy .npz archive",
        "save one array as .npy, or a sparse matrix as .mtx",
    ),
    (rb"PK\x03\x04", "a ZIP archive", UNPACK),
    (rb"\xd0\xcf\x11\xe0", "an Excel 97 workbook", AS_CSV),
    (rb".{257}ustar(\x0000|  \x00)", "a tar archive", UNPACK),
    (rb"7z\xbc\xaf", "a 7-Zip archive", UNPACK),
    (rb"\x1f\x8b", "compressed twice", UNPACK),
    (rb"PAR1\x15", "Parquet", AS_CSV),
    (rb"ARROW1\0", "Arrow (Feather)", AS_CSV),
    (rb"SQLite format 3\0", "an SQLite database", AS_CSV),
    (rb"MATLAB \d\.\d MAT", "a MATLAB file", "save the matrix as Matrix Market or CSV"),
    (rb"(RD[AX]\d\n)?X\n\0\0\0", "R data", AS_CSV),
    (rb"\x80[\x02-\x05]", "a Python pickle", "save it as CSV or .npy"),
    (rb"\$FL2@", "an SPSS file", AS_CSV),
    (rb"%PDF-\d", "a PDF document", AS_CSV),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "a picture", "give the data that it was drawn from"),
]
TEXT = [
    (rb"(<[?!].*?>\s*)*+<gexf", "GEXF", AS_GRAPH),
    (rb"(?i)<!doctype html|<html", "HTML", AS_CSV),
    (rb"(?!.*<graphml)(<\?xml|<svg)", "XML other than GraphML", AS_GRAPH),
    (
        rb'\{\s*"[^"]*"\s*:|\[\s*[\[{]|\[\s*[-\d"][^\]\n]*[,\n]',
        "JSON",
        "export an edge list or a table as CSV",
    ),
    (rb"(?i)#nexus", "NEXUS", "export its distances as PHYLIP"),
    (rb"\([^ \n]*(\n[^ \n]*)*?\)[^ \n]*;\s*\Z", "a Newick tree", "export its edges or distances"),
    (rb">[^\n]*\n[A-Za-z*-]{20}", "FASTA", "compute the distances between the sequences first"),
    (rb"(c\b[^\n]*\n)*+p +(edge|col|sp|max|min|tw) +\d+ +\d+", "DIMACS", AS_GRAPH),
    (rb"#[^\n]*\n# GMT \w+ \w+ ", "an adjacency list from networkx", AS_GRAPH),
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
    ".adjlist": "an adjacency list",
}


def _matching(signatures: list[tuple[bytes, str, str]], start: bytes) -> tuple[str, str] | None:
    return next(((name, mend) for pattern, name, mend in signatures if re.match(pattern, start, re.S)), None)


def refuse_foreign(source: Source) -> None:
    by_suffix = (SUFFIXES[source.suffix], AS_GRAPH) if source.suffix in SUFFIXES else None
    if (
        found := _matching(BINARY, source.start)
        or _matching(TEXT, source.opening[:4096].lstrip())
        or by_suffix
    ):
        name, mend = found
        raise source.error(f"this is {name}, which mdscli does not read; {mend}")
