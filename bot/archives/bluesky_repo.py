"""Bluesky's repo.car: blocks in any order, of which only those in the latest commit's tree are current."""

import io
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from hashlib import sha256
from typing import IO, Any

import libipld

from bot.archives import limits
from bot.archives.export import Export
from bot.archives.files import File
from bot.archives.progress import Meter
from bot.errors import BadExport
from bot.formats import bluesky
from bot.models import Post

_REPOSTS = "app.bsky.feed.repost"
_CID_BYTES = 36
_DIGEST_BYTES = 32
_PLACE_BYTES = 5
_DAMAGED = "the repository is damaged or cut short. Download it again."


def read(file: File, meter: Meter, stack: ExitStack) -> Export:
    stream: IO[bytes] = file.path.open("rb") if file.path else io.BytesIO(file.read_whole())
    stack.enter_context(stream)
    # Once to index the blocks, once to read them.
    meter.start(2 * file.size)
    header = libipld.decode_dag_cbor(stream.read(_read_length(stream)))
    blocks = _Blocks(stream, file.size, meter)
    commit = blocks[header["roots"][0]]
    did = commit["did"]
    return Export(_posts(blocks, did, commit["data"]), bluesky.account_id(did), did, "bluesky")


class _Blocks:
    """Reads blocks on demand. `libipld.decode_car` would hold them all, likes included, in memory."""

    def __init__(self, stream: IO[bytes], size: int, meter: Meter) -> None:
        self._stream = stream
        self._meter = meter
        # A CID's last two bytes pick a bucket of (eight more bytes, place) entries: 13 bytes a block,
        # where a dictionary of CIDs takes 150.
        self._buckets: defaultdict[bytes, bytearray] = defaultdict(bytearray)
        while (place := stream.tell()) < size:
            length = _read_length(stream)
            cid = stream.read(length)[:_CID_BYTES]
            if length < _CID_BYTES or place + length >= size:
                raise BadExport(_DAMAGED)
            self._buckets[cid[-2:]] += cid[-10:-2] + place.to_bytes(_PLACE_BYTES)
            meter.advance(length)

    def __getitem__(self, cid: bytes) -> Any:
        _, found, rest = self._buckets[cid[-2:]].partition(cid[-10:-2])
        if not found:
            raise BadExport(_DAMAGED)
        self._stream.seek(int.from_bytes(rest[:_PLACE_BYTES]))
        data = self._stream.read(_read_length(self._stream))[_CID_BYTES:]
        if sha256(data).digest() != cid[-_DIGEST_BYTES:]:
            raise BadExport(_DAMAGED)
        self._meter.advance(len(data))
        return libipld.decode_dag_cbor(data)


def _read_length(stream: IO[bytes]) -> int:
    """An unsigned LEB128 number."""
    length = 0
    for shift in range(0, 35, 7):
        (byte,) = stream.read(1)
        length |= (byte & 0x7F) << shift
        if byte < 0x80:
            limits.check_item(length)
            return length
    raise BadExport(_DAMAGED)


def _posts(blocks: _Blocks, did: str, root: bytes) -> Iterator[Post]:
    previous = b""
    for key, cid in _walk(blocks, root, depth=1):
        # Keys ascend, so this also stops a tree that lists one branch endlessly often.
        if key <= previous:
            raise BadExport(_DAMAGED)
        previous = key
        collection, _, rkey = key.decode().partition("/")
        if collection == bluesky.POSTS:
            yield bluesky.post_from_record(did, rkey, blocks[cid])
        elif collection == _REPOSTS:
            yield Post(f"at://{did}/{collection}/{rkey}", "", is_repost=True)


def _walk(blocks: _Blocks, cid: bytes, depth: int) -> Iterator[tuple[bytes, bytes]]:
    """Each key with its record's CID, in order. See https://atproto.com/specs/repository."""
    limits.check_nesting(depth)
    node = blocks[cid]
    if node.get("l"):
        yield from _walk(blocks, node["l"], depth + 1)
    key = b""
    for entry in node["e"]:
        key = key[: entry["p"]] + entry["k"]
        yield key, entry["v"]
        if entry.get("t"):
            yield from _walk(blocks, entry["t"], depth + 1)
