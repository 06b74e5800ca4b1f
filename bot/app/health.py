"""The running service's heartbeat: a file in the data folder, which the health check reads."""

import json
import time
from contextlib import suppress
from pathlib import Path

from bot.store.folder import make_private_folder, write_private_file

BEAT_SECONDS = 5
STALE_SECONDS = 90
_FILE = "health"


def beat(data_dir: Path, problem: str) -> None:
    make_private_folder(data_dir)
    write_private_file(data_dir / _FILE, json.dumps({"at": time.time(), "problem": problem}))


def stop(data_dir: Path) -> None:
    with suppress(OSError):
        (data_dir / _FILE).unlink()


def is_running(data_dir: Path) -> bool:
    return _last_beat(data_dir) is not None


def problem(data_dir: Path) -> str:
    """Empty while the scheduler runs and some bot can post."""
    said = _last_beat(data_dir)
    return "The service is not running, or its scheduler is stuck." if said is None else said


def _last_beat(data_dir: Path) -> str | None:
    try:
        beat = json.loads((data_dir / _FILE).read_bytes())
    except (OSError, ValueError):
        return None
    return str(beat["problem"]) if abs(time.time() - beat["at"]) < STALE_SECONDS else None
