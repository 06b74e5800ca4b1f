"""Remembers what is failing, so that jobs back off, say it once, and `status` can show it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple, TypeVar, TypeVarTuple

from bot.errors import MynahError, NoSuchAccount, RateLimited, Refused, UsageError
from bot.jobs.budget import reads_paid_for
from bot.jobs.context import Context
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


def troubles(ctx: Context) -> dict[str, Trouble]:
    """By key: `write`, or an activity and its object, such as `post:mastodon` or `harvest:x:alice`."""
    return from_notes(ctx.store.notes.under(PREFIX))


def from_notes(notes: Mapping[str, Any]) -> dict[str, Trouble]:
    return {
        key: Trouble(kind, message, failures, *(datetime.fromtimestamp(at, UTC) for at in times))
        for key, (kind, message, failures, *times) in notes.items()
    }


def must_wait(ctx: Context, key: str) -> Trouble | None:
    trouble = troubles(ctx).get(key)
    if trouble is None or (ctx.eager and trouble.kind != "limited"):
        return None
    return trouble if trouble.noted_at - CLOCK_SLACK <= ctx.now() < trouble.retry_at else None


def of(ctx: Context, *activities: str) -> list[Trouble]:
    return [trouble for key, trouble in troubles(ctx).items() if key.partition(":")[0] in activities]


def next_retry(ctx: Context, *activities: str) -> list[datetime]:
    return [trouble.retry_at for trouble in of(ctx, *activities) if trouble.retry_at > ctx.now()]


def attempt(
    ctx: Context, key: str, work: Callable[[Context, *_Arguments], _Result], *arguments: *_Arguments
) -> _Result | None:
    """Watches `work(ctx, *arguments)`. None if it fails, or must still wait after failing."""
    if not must_wait(ctx, key):
        with watch(ctx, key):
            return work(ctx, *arguments)
    return None


@contextmanager
def watch(ctx: Context, key: str) -> Iterator[None]:
    """Notes an expected error under the key and swallows it. Success clears the key."""
    paid_for = reads_paid_for(ctx)
    try:
        yield
    except MynahError as error:
        note(ctx, key, error, was_billed=reads_paid_for(ctx) > paid_for)
    else:
        clear(ctx, key)


def note(ctx: Context, key: str, error: MynahError, *, was_billed: bool = False) -> None:
    now, known = ctx.now(), troubles(ctx)
    earlier = known.get(key)
    failures = earlier.failures + 1 if earlier else 1
    kind: Kind = "lasting" if isinstance(error, Refused | NoSuchAccount | UsageError) else "passing"
    first_wait = LONGEST_WAIT if kind == "lasting" else FIRST_WAIT
    retry_at = now + min(first_wait * 2 ** min(failures - 1, 12), _longest_wait(ctx, key, kind, was_billed))
    if isinstance(error, RateLimited):
        kind, retry_at = "limited", max(error.until, now + timedelta(seconds=1))
    message = ctx.redact(str(error))
    # By hand, the command reports what failed.
    if not ctx.eager and _is_news(message, earlier, known.values()):
        ctx.log.warning("%s", message)
    times = (earlier.since if earlier else now, now, retry_at)
    ctx.store.notes.put(PREFIX + key, [kind, message, failures, *(at.timestamp() for at in times)])


def clear(ctx: Context, key: str) -> None:
    if ctx.store.notes.get(PREFIX + key):
        ctx.log.info("Working again: %s.", key.replace(":", " ", 1))
        ctx.store.notes.drop(PREFIX + key)


def try_writing_again(ctx: Context) -> None:
    """There is new material, so whatever kept the bot from writing may be past."""
    with ctx.store.transaction():
        ctx.store.notes.drop(f"{PREFIX}write")
        ctx.store.agenda.wake(["post"], ctx.now())


def start_afresh(ctx: Context) -> None:
    """After a restart or a change of settings, everything but a rate limit deserves a try at once."""
    _drop(ctx, lambda trouble: trouble.kind != "limited")


def drop_stale(ctx: Context) -> None:
    """Those whose work has gone away, such as the check of a source that was erased."""
    _drop(ctx, lambda trouble: ctx.now() - trouble.retry_at > timedelta(days=1))


def _drop(ctx: Context, is_over: Callable[[Trouble], bool]) -> None:
    for key, trouble in troubles(ctx).items():
        if is_over(trouble):
            ctx.store.notes.drop(PREFIX + key)


def _is_news(message: str, earlier: Trouble | None, known: Iterable[Trouble]) -> bool:
    # What follows the first sentence may be counts that differ at each try.
    if earlier and earlier.message.partition(". ")[0] == message.partition(". ")[0]:
        return False
    return all(trouble.message != message for trouble in known)


def _longest_wait(ctx: Context, key: str, kind: Kind, was_billed: bool) -> timedelta:
    activity, _, subject = key.partition(":")
    settings = ctx.settings
    if was_billed:
        # Quick retries would spend the month's reads in days. One try a turn costs what posting does.
        return LONGEST_BILLED_WAIT if activity == "harvest" else min(LONGEST_BILLED_WAIT, settings.post_every)
    network = NETWORKS.get(subject.partition(":")[0])
    longest = LONGEST_REFUSED_WAIT if kind == "lasting" and network and network.billed else LONGEST_WAIT
    # Half a turn, so that a target is tried again before the next post overtakes the one that it missed.
    return min(longest, settings.harvest_every if activity == "harvest" else settings.post_every / 2)
