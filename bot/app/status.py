"""What a bot is doing and, in plain words, why it is not posting."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.app import health
from bot.app.posting import reason_to_hold
from bot.app.wiring import Bot
from bot.errors import MynahError
from bot.jobs import manners, outbox, trouble, turns
from bot.jobs.audience import audiences
from bot.jobs.budget import Budget
from bot.jobs.harvest import problem_of
from bot.jobs.learn import learn
from bot.jobs.post import NONE_APPROVED
from bot.jobs.timetable import Timetable
from bot.jobs.write import Writer, why_not
from bot.settings import NETWORKS
from bot.store.sources import Source

# A target that has been unreachable for this long counts as one that cannot be posted to.
LONG_OUTAGE = timedelta(hours=1)
# Profiles count replies to private posts, and others that no listing shows.
_SHORTFALL = 0.9


@dataclass(frozen=True)
class SourceStatus:
    id: str
    name: str
    posts: int
    # How many its profile claims.
    claimed: int | None
    problem: str


@dataclass(frozen=True)
class Run:
    last: datetime | None
    next: datetime | None


@dataclass(frozen=True)
class Usage:
    reads: int
    read_cap: int
    reads_held_back: int
    posts: int
    post_cap: int


@dataclass(frozen=True)
class Material:
    usable: int
    # Stored posts that are not remixed, by reason.
    left_out: dict[str, int]
    # Estimates of how many more posts there are in them, and how long those last on this schedule.
    posts_left: int
    days_left: float


@dataclass(frozen=True)
class Status:
    name: str
    posts: int
    targets: list[str]
    paused: bool
    service_running: bool
    can_post: bool
    # Empty while the bot posts on schedule.
    why_not_posting: list[str]
    # What is wrong without stopping the posts.
    problems: list[str]
    last_post: datetime | None
    next_post: datetime | None
    runs: dict[str, Run]
    sources: list[SourceStatus]
    # Sent so far, by kind and target, such as "post:mastodon".
    sent: dict[str, int]
    # Candidates dropped so far, by filter.
    dropped: dict[str, int]
    drafts_waiting: int
    drafts_approved: int
    mentions_waiting: int
    billed: dict[str, Usage]
    material: Material | None


def status(bot: Bot, *, with_material: bool = True) -> Status:
    """Asks no platform. Leaving out the material saves opening the index."""
    store, settings = bot.store, bot.settings
    blockers = obstacles(bot)
    material = None
    if with_material:
        material, obstacle = material_of(bot)
        blockers += [obstacle] if obstacle else []
    drafts = store.drafts.unreleased()
    approved = sum(draft.approved for draft in drafts)
    is_running = health.is_running(settings.data_dir)
    waits = [reason_to_hold(bot)]
    if settings.approval and not any(draft.approved and draft.kind == "post" for draft in drafts):
        waits.append(NONE_APPROVED)
    if not is_running:
        waits.append("The service is not running. Start it with `mynah run`.")
    elif not blockers and not store.database.is_sqlite:
        # Only the scheduler knows whether there are workers.
        waits.append(health.problem(settings.data_dir))
    known = sources(bot)
    problems = [found.message for found in trouble.troubles(bot).values()]
    problems += outbox.failures(bot, [draft.id for draft in store.drafts.released(1) if draft.kind == "post"])
    told = {*blockers, *(source.problem for source in known)}
    return Status(
        name=settings.name,
        posts=sum(source.posts for source in known),
        targets=list(settings.targets),
        paused=manners.is_paused(bot),
        service_running=is_running,
        can_post=not blockers,
        why_not_posting=[reason for reason in dict.fromkeys([*blockers, *waits]) if reason],
        problems=[problem for problem in dict.fromkeys(problems) if problem not in told],
        last_post=store.deliveries.last_sent_at(),
        next_post=None if manners.is_paused(bot) else next_post(bot),
        runs={job: Run(entry.ran_at, entry.due_at) for job, entry in store.agenda.all().items()},
        sources=known,
        sent=store.counters.under("sent:"),
        dropped=store.counters.under("dropped:"),
        drafts_waiting=len(drafts) - approved,
        drafts_approved=approved,
        mentions_waiting=len(store.inbox.waiting()),
        billed=_billed(bot),
        material=material,
    )


def next_post(bot: Bot) -> datetime:
    due = max(turns.next_turn(bot).at, bot.now())
    return Timetable(bot.settings).quiet_until(due) or due


def show_time(bot: Bot, moment: datetime) -> str:
    return Timetable(bot.settings).show(moment)


def obstacles(bot: Bot) -> list[str]:
    """What keeps the bot from posting anywhere, as its jobs last found it. A pause is no obstacle."""
    return obstacles_among(trouble.troubles(bot), bot.settings.targets, bot.now())


def obstacles_among(troubles: dict[str, trouble.Trouble], targets: Sequence[str], now: datetime) -> list[str]:
    found = [troubles[key].message for key in ("write", "job:post") if key in troubles]
    down = [troubles.get(f"post:{target}") for target in targets]
    if all(t and (t.kind == "lasting" or now - t.since > LONG_OUTAGE) for t in down):
        found += [t.message for t in down if t]
    return found


def material_of(bot: Bot) -> tuple[Material | None, str]:
    """What there is to write from, and why nothing can be written, if so."""
    settings = bot.settings
    try:
        chain = learn(bot)
        composer = Writer(bot, audiences(settings), chain, any_length=True).composer()
    except MynahError as error:
        return None, str(error)
    stats, left = chain.stats(), composer.posts_left(settings.style, settings.order)
    now = bot.now()
    per_day = Timetable(settings).turns_between(now, now + timedelta(weeks=4)) / 28
    material = Material(stats.posts, stats.left_out, left, round(left / max(per_day, 1 / 366), 1))
    if left or next(composer.write(1, style=settings.style, order=settings.order), None):
        return material, ""
    return material, why_not(bot, composer)


def sources(bot: Bot) -> list[SourceStatus]:
    stored = [source for source in bot.store.sources.all() if source.posts or source.address or source.name]
    harvested = {source.address for source in stored}
    return [
        SourceStatus(
            s.id,
            s.name or s.id,
            s.posts,
            s.claimed,
            (s.address and problem_of(bot, s.address)) or _warning(s),
        )
        for s in stored
    ] + [
        SourceStatus("", str(address), 0, None, problem_of(bot, address) or "It has not been harvested yet.")
        for address in bot.settings.sources
        if address not in harvested
    ]


def _warning(source: Source) -> str:
    if source.erased:
        return f"Erased ({source.erased.replace('_', ' ')})."
    if source.claimed and source.listed is not None and source.listed < source.claimed * _SHORTFALL:
        advice = source.partial or "The account's export has them all: `mynah import FILE`."
        return f"The server listed {source.listed:,} of {source.claimed:,} posts. {advice}"
    return source.partial


def _billed(bot: Bot) -> dict[str, Usage]:
    used = {*bot.settings.targets, *(address.network for address in bot.settings.sources)}
    budgets = {name: Budget(bot, name) for name in used if NETWORKS[name].billed}
    return {
        name: Usage(b.used("reads"), b.cap("reads"), b.held_back(), b.used("posts"), b.cap("posts"))
        for name, b in budgets.items()
    }
