"""A throwaway PostgreSQL on loopback."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.servers.local import free_port, program, scratch_folder

# Debian keeps the server's programs off PATH.
_DEBIAN_FOLDERS = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)


@contextmanager
def postgres() -> Iterator[str]:
    """Yields the URL of an empty database, whose user may create more."""
    pg_ctl = program("pg_ctl", *_DEBIAN_FOLDERS, fix="install PostgreSQL (apt-get install postgresql)")
    port = free_port()
    with scratch_folder("postgres") as home:
        account = {}
        if os.geteuid() == 0:  # which PostgreSQL refuses to run as
            shutil.chown(home, "postgres", "postgres")
            account = {"user": "postgres", "group": "postgres", "extra_groups": []}

        def control(*arguments: str) -> None:
            command = [pg_ctl, "--silent", "--pgdata", "data", *arguments]
            subprocess.run(command, cwd=home, check=True, stdout=subprocess.DEVNULL, **account)

        control("init", "-o", "--username=test --auth=trust --encoding=UTF8 --locale=C.UTF-8 --no-sync")
        control("start", "--log", "log", "-o", f"-h 127.0.0.1 -p {port} -k {home} -c fsync=off")
        try:
            yield f"postgresql://test@127.0.0.1:{port}/postgres"
        finally:
            control("stop", "--mode", "immediate")
