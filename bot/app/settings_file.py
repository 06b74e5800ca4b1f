"""A bot's settings file in the making. Each value is checked as it comes, and nothing is written early."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

from bot.errors import MynahError, UsageError
from bot.settings import NETWORKS, Settings, config_dir, files, key_of
from bot.settings.writing import env_file, quote
from bot.store.folder import write_private_file

_SOURCES, _TARGETS = key_of("sources"), key_of("targets")


class SettingsFile:
    def __init__(self) -> None:
        self.name = Settings().name
        self._texts: dict[str, str] = {}
        # Copied, since the bot would stop inheriting its accounts as soon as a second bot was added.
        for key, text in files.own_entries(os.environ).items():
            self.put(key, text, "the environment")
        if targets := os.environ.get(_TARGETS):
            self.put(_TARGETS, targets, "the environment")

    @property
    def path(self) -> Path:
        return config_dir() / f"{self.name}.env"

    def settings(self) -> Settings:
        """As they stand, even while a source or target still lacks its credentials."""
        lists = {key: self._texts.get(key, "") for key in (_SOURCES, _TARGETS)}
        given = self._texts | {_SOURCES: "", _TARGETS: "console"}
        sources, targets = (files.check_entry(key, text, "") if text else () for key, text in lists.items())
        return replace(files.load(self.path, alone=False, given=given), sources=sources, targets=targets)

    def text_of(self, key: str) -> str:
        return self._texts.get(key, "")

    def put(self, key: str, text: str, where: str) -> None:
        """`where` the text came from begins the message if it will not do."""
        text = text.strip()
        files.check_entry(key, text, where)
        if quote(text) is None and not files.is_secret(key):
            raise UsageError(
                f"{where}: no env file can hold this {key}, since Compose would read it differently."
                " Leave out its $ or its backslashes."
            )
        if key.endswith("_FILE") and text:
            text = str(Path(text).absolute())
        if text:
            self.drop(key)
        self._texts[key] = text

    def drop(self, key: str) -> None:
        for rival in files.rivals_of(key):
            self._texts.pop(rival, None)

    def drop_secrets(self, network: str) -> None:
        for key in filter(files.is_secret, map(key_of, NETWORKS[network].needs)):
            self.drop(key)

    def keep_existing(self) -> list[str]:
        """Takes over what the old file says and this one does not. Returns why any of it was left out."""
        newer, self._texts, problems = self._texts, {}, []
        try:
            for key, (text, where) in files.read_env_file(self.path):
                try:
                    self.put(key, text, where)
                except UsageError as error:
                    problems.append(f"Left out: {error}")
        except UsageError as error:
            problems.append(f"Left out, with all that follows it: {error}")
        for network, facts in NETWORKS.items():
            server = key_of(facts.server)
            # A secret must never go to another server than its own.
            if server in newer and newer[server] != self.text_of(server):
                self.drop_secrets(network)
        for key, text in newer.items():
            self.put(key, text, "")
        return problems

    def check_folder(self) -> None:
        """Finds out before any login whether the file can be written."""
        folder = next(folder for folder in self.path.absolute().parents if folder.exists())
        try:
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise self._cannot_write(error) from None

    def write(self) -> None:
        quoted = {}
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            for key, text in self._texts.items():
                if (spelling := quote(text)) is None:
                    # A secret that no env file can hold gets a file of its own.
                    own_file = self.path.with_name(f"{self.name}.{key.lower()}.txt").absolute()
                    write_private_file(own_file, text)
                    key, spelling = f"{key}_FILE", quote(str(own_file))
                quoted[key] = spelling or ""
            write_private_file(self.path, env_file(quoted))
        except OSError as error:
            raise self._cannot_write(error) from None

    def _cannot_write(self, error: OSError) -> MynahError:
        return MynahError(
            f"Cannot write in {self.path.parent}: {error.strerror}."
            " Check who owns it, or set MYNAH_CONFIG_DIR to a folder that this user can write to."
        )
