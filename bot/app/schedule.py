"""The scheduled jobs, as the service and the workers see them."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

from bot.app import groups
from bot.app.fleet import Fleet
from bot.app.groups import Group
from bot.app.status import next_post, obstacles, show_time
from bot.app.wiring import Bot, open_bot
from bot.errors import MynahError
from bot.jobs import JOBS, manners, run_if_due, trouble
from bot.settings import NETWORKS, Settings
from bot.settings.values import duration_text
from bot.store.agenda import due_jobs


class Job(NamedTuple):
    bot: str
    name: str

    def __str__(self) -> str:
        return f"{self.bot}/{self.name}"


def enrol(bot: Bot) -> None:
    """Puts a new or changed bot on the schedule, and says what it will do."""
    known = bot.store.agenda.all()
    with bot.store.transaction():
        trouble.start_afresh(bot)
        bot.store.agenda.wake([job for job in JOBS if job != "tidy" or job not in known], bot.now())
    bot.log.info("%s", _introduction(bot))


def due(group: Group) -> list[Job]:
    return [Job(name, job) for name, job in due_jobs(group.open(), datetime.now(UTC)) if name in group.bots]


def count_due(fleet: Fleet) -> int:
    """In the databases that answer."""
    answers = groups.ask(due, fleet.groups).values()
    return sum(len(jobs) for jobs in answers if not isinstance(jobs, MynahError))


def run(fleet: Fleet, job: Job, is_stopping: Callable[[], bool] = bool) -> None:
    bot = fleet.open(job.bot, eager=False)
    bot.is_stopping = is_stopping
    run_if_due(bot, job.name)


def servers(settings: Settings, job: str) -> frozenset[str]:
    """Those that the job may have to wait for."""

    def server_of(network: str) -> str:
        setting = NETWORKS[network].server
        return str(getattr(settings, setting)) if setting else network

    sources = {address.server or server_of(address.network) for address in settings.sources}
    targets = set(map(server_of, settings.targets))
    return frozenset() if job == "tidy" else frozenset(sources | targets)


def why_none_can_post(group: Group) -> str:
    """Empty if at least one of its bots can."""
    reasons = []
    for settings in group.bots.values():
        if not (found := obstacles(open_bot(settings))):
            return ""
        reasons += found
    return reasons[0]


def _introduction(bot: Bot) -> str:
    settings = bot.settings
    places = [
        NETWORKS[target].title
        + (f" ({getattr(settings, server)})" if (server := NETWORKS[target].server) else "")
        for target in settings.targets
    ]
    mode = "Dry run, printing to" if settings.targets == ("console",) else "Live, posting to"
    rhythm = (
        f"at {settings.post_cron}" if settings.post_cron else f"every {duration_text(settings.post_every)}"
    )
    due_at = next_post(bot)
    if manners.is_paused(bot):
        upcoming = "It is paused; `mynah resume` lets it post again"
    elif due_at > bot.now():
        upcoming = f"Next post: {show_time(bot, due_at)}"
    else:
        upcoming = "Next post: now, or as soon as there are posts to learn from"
    approval = " Only approved drafts go out." if settings.approval else ""
    return f"{mode} {' and '.join(places)} {rhythm}. {upcoming}.{approval}"
