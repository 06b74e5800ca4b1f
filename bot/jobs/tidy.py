"""Housekeeping: forgotten text leaves the disk, the index is checked, old mentions go."""

from datetime import datetime, timedelta

from bot.jobs import trouble
from bot.jobs.context import Bot
from bot.jobs.forget import NEEDS_SCRUB
from bot.jobs.learn import learn
from bot.jobs.manners import MENTION_MEMORY


def run(bot: Bot) -> datetime:
    bot.store.inbox.prune(bot.now() - 2 * MENTION_MEMORY)
    trouble.drop_stale(bot)
    is_clean = scrub(bot)
    # Random, so that many bots started together do not all do this together.
    return bot.now() + (timedelta(hours=bot.random.uniform(12, 24)) if is_clean else timedelta(minutes=5))


def scrub(bot: Bot) -> bool:
    owed = bot.store.notes.get(NEEDS_SCRUB)
    learn(bot, thorough=True)
    if owed is None:
        return True
    if not bot.store.database.scrub(owed, at_once=bot.eager):
        return False
    with bot.store.transaction():
        if bot.store.notes.get(NEEDS_SCRUB) == owed:
            bot.store.notes.drop(NEEDS_SCRUB)
    return True


def scrub_if_owed(bot: Bot) -> bool:
    """For owners who run single commands, and so have no service to do it."""
    return bot.store.notes.get(NEEDS_SCRUB) is None or scrub(bot)
