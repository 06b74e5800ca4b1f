"""The bots that one process serves, kept in step with the config folder."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from bot.app import logs
from bot.app.groups import Group
from bot.app.wiring import Bot, open_bot
from bot.errors import MynahError, UsageError
from bot.jobs.timetable import Timetable
from bot.settings import Settings, bot_files, choose_bot, load
from bot.store import posts_by_bot

# Files are read again this often even if they look unchanged, since a secret's own file may have changed.
REREAD_SECONDS = 120


class Fleet:
    """Its attributes are replaced, never changed, so any thread may read them.

    Following the folder touches no database, and a bot's settings stay the same object until they change.
    """

    def __init__(self, environ: Mapping[str, str] = os.environ, only: str | None = None) -> None:
        self.bots: dict[str, Settings] = {}
        # Why each of the other bots cannot run.
        self.broken: dict[str, str] = {}
        self.groups: list[Group] = []
        self._environ = environ
        self._only = only
        self._read: dict[str, tuple[object, float]] = {}
        self._most_files = 0
        if only:
            choose_bot(only, environ)
        self.refresh()

    @property
    def host(self) -> Settings:
        """The settings that belong to the process: the page's address and the log level."""
        for settings in self.bots.values():
            return settings
        if self.broken:
            raise UsageError("\n".join(dict.fromkeys(self.broken.values())))
        return load(None, self._environ, alone=False)

    def open(self, name: str, *, eager: bool = True) -> Bot:
        if (settings := self.bots.get(name)) is None:
            raise self._missing(name)
        return open_bot(settings, eager=eager)

    def group_of(self, name: str) -> Group:
        for group in self.groups:
            if name in group.bots:
                return group
        raise self._missing(name)

    def unclaimed(self, group: Group) -> dict[str, int]:
        """Stored posts by bot in the group's database, for the bots whose settings are gone or renamed."""
        known = self.bots | self.broken
        return {name: posts for name, posts in posts_by_bot(group.open()).items() if name not in known}

    def refresh(self) -> list[str]:
        """Takes up added, changed and removed files. Returns the bots that are new or changed."""
        files: dict[str, Path | None] = dict(bot_files(self._environ))
        # Removing files must not hand the environment's account to a bot that never had it.
        was_alone = self._most_files <= 1
        self._most_files = max(self._most_files, len(files))
        is_alone = self._most_files <= 1
        if not self._most_files:
            files = {Settings().name: None}
        bots, broken = {}, {}
        for name, file in files.items():
            if self._only in (None, name):
                try:
                    bots[name] = self._settings(name, file, is_alone, was_alone != is_alone)
                except MynahError as error:
                    broken[name] = str(error)
        changed = [name for name, settings in bots.items() if self.bots.get(name) is not settings]
        self._read = {name: read for name, read in self._read.items() if name in files}
        self.bots, self.broken, self.groups = bots, broken, _grouped(bots)
        return changed

    def _missing(self, name: str) -> UsageError:
        return UsageError(self.broken.get(name, f"There is no bot called {name}."))

    def _settings(self, name: str, file: Path | None, is_alone: bool, must_read: bool) -> Settings:
        looks = _looks(file)
        seen, read_at = self._read.get(name, (None, 0))
        if name in self.bots and seen == looks and not must_read and time.monotonic() < read_at:
            return self.bots[name]
        settings = load(file, self._environ, alone=is_alone)
        logs.hide_secrets(settings)
        Timetable(settings).check()
        # Staggered by name, so that a thousand files are not all read again at once.
        self._read[name] = (looks, time.monotonic() + REREAD_SECONDS * (1 + hash(name) % 100 / 100))
        return self.bots[name] if self.bots.get(name) == settings else settings


def host_settings(name: str | None) -> Settings:
    """`Fleet.host`, without reading every file or opening a database."""
    for candidate in [] if name else bot_files():
        with suppress(UsageError):
            return choose_bot(candidate)
    return choose_bot(name)


def _grouped(bots: dict[str, Settings]) -> list[Group]:
    members: dict[tuple[str, Path], dict[str, Settings]] = {}
    for name, settings in bots.items():
        members.setdefault((settings.database_url, settings.data_dir), {})[name] = settings
    return [Group(*place, its_bots) for place, its_bots in members.items()]


def _looks(file: Path | None) -> object:
    with suppress(OSError):
        if file:
            stat = file.stat()
            return stat.st_mtime_ns, stat.st_size, stat.st_ino
    return None
