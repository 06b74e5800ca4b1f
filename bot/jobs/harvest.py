"""Brings in each source's new posts. One source's failure does not stop the others."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from itertools import count

from bot.jobs import trouble
from bot.jobs.budget import Budget
from bot.jobs.consent import admit
from bot.jobs.context import Bot
from bot.jobs.intake import Intake, Tally
from bot.jobs.learn import learn
from bot.jobs.recheck import sweep
from bot.jobs.walk import PAGE_SIZE, Walk
from bot.models import Address
from bot.settings import NETWORKS

# In the service, a long history is read over many runs, so that other bots get theirs.
PAGES_PER_RUN = 25
# The note that the first harvest has been tried, which a new bot's first post waits for.
_HAS_TRIED = "harvest_tried"


def run(bot: Bot) -> datetime:
    """Each source keeps its own time, so that retrying one does not read the others again."""
    every, times = bot.settings.harvest_every, []
    with bot.store.lock("harvest"):
        for address in addresses(bot):
            if (due := _due(bot, address)) <= bot.now():
                intake = Intake(bot)
                _harvest(bot, address, intake, _one_run(bot))
                if intake.tally.added:
                    bot.log.info("Learned %d new posts from %s.", intake.tally.added, address)
                due = _due(bot, address)
            times.append(due)
    learn(bot)
    # Spreads out the bots that started together.
    jitter = min(every / 10, timedelta(minutes=10)) * bot.random.random()
    soonest = min(times, default=bot.now() + timedelta(days=1))
    return soonest + jitter if soonest - bot.now() > every / 2 else soonest


def _due(bot: Bot, address: Address) -> datetime:
    now = bot.now()
    if _key(address) in trouble.troubles(bot):
        return waiting.retry_at if (waiting := trouble.must_wait(bot, _key(address))) else now
    last = bot.store.notes.get(f"harvested:{address}")
    if last is None or last > now.timestamp():
        return now
    return datetime.fromtimestamp(last, UTC) + bot.settings.harvest_every


def harvest_all(bot: Bot, on_page: Callable[[Address, Tally], None]) -> dict[Address, Tally]:
    """Every source to its end. Failures are among the bot's troubles afterwards."""
    with bot.store.lock("harvest"):
        return {address: harvest_one(bot, address, on_page) for address in addresses(bot)}


def harvest_one(
    bot: Bot,
    address: Address,
    on_page: Callable[[Address, Tally], None],
    *,
    limit: int | None = None,
    replies: bool = True,
) -> Tally:
    intake = Intake(bot, replies=replies)

    def is_enough() -> bool:
        on_page(address, intake.tally)
        return limit is not None and intake.tally.added >= limit

    _harvest(bot, address, intake, is_enough, min(limit or PAGE_SIZE, PAGE_SIZE))
    return intake.tally


def addresses(bot: Bot) -> list[Address]:
    """The configured sources, then former ones whose posts are still in use and so still looked after."""
    former = [
        source.address
        for source in bot.store.sources.all()
        if source.address and source.posts and source.address not in bot.settings.sources
    ]
    return [*bot.settings.sources, *(address for address in former if not NETWORKS[address.network].billed)]


def is_first_harvest_pending(bot: Bot) -> bool:
    """An account's export waits for it too, since the account may have opted out or deleted posts."""
    if not bot.settings.sources or bot.store.notes.get(_HAS_TRIED):
        return False
    sources = bot.store.sources.all()
    return not any(source.posts and not (source.export_network or source.address) for source in sources)


def problem_of(bot: Bot, address: Address) -> str:
    found = trouble.troubles(bot).get(_key(address))
    return found.message if found else ""


def _one_run(bot: Bot) -> Callable[[], bool]:
    pages = count(1)
    return lambda: next(pages) >= PAGES_PER_RUN or bot.is_stopping()


def _key(address: Address) -> str:
    return f"harvest:{address}"


def _harvest(
    bot: Bot, address: Address, intake: Intake, is_enough: Callable[[], bool], page_size: int = PAGE_SIZE
) -> None:
    if trouble.must_wait(bot, _key(address)) or bot.is_stopping():
        return
    with trouble.watch(bot, _key(address)):
        bot.store.notes.drop(f"harvested:{address}")
        source = admit(bot, address)
        budget = Budget(bot, address.network)
        if budget.is_billed and source.cursor is None and not source.export_newest and not bot.ledger:
            bot.log.info(
                "The first harvest of %s reads up to %d posts this month, and each is billed. The account's"
                " archive has all of its posts for nothing: `mynah import ARCHIVE.zip`.",
                address,
                max(0, min(budget.harvest_reads(), source.claimed or budget.harvest_reads())),
            )
        is_wanted = address in bot.settings.sources
        if not (is_wanted and Walk(bot, source, address, intake).advance(is_enough, page_size)):
            bot.store.notes.put(f"harvested:{address}", bot.now().timestamp())
            if source.cursor and not budget.is_billed:
                sweep(bot, source, intake)
    if intake.tally.added or not bot.store.notes.get(_HAS_TRIED):
        bot.store.notes.put(_HAS_TRIED, True)
        trouble.try_writing_again(bot)
