"""Writing that publishes nothing: previews, the chain's probabilities, and chat."""

from collections import deque
from collections.abc import Iterator

from bot.app.wiring import Bot
from bot.jobs.audience import reachable
from bot.jobs.learn import learn
from bot.jobs.write import NothingToSay, Writer, why_not
from bot.models import Composition, Style

# Beyond this many posts, reading every fingerprint once beats a query for each.
_BULK = 20
_REMEMBERED_SUBJECTS = 6


def generate(
    bot: Bot, count: int, *, style: Style | None = None, order: int | None = None, about: str = ""
) -> Iterator[Composition]:
    """Up to `count` posts that the bot could publish. Raises `NothingToSay` after the last, if fewer."""
    is_repeat = bot.store.drafts.fingerprints().__contains__ if count > _BULK else None
    composer = _preview_writer(bot).composer(is_repeat=is_repeat, is_preview=True)
    written = 0
    style, order = style or bot.settings.style, order or bot.settings.order
    for composition in composer.write(count, style=style, order=order, about=about):
        written += 1
        yield composition
    if written < count:
        raise NothingToSay((f"Wrote only {written} of {count}. " if written else "") + why_not(bot, composer))


def following(bot: Bot, words: str, order: int | None = None, limit: int | None = None) -> dict[str, float]:
    """What follows the words, most likely first. The end of a post is the empty word."""
    return learn(bot).following(words, order or bot.settings.order, limit)


class Chat:
    """A conversation, which remembers its latest subjects. Nothing said in it is stored or learned."""

    def __init__(self, bot: Bot, *, style: Style | None = None, order: int | None = None) -> None:
        self._bot = bot
        self._style = style or bot.settings.style
        self._order = order or bot.settings.order
        self._composer = _preview_writer(bot).composer()
        self._subjects: deque[str] = deque(maxlen=_REMEMBERED_SUBJECTS)

    def hear(self, message: str) -> None:
        self._subjects.extendleft(self._composer.subjects(message)[:2][::-1])

    def answer(self, message: str) -> Composition:
        reply = self._composer.reply(
            message, style=self._style, order=self._order, earlier=list(self._subjects)
        )
        self.hear(message)
        if reply is None:
            raise NothingToSay(why_not(self._bot, self._composer))
        return reply


def _preview_writer(bot: Bot) -> Writer:
    """Works offline too: a server that cannot be asked for its length limit sets none."""
    answering, _ = reachable(bot)
    return Writer(bot, answering)
