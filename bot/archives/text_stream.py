"""A file's text, a block at a time, with every kind of line end as a line feed."""

import io
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

from bot.archives import limits
from bot.archives.files import File
from bot.errors import BadExport
from bot.text.encoding import decode

# An encoding is detected from the whole file, in several times its size of memory.
DETECTION_BYTES = 8 * limits.MB
_BLOCK_CHARACTERS = 65_536
_ADVICE = "If it is text, name its encoding, such as --encoding utf-8, utf-16 or cp1252."


def blocks(file: File, encoding: str) -> Iterator[str]:
    try:
        with _open(file, encoding) as stream:
            first = stream.read(_BLOCK_CHARACTERS).lstrip("\ufeff")
            if first.count("\0") > len(first) / 10:
                raise BadExport(f"{file.name} is not in a format that Mynah reads. {_ADVICE}")
            yield first
            yield from iter(partial(stream.read, _BLOCK_CHARACTERS), "")
    except ValueError:
        raise BadExport(f"the encoding of {file.name} cannot be told. {_ADVICE}") from None


def lines(text: Iterable[str]) -> Iterator[str]:
    """Each keeps its line feed. Unlike `splitlines`, it leaves form feeds and U+2028 inside a post."""
    return chain.from_iterable(map(io.StringIO, _whole_lines(text)))


def _whole_lines(text: Iterable[str]) -> Iterator[str]:
    unfinished: list[str] = []
    for block in text:
        end = block.rfind("\n") + 1
        if end:
            yield "".join([*unfinished, block[:end]])
            unfinished.clear()
        unfinished.append(block[end:])
        limits.check_item(sum(map(len, unfinished)))
    yield "".join(unfinished)


def _open(file: File, encoding: str) -> io.TextIOWrapper:
    if encoding:
        # The owner has settled it, so bytes that do not fit cost only the posts they are in.
        return io.TextIOWrapper(file.open(), encoding, errors="replace")
    if file.size > DETECTION_BYTES:
        return io.TextIOWrapper(file.open(), "utf-8")
    return io.TextIOWrapper(io.BytesIO(decode(file.read_whole()).encode()), "utf-8")
