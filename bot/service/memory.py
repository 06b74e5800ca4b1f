"""Keeps a process of many threads small."""

import ctypes
import sys
from contextlib import suppress

_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """glibc gives each thread a heap that keeps what the thread has freed. Call before threads start.

    Python's threads take turns anyway, so sharing costs them little.
    """
    if sys.platform == "linux":
        # Other C libraries have no such setting.
        with suppress(AttributeError, OSError):
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
