"""Works out from its first rows how a CSV file is laid out: delimiter, header and columns."""

import csv
import io
import re
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from itertools import islice
from typing import Any

from bot.archives.records import TEXT_NAMES, Fields, digits, find_text, simplify
from bot.errors import BadExport

Row = list[str]

_DELIMITERS = ",;\t|"
_SAMPLE_ROWS = 200
_SAMPLE_COLUMNS = 50
_TITLE_ROWS = 20
# A number, date, time or link: something that is neither a post nor a column's name.
_DATE_WORD = r"\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\b"
_VALUE = re.compile(
    rf"""(?i)https?://\S+|(?=.*\d)([\d\s.,:/+\-'="]|(?<=\d)[tze]|\b([ap]m|utc)\b|{_DATE_WORD})+"""
)


@dataclass(frozen=True)
class Sample:
    """The filled rows at the start of a file, as one delimiter splits them."""

    # Arguments for `csv.reader`.
    dialect: dict[str, Any]
    rows: list[Row]
    # Where the table starts, below any title.
    start: int
    # That row has a name for the posts' column.
    is_named: bool

    @property
    def width(self) -> int:
        return len(self.rows[self.start])

    @property
    def regularity(self) -> float:
        table = self.rows[self.start :]
        return sum(len(row) == self.width for row in table) / len(table)

    def column(self, position: int, skip: int = 0) -> list[str]:
        rows = self.rows[self.start + skip :]
        return [row[position].strip() for row in rows if position < len(row) and row[position].strip()]

    def has_columns(self) -> bool:
        return self.width > 1 and (self.is_named or self.regularity > 0.8 or self.has_column_of_values())

    def has_column_of_values(self) -> bool:
        columns = (self.column(position, skip=1) for position in range(min(self.width, _SAMPLE_COLUMNS)))
        most_rows = max(2, 0.6 * (len(self.rows) - self.start))
        return any(sum(map(_is_value, cells)) >= most_rows for cells in columns)

    def is_clearly_a_table(self) -> bool:
        """Commas alone make no table: "rain, again" is a post."""
        if self.width < 2 or self.regularity < 0.8 or len(self.rows) < self.start + 2:
            return False
        is_sentence = any(name.startswith(" ") for name in self.rows[self.start])
        return (self.is_named and not is_sentence) or self.has_column_of_values()


@dataclass(frozen=True)
class Layout:
    dialect: dict[str, Any]
    # How many filled rows precede the posts.
    skip: int
    header: Row | None
    width: int
    fields: Fields


def is_filled(row: Row) -> bool:
    return any(map(str.strip, row))


def best_sample(text: str, column: str) -> Sample | None:
    samples = filter(None, (_sample(text, delimiter, column) for delimiter in _DELIMITERS))
    return max(
        samples,
        key=lambda s: (s.is_named, s.has_columns(), s.regularity, s.width),
        default=None,
    )


def find_layout(sample: Sample, column: str) -> Layout:
    first = sample.rows[sample.start]
    text = _text_column(sample, column)
    if sample.is_named or _starts_with_header(sample, text):
        header, fields = first, Fields(first, text)
    else:
        header, fields = None, Fields(_guess_names(sample), text)
    fields.ids = [position for position in fields.ids if not _is_rounded(sample.column(position))]
    return Layout(sample.dialect, sample.start + bool(header), header, sample.width, fields)


def _sample(text: str, delimiter: str, column: str) -> Sample | None:
    # Typed by hand: a space after each delimiter, before the quotes.
    is_spaced = f'{delimiter} "' in text and f'{delimiter}"' not in text
    dialect: dict[str, Any] = {"delimiter": delimiter, "skipinitialspace": is_spaced}
    if delimiter == "\t" and _has_stray_quotes(text, dialect):
        # Scripts write tab-separated text without quoting it, so a post may simply open with a quotation.
        dialect["quoting"] = csv.QUOTE_NONE
    rows = list(islice(filter(is_filled, csv.reader(io.StringIO(text), **dialect)), _SAMPLE_ROWS))
    if not rows:
        return None
    header = _named_header(rows, {simplify(column)} if column and not column.isdecimal() else TEXT_NAMES)
    if header is not None:
        return Sample(dialect, rows, header, is_named=True)
    # On a tie the later rows win, since titles come first.
    width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    is_wide = sum(_filled_cells(row) > 1 for row in rows) > len(rows) / 2
    starts = (n for n, row in enumerate(rows[:_TITLE_ROWS]) if len(row) == width and _filled_cells(row) > 1)
    return Sample(dialect, rows, next(starts, 0) if is_wide and width > 1 else 0, is_named=False)


def _has_stray_quotes(text: str, dialect: dict[str, Any]) -> bool:
    try:
        list(csv.reader(io.StringIO(text), strict=True, **dialect))
    except csv.Error as error:
        # The other error is an unclosed quote, which only means that the sample ends inside a cell.
        return "expected after" in str(error)
    return False


def _named_header(rows: list[Row], text_names: Container[str]) -> int | None:
    def is_header(row: Row) -> bool:
        # A column of types may say "tweet" or "post" too, but on many rows.
        return not any(map(_is_value, row)) and any(
            simplify(name) in text_names
            and sum(other != row and other[position : position + 1] == [name] for other in rows) < 2
            for position, name in enumerate(row)
        )

    headers = [number for number, row in enumerate(rows[:_TITLE_ROWS]) if is_header(row)]
    return max(headers, key=lambda number: _filled_cells(rows[number]), default=None)


def _text_column(sample: Sample, column: str) -> int:
    first = sample.rows[sample.start]
    if column.isdecimal() and 1 <= int(column) <= sample.width:
        return int(column) - 1
    if sample.is_named and (named := find_text(first, column)) is not None:
        return named
    choices = ", ".join(f"{number} ({cell[:25]!r})" for number, cell in enumerate(first[:20], 1))
    if column:
        raise BadExport(f"it has no column {column!r}. Give --column a name or number from: {choices}.")
    amounts = [
        sum(len(cell) for cell in set(sample.column(position)) if not _is_value(cell))
        for position in range(sample.width)
    ]
    most, second, *_ = sorted([*amounts, 0], reverse=True)
    if most <= 3 * second:
        raise BadExport(
            f"no column is clearly the one with the posts. Give --column a name or number from: {choices}. "
            "If each line is one post, add --format text."
        )
    return amounts.index(most)


def _starts_with_header(sample: Sample, text: int) -> bool:
    """For a first row with no familiar name in it."""
    first = sample.rows[sample.start]
    if any(map(_is_value, first)):
        return False
    below = [sample.column(position, skip=1) for position in range(sample.width)]
    if any(cells and all(map(_is_value, cells)) for cells in below):
        return True
    return (
        first[text].strip().isidentifier() and sum(" " in cell for cell in below[text]) > len(below[text]) / 2
    )


def _guess_names(sample: Sample) -> Row:
    def name(cells: list[str]) -> str:
        if len(set(cells)) < len(cells) / 2 or not cells:
            return ""
        # Longer than a time in microseconds.
        if len(max(map(digits, cells), key=len)) >= 17:
            return "id"
        return "url" if all("/status" in cell and _is_value(cell) for cell in cells) else ""

    return [name(sample.column(position)) for position in range(sample.width)]


def _is_rounded(cells: list[str]) -> bool:
    """A spreadsheet keeps 15 digits of a number and writes zeros for the rest."""
    tails = [number[15:] for number in map(digits, cells) if len(number) > 15]
    return bool(tails) and not "".join(tails).strip("0")


def _is_value(cell: str) -> bool:
    return bool(_VALUE.fullmatch(cell.strip()))


def _filled_cells(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())
