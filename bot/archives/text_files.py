"""Tells plain text, CSV and JSON apart, and hands each to its reader."""

from itertools import chain

from bot.archives import json_records, plain, table_layout, tables, text_stream
from bot.archives.export import Export, ImportOptions
from bot.archives.files import File
from bot.archives.progress import Meter
from bot.errors import BadExport

_SUFFIX_FORMATS = {".csv": "csv", ".tsv": "csv", ".json": "jsonl", ".jsonl": "jsonl", ".ndjson": "jsonl"}


def read(files: list[File], options: ImportOptions, meter: Meter) -> Export:
    # A mixed folder is more likely to be a mistake, full of things that were never posted.
    if len({file.suffix for file in files}) > 1:
        names = ", ".join({file.suffix: file.name for file in files}.values())
        raise BadExport(f"it holds files of several kinds ({names}). Name the ones to learn from.")
    meter.start(sum(file.cost for file in files))
    if len(files) == 1:
        return _read_file(files[0], options)
    return Export(post for file in files for post in _read_file(file, options).posts)


def _read_file(file: File, options: ImportOptions) -> Export:
    blocks = text_stream.blocks(file, options.encoding)
    sample = next(blocks)
    text = chain([sample], blocks)
    named = _SUFFIX_FORMATS.get(file.suffix, "")
    chosen = options.format or ("jsonl" if json_records.is_json(sample) else named)
    if chosen == "jsonl":
        return Export(json_records.read_posts(text, file.name, options.column))
    lines = text_stream.lines(text)
    if chosen == "csv" or not (chosen or options.prose):
        table = table_layout.best_sample(sample, options.column)
        if table and (chosen or options.column or table.is_clearly_a_table()):
            layout = table_layout.find_layout(table, options.column)
            posts = tables.read_posts(lines, layout, file.name)
            return Export(posts, network="x" if layout.fields.is_x_archive else "")
    if options.prose:
        return Export(plain.posts_from_prose(lines))
    if not chosen and plain.is_wrapped_prose(sample):
        raise BadExport(
            f"{file.name} looks like running prose with wrapped lines. "
            "Add --prose to learn its sentences, or --format text if each line is one post."
        )
    return Export(plain.posts_from_lines(lines))
