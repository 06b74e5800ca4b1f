"""The part of `mynah init` that logs the bot in."""

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from bot.app.logins import Login
from bot.app.setup import Setup
from bot.cli.display import say
from bot.cli.prompts import Prompts, complain
from bot.errors import PlatformError, Refused, UsageError
from bot.settings import NETWORKS, key_of, values
from bot.settings.files import is_secret

if TYPE_CHECKING:
    from bot.platforms.mastodon import Login as MastodonLogin

ANSWER = "Your answer"
_X_KEYS = {
    "x_api_key": "API key",
    "x_api_secret": "API key secret",
    "x_access_token": "Access token",
    "x_access_secret": "Access token secret",
}


class LoginQuestions:
    def __init__(self, setup: Setup, prompts: Prompts) -> None:
        self._setup = setup
        self._prompts = prompts
        self._oauth: MastodonLogin | None = None

    def log_in(self, network: str, *, confirm: bool = False) -> Login:
        """Asks until the network accepts. `confirm` offers a way out of a login that nobody was asked for."""
        setup, prompts, facts = self._setup, self._prompts, NETWORKS[network]
        while True:
            if not setup.settings().has_account(network):
                self._ask(network)
                confirm = False
            try:
                login = setup.log_in(network)
            except PlatformError as error:
                if not prompts.can_ask:
                    raise
                complain(error)
                # An outage is not the credentials' fault, and they are tedious to paste.
                if not isinstance(error, Refused) and prompts.confirm("Try the same again?", default=True):
                    continue
            else:
                say(f"Logged in to {facts.title} as @{login.account.handle}.")
                for shortcoming in login.shortcomings:
                    complain(Refused(f"But {shortcoming}"))
                is_fine = not login.shortcomings
                if (is_fine and not confirm) or prompts.confirm(
                    "Keep this login?", default=is_fine, unasked=True
                ):
                    return login
            setup.file.drop_secrets(network)

    def offer_bot_flag(self, network: str, login: Login, wanted: bool | None) -> None:
        handle = f"@{login.account.handle}"
        if login.account.is_bot or wanted is False:
            return
        if network == "x":
            say(f"X requires the Automated label on bots. Switch it on in the settings of {handle}.")
            return
        if wanted or self._prompts.confirm(f"Mark {handle} as a bot, as most servers require?", default=True):
            with suppress(PlatformError):
                if self._setup.mark_as_bot(network):
                    say(f"Marked {handle} as a bot.")
                    return
            say(f"Could not mark {handle} as a bot. Do that in its profile's settings.")

    def _ask(self, network: str) -> None:
        settings, facts = self._setup.settings(), NETWORKS[network]
        if not self._prompts.can_ask:
            missing = [need for need in facts.needs if not getattr(settings, need)]
            flags = ", ".join(f"--{need.replace('_', '-')}" for need in missing)
            raise UsageError(
                f"To log in to {facts.title}, give {flags} or set {', '.join(map(key_of, missing))}."
                " In a terminal, `mynah init` asks."
            )
        {"mastodon": self._ask_mastodon, "bluesky": self._ask_bluesky, "x": self._ask_x}[network]()

    def _ask_mastodon(self) -> None:
        # After a wrong code the link still holds, and servers allow only a few registrations.
        if self._oauth and self._ask_mastodon_token():
            return
        self._prompts.explain("The bot needs a Mastodon account of its own. Make one now, if it has none.")
        while True:
            settings = self._setup.settings()
            servers = [settings.mastodon_url, *(source.server for source in settings.sources)]
            likely = next(filter(None, servers), None)
            self._prompts.ask("The server of the bot's account", self._take_server, likely)
            if self._setup.settings().mastodon_token:
                return
            try:
                self._oauth = self._setup.begin_mastodon_login()
            except PlatformError as error:
                self._oauth = None
                complain(error)
            if self._ask_mastodon_token():
                return

    def _take_server(self, answer: str) -> None:
        # The account's own address names its server too.
        with suppress(ValueError):
            answer = (values.address(answer).server if "@" in answer else "") or answer
        self._setup.file.put(key_of("mastodon_url"), answer, ANSWER)

    def _ask_mastodon_token(self) -> bool:
        """False to go back to the question of the server."""
        if oauth := self._oauth:
            self._prompts.explain("Open this link where you are logged in as the bot, and allow it:")
            self._prompts.explain(oauth.url)
            self._prompts.explain("Paste the code that it shows, or an access token if you have one.")
        else:
            self._prompts.explain("If that is the right server, make an access token in its settings.")

        def take(answer: str) -> bool:
            if answer:
                # Codes and tokens look alike. What is no code is tried as a token.
                with suppress(Refused):
                    answer = oauth.finish(answer) if oauth else answer
                self._setup.file.put(key_of("mastodon_token"), answer, ANSWER)
            return bool(answer)

        question = f"{'Code or token' if oauth else 'Token'}, or Enter to name another server"
        return self._prompts.ask(question, take, "", hidden=True)

    def _ask_bluesky(self) -> None:
        self._prompts.explain(
            "The bot needs a Bluesky account of its own, and an app password from that account's settings."
        )
        self._ask_setting("bluesky_handle", "The bot's handle")
        if not self._setup.settings().bluesky_handle.endswith(".bsky.social"):
            self._ask_setting("bluesky_url", "The server that it logs in to")
        self._ask_setting("bluesky_password", "App password")

    def _ask_x(self) -> None:
        self._prompts.explain(
            "X needs the four keys of an app with credits. Make it in X's developer console, as the bot's"
            " account, and give it read and write permission before you make the access token."
        )
        for setting, question in _X_KEYS.items():
            self._ask_setting(setting, question)

    def _ask_setting(self, setting: str, question: str) -> None:
        key, known = key_of(setting), getattr(self._setup.settings(), setting)
        if not (is_secret(key) and known):
            take = partial(self._setup.file.put, key, where=ANSWER)
            self._prompts.ask(question, take, known or None, hidden=is_secret(key))
