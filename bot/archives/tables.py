"""CSV from scrapers, spreadsheets and X's old archives."""

import csv
from collections.abc import Iterable, Iterator
from itertools import islice

from bot.archives import limits
from bot.archives.table_layout import Layout, is_filled
from bot.errors import BadExport
from bot.models import Post

_ADVICE = "Repair it, or add --format text if each line is one post."

csv.field_size_limit(limits.ITEM_BYTES)


def read_posts(lines: Iterable[str], layout: Layout, name: str) -> Iterator[Post]:
    last_line = ""

    def remembered() -> Iterator[str]:
        nonlocal last_line
        for line in lines:
            last_line = line
            yield line

    reader = csv.reader(remembered(), strict=True, **layout.dialect)
    width = layout.width
    try:
        for row in islice(filter(is_filled, reader), layout.skip, None):
            if len(row) > width and is_filled(row[width:]):
                raise BadExport(
                    f"line {reader.line_num} of {name} has {len(row)} cells, not {width}; "
                    f"a post with {layout.dialect['delimiter']!r} in it needs quotes. {_ADVICE}"
                )
            if len(row) < width:
                if not last_line.endswith("\n"):
                    raise BadExport(f"{name} is cut short in line {reader.line_num}. Save it again.")
                row += [""] * (width - len(row))
            # Files that were joined end to end repeat their header.
            if row != layout.header:
                yield layout.fields.post(row)
    except csv.Error:
        raise BadExport(
            f"{name} is cut short or has a stray quotation mark by line {reader.line_num}. {_ADVICE}"
        ) from None
