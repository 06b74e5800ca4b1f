"""Decides when to post and what: an approved draft, or a new one."""

from datetime import UTC, datetime, timedelta

from bot.errors import MynahError
from bot.jobs import outbox, trouble
from bot.jobs.audience import Audience, audiences
from bot.jobs.context import Context
from bot.jobs.harvest import HAS_TRIED
from bot.jobs.manners import is_paused
from bot.jobs.timetable import Timetable, Turn
from bot.jobs.write import Writer, reachable
from bot.store.agenda import CLOCK_SLACK
from bot.store.deliveries import Delivery
from bot.store.drafts import Draft
from bot.text import fingerprint

WAITING_DRAFTS = 3
# A platform may turn a text down, as X does with what it takes for a duplicate.
REWRITES = 3
_TURN = "turn"
_SENDING = ("post", "credit")


def run(ctx: Context) -> datetime:
    """The scheduled job. It may be woken at any time, and posts only when a turn has come."""
    timetable = Timetable(ctx.settings)
    with ctx.store.lock("outbox"):
        quiet_until = timetable.quiet_until(ctx.now())
        if is_paused(ctx) or quiet_until:
            outbox.flush(ctx, sending=())
        else:
            _take_turn(ctx, timetable)
        if ctx.settings.approval and not trouble.must_wait(ctx, "write"):
            with trouble.watch(ctx, "write"):
                top_up(ctx, WAITING_DRAFTS)
    now = ctx.now()
    due = quiet_until or next_turn(ctx).at
    retries = trouble.next_retry(ctx, "post", "credit", "cleanup", "write", "check")
    return min([due if due > now else now + min(trouble.LONGEST_WAIT, ctx.settings.post_every), *retries])


def post_now(ctx: Context, draft: Draft | None = None) -> list[Delivery]:
    """One post outside the schedule, whose next turn then counts from now."""
    with ctx.store.lock("outbox"):
        late = [] if draft else _catch_up(ctx)
        return late or _publish(ctx, draft)


def next_turn(ctx: Context) -> Turn:
    """A new bot's is now."""
    now, timetable = ctx.now(), Timetable(ctx.settings)
    booked = ctx.store.notes.get(_TURN)
    if booked is None:
        return Turn(now, now)
    slot, at, booked_at = (datetime.fromtimestamp(booked[key], UTC) for key in ("slot", "at", "booked_at"))
    if booked["rule"] == timetable.rule and booked_at <= now + CLOCK_SLACK:
        return Turn(slot, at)
    # The settings have changed, or the clock was set back.
    last = now if ctx.settings.post_cron else min(booked_at, now)
    return book(ctx, timetable.following(last, last, ctx.random), last)


def top_up(ctx: Context, wanted: int) -> None:
    """Writes drafts for the owner until this many wait."""
    waiting = sum(
        draft.kind == "post" and draft.state == "waiting" for draft in ctx.store.drafts.unreleased()
    )
    if waiting < wanted:
        writer = Writer(ctx, reachable(ctx, audiences(ctx.settings)))
        for _ in range(wanted - waiting):
            composition = writer.confirmed(writer.post)
            ctx.store.drafts.add("post", "waiting", composition, fingerprint(composition.text), ctx.now())


def _take_turn(ctx: Context, timetable: Timetable) -> None:
    if _catch_up(ctx):
        return
    turn = next_turn(ctx)
    if turn.at > ctx.now():
        return
    has_nothing_approved = ctx.settings.approval and not _ready_drafts(ctx)
    if has_nothing_approved or timetable.is_too_late(turn, ctx.now()):
        _pass_turn(ctx)
    elif not _is_first_harvest_pending(ctx):
        _publish(ctx, None)


def _is_first_harvest_pending(ctx: Context) -> bool:
    """An account's export waits for it too, since the account may have opted out or deleted posts."""
    if not ctx.settings.sources or ctx.store.notes.get(HAS_TRIED):
        return False
    sources = ctx.store.sources.all()
    return not any(source.posts and not (source.export_network or source.address) for source in sources)


def _catch_up(ctx: Context) -> list[Delivery]:
    """Retries what is owed. Returns the deliveries of a post that no target had had, which takes the turn."""
    owed = {delivery.target for delivery in _owed(ctx)}
    sent = [delivery for delivery in _flush(ctx) if delivery.target in owed]
    if not sent or not owed.issuperset(ctx.settings.targets):
        return []
    if next_turn(ctx).at - ctx.now() < (
        timedelta(0) if ctx.settings.post_cron else ctx.settings.post_every / 2
    ):
        _pass_turn(ctx)
    return sent


def _publish(ctx: Context, chosen: Draft | None) -> list[Delivery]:
    failing = {key.removeprefix("post:") for key in trouble.troubles(ctx)} & {d.target for d in _owed(ctx)}
    # While every target is down, one post waits. No more pile up behind it.
    if chosen is None and failing.issuperset(ctx.settings.targets):
        return []
    usable = reachable(ctx, audiences(ctx.settings))
    for _ in range(REWRITES if usable else 0):
        draft = None
        with trouble.watch(ctx, "write"):
            draft = _choose(ctx, usable, chosen)
        if draft is None:
            break
        with ctx.store.transaction():
            overtaken = _owed(ctx)
            if not outbox.release(ctx, draft, usable):
                continue
            for delivery in overtaken:
                outbox.abandon(ctx, delivery, "a newer post has taken its place")
            _pass_turn(ctx)
        sent = _flush(ctx, draft)
        if chosen or any(delivery.state != "failed" for delivery in ctx.store.deliveries.of([draft.id])):
            return sent
    else:
        if usable:
            refusal = ctx.store.deliveries.of([draft.id])[0].problem if draft else ""
            trouble.note(ctx, "write", MynahError(f"{REWRITES} posts in a row were turned down. {refusal}"))
    return []


def _choose(ctx: Context, usable: list[Audience], chosen: Draft | None) -> Draft:
    writer = Writer(ctx, usable)
    verdict = None
    for draft in [chosen] if chosen else _ready_drafts(ctx):
        verdict = writer.judge(draft)
        if verdict.outcome == "fine":
            return draft
        if verdict.outcome == "never" or chosen:
            ctx.log.info("Draft %d is discarded: %s.", draft.id, verdict.reason)
            ctx.store.drafts.update(draft, state="discarded")
    if chosen or ctx.settings.approval:
        raise MynahError(
            f"The approved draft cannot go out: {verdict.reason}."
            if verdict
            else "No draft is approved. Approve one on the owner's page, or with `mynah drafts`."
        )
    composition = writer.confirmed(writer.post)
    return ctx.store.drafts.add("post", "ready", composition, fingerprint(composition.text), ctx.now())


def _ready_drafts(ctx: Context) -> list[Draft]:
    return [
        draft
        for draft in ctx.store.drafts.unreleased()
        if draft.kind == "post" and draft.state == "ready" and (draft.approved or not ctx.settings.approval)
    ]


def _owed(ctx: Context) -> list[Delivery]:
    unsent = [delivery for delivery in ctx.store.deliveries.open() if delivery.state in ("queued", "unsure")]
    return [delivery for delivery in unsent if _is_of_post(ctx, delivery)]


def _is_of_post(ctx: Context, delivery: Delivery) -> bool:
    draft = ctx.store.drafts.get(delivery.draft)
    return draft is not None and draft.kind == "post"


def _flush(ctx: Context, fresh: Draft | None = None) -> list[Delivery]:
    """The posts sent. Their credits, queued by then, follow at once."""
    sent = outbox.flush(ctx, sending=_SENDING, fresh=fresh)
    if ctx.settings.credit and sent:
        outbox.flush(ctx, sending=["credit"])
    return [delivery for delivery in sent if _is_of_post(ctx, delivery)]


def _pass_turn(ctx: Context) -> None:
    now = ctx.now()
    turn = book(ctx, Timetable(ctx.settings).following(next_turn(ctx).slot, now, ctx.random), now)
    ctx.log.debug("The next post is due at %s.", turn.at)


def book(ctx: Context, turn: Turn, booked_at: datetime) -> Turn:
    times = {"slot": turn.slot, "at": turn.at, "booked_at": booked_at}
    rule = Timetable(ctx.settings).rule
    ctx.store.notes.put(_TURN, {key: at.timestamp() for key, at in times.items()} | {"rule": rule})
    return turn
