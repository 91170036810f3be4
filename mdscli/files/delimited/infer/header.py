"""Find whether a table has a header, and tell its comments from labels that start with # or %."""

import re
from dataclasses import replace
from enum import Enum, auto

from mdscli.errors import quoted
from mdscli.files import names
from mdscli.files.delimited.infer.sample import Column, Sample, is_one_short, listed
from mdscli.files.delimited.rows import COMMENT_MARKS, Row, cells_at, split_line
from mdscli.files.delimited.spec import Dialect, RowShape
from mdscli.files.questions import Choice, question
from mdscli.files.spelling import counts_up, is_number, is_value, is_whole
from mdscli.options.reading import ReadOptions

JUDGED_ROWS = 200
JUDGED_COLUMNS = 100


class Header(Enum):
    PRESENT = auto()
    LIKELY = auto()  # these two are guesses about a row of words above words
    UNLIKELY = auto()
    ABSENT = auto()

    @property
    def is_taken(self) -> bool:
        return self in (Header.PRESENT, Header.LIKELY)


def find_header(sample: Sample, options: ReadOptions) -> Header:
    """Return whether the first row names the columns."""
    if sample.has_header is not None:
        return Header.PRESENT if sample.has_header else Header.ABSENT
    if sample.implied_names is not None:
        return Header.ABSENT
    if _heads_neighbours(sample.rows[:JUDGED_ROWS]):
        return Header.PRESENT
    if options.input_format == "neighbours":
        return Header.ABSENT
    return Header.PRESENT if _names_in(options) else _judge_first_row(sample.rows[:JUDGED_ROWS])


def _heads_neighbours(rows: list[Row]) -> bool:
    """Tell whether the first row is like `pupil,friend1,friend2`, and no vertex is named in that style."""
    first, *body = (row.cells[:JUDGED_COLUMNS] for row in rows)
    if not body or not names.numbers_all_but_first(first) or any(map(is_number, first)):
        return False
    return label_style(first[1]) not in {label_style(cell) for cells in body for cell in cells[:3]}


def _names_in(options: ReadOptions) -> set[str]:
    """Return the names by which the options refer to columns, in lower case."""
    items = listed(options.columns) + listed(options.drop_columns) + listed(options.id_column)
    parts = {part.strip().lower() for item in items for part in [item, *item.split(":")]}
    return {part for part in parts if not re.fullmatch(r"[\d:-]*", part)}


def _columns_of(rows: list[Row], count: int) -> list[Column]:
    return [Column(position, "", cells_at(rows, position)) for position in range(min(count, JUDGED_COLUMNS))]


def _judge_first_row(rows: list[Row]) -> Header:
    first = rows[0].cells
    body = [row for row in rows[1:] if row.cells != first]
    is_word = [not is_value(cell) for cell in first[:JUDGED_COLUMNS]]
    recurs = any(cell in first[:2] for row in body for cell in row.cells[:3] if cell)
    could_be_edge = recurs and len(first) == 2 and first != ["source", "target"]
    if names.end_columns(first) and not any(map(is_number, first)) and not could_be_edge:
        return Header.PRESENT
    if not body:
        return Header.PRESENT if all(is_word) and (len(first) > 3 or first[0] == "id") else Header.ABSENT
    columns = _columns_of(body, len(first))
    if _numbers_are_names(rows[0], body, columns):
        return Header.PRESENT
    over_numbers = [word and column.is_numeric for word, column in zip(is_word, columns, strict=True)]
    if first[0] == "id" and any(over_numbers[1:]):
        return Header.PRESENT
    if recurs:  # as a vertex does, so only a word in place of a later number tells
        has_word = any(over_numbers[2:3]) and not re.search(r"\d", first[2])
        return Header.PRESENT if has_word or any(over_numbers[3:]) else Header.ABSENT
    if any(over_numbers[1:]) or (over_numbers[0] and not any(map(is_number, first))):
        return Header.PRESENT
    if not all(is_word):
        return Header.ABSENT
    if first[0].lower() in ("id", "label", "name") or (is_one_short(rows[0], body) and len(first) > 2):
        return Header.PRESENT
    return Header.LIKELY if _could_name_ends(first, columns) else Header.UNLIKELY


def _numbers_are_names(header: Row, body: list[Row], columns: list[Column]) -> bool:
    """Tell whether a first row of numbers is a header all the same, such as years or pandas' 0, 1, 2."""
    corner, *rest = header.cells[:JUDGED_COLUMNS]
    if not rest or any(re.search(r"\d[.,]\d", cell) for cell in rest if is_number(cell)):
        return False
    if not corner:
        return all(row.cells[0] for row in body) and (len(rest) > 1 or columns[1].is_numeric)
    if not is_whole(rest):
        return False
    if names.is_id(corner) and corner not in columns[0].labels | columns[1].labels:
        return len(set(rest)) == len(rest) > 1 or corner.lower() == "id"
    if is_one_short(header, body) and len(rest) > 2:
        return True
    is_pandas_default = corner == "0" and counts_up([corner, *rest])
    is_series = len(rest) > 2 and not is_number(corner) and counts_up(rest, int(rest[0]))
    has_whole_below = any(is_whole([cell]) for column in columns[1:] for cell in column.cells)
    return (is_pandas_default and not has_whole_below) or (
        is_series and (not has_whole_below or len(rest) > 9)
    )


def label_style(label: str) -> str:
    """Return what labels of one series have in common: `n0` for `n17`, and `a` for any small letter."""
    if len(label) == 1:
        return "A" if label.isupper() else "a"
    return re.sub(r"\d+|(?<=[ _-])[A-Za-z]$", "0", label)


def _could_name_ends(first: list[str], columns: list[Column]) -> bool:
    """Tell whether a row starts with names such as `gene1,gene2`, and no vertex is named in that style."""
    if not names.paired_columns(first):
        return False
    styles_below = {label_style(label) for column in columns[:2] for label in column.labels}
    return first[:2] == ["u", "v"] or not set(map(label_style, first[:2])) <= styles_below


def settle_marked_rows(sample: Sample, dialect: Dialect, options: ReadOptions) -> tuple[Sample, Dialect]:
    """Decide which lines that start with # or % are the header or rows, and put those in the sample."""
    if not sample.rows:
        return sample, dialect
    shape = _row_shape(sample)
    marked = [
        split_line(text, sample.delimiter, line)
        for line, text in sample.marked_lines.items()
        if shape.fits(text)
    ]
    has_hashtags = _has_hashtags(sample, marked)
    if header := _commented_header(sample, options, has_hashtags):
        sample = replace(sample, rows=[header, *sample.rows], has_header=True)
    if options.comments is not None:
        return sample, dialect
    below = [row for row in marked if row.line > sample.rows[0].line]
    if find_header(_with_rows(sample, below), options).is_taken:
        marked = below
    elif not has_hashtags:
        _require_comments(sample, marked, shape)
        return sample, replace(dialect, row_shape=shape)
    return _with_rows(sample, marked), replace(dialect, row_shape=shape, keeps_marked_rows=True)


def _with_rows(sample: Sample, rows: list[Row]) -> Sample:
    return replace(sample, rows=sorted(sample.rows + rows)) if rows else sample


def _row_shape(sample: Sample) -> RowShape:
    rows = sample.rows[1:JUDGED_ROWS] or sample.rows
    width = rows[len(rows) // 2].width
    numeric = [column.position for column in _columns_of(rows, width)[1:] if column.is_numeric]
    return RowShape(sample.delimiter, width, tuple(numeric))


def _has_hashtags(sample: Sample, marked: list[Row]) -> bool:
    """Tell whether labels that start with # or % are seen where no comment could stand."""
    labels = {cell for row in sample.rows for cell in row.cells[:2]}
    return any(re.match(r"#\w", label) for label in labels) or any(row.cells[0] in labels for row in marked)


def _commented_header(sample: Sample, options: ReadOptions, has_hashtags: bool) -> Row | None:
    """Return the last comment above the table if it names the columns, as QIIME's `#SampleID` does."""
    first = sample.rows[0]
    line = max((line for line in sample.marked_lines if line < first.line), default=None)
    if line is None or sample.has_header is False or sample.implied_names is not None:
        return None
    text = sample.marked_lines[line].lstrip().lstrip(COMMENT_MARKS)
    header = split_line(text.lstrip(" ").replace('"', ""), sample.delimiter, line)
    cells = header.cells
    if not (len(cells) > 1 and len(first.cells) <= len(cells) <= first.width):
        return None
    wanted = _names_in(options).difference(map(str.lower, first.cells))
    if wanted.intersection(map(str.lower, cells)):
        return header
    if _judge_first_row(sample.rows[:JUDGED_ROWS]) is Header.PRESENT:
        return None
    if names.is_header(cells) or names.paired_columns(cells) or any(map(names.is_weight, cells[2:])):
        return None if any(map(is_number, cells)) else header
    if has_hashtags:
        return None
    if names.is_id(cells[0]) and not text.startswith(" "):
        return header
    could_be_prose = sample.delimiter == " " or (text.startswith(" ") and sample.delimiter != "\t")
    heads_numbers = _judge_first_row([header, *sample.rows[:JUDGED_ROWS]]) is Header.PRESENT
    return header if heads_numbers and not could_be_prose else None


def _require_comments(sample: Sample, marked: list[Row], shape: RowShape) -> None:
    """Stop if, in a table with no header, a line could as well be a row as a comment."""
    labels = {cell for row in sample.rows for cell in row.cells[:2]}
    for row in marked:
        label = row.cells[0][1:]
        is_commented_out = not label[:1].isalnum() or label in labels or is_number(label)
        is_prose = not shape.number_columns and row.cells[1] not in labels
        if not (is_commented_out or is_prose):
            raise question(
                f"{sample.name}, line {row.line}: {quoted(row.cells[0])} could start a comment or a row",
                [
                    Choice(["--no-comments"], "lines that start with # or % are rows"),
                    Choice(["--comments"], "they are comments"),
                ],
            )
