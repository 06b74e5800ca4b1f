"""The questions of `mynah init`, in their order. Flags answer them in advance."""

import shlex
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from bot.app import health, learning, logs
from bot.app.logins import Login, networks_with_login
from bot.app.setup import BILLED_POSTS, NAMELESS, Preview, Setup
from bot.app.wiring import Bot
from bot.cli import display
from bot.cli.display import counted, say
from bot.cli.login import ANSWER, LoginQuestions
from bot.cli.prompts import Prompts, complain
from bot.errors import MynahError, Refused, UsageError
from bot.models import Address
from bot.settings import NETWORKS, bot_files, config_dir, key_of, values
from bot.settings.networks import account_examples
from bot.text import flatten

_SOURCES, _TARGETS, _EVERY, _CRON = map(key_of, ("sources", "targets", "post_every", "post_cron"))
# Where the container image keeps the settings.
_IN_CONTAINER = Path("/config")


class Interview:
    def __init__(self, setup: Setup, prompts: Prompts, *, force: bool) -> None:
        self._setup = setup
        self._prompts = prompts
        self._logins = LoginQuestions(setup, prompts)
        self._force = force
        self._is_named = False
        self._is_revision = False
        # Accounts that cannot be read before the bot has logged in.
        self._unread: list[Address] = []
        # Something is left for the owner to put right.
        self._has_loose_ends = False

    def conduct(self, name: str | None, origins: Sequence[str], mark_bot: bool | None) -> bool:
        """True if the bot is ready to run. Nothing is written before the last question."""
        setup = self._setup
        told = {key for key in (_SOURCES, _TARGETS, _EVERY, _CRON) if setup.file.text_of(key)}
        self._choose_name(name)
        self._claim_nameless_posts()
        self._choose_origins(origins, is_told=_SOURCES in told)
        if not self._is_named:
            self._take_name(setup.suggested_name())
        if _TARGETS not in told:
            self._choose_targets()
        setup.check_schedule()
        logins = self._log_in()
        if not told & {_EVERY, _CRON} and not setup.settings().post_cron and self._prompts.can_ask:
            self._choose_rhythm()
        for network in setup.settings().targets:
            if network in logins:
                self._logins.offer_bot_flag(network, logins[network], mark_bot)
        bot = self._save()
        self._import(bot)
        print(f"Next: {self._next_command(bot)}")
        return not self._has_loose_ends

    def _choose_name(self, name: str | None) -> None:
        """Unless it is given, the first bot's is made from its source, without a question."""
        others = list(bot_files())
        if name is not None:
            self._take_name(name)
        elif others and self._prompts.can_ask:
            say(f"Set up so far: {', '.join(others[:10])}{', …' * (len(others) > 10)}.")
            self._prompts.ask("The name of the bot to change, or of a new one", self._take_name)

    def _take_name(self, name: str) -> None:
        setup = self._setup
        setup.name_bot(name)
        if setup.file.path.exists():
            question = f"Change {setup.file.path}? Its other settings stay, but not your own comments."
            if not (self._force or self._prompts.confirm(question, default=False)):
                raise UsageError(
                    f"{setup.file.path} exists, and was left as it is."
                    " Name another bot with --bot, or change this one with --force."
                )
            self._is_revision = True
            for problem in setup.file.keep_existing():
                say(problem)
        self._is_named = True

    def _claim_nameless_posts(self) -> None:
        setup = self._setup
        if not (self._is_named and setup.file.name == NAMELESS) and (posts := setup.nameless_posts()):
            say(f"Stored before any bot was set up: {counted(posts, 'post')}.")
            setup.is_heir = not bot_files() or self._prompts.confirm("Are they this bot's?", default=False)

    def _choose_origins(self, origins: Sequence[str], *, is_told: bool) -> None:
        setup = self._setup
        sources = list(map(str, setup.settings().sources))
        has_posts = (setup.is_heir or self._is_named) and setup.stored_posts(setup.settings().name) > 0
        if origins or is_told or not self._prompts.can_ask:
            try:
                self._take_origins([*(sources if is_told or not origins else []), *origins], has_posts)
                return
            except MynahError as error:
                if not self._prompts.can_ask:
                    raise
                complain(error)
        self._prompts.explain(
            "Whose posts should the bot learn from? Give the link to a profile, the path of an export,\n"
            f"or an account ({account_examples()})."
            + "\nEnter alone goes on with the stored posts."
            * (has_posts and not sources)
        )
        self._prompts.ask(
            "Learn from",
            lambda answer: self._take_origins(_split(answer), has_posts),
            ", ".join(sources) or ("" if has_posts else None),
        )

    def _take_origins(self, texts: Sequence[str], has_posts: bool) -> None:
        setup = self._setup
        origins = list(dict.fromkeys(map(learning.file_or_account, texts)))
        if not origins and not has_posts:
            raise UsageError("Say whose posts to learn from: --from ACCOUNT or --from EXPORT.")
        setup.authors.clear()
        self._unread = []
        for origin in origins:
            if isinstance(origin, Address) and not self._can_read_now(origin):
                self._unread.append(origin)
            else:
                self._preview(origin)
        if not origins:
            _show(setup.preview_stored(), "the store")
        setup.exports = [origin for origin in origins if isinstance(origin, Path)]
        setup.file.drop(_SOURCES)
        if accounts := [str(origin) for origin in origins if isinstance(origin, Address)]:
            setup.file.put(_SOURCES, ",".join(accounts), ANSWER)

    def _can_read_now(self, address: Address) -> bool:
        if NETWORKS[address.network].billed:
            say(
                f"{NETWORKS[address.network].title} needs keys for reading, and bills for each post."
                " The account's archive is free, and `mynah import` reads it."
            )
            return False
        try:
            self._setup.vet(address)
        except Refused as error:
            complain(error)
            if not self._prompts.confirm(
                "Try it again once the bot is logged in?", default=True, unasked=True
            ):
                raise UsageError("Name another account, or give an export of this one.") from None
            return False
        return True

    def _preview(self, origin: Path | Address) -> None:
        with display.Progress() as progress:
            preview = self._setup.preview(origin, progress.of_file, progress.of_harvest)
        _show(preview, str(origin))

    def _choose_targets(self) -> None:
        settings, file = self._setup.settings(), self._setup.file
        begun = [name for name, facts in NETWORKS.items() if any(getattr(settings, n) for n in facts.needs)]
        # Keys that are needed for reading are no sign of a wish to post there.
        begun = [name for name in begun if name not in networks_with_login(settings)]
        usual = next((source.network for source in settings.sources), "mastodon")
        default = ",".join(settings.targets or begun or [usual if self._prompts.can_ask else "console"])

        def take(answer: str) -> None:
            file.put(_TARGETS, answer, ANSWER)
            if not self._setup.settings().targets:
                raise UsageError("Name at least one.")

        self._prompts.explain(f"Where should it post? Any of {', '.join(NETWORKS)}. The console only prints.")
        self._prompts.ask("Post to", take, default)

    def _log_in(self) -> dict[str, Login]:
        setup, logins = self._setup, {}
        while True:
            for network in networks_with_login(setup.settings()):
                if network not in logins:
                    # A login that is at hand may be the one to replace, or another bot's.
                    logins[network] = self._logins.log_in(network, confirm=bool(bot_files()))
            if not self._unread:
                break
            self._read_late(self._unread.pop(0))
        # Only now are all the authors known.
        for network, login in logins.items():
            try:
                setup.refuse_author(network, login.account)
            except Refused as error:
                if not self._prompts.can_ask:
                    raise
                complain(error)
                setup.file.drop_secrets(network)
                logins[network] = self._logins.log_in(network)
        self._has_loose_ends |= any(login.shortcomings for login in logins.values())
        return logins

    def _read_late(self, address: Address) -> None:
        facts = NETWORKS[address.network]
        try:
            self._setup.vet(address)
            question = f"Read {BILLED_POSTS} posts, which {facts.title} bills for, to see samples?"
            if not facts.billed or self._prompts.confirm(question, default=False):
                self._preview(address)
        except MynahError as error:
            if not self._prompts.can_ask and not isinstance(error, Refused):
                raise
            say(str(error))
            if self._prompts.confirm(
                f"Keep {address} as a source all the same?", default=False, unasked=True
            ):
                self._has_loose_ends = True
            else:
                self._choose_origins((), is_told=False)

    def _choose_rhythm(self) -> None:
        file = self._setup.file
        self._prompts.explain("How often should it post? For example 45m, 3h or 1d.")
        default = file.text_of(_EVERY) or values.duration_text(self._setup.settings().post_every)
        self._prompts.ask("Post every", partial(file.put, _EVERY, where=ANSWER), default)

    def _save(self) -> Bot:
        setup = self._setup
        if setup.file.path.exists() and not self._is_revision:
            self._take_name(setup.file.name)
        if setup.is_heir and setup.file.name != NAMELESS and setup.stored_posts(setup.file.name):
            setup.is_heir = False
        if other := setup.disinherited():
            say(
                f"With two bots, {other} no longer gets accounts and credentials from the environment."
                f" Put them in {other}.env."
            )
            self._has_loose_ends = True
        bot = setup.save()
        print(logs.safe(f"Wrote {setup.file.path}, which only you can read. It lists every setting."))
        if posts := setup.nameless_posts():
            say(
                f"Still stored under the name {NAMELESS}: {counted(posts, 'post')}."
                f" `mynah init --bot {NAMELESS}` sets up a bot that has them."
            )
        return bot

    def _import(self, bot: Bot) -> None:
        if not self._setup.exports:
            return
        try:
            with display.Progress() as progress:
                tally = learning.import_exports(
                    bot, self._setup.exports, self._setup.options, progress.of_file
                )
        except MynahError as error:
            say(f"Nothing was imported; `mynah import` can try again. {error}")
            self._has_loose_ends = True
        else:
            print(f"Imported: {display.summary(tally)}")
            display.explain_skips(tally)

    def _next_command(self, bot: Bot) -> str:
        is_contained = config_dir() == _IN_CONTAINER
        mynah = "docker compose run --rm bot" if is_contained else _own_command()
        if self._has_loose_ends:
            return f"{mynah} doctor --bot {bot.settings.name}"
        if health.is_running(bot.settings.data_dir):
            say("The running service takes the file up by itself.")
            return f"{mynah} status"
        return "docker compose up -d" if is_contained else f"{mynah} run"


def _own_command() -> str:
    """What starts this very Mynah from the owner's shell, where it need not be on the PATH."""
    program = Path(sys.argv[0])
    if sys.orig_argv[1:3] == ["-m", "bot"]:
        return shlex.join(sys.orig_argv[:3])
    on_path = shutil.which("mynah")
    if program.name != "mynah" or (on_path and Path(on_path).resolve() == program.resolve()):
        return "mynah"
    return shlex.quote(sys.argv[0])


def _split(answer: str) -> list[str]:
    """A path may hold spaces and commas, and a terminal quotes one that is dropped on it."""
    with suppress(OSError, ValueError, RuntimeError):
        if answer and Path(answer).expanduser().exists():
            return [answer]
        words = shlex.shlex(answer, posix=True)
        words.whitespace, words.whitespace_split, words.commenters = ", \t", True, ""
        return list(words)
    return [answer]


def _show(preview: Preview, origin: str) -> None:
    if preview.samples:
        say(f"From {counted(preview.learned, 'post')} of {origin}, the bot would write:")
        print("", *(f"  {flatten(sample)}" for sample in preview.samples), sep="\n", flush=True)
    if preview.caveat:
        say(preview.caveat)
