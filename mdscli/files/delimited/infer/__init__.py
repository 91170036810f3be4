"""Decide from its first rows what a table holds. All guessing about tables is in this package.

The steps are these, and an option settles any of them:

1. `dialect` and `titles` find how text becomes rows, and where the table starts.
2. `header` finds the names of the columns, and tells comments from labels that start with # or %.
3. `square` recognises a square or triangular table by its shape.
4. `kind` weighs the evidence for any other reading. Where two fit, or none, it stops and asks.
5. `edges`, `values` and `items` give each column its role, and `metadata` asks about doubtful features.

Two guesses need the whole table, and `confirm` stops if it does not bear them out.
"""

import logging
import re
from dataclasses import replace
from itertools import islice

from mdscli.errors import DataError, quoted
from mdscli.files.delimited.infer import header
from mdscli.files.delimited.infer.dialect import dictionary_keys, find_dialect
from mdscli.files.delimited.infer.kind import specify
from mdscli.files.delimited.infer.sample import SAMPLE_ROWS, Sample
from mdscli.files.delimited.infer.titles import count_titles
from mdscli.files.delimited.rows import Row, is_marked, parse
from mdscli.files.delimited.spec import Dialect, Purpose, TableSpec
from mdscli.files.delimited.typed import TypedTable, as_text, holds_numbers
from mdscli.files.source import HEAD_ROWS, Source
from mdscli.options.reading import ReadOptions

log = logging.getLogger("mdscli")
SAMPLE_CELLS = 20_000  # of a typed table; about as many as the head of a text file holds


def infer_text(source: Source, options: ReadOptions, purpose: Purpose) -> TableSpec:
    """Return the specification of a delimited text file."""
    dialect = find_dialect(source, options)
    sample = _sample_of(source, dialect, options)
    sample, dialect = header.settle_marked_rows(sample, dialect, options)
    if not sample.rows:
        raise source.error(
            "it holds no data, only comments and empty lines; if they are rows, give --no-comments"
        )
    spec, header_row = specify(sample, options, purpose)
    if header_row is None:
        return replace(spec, dialect=replace(dialect, first_line=sample.rows[0].line))
    breaks = len(re.findall(r"\r\n?|\n", "\0".join(header_row.cells)))  # inside quoted names
    dialect = replace(dialect, first_line=header_row.line + breaks + 1, header_cells=tuple(header_row.cells))
    return replace(spec, dialect=dialect)


def _sample_of(source: Source, dialect: Dialect, options: ReadOptions) -> Sample:
    head = dialect.edited(source.head)
    parsed = parse(source, head, dialect.delimiter, is_data=lambda line: not dialect.has_comments)
    rows = list(islice(parsed, SAMPLE_ROWS))
    has_all_rows = len(rows) < SAMPLE_ROWS
    titles = 0 if options.input_format == "neighbours" else count_titles(rows, dialect.delimiter)
    if titles:
        log.info("%s: skipping the title %s", source.name, quoted(" ".join(rows[0].cells).strip()))
    marked = []
    if dialect.has_comments and (b"#" in head or b"%" in head):
        top = rows[titles - 1].line if titles else 0
        bottom = None if has_all_rows else rows[-1].line
        lines = enumerate((line.decode() for line in head.splitlines()[top:bottom]), top + 1)
        marked = [(number, line) for number, line in lines if is_marked(line)]
    keys = dictionary_keys(source.head)
    return Sample(
        source.name,
        rows[titles:],
        is_complete=source.fits_in_head and has_all_rows,
        is_small=source.fits_in_head,
        has_header=options.header,
        implied_names=None if keys is None else ["source", "target", *map(bytes.decode, keys)],
        delimiter=dialect.delimiter,
        has_quotes=b'"' in head,
        marked_lines=dict(marked),
    )


def infer_typed(table: TypedTable, options: ReadOptions, purpose: Purpose) -> TableSpec:
    """Return the specification of a table whose names and types are known."""
    if not len(table):
        raise DataError(f"{table.name}: it has no rows, or no columns")
    count = min(max(SAMPLE_CELLS // len(table.columns), HEAD_ROWS), SAMPLE_ROWS)
    columns = [list(map(as_text, column[:count].tolist())) for column in table.columns]
    cells = [list(row) for row in zip(*columns, strict=True)]
    if table.names:
        cells.insert(0, table.names)
    sample = Sample(
        table.name,
        [Row(0, row, len(row)) for row in cells],
        is_complete=len(table) <= count,
        is_small=len(table) <= count,
        has_header=bool(table.names),
        numeric_types=list(map(holds_numbers, table.columns)),
    )
    return specify(sample, options, purpose)[0]
