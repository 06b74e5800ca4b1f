"""Streams the items of a JSON document of any size, within the limits."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate, chain
from typing import Any

import ijson

from bot.archives import limits
from bot.archives.files import File
from bot.errors import BadExport

_CHUNK_BYTES = 65_536
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_STEP = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}


def items_in_file(file: File, prefix: str) -> Iterator[Any]:
    """Skips what precedes the JSON: a byte-order mark, or the assignment in X's scripts."""
    with file.open() as stream:
        chunks = iter(partial(stream.read, _CHUNK_BYTES), b"")
        first = next(chunks, b"")
        start = min((first.index(bracket) for bracket in b"[{" if bracket in first), default=0)
        yield from items(_without_semicolon(chain([first[start:]], chunks)), prefix, file.name)


def items(chunks: Iterable[bytes], prefix: str, name: str) -> Iterator[Any]:
    """`prefix` is ijson's: "item" for the members of an array, "" for whole values."""
    found = ijson.sendable_list()
    parser = ijson.items_coro(found, prefix, multiple_values=True)
    nesting = _Nesting()
    item_bytes = 0
    try:
        for chunk in filter(None, chunks):
            nesting.check(chunk)
            parser.send(chunk)
            item_bytes = 0 if found else item_bytes + len(chunk)
            limits.check_item(item_bytes)
            yield from found
            found.clear()
        parser.close()
    except (ijson.JSONError, UnicodeDecodeError):
        raise BadExport(f"{name} is cut short or is not valid JSON. Download or save it again.") from None
    yield from found


def _without_semicolon(chunks: Iterator[bytes]) -> Iterator[bytes]:
    last = next(chunks)
    for chunk in chunks:
        yield last
        last = chunk
    yield last.rstrip(b"; \r\n")


class _Nesting:
    """ijson has no depth limit, and its memory grows with the square of the depth."""

    def __init__(self) -> None:
        self._depth = 0
        self._in_string = 0
        self._open_escape = b""

    def check(self, chunk: bytes) -> None:
        chunk = (self._open_escape + chunk).replace(b"\\\\", b"").replace(b'\\"', b"")
        self._open_escape = b"\\" if chunk.endswith(b"\\") else b""
        stretches = chunk.translate(None, _NOT_STRUCTURE).replace(b'""', b"").split(b'"')
        brackets = b"".join(stretches[self._in_string :: 2])
        depths = list(accumulate(map(_STEP.__getitem__, brackets), initial=self._depth))
        limits.check_nesting(max(depths))
        self._depth = depths[-1]
        self._in_string = (self._in_string + len(stretches) - 1) % 2
