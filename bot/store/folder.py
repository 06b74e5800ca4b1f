"""The data folder, which only its owner may read, and locks inside it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bot.errors import MynahError

DATABASE_FILE = "mynah.db"
_OWN_ENTRIES = (DATABASE_FILE, "index", "locks", "health", "page-secret", "lost+found")


def make_private_folder(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A folder that is shared with other things, such as /tmp, is not ours to close.
        if folder.stat().st_mode & 0o077 and all(e.name.startswith(_OWN_ENTRIES) for e in folder.iterdir()):
            with suppress(PermissionError):
                folder.chmod(0o700)
    except OSError as error:
        raise MynahError(
            f"Cannot use the data folder {folder}: {error.strerror}."
            " Set MYNAH_DATA_DIR to a folder that this user can write to."
        ) from None


def write_private_file(path: Path, text: str) -> None:
    """Replaces the file in one step, so that no reader sees half of it."""
    scratch = path.with_name(f"{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        scratch.touch(mode=0o600, exist_ok=False)
        scratch.write_text(text, encoding="utf-8")
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def file_lock(folder: Path, name: str) -> Iterator[None]:
    """Waits for other threads and processes. The system releases it if its holder is killed."""
    from filelock import FileLock

    (folder / "locks").mkdir(mode=0o700, exist_ok=True)
    with FileLock(folder / "locks" / name, mode=0o600):
        yield
