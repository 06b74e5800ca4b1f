"""Counts the bytes read from disk, for a progress bar."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from bot.archives.limits import MB

_REPORTS = 200


class Meter:
    def __init__(self, report: Callable[[int, int], None] | None) -> None:
        self._report = report
        self._done = self._reported = self._total = 0

    def start(self, total: int) -> None:
        """Begin a pass over `total` bytes. Reads outside a pass are not reported."""
        self._done = self._reported = 0
        self._total = total

    def advance(self, count: int) -> None:
        self._done += count
        step = max(MB // 4, self._total // _REPORTS)
        if self._report and self._reported + step <= self._done < self._total:
            self._reported = self._done
            self._report(self._done, self._total)

    def finish(self) -> None:
        if self._report and self._total:
            self._report(self._total, self._total)
        self._total = 0

    def open(self, path: Path) -> IO[bytes]:
        return io.BufferedReader(_MeteredFile(path, self))


class _MeteredFile(io.FileIO):
    def __init__(self, path: Path, meter: Meter) -> None:
        super().__init__(path)
        self._meter = meter

    def readinto(self, buffer: Any, /) -> int:
        count = super().readinto(buffer) or 0
        self._meter.advance(count)
        return count
