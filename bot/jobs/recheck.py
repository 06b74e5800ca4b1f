"""Notices what the author has deleted, edited or hidden. Only a certain answer removes anything."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from bot.errors import PlatformError, Refused
from bot.jobs import trouble
from bot.jobs.budget import Budget
from bot.jobs.context import Bot
from bot.jobs.forget import unlearn_deleted
from bot.jobs.intake import Intake
from bot.models import Piece
from bot.settings import NETWORKS
from bot.store.originals import Stored
from bot.store.sources import Source

SWEEP_SIZE = 100
_SWEEP_STEP = 20
SWEEP_EVERY = timedelta(hours=4)

KEEP_ADVICE = "If the posts are gone for good and you want to keep using them, set MYNAH_KEEP_DELETED=true."


@dataclass
class Findings:
    # An original was gone or different, and the store now agrees.
    changed: bool = False
    # Numbers of the sources and originals that gave no certain answer.
    silent_sources: set[int] = field(default_factory=set)
    doubtful: set[int] = field(default_factory=set)

    @property
    def is_confirmed(self) -> bool:
        return not (self.changed or self.silent_sources or self.doubtful)


def confirm(bot: Bot, pieces: Sequence[Piece]) -> Findings:
    """Whether the originals behind a draft still stand as they were learned."""
    posts = bot.store.originals.behind(pieces).values()
    findings = Findings(changed=not are_stored(bot, pieces))
    # The free checks come first, since any "no" saves paying for the rest.
    for source in sorted(bot.store.sources.all(), key=_is_billed):
        its_posts = [post for post in posts if post.source == source.number and post.ref]
        if its_posts and source.address and findings.is_confirmed:
            _confirm_source(bot, source, its_posts, findings)
            if bot.settings.keep_deleted:
                findings = Findings(findings.changed)
    # One may have been forgotten while the platform was answering.
    findings.changed |= not are_stored(bot, pieces)
    return findings


def are_stored(bot: Bot, pieces: Sequence[Piece]) -> bool:
    return bot.store.originals.behind(pieces).keys() == {piece.original for piece in pieces}


def sweep(bot: Bot, source: Source, intake: Intake) -> None:
    """Checks the next few stored posts, and so all of them in time."""
    key, now = f"swept:{source.number}", bot.now().timestamp()
    if not bot.eager and abs(now - (bot.store.notes.get(key) or 0)) < SWEEP_EVERY.total_seconds():
        return
    posts = bot.store.originals.checkable(source.number, source.swept_to, SWEEP_SIZE)
    if len(posts) < SWEEP_SIZE and source.swept_to:
        again = bot.store.originals.checkable(source.number, 0, SWEEP_SIZE - len(posts))
        posts += [post for post in again if post.number <= source.swept_to]
    for start in range(0, len(posts), _SWEEP_STEP):
        step = posts[start : start + _SWEEP_STEP]
        # Moves on first, so that one post which the server chokes on does not hold up the rest for ever.
        with bot.store.transaction():
            bot.store.sources.update(source, swept_to=step[-1].number)
            bot.store.notes.put(key, now)
        try:
            _compare(bot, source, step, intake, Findings())
        except PlatformError as error:
            bot.log.debug("The sweep of %s goes on later: %s", source.address, error)
            return
        if bot.is_stopping():
            return


def _is_billed(source: Source) -> bool:
    return bool(source.address and NETWORKS[source.address.network].billed)


def _confirm_source(bot: Bot, source: Source, posts: list[Stored], findings: Findings) -> None:
    key = f"check:{source.address}"
    if trouble.must_wait(bot, key):
        findings.silent_sources.add(source.number)
        return
    try:
        _compare(bot, source, posts, Intake(bot), findings)
    except PlatformError as error:
        findings.silent_sources.add(source.number)
        error.args = (f"Cannot check that the posts of {source.address} are still public. {error}",)
        trouble.note(bot, key, error)
    else:
        trouble.clear(bot, key)


def _compare(bot: Bot, source: Source, posts: list[Stored], intake: Intake, findings: Findings) -> None:
    assert source.address
    budget = Budget(bot, source.address.network)
    if budget.is_billed and not bot.settings.has_account(source.address.network):
        raise Refused("The bot no longer has keys for that platform.")
    budget.require("reads", len(posts))
    current = bot.reader(source.address).look_up(source.profile_ref, [post.ref for post in posts])
    findings.doubtful |= {post.number for post in posts if post.ref not in current}
    gone = [post for post in posts if post.ref in current and current[post.ref] is None]
    if gone and not bot.settings.keep_deleted:
        unlearn_deleted(bot, gone)
        intake.tally.removed += len(gone)
        bot.log.info("Unlearned %d deleted posts of %s.", len(gone), source.address)
        findings.changed = True
    standing = [found._replace(id=post.id) for post in posts if (found := current.get(post.ref))]
    findings.changed |= intake.refresh(standing)
