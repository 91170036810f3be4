"""MEGA's distance files: commands, a line `#name` for each item, and then a triangle of distances."""

import re

import numpy as np

from mdscli.errors import quoted
from mdscli.files.distances import reserve_table
from mdscli.files.formats import Format
from mdscli.files.ids import as_ids
from mdscli.files.matrices import Matrix
from mdscli.files.source import Source, with_line_feeds
from mdscli.files.spelling import is_missing, number
from mdscli.options.reading import ReadOptions

BYTES_PER_BYTE = 16  # each distance is a Python object for a while


def recognises(source: Source) -> bool:
    return bool(re.match(rb"(?i)\s*#mega\s", source.opening))


def read(source: Source, options: ReadOptions) -> Matrix:
    text = with_line_feeds(source.text(growth=BYTES_PER_BYTE)).decode()
    text = re.sub(r"\[[^\][]*\]", " ", text)  # comments, which also number the rows and columns
    commands = " ".join(re.findall(r"![^;!]*;", text)).lower().replace(" ", "")
    if "datatype=distance" not in commands:
        raise source.error("this MEGA file holds no distances; compute and export them in MEGA first")
    words = re.sub(r"![^;!]*;", " ", text).split()[1:]
    names = [word[1:] for word in words if word.startswith("#")]
    cells = [word for word in words if not word.startswith("#")]
    count = len(names)
    if count < 2 or len(cells) != count * (count - 1) // 2:
        raise source.error(
            f"its {len(cells):,} values are not the pairs of the {count:,} items that it names"
        )
    values = [np.nan if is_missing(cell) else number(cell, ".") for cell in cells]
    if None in values:
        raise source.error(f"{quoted(cells[values.index(None)])} is not a number; correct it")
    reserve_table(source.name, count)
    is_upper = "dataformat=upperright" in commands
    rows, columns = np.triu_indices(count, 1) if is_upper else np.tril_indices(count, -1)
    table = np.zeros((count, count))
    table[rows, columns] = table[columns, rows] = np.array(values, float)
    return Matrix(table, as_ids(names), names, source.name, distances_form="MEGA distances")


FORMAT = Format(("mega",), recognises, read)
