"""The ordination results of scikit-bio and QIIME. Their block `Site` holds the samples' coordinates."""

import re

import numpy as np

from mdscli.data import Layout
from mdscli.files.formats import Format
from mdscli.files.ids import as_ids
from mdscli.files.matrices import Matrix, to_layout
from mdscli.files.source import Source, with_line_feeds
from mdscli.options.reading import ReadOptions

BYTES_PER_BYTE = 8  # each coordinate is a Python object for a while


def recognises(source: Source) -> bool:
    return bool(re.match(rb"Eigvals\t\d+[\r\n]", source.opening))


def read(source: Source, options: ReadOptions) -> Layout:
    text = with_line_feeds(source.text(growth=BYTES_PER_BYTE)).decode()
    block = re.search(r"(?m)^Site\t(\d{1,18})\t(\d{1,18})\n((?:.+\n?)+)", text)
    if not block:
        raise source.error("this ordination has no sites")
    rows = [line.rstrip().split("\t") for line in block[3].strip("\n").split("\n")]
    sites, axes = int(block[1]), int(block[2])
    if len(rows) != sites or not axes or any(len(row) != axes + 1 for row in rows):
        raise source.error(
            f"its block of sites does not hold the {sites:,} rows of {axes:,} that it declares"
        )
    try:
        coordinates = np.array([row[1:] for row in rows], float)
    except ValueError as error:
        raise source.error(f"a site's coordinate is not a number ({error})") from None
    return to_layout(Matrix(coordinates, as_ids(row[0] for row in rows), name=source.name))


FORMAT = Format(("ordination",), recognises, read)
