"""Sets the composer up for a bot. Previews, posts and replies are all written through here."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from bot.chain import Chain
from bot.compose import Composer, History, Rules
from bot.errors import MynahError
from bot.jobs import recheck
from bot.jobs.audience import Audience
from bot.jobs.context import Bot
from bot.jobs.learn import learn
from bot.models import Composition
from bot.store.drafts import Draft, Envelope, Kind, State
from bot.text import WordList, fingerprint, load_blocklist, load_sensitive

# The note that holds the words which the owner has banned from the page.
BANNED = "banned"
# How many of the latest pieces count as recently used.
MEMORY = 12_000
# Each try may cost a look-up of its originals.
MAX_TRIES = 12


class NothingToSay(MynahError):
    """No candidate passed. The message says why."""


class Verdict(NamedTuple):
    outcome: Literal["fine", "later", "never"]
    reason: str = ""


def blocklist(bot: Bot) -> WordList:
    return load_blocklist(bot.settings.blocklist).plus(bot.store.notes.get(BANNED) or [])


class Writer:
    def __init__(
        self,
        bot: Bot,
        audiences: Sequence[Audience],
        chain: Chain | None = None,
        *,
        any_length: bool = False,
    ) -> None:
        """`any_length` is for estimates, since a length limit may take a request to find out."""
        self._bot = bot
        self._rules = Rules(
            blocklist=blocklist(bot),
            sensitive=load_sensitive(bot.settings.sensitive),
            fits=lambda text: any_length or all(audience.fits(bot, text) for audience in audiences),
            hashtags=bot.settings.hashtags,
            public_only=any(audience.visibility == "public" for audience in audiences),
        )
        self._chain = chain or learn(bot)

    def composer(
        self, *, is_repeat: Callable[[str], bool] | None = None, is_preview: bool = False
    ) -> Composer:
        drafts = self._bot.store.drafts
        used = drafts.recent_originals(MEMORY)
        return self._composer(History(is_repeat or drafts.has_fingerprint, used, is_preview))

    def _composer(self, history: History) -> Composer:
        rng = np.random.default_rng(self._bot.random.getrandbits(64))
        return Composer(self._chain, self._rules, history, rng)

    def post(self, composer: Composer) -> Composition | None:
        settings = self._bot.settings
        return next(composer.write(1, style=settings.style, order=settings.order), None)

    def confirmed(self, write: Callable[[Composer], Composition | None]) -> Composition:
        """A composition whose originals have just been seen to stand, unchanged and public."""
        bot = self._bot
        for _ in range(MAX_TRIES):
            composer = self.composer()
            composition = write(composer)
            bot.store.counters.add({f"dropped:{name}": count for name, count in composer.dropped.items()})
            bot.log.debug("Candidates dropped: %s", dict(composer.dropped))
            if composition is None:
                break
            findings = recheck.confirm(bot, composition.pieces)
            if findings.is_confirmed:
                return composition
            if findings.changed:
                self._chain = learn(bot)
            self._rules = replace(
                self._rules,
                avoid_sources=self._rules.avoid_sources | findings.silent_sources,
                avoid_originals=self._rules.avoid_originals | findings.doubtful,
            )
        if composition or self._rules.avoid_sources or self._rules.avoid_originals:
            raise NothingToSay(
                "Waiting, because the originals behind each draft are gone or cannot be checked with their"
                f" platform just now. {recheck.KEEP_ADVICE}"
            )
        raise NothingToSay(why_not(bot, composer))

    def objection(self, draft: Draft) -> str:
        """Why today's filters and settings no longer allow a draft, or nothing."""
        drafts = self._bot.store.drafts
        originals = self._bot.store.originals.behind(draft.pieces).values()
        if not draft.text:
            return "an original was forgotten"
        if self._rules.public_only and any(post.unlisted for post in originals):
            return "an original is unlisted"
        if any(self._rules.sensitive.matches(post.text) for post in originals):
            return "an original is on a sensitive subject"
        composer = self._composer(History(lambda digest: drafts.has_fingerprint(digest, besides=draft.id)))
        return (name := composer.check(draft.text)) and f"it fails the {name.replace('_', ' ')} filter"

    def judge(self, draft: Draft) -> Verdict:
        """Whether a draft that has waited may go out now."""
        if objection := self.objection(draft):
            return Verdict("never", objection)
        findings = recheck.confirm(self._bot, draft.pieces)
        if findings.changed:
            return Verdict("never", "an original was deleted or edited")
        return (
            Verdict("fine") if findings.is_confirmed else Verdict("later", "its originals cannot be checked")
        )


def record_draft(
    bot: Bot,
    kind: Kind,
    state: State,
    composition: Composition,
    *,
    envelope: Envelope | None = None,
    thread: str = "",
    approved: bool = False,
) -> Draft:
    """Forgetting wipes only the drafts that exist, so one that comes after it must not be stored."""
    with bot.store.transaction():
        if not recheck.are_stored(bot, composition.pieces):
            raise NothingToSay("An original of the post has just been forgotten, so it is not used.")
        digest = fingerprint(composition.text)
        return bot.store.drafts.add(
            kind, state, composition, digest, bot.now(), envelope=envelope, thread=thread, approved=approved
        )


def why_not(bot: Bot, composer: Composer) -> str:
    if any(source.posts for source in bot.store.sources.all()):
        return composer.why_not()
    if bot.settings.sources:
        return "There are no posts to learn from yet. `mynah harvest` fetches them, or says why it cannot."
    return (
        f"There are no posts to learn from. Set MYNAH_SOURCES in {bot.settings.origin},"
        " run `mynah import FILE`, or start with `mynah init`."
    )
