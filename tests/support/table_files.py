"""Small files for the tests of the readers."""

import bz2
import gzip
import lzma

import numpy as np

REAL = "%%MatrixMarket matrix coordinate real general / "
PATTERN = "%%MatrixMarket matrix coordinate pattern general / "
ROADS = {"Bern-Zürich": 125.5, "Bern-New York": 6200.25, "Basel-Bern": 0.5}
CLEAN = "source,target,length\nZürich,Bern,125.5\nBern,New York,6200.25\nBasel,Bern,0.5\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
BARE = CLEAN.partition("\n")[2]
SAVED = {
    "clean": CLEAN.encode(),
    "no header": BARE.encode(),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "UTF-16, big-endian": b"\xfe\xff" + CLEAN.encode("utf-16-be"),
    "UTF-32": CLEAN.encode("utf-32"),
    "Windows-1252": GERMAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode("utf-16")),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "CR CR LF": CLEAN.replace("\n", "\r\r\n").encode(),
    "no last newline": CLEAN.rstrip().encode(),
    "thousands": GERMAN.replace("6200", "6.200").encode(),
    "quoted thousands": CLEAN.replace("6200.25", '"6,200.25"').encode(),
    "spaced thousands": GERMAN.replace("6200", "6\u00a0200").encode(),
    "title": ("Roads, 2020\n\n" + CLEAN).encode(),
    "padded title": ("Roads;;\n;;\n" + GERMAN + ";;\n;;\n").encode(),
    "title, no header": ("Roads of the Alps\n" + BARE).encode(),
    "export details": ("Exported,2024-05-13\nRows,3\n\n" + BARE).encode(),
    "group names": ("Places,,Figures\n" + CLEAN).encode(),
    "sep=": ("sep=;\n" + GERMAN).encode(),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()).encode(),
    "empty last column": CLEAN.replace("\n", ",\n").encode(),
    "spaces around": CLEAN.replace(",", " , ").encode(),
    "bars": CLEAN.replace(",", "|").encode(),
    "spaces and quotes": CLEAN.replace(",", "  ").replace("New York", '"New York"').encode(),
    "decimal commas between spaces": GERMAN.replace(";", " ").replace("New York", '"New York"').encode(),
    "aligned tabs": BARE.replace("Bern,", "Bern\t\t")
    .replace(",", "\t")
    .replace("New York", '"New York"')
    .encode(),
    "comments": ("# a\n% b\n" + CLEAN.replace("Basel", "  # c\nBasel")).encode(),
    "commented header": ("# " + CLEAN).encode(),
    "code fence": f"```csv\n{CLEAN}```\n".encode(),
    "capitals": CLEAN.replace("source,target,length", "FROM,TO,Distance (km)").encode(),
    "unknown names": CLEAN.replace("source,target,length", "Ort,Nachbar,Länge").encode(),
    "reversed": "\n".join(",".join(line.split(",")[::-1]) for line in CLEAN.splitlines()).encode(),
    "row numbers": "\n".join(f"{at or ''},{line}" for at, line in enumerate(CLEAN.splitlines())).encode(),
    "R's row names": b'"u" "v" "dist"\n'
    + '"1" "Zürich" "Bern" 125.5\n"2" "Bern" "New York" 6200.25\n"3" "Basel" "Bern" 0.5'.encode(),
    "joined files": (CLEAN + CLEAN).encode(),
    "joined files, each with a BOM": CLEAN.encode("utf-8-sig")
    + CLEAN.replace("source", "Source").encode("utf-8-sig"),
    "UTF-16 without a BOM": CLEAN.encode("utf-16-le"),
    "Markdown": "".join(
        f"| {line.replace(',', ' | ')} |\n" for line in CLEAN.replace("\n", "\n:--,---,--:\n", 1).splitlines()
    ).encode(),
    "underlined header": CLEAN.replace("\n", "\n======+======\n", 1).encode(),
    "C comment": ("// Alpine roads\n" + BARE).encode(),
    "MATLAB's names": ("Var1,Var2,Var3\n" + BARE).encode(),
    "row numbers, no header": "".join(f"{at},{row}\n" for at, row in enumerate(BARE.splitlines())).encode(),
    "two spellings of an accent": (CLEAN + "Zu\u0308rich,Bern,200\n").encode(),
}


def edges_of(graph):
    """A graph as `{"a-b": length}`, with each edge's labels in order."""
    lengths = np.ones(len(graph.edges)) if graph.lengths is None else graph.lengths
    labels = [sorted(map(str, ends)) for ends in graph.ids[graph.edges].tolist()]
    return dict(zip(map("-".join, labels), lengths.tolist(), strict=True))


def lists_of(columns):
    return {name: column.tolist() for name, column in columns.items()}


def keywords_of(words):
    """The keywords for the words of a command line."""
    switches = {
        "--no-ids": {"no_ids": True},
        "--header": {"header": True},
        "--no-header": {"header": False},
        "--comments": {"comments": True},
        "--no-comments": {"comments": False},
    }
    keywords = {}
    words = iter(words)
    for word in words:
        keywords |= switches.get(word) or {word[2:].replace("-", "_"): next(words)}
    return keywords
