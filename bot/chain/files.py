"""A file of named arrays that can be used where they lie: a checksum, a JSON header, then the arrays."""

import json
import mmap
import os
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from bot.chain.batch import Table

# The checksum of all that follows this prefix, the header's own checksum, its length and the file's.
_PREFIX = struct.Struct("<IIQQ")
# Smaller files are read and checked whole, and hold no file descriptor.
MAPPED_FROM = 4 << 20
_CHUNK = 1 << 20


def write_arrays(path: Path, arrays: Table, notes: dict[str, Any]) -> None:
    """Writes a new private file, through to the disk."""
    layout = [(name, array.dtype.str, len(array)) for name, array in arrays.items()]
    header = json.dumps({"notes": notes, "arrays": layout}).encode()
    checksum = 0
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.seek(_PREFIX.size)
        contents = [np.ascontiguousarray(array).view(np.uint8).data for array in arrays.values()]
        for content in [memoryview(header), *contents]:
            for part in (content, memoryview(bytes(_padding(len(content))))):
                file.write(part)
                checksum = zlib.crc32(part, checksum)
        size = file.tell()
        file.seek(0)
        file.write(_PREFIX.pack(checksum, zlib.crc32(header), len(header), size))
        file.flush()
        os.fsync(file.fileno())


def read_arrays(path: Path) -> tuple[Table, dict[str, Any]]:
    """Raises ValueError for a damaged file, though a large one's arrays are left to `verify`."""
    with path.open("rb") as file:
        is_small = os.fstat(file.fileno()).st_size < MAPPED_FROM
        content = file.read() if is_small else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    checksum, header_checksum, header_size, size = _read_prefix(content[: _PREFIX.size])
    if size != len(content):
        raise ValueError(f"{path.name} has the wrong length")
    text = content[_PREFIX.size : _PREFIX.size + header_size]
    if zlib.crc32(text) != header_checksum or (
        is_small and zlib.crc32(memoryview(content)[_PREFIX.size :]) != checksum
    ):
        raise ValueError(f"{path.name} does not match its checksum")

    header = json.loads(text)
    arrays: Table = {}
    offset = _PREFIX.size + header_size
    for name, dtype, count in header["arrays"]:
        offset += _padding(offset)
        arrays[name] = np.frombuffer(content, dtype, count, offset)
        offset += arrays[name].nbytes
    return arrays, header["notes"]


def verify(path: Path) -> None:
    """Reads in chunks, not through the map, so that checking adds nothing to the process's memory."""
    with path.open("rb") as file:
        expected, *_ = _read_prefix(file.read(_PREFIX.size))
        checksum = 0
        while chunk := file.read(_CHUNK):
            checksum = zlib.crc32(chunk, checksum)
    if checksum != expected:
        raise ValueError(f"{path.name} does not match its checksum")


def _read_prefix(content: bytes) -> tuple[int, ...]:
    if len(content) < _PREFIX.size:
        raise ValueError("a file is cut short")
    return _PREFIX.unpack(content)


def _padding(size: int) -> int:
    return -size % 8
