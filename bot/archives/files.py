"""Lists the files of a download, be it a folder, zip, tar, gzip, pipe or single file, without unpacking."""

import gzip
import io
import os
import tarfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, cast

from bot.archives import limits
from bot.archives.progress import Meter
from bot.archives.signatures import HEAD_BYTES, signature
from bot.errors import BadExport

Opener = Callable[[], IO[bytes]]

# Among many files, only these are looked into. The rest is media.
_DATA_SUFFIXES = (".js", ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt", ".md", ".car", ".db")
_CLUTTER = (".", "readme", "license")


@dataclass(frozen=True)
class File:
    name: str
    signature: str
    size: int
    # How many bytes reading it takes from disk.
    cost: int
    open: Opener
    # Set when it lies on disk as it is.
    path: Path | None = None

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    def read_whole(self) -> bytes:
        with self.open() as stream:
            return _read_whole(stream, self.name)


def list_files(path: Path, meter: Meter, stack: ExitStack) -> list[File]:
    """The files that may hold posts, by name. They can be opened until `stack` closes."""
    if path.is_dir():
        files = list(_in_folder(path, meter))
    else:
        file = _on_disk(path, path.name, meter) if path.is_file() else _from_pipe(path)
        files = list(_unwrap(file, meter, stack))
    return sorted(files, key=lambda file: file.name)


def neighbours(path: Path, suffix: str, meter: Meter) -> list[File]:
    others = (other for other in sorted(path.parent.glob(f"*{suffix}")) if other.name != path.name)
    return [_on_disk(other, other.name, meter) for other in others if other.is_file()]


def _unwrap(file: File, meter: Meter, stack: ExitStack) -> Iterator[File]:
    if file.signature not in ("zip", "tar", "gzip"):
        limits.check_size(file.name, file.size, file.size)
        yield file
        return
    stream = stack.enter_context(file.open())
    if file.signature == "zip":
        yield from _in_zip(stream, stack)
    elif file.signature == "tar":
        yield from _in_tar(file, stream, stream, meter)
    else:
        unpacked = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=stream)))
        inner = signature(unpacked.read(HEAD_BYTES))
        unpacked.seek(0)
        if inner == "tar":
            yield from _in_tar(file, stream, unpacked, meter)
        else:
            yield _in_gzip(replace(file, signature=inner), stream, unpacked)


def _on_disk(path: Path, name: str, meter: Meter) -> File:
    size = path.stat().st_size
    return _describe(name, size, size, partial(meter.open, path), path)


def _from_pipe(path: Path) -> File:
    with path.open("rb") as stream:
        data = _read_whole(stream, path.name)
    return _describe(path.name, len(data), 0, partial(io.BytesIO, data))


def _in_folder(root: Path, meter: Meter) -> Iterator[File]:
    count = 0
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        count += len(names)
        _check_count(count)
        for name in filter(_may_hold_posts, names):
            path = Path(folder, name)
            # A link in someone else's archive could point at any file of the owner's.
            if path.is_file() and not path.is_symlink():
                file = _on_disk(path, path.relative_to(root).as_posix(), meter)
                limits.check_size(file.name, file.size, file.size)
                yield file


def _in_zip(stream: IO[bytes], stack: ExitStack) -> Iterator[File]:
    import zipfile

    archive = stack.enter_context(zipfile.ZipFile(stream))
    _check_count(len(archive.infolist()))
    for entry in archive.infolist():
        name = entry.filename.replace("\\", "/")
        if not _may_hold_posts(name):
            continue
        # zipfile puts no bound on how far one read of the other methods expands.
        if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BadExport("it has a password or an unusual compression. Unpack it and import the folder.")
        limits.check_size(name, entry.file_size, entry.compress_size)
        yield _describe(name, entry.file_size, entry.compress_size, partial(archive.open, entry))


def _in_tar(file: File, packed: IO[bytes], unpacked: IO[bytes], meter: Meter) -> Iterator[File]:
    meter.start(file.size)
    archive = tarfile.TarFile(fileobj=unpacked, tarinfo=_BoundedEntry)
    extract = cast(Callable[[tarfile.TarInfo], IO[bytes]], archive.extractfile)
    spare_memory = limits.ITEM_BYTES
    for count, entry in enumerate(archive):
        _check_count(count)
        if entry.offset_data + entry.size > limits.TAR_BYTES:
            raise BadExport(f"it unpacks to more than the limit of {limits.TAR_BYTES // limits.GB} GB.")
        if not (entry.isfile() and _may_hold_posts(entry.name)):
            continue
        limits.check_size(entry.name, entry.size, file.size)
        if entry.size <= min(limits.MB, spare_memory):
            # Coming back for it would decompress all the media before it again.
            spare_memory -= entry.size
            yield _describe(entry.name, entry.size, 0, partial(io.BytesIO, extract(entry).read()))
        else:
            large = _describe(entry.name, entry.size, 0, partial(extract, entry))
            unpacked.seek(entry.offset_data + entry.size)
            yield replace(large, cost=packed.tell())
    # Gzip's checksum comes last, after the tar's padding.
    unpacked.read(limits.MB)
    meter.finish()


def _in_gzip(file: File, packed: IO[bytes], unpacked: IO[bytes]) -> File:
    size = 0
    while block := unpacked.read(limits.MB):
        size += len(block)
        limits.check_size(file.name, size, packed.tell())

    def reopen() -> IO[bytes]:
        packed.seek(0)
        return cast(IO[bytes], gzip.GzipFile(fileobj=packed))

    return File(file.name.removesuffix(".gz"), file.signature, size, file.cost, reopen)


class _BoundedEntry(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        """tarfile's hook for subclasses. It would hold an extended header whole, however long."""
        if not self.isreg():
            limits.check_item(self.size)
        return cast(tarfile.TarInfo, super()._proc_member(archive))  # type: ignore[misc]


def _describe(name: str, size: int, cost: int, opener: Opener, path: Path | None = None) -> File:
    with opener() as stream:
        return File(name, signature(stream.read(HEAD_BYTES)), size, cost, opener, path)


def _may_hold_posts(name: str) -> bool:
    name = name.lower()
    return name.endswith(_DATA_SUFFIXES) and not name.rpartition("/")[2].startswith(_CLUTTER)


def _check_count(count: int) -> None:
    if count > limits.FILES:
        raise BadExport(f"it holds more than the limit of {limits.FILES:,} files.")


def _read_whole(stream: IO[bytes], name: str) -> bytes:
    data = io.BytesIO()
    while block := stream.read(limits.MB):
        if data.tell() + data.write(block) > limits.MEMORY_BYTES:
            raise BadExport(
                f"{name} is over the limit of {limits.MEMORY_BYTES // limits.MB} MB for a pipe or a packed "
                "file of its kind. Save it as a file of its own and import that."
            )
    return data.getvalue()
