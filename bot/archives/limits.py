"""Bounds on what a file may make Mynah do. All lie far above real exports; docs/importing.md lists them."""

from bot.errors import BadExport

MB = 2**20
GB = 2**30

FILES = 500_000
FILE_BYTES = 16 * GB
# A tar.gz can only be searched by decompressing it, media included.
TAR_BYTES = 200 * GB
# Real exports expand 5 to 20 times.
EXPANSION = 500
# One line, row, record or block.
ITEM_BYTES = 16 * MB
# For what has to be held whole: a pipe, or a database or repository inside an archive.
MEMORY_BYTES = 512 * MB
NESTING = 100
POST_CHARACTERS = 25_000


def check_size(name: str, size: int, packed_size: int) -> None:
    if size > FILE_BYTES:
        raise BadExport(f"{name} is over the limit of {FILE_BYTES // GB} GB for a file of posts.")
    if size > max(ITEM_BYTES, packed_size * EXPANSION):
        raise BadExport(f"{name} expands beyond the limit of {EXPANSION} times its packed size.")


def check_item(size: int) -> None:
    if size > ITEM_BYTES:
        raise BadExport(f"one line or record is over the limit of {ITEM_BYTES // MB} MB.")


def check_nesting(depth: int) -> None:
    if depth > NESTING:
        raise BadExport(f"its data is nested beyond the limit of {NESTING} levels.")
