"""The part of `mynah init` that logs the bot in."""

from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit

from bot.app.logins import Login
from bot.app.setup import Setup
from bot.app.wiring import Authorisation, begin_login
from bot.cli.display import say
from bot.cli.prompts import Prompts, complain
from bot.cli.setup import flag_of
from bot.errors import PlatformError, Refused, UsageError
from bot.settings import NETWORKS, key_of, values
from bot.settings.files import is_secret

ANSWER = "Your answer"


class LoginQuestions:
    def __init__(self, setup: Setup, prompts: Prompts) -> None:
        self._setup = setup
        self._prompts = prompts
        self._authorisations: dict[str, Authorisation] = {}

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
        handle, facts = f"@{login.account.handle}", NETWORKS[network]
        if login.account.is_bot or wanted is False:
            return
        if label := facts.manual_label:
            say(f"{facts.title} requires the {label} label on bots. Switch it on in {handle}'s settings.")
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
            raise UsageError(
                f"To log in to {facts.title}, give {', '.join(map(flag_of, missing))}"
                f" or set {', '.join(map(key_of, missing))}. In a terminal, `mynah init` asks."
            )
        # After a wrong code the link still holds, and servers allow only a few registrations.
        if network in self._authorisations and self._ask_for_token(network):
            return
        self._prompts.explain(facts.login_advice or f"The bot needs an account of its own on {facts.title}.")
        if facts.oauth_token:
            self._ask_for_authorisation(network)
        else:
            self._ask_for_settings(network)

    def _ask_for_settings(self, network: str) -> None:
        facts = NETWORKS[network]
        secrets = [need for need in facts.needs if is_secret(key_of(need))]
        names = [need for need in facts.needs if need not in secrets]
        for setting in names:
            self._ask_for(setting, facts.needs[setting])
        settings = self._setup.settings()
        if names and facts.server and facts.server not in names:
            # An account named under another domain may live elsewhere, and its secret must go only there.
            domain = f".{urlsplit(getattr(settings, facts.server)).hostname}"
            if not any(getattr(settings, name).endswith(domain) for name in names):
                self._ask_for(facts.server, "The server that it logs in to")
        for setting in secrets:
            if not getattr(settings, setting):
                self._ask_for(setting, facts.needs[setting])

    def _ask_for(self, setting: str, question: str) -> None:
        key, known = key_of(setting), getattr(self._setup.settings(), setting)
        take = partial(self._setup.file.put, key, where=ANSWER)
        self._prompts.ask(question, take, known or None, hidden=is_secret(key))

    def _ask_for_authorisation(self, network: str) -> None:
        facts = NETWORKS[network]

        def take_server(answer: str) -> None:
            # The account's own address names its server too.
            with suppress(ValueError):
                answer = (values.address(answer).server if "@" in answer else "") or answer
            self._setup.file.put(key_of(facts.server), answer, ANSWER)

        while True:
            settings = self._setup.settings()
            homes = [source.server for source in settings.sources if source.network == network]
            likely = next(filter(None, [getattr(settings, facts.server), *homes]), None)
            self._prompts.ask("The server of the bot's account", take_server, likely)
            if self._setup.settings().has_account(network):
                return
            try:
                self._authorisations[network] = begin_login(self._setup.settings(), network)
            except PlatformError as error:
                self._authorisations.pop(network, None)
                complain(error)
            if self._ask_for_token(network):
                return

    def _ask_for_token(self, network: str) -> bool:
        """False to go back to the question of the server."""
        if authorisation := self._authorisations.get(network):
            self._prompts.explain("Open this link where you are logged in as the bot, and allow it:")
            self._prompts.explain(authorisation.url)
            self._prompts.explain("Paste the code that it shows, or an access token if you have one.")
        else:
            self._prompts.explain("If that is the right server, make an access token in its settings.")

        def take(answer: str) -> bool:
            if answer:
                # Codes and tokens look alike. What is no code is tried as a token.
                with suppress(Refused):
                    answer = authorisation.finish(answer) if authorisation else answer
                self._setup.file.put(key_of(NETWORKS[network].oauth_token), answer, ANSWER)
            return bool(answer)

        question = f"{'Code or token' if authorisation else 'Token'}, or Enter to name another server"
        return self._prompts.ask(question, take, "", hidden=True)
