"""The steps of setting a bot up. They ask nothing; `mynah init` does."""

import re
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bot.app import learning, logs, writing
from bot.app.learning import ImportOptions, OnPage
from bot.app.logins import Login, try_login
from bot.app.settings_file import SettingsFile
from bot.app.wiring import Bot, database_of, index_folder, open_bot, scratch_bot, with_ledger
from bot.errors import Refused, UsageError
from bot.jobs.consent import vet
from bot.jobs.importing import Progress
from bot.jobs.timetable import Timetable
from bot.jobs.write import NothingToSay
from bot.models import Account, Address
from bot.settings import NETWORKS, Settings, bot_files, choose_bot, load
from bot.store import posts_by_bot, rename_bot
from bot.store.folder import DATABASE_FILE

# Whatever is stored before any settings file exists belongs to the bot of this name.
NAMELESS = Settings().name
SAMPLES = 3
# How many posts the samples are made from: of a file, of an account, and of one whose reads are billed.
FILE_POSTS, ACCOUNT_POSTS, BILLED_POSTS = 5000, 400, 100


class Preview(NamedTuple):
    learned: int
    samples: list[str]
    # Why there are no samples, or only part of the account's posts.
    caveat: str


class Setup:
    def __init__(self, options: ImportOptions) -> None:
        self.file = SettingsFile()
        self.exports: list[Path] = []
        self.options = options
        # The new bot takes over what is stored for the nameless one.
        self.is_heir = False
        # By account id, the names of those who wrote the posts previewed so far.
        self.authors: dict[str, str] = {}
        self.file.check_folder()

    def settings(self) -> Settings:
        settings = self.file.settings()
        logs.hide_secrets(settings)
        return replace(settings, name=NAMELESS) if self.is_heir else settings

    def stored_posts(self, name: str) -> int:
        settings = self.settings()
        if not settings.database_url and not (settings.data_dir / DATABASE_FILE).exists():
            return 0
        return posts_by_bot(database_of(settings)).get(name, 0)

    def nameless_posts(self) -> int:
        return 0 if NAMELESS in bot_files() else self.stored_posts(NAMELESS)

    def name_bot(self, name: str) -> None:
        if not re.fullmatch(r"\w[\w.-]{0,49}", name):
            raise UsageError("A bot's name has up to 50 letters, digits, dots, dashes and underscores.")
        self.file.name = name.removesuffix(".env")

    def suggested_name(self) -> str:
        names = [address.name for address in self.settings().sources if ":" not in address.name]
        names += [*self.authors.values(), *(path.stem for path in self.exports)]
        return next((word[0] for name in names if (word := re.search(r"\w[\w-]{0,39}", name))), NAMELESS)

    def check_schedule(self) -> None:
        Timetable(self.settings()).check()

    def vet(self, address: Address) -> None:
        """Raises `Refused` for an account that may become readable once the bot is logged in."""
        bot = self._trial_bot(address.network, targets=("console",))
        self.authors[vet(bot, address).account.id] = address.name

    def preview(self, origin: Path | Address, progress: Progress, on_page: OnPage) -> Preview:
        if isinstance(origin, Address):
            limit = BILLED_POSTS if NETWORKS[origin.network].billed else ACCOUNT_POSTS
        elif origin.is_file() or origin.is_dir():
            limit = FILE_POSTS
        else:
            raise UsageError(f"{origin} can be read only once. Save it as a file, and give that.")
        bot = learning.borrow(
            self.settings(), [str(origin)], self.options, limit=limit, progress=progress, on_page=on_page
        )
        self.authors |= {source.id: source.name for source in bot.store.sources.all()}
        return _preview_of(bot)

    def preview_stored(self) -> Preview:
        return _preview_of(open_bot(replace(self.settings(), targets=("console",))))

    def log_in(self, network: str) -> Login:
        login = try_login(self._trial_bot(network), network)
        self.refuse_author(network, login.account)
        return login

    def refuse_author(self, network: str, account: Account) -> None:
        if network in self.settings().targets and account.id in self.authors:
            raise Refused(
                f"That login is @{account.handle}, whose posts the bot learns from."
                " The bot needs an account of its own: make one, and log in as that."
            )

    def mark_as_bot(self, network: str) -> bool:
        return self._trial_bot(network).publisher(network).mark_as_bot()

    def disinherited(self) -> str | None:
        """The only bot so far, if it has accounts from the environment, which it loses beside a second."""
        others = bot_files()
        if len(others) != 1 or self.file.name in others:
            return None
        [(name, path)] = others.items()
        with_them = without = None
        with suppress(UsageError):
            with_them = load(path)
            without = load(path, alone=False)
        return name if with_them != without else None

    def save(self) -> Bot:
        if self.is_heir and self.file.name != NAMELESS:
            nameless = self.settings()
            # Before the file appears, since a running service would start the bot at once.
            rename_bot(database_of(nameless), NAMELESS, self.file.name)
            try:
                self.file.write()
            except BaseException:
                rename_bot(database_of(nameless), self.file.name, NAMELESS)
                raise
            shutil.rmtree(index_folder(nameless), ignore_errors=True)
        else:
            self.file.write()
        return open_bot(choose_bot(self.file.name))

    def _trial_bot(self, network: str, targets: tuple[str, ...] = ()) -> Bot:
        """Stores nothing but what the network bills."""
        settings = self.settings()
        bot = scratch_bot(replace(settings, targets=targets or settings.targets))
        if NETWORKS[network].billed:
            bot = with_ledger(bot, open_bot(settings).store)
        return bot


def _preview_of(bot: Bot) -> Preview:
    sources = bot.store.sources.all()
    caveat = " ".join(source.partial for source in sources if source.partial)
    samples: list[str] = []
    try:
        samples.extend(composition.text for composition in writing.generate(bot, SAMPLES))
    except NothingToSay as error:
        caveat = f"{error} {caveat}".strip()
    return Preview(sum(source.posts for source in sources), samples, caveat)
