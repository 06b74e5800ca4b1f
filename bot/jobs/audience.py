"""Who will see a text on one target, and what is sent along with it."""

from datetime import datetime
from typing import NamedTuple, get_args

from bot.errors import PlatformError
from bot.jobs.context import Bot
from bot.models import Message, Visibility
from bot.settings import NETWORKS, Settings
from bot.store.drafts import Envelope

# Fixed, because the mention's own warning would be someone else's words in the bot's mouth.
REPLY_WARNING = "Reply to a post with a content warning"


class Audience(NamedTuple):
    target: str
    visibility: Visibility
    warning: str
    envelope: Envelope | None = None

    def message(self, text: str, key: str, created_at: datetime) -> Message:
        parent, notify = (self.envelope.parent, self.envelope.notify) if self.envelope else (None, None)
        return Message(text, key, created_at, self.visibility, self.warning, parent, notify)

    def fits(self, bot: Bot, text: str) -> bool:
        return bot.publisher(self.target).fits(self.message(text, "", bot.now()))


def audiences(settings: Settings, envelope: Envelope | None = None) -> list[Audience]:
    """Of a post, every target; of a reply, the one place that it answers."""
    if envelope is None:
        return [_usual(settings, target) for target in settings.targets]
    usual = _usual(settings, envelope.target)
    visibility = max(usual.visibility, envelope.visibility, key=get_args(Visibility).index)
    warning = REPLY_WARNING if envelope.has_warning else usual.warning
    return [Audience(envelope.target, visibility, warning, envelope)]


def reachable(bot: Bot) -> tuple[list[Audience], dict[str, PlatformError]]:
    """A post's audiences whose length limit is known, and why each other target's is not."""
    known, failures = [], {}
    for audience in audiences(bot.settings):
        try:
            # Mastodon's is asked of the server the first time.
            audience.fits(bot, "?")
        except PlatformError as error:
            failures[audience.target] = error
        else:
            known.append(audience)
    return known, failures


def _usual(settings: Settings, target: str) -> Audience:
    if fixed := NETWORKS[target].visibility:
        return Audience(target, fixed, "")
    return Audience(target, settings.visibility, settings.content_warning)
