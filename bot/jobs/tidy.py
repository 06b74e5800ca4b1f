"""Housekeeping: forgotten text leaves the disk, the index is checked, old mentions go."""

from datetime import datetime, timedelta

from bot.jobs import trouble
from bot.jobs.context import Context
from bot.jobs.forget import NEEDS_SCRUB
from bot.jobs.learn import learn
from bot.jobs.manners import MENTION_MEMORY


def run(ctx: Context) -> datetime:
    ctx.store.inbox.prune(ctx.now() - 2 * MENTION_MEMORY)
    trouble.drop_stale(ctx)
    is_clean = scrub(ctx)
    # Random, so that many bots started together do not all do this together.
    return ctx.now() + (timedelta(hours=ctx.random.uniform(12, 24)) if is_clean else timedelta(minutes=5))


def scrub(ctx: Context) -> bool:
    owed = ctx.store.notes.get(NEEDS_SCRUB)
    learn(ctx, thorough=True)
    if owed is None:
        return True
    if not ctx.store.database.scrub(owed, at_once=ctx.eager):
        return False
    with ctx.store.transaction():
        if ctx.store.notes.get(NEEDS_SCRUB) == owed:
            ctx.store.notes.drop(NEEDS_SCRUB)
    return True


def scrub_if_owed(ctx: Context) -> bool:
    """For owners who run single commands, and so have no service to do it."""
    return ctx.store.notes.get(NEEDS_SCRUB) is None or scrub(ctx)
