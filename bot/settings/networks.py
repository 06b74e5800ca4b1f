"""All that is known of a network outside its adapter, which is the module of that name in `bot.platforms`."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from bot.models import Visibility


class NetworkFacts(NamedTuple):
    title: str
    # The settings without which the bot cannot act there, each with the words that `init` asks for it in.
    needs: Mapping[str, str] = MappingProxyType({})
    # The setting that holds the address of its server.
    server: str = ""
    # Reads and posts cost money, and even reading needs the credentials.
    billed: bool = False
    # Who sees a post there; None where the owner chooses, and may add a content warning.
    visibility: Visibility | None = "public"
    # It has accounts to learn from.
    readable: bool = True
    # How an account is written, if not as NETWORK:alice: an example, and patterns with the group `name`.
    # Where accounts live on many servers, they have the group `server` too.
    example: str = ""
    forms: tuple[str, ...] = ()
    # What `init` says before it asks for a login.
    login_advice: str = ""
    # The setting that `init` fills by OAuth, through the adapter's `begin_login`.
    oauth_token: str = ""
    # The label that marks a bot, where the API can neither show nor set it.
    manual_label: str = ""


_MASTODON = NetworkFacts(
    "Mastodon",
    {"mastodon_url": "The server of the bot's account", "mastodon_token": "Access token"},
    "mastodon_url",
    visibility=None,
    example="@alice@example.social",
    forms=(
        r"(?:mastodon:)?@?(?P<name>[\w.-]+)@(?P<server>[\w.-]+(?::\d+)?)",
        # A remote profile, as shown by another server.
        r"https?://[^/]+/(?:deck/)?@(?P<name>[\w.-]+)@(?P<server>[\w.-]+(?::\d+)?)",
        r"(?P<server>(?:https?://)?[^/@\s]+)/(?:(?:deck/)?@|users/)(?P<name>[\w.-]+)(?:/\w+)?",
        r"(?P<server>https?://[^/@\s]+)/(?P<name>[\w.-]+)",
    ),
    login_advice="The bot needs a Mastodon account of its own. Make one now, if it has none.",
    oauth_token="mastodon_token",
)

_BLUESKY = NetworkFacts(
    "Bluesky",
    {"bluesky_handle": "The bot's handle", "bluesky_password": "App password"},
    "bluesky_url",
    example="bluesky:alice.bsky.social",
    forms=(
        r"(?:bluesky:|bsky:|(?:https?://)?bsky\.app/profile/|@(?=[^@/]+$)|(?=[\w-]+\.bsky\.social$))"
        r"@?(?P<name>did:\w+:[\w.%:-]+|[\w-]+(?:\.[\w-]+)+)(?:/[\w/]+)?",
    ),
    login_advice="The bot needs a Bluesky account of its own, and an app password from its settings.",
)

_X = NetworkFacts(
    "X",
    {
        "x_api_key": "API key",
        "x_api_secret": "API key secret",
        "x_access_token": "Access token",
        "x_access_secret": "Access token secret",
    },
    "x_url",
    billed=True,
    forms=(
        r"(?:x:|twitter:|(?:https?://)?(?:www\.|mobile\.)?(?:x|twitter)\.com/)"
        r"@?(?P<name>\w{1,15})(?:/[\w/]+)?",
    ),
    login_advice="X needs the four keys of an app with credits. Make it in X's developer console, as the"
    " bot's account, and give it read and write permission before you make the access token.",
    manual_label="Automated",
)

NETWORKS = {
    "console": NetworkFacts("the console", visibility="private", readable=False),
    "mastodon": _MASTODON,
    "bluesky": _BLUESKY,
    "x": _X,
}


def account_forms() -> list[tuple[str, str]]:
    """Each with its network. Those that fit any server come last, or they would take the others' links."""
    forms = [
        (name, form)
        for name, facts in NETWORKS.items()
        if facts.readable
        for form in facts.forms or [rf"{name}:@?(?P<name>[\w.-]+)"]
    ]
    return sorted(forms, key=lambda pair: "<server>" in pair[1])


def account_examples() -> str:
    return ", ".join(facts.example or f"{name}:alice" for name, facts in NETWORKS.items() if facts.readable)
