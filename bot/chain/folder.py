"""The chain on disk: segment files that never change, and one manifest that is replaced in a single step."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from bot import text
from bot.chain import files
from bot.chain.corpus import Corpus
from bot.chain.segment import Segment
from bot.errors import DamagedIndex

# Raise this when the arrays or their meaning change. Old folders are then rebuilt.
FORMAT = 6

_MANIFEST = "manifest"
_SUFFIX = ".part"


class Folder:
    """One writer at a time, and any number of readers."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._names: WeakKeyDictionary[Segment, str] = WeakKeyDictionary()

    def load(self) -> tuple[Corpus, str]:
        """The corpus and mark that were saved last. Segments that are already open are not read again."""
        with self._reporting_damage():
            missing = None
            while (self._path / _MANIFEST).exists():
                try:
                    return self._load()
                except FileNotFoundError as error:
                    # A writer may have merged the file away since we read the manifest, but only once.
                    if error.filename == missing:
                        raise
                    missing = error.filename
        return Corpus(), ""

    def keep(self, segment: Segment) -> Segment:
        """Writes a segment that the next `save` can refer to, and frees its memory if it is large."""
        path = self._new_file()
        files.write_arrays(path, segment.arrays(), {})
        if path.stat().st_size >= files.MAPPED_FROM:
            return self._open(path.name)
        self._names[segment] = path.name
        return segment

    def save(self, corpus: Corpus, mark: str) -> None:
        marks = {"forgotten": np.packbits(corpus.forgotten), "automated": np.packbits(corpus.automated)}
        names = [self._names[segment] for segment in corpus.segments]
        draft = self._new_file()
        files.write_arrays(draft, marks, {"version": _version(), "mark": mark, "segments": names})
        # The segments' names must be on the disk before the manifest that needs them,
        # and the manifest before the files that it replaces are deleted.
        self._sync()
        draft.replace(self._path / _MANIFEST)
        self._sync()

    def sweep(self) -> bool:
        """Deletes what the manifest does not name: merged segments, and the leavings of a failed write."""
        manifest = self._path / _MANIFEST
        with self._reporting_damage():
            needed = files.read_arrays(manifest)[1]["segments"] if manifest.exists() else []
        strays = [path for path in self._path.glob(f"*{_SUFFIX}") if path.name not in needed]
        for path in strays:
            # Windows refuses while a reader has the file mapped. The next sweep gets it.
            with suppress(PermissionError):
                path.unlink(missing_ok=True)
        return bool(strays)

    def verify(self) -> None:
        corpus, _ = self.load()
        with self._reporting_damage():
            for segment in corpus.segments:
                with suppress(FileNotFoundError):
                    files.verify(self._path / self._names[segment])
        # Tells a file that was merged away meanwhile from one that is lost.
        Folder(self._path).load()

    def _load(self) -> tuple[Corpus, str]:
        marks, notes = files.read_arrays(self._path / _MANIFEST)
        if notes.get("version") != _version():
            raise ValueError("another version of Mynah wrote it")
        opened = {name: segment for segment, name in self._names.items()}
        segments = tuple(opened.get(name) or self._open(name) for name in notes["segments"])
        count = sum(len(segment.batch) for segment in segments)
        unpacked = {name: np.unpackbits(bits, count=count).view(bool) for name, bits in marks.items()}
        return Corpus(segments, **unpacked), notes["mark"]

    def _open(self, name: str) -> Segment:
        segment = Segment.from_arrays(files.read_arrays(self._path / name)[0])
        self._names[segment] = name
        return segment

    def _new_file(self) -> Path:
        self._path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._path.chmod(0o700)
        return self._path / f"{os.urandom(8).hex()}{_SUFFIX}"

    def _sync(self) -> None:
        if os.name == "posix":
            descriptor = os.open(self._path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, OSError) as error:
            # Running out of descriptors or memory says nothing about the files, and a rebuild would not help.
            if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE, errno.ENOMEM):
                raise
            raise DamagedIndex(f"The index in {self._path} cannot be used: {error}.") from error


def _version() -> str:
    return f"{FORMAT}/{text.VERSION}"
