"""Remembers what is failing, so that jobs back off, say it once, and `status` can show it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple, TypeVar, TypeVarTuple

from bot.errors import MynahError, NoSuchAccount, RateLimited, Refused, UsageError
from bot.jobs.budget import reads_paid_for
from bot.jobs.context import Bot
from bot.settings import NETWORKS
from bot.store.agenda import CLOCK_SLACK

FIRST_WAIT = timedelta(seconds=30)
LONGEST_WAIT = timedelta(minutes=15)
# For a billed platform that refuses, and for any try that has cost money.
LONGEST_REFUSED_WAIT = timedelta(hours=4)
LONGEST_BILLED_WAIT = timedelta(days=1)
PREFIX = "trouble:"

# It may pass by itself; the platform has named a time; it lasts until the owner acts.
Kind = Literal["passing", "limited", "lasting"]
_Arguments = TypeVarTuple("_Arguments")
_Result = TypeVar("_Result")


class Trouble(NamedTuple):
    kind: Kind
    message: str
    failures: int
    since: datetime
    noted_at: datetime
    retry_at: datetime


def troubles(bot: Bot) -> dict[str, Trouble]:
    """By key: `write`, or an activity and its object, such as `post:mastodon` or `harvest:x:alice`."""
    return from_notes(bot.store.notes.under(PREFIX))


def from_notes(notes: Mapping[str, Any]) -> dict[str, Trouble]:
    return {
        key: Trouble(kind, message, failures, *(datetime.fromtimestamp(at, UTC) for at in times))
        for key, (kind, message, failures, *times) in notes.items()
    }


def must_wait(bot: Bot, key: str) -> Trouble | None:
    trouble = troubles(bot).get(key)
    if trouble is None or (bot.eager and trouble.kind != "limited"):
        return None
    return trouble if trouble.noted_at - CLOCK_SLACK <= bot.now() < trouble.retry_at else None


def of(bot: Bot, *activities: str) -> list[Trouble]:
    return [trouble for key, trouble in troubles(bot).items() if key.partition(":")[0] in activities]


def next_retry(bot: Bot, *activities: str) -> list[datetime]:
    return [trouble.retry_at for trouble in of(bot, *activities) if trouble.retry_at > bot.now()]


def attempt(
    bot: Bot, key: str, work: Callable[[Bot, *_Arguments], _Result], *arguments: *_Arguments
) -> _Result | None:
    """Watches `work(bot, *arguments)`. None if it fails, or must still wait after failing."""
    if not must_wait(bot, key):
        with watch(bot, key):
            return work(bot, *arguments)
    return None


@contextmanager
def watch(bot: Bot, key: str) -> Iterator[None]:
    """Notes an expected error under the key and swallows it. Success clears the key."""
    paid_for = reads_paid_for(bot)
    try:
        yield
    except MynahError as error:
        note(bot, key, error, was_billed=reads_paid_for(bot) > paid_for)
    else:
        clear(bot, key)


def note(bot: Bot, key: str, error: MynahError, *, was_billed: bool = False) -> None:
    now, known = bot.now(), troubles(bot)
    earlier = known.get(key)
    failures = earlier.failures + 1 if earlier else 1
    kind: Kind = "lasting" if isinstance(error, Refused | NoSuchAccount | UsageError) else "passing"
    first_wait = LONGEST_WAIT if kind == "lasting" else FIRST_WAIT
    retry_at = now + min(first_wait * 2 ** min(failures - 1, 12), _longest_wait(bot, key, kind, was_billed))
    if isinstance(error, RateLimited):
        kind, retry_at = "limited", max(error.until, now + timedelta(seconds=1))
    message = bot.redact(str(error))
    # By hand, the command reports what failed.
    if not bot.eager and _is_news(message, earlier, known.values()):
        bot.log.warning("%s", message)
    times = (earlier.since if earlier else now, now, retry_at)
    bot.store.notes.put(PREFIX + key, [kind, message, failures, *(at.timestamp() for at in times)])


def clear(bot: Bot, key: str) -> None:
    if bot.store.notes.get(PREFIX + key):
        bot.log.info("Working again: %s.", key.replace(":", " ", 1))
        bot.store.notes.drop(PREFIX + key)


def try_writing_again(bot: Bot) -> None:
    """There is new material, so whatever kept the bot from writing may be past."""
    with bot.store.transaction():
        bot.store.notes.drop(f"{PREFIX}write")
        bot.store.agenda.wake(["post"], bot.now())


def start_afresh(bot: Bot) -> None:
    """After a restart or a change of settings, everything but a rate limit deserves a try at once."""
    _drop(bot, lambda trouble: trouble.kind != "limited")


def drop_stale(bot: Bot) -> None:
    """Those whose work has gone away, such as the check of a source that was erased."""
    _drop(bot, lambda trouble: bot.now() - trouble.retry_at > timedelta(days=1))


def _drop(bot: Bot, is_over: Callable[[Trouble], bool]) -> None:
    for key, trouble in troubles(bot).items():
        if is_over(trouble):
            bot.store.notes.drop(PREFIX + key)


def _is_news(message: str, earlier: Trouble | None, known: Iterable[Trouble]) -> bool:
    # What follows the first sentence may be counts that differ at each try.
    if earlier and earlier.message.partition(". ")[0] == message.partition(". ")[0]:
        return False
    return all(trouble.message != message for trouble in known)


def _longest_wait(bot: Bot, key: str, kind: Kind, was_billed: bool) -> timedelta:
    activity, _, subject = key.partition(":")
    settings = bot.settings
    if was_billed:
        # Quick retries would spend the month's reads in days. One try a turn costs what posting does.
        return LONGEST_BILLED_WAIT if activity == "harvest" else min(LONGEST_BILLED_WAIT, settings.post_every)
    network = NETWORKS.get(subject.partition(":")[0])
    longest = LONGEST_REFUSED_WAIT if kind == "lasting" and network and network.billed else LONGEST_WAIT
    # Half a turn, so that a target is tried again before the next post overtakes the one that it missed.
    return min(longest, settings.harvest_every if activity == "harvest" else settings.post_every / 2)
