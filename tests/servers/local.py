"""What the real test servers share: where their programs are, and how they start and stop."""

import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

TOOLS = Path(__file__).resolve().parents[2] / ".tools"


def program(name: str, *folders: Path, fix: str) -> str:
    """Looks in the folders, then on PATH. A missing server fails its tests; it never skips them."""
    for folder in (*folders, None):
        if found := shutil.which(name, path=folder):
            return found
    raise FileNotFoundError(f"{name} is not installed: {fix}")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def scratch_folder(name: str) -> Iterator[Path]:
    """Not tmp_path, which no other user can enter, nor TemporaryDirectory, which goes too early at exit."""
    folder = Path(tempfile.mkdtemp(prefix=f"{name}-"))
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def running(command: Sequence[Any], log: Path, ready: Callable[[], bool], **options: Any) -> Iterator[None]:
    """Runs a server for the length of the block, which starts once it is `ready`."""
    with log.open("w") as output:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options)
    try:
        deadline = time.monotonic() + 180
        while not ready():
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()[-4000:]}")
            time.sleep(0.05)
        yield
    finally:
        # Its data is thrown away, so there is nothing to shut down gracefully for.
        process.kill()
        process.wait()
