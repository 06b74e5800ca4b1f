"""Decides when to post and what: an approved draft, or a new one."""

from datetime import datetime

from bot.errors import MynahError
from bot.jobs import courier, outbox, trouble, turns
from bot.jobs.audience import Audience, reachable
from bot.jobs.context import Context
from bot.jobs.harvest import is_first_harvest_pending
from bot.jobs.manners import is_paused
from bot.jobs.timetable import Timetable
from bot.jobs.write import Writer, record_draft
from bot.store.deliveries import Delivery
from bot.store.drafts import Draft

WAITING_DRAFTS = 3
# A platform may turn a text down, as X does with what it takes for a duplicate.
REWRITES = 3


def run(ctx: Context) -> datetime:
    """The scheduled job. It may be woken at any time, and posts only when a turn has come."""
    with ctx.store.lock("outbox"):
        quiet_until = Timetable(ctx.settings).quiet_until(ctx.now())
        if is_paused(ctx) or quiet_until:
            courier.flush(ctx, sending=())
        else:
            _send_what_is_due(ctx)
        if ctx.settings.approval:
            trouble.attempt(ctx, "write", top_up, WAITING_DRAFTS)
    now = ctx.now()
    due = quiet_until or turns.next_turn(ctx).at
    retries = trouble.next_retry(ctx, "post", "credit", "cleanup", "write", "check")
    return min([due if due > now else now + min(trouble.LONGEST_WAIT, ctx.settings.post_every), *retries])


def post_now(ctx: Context, chosen: Draft | None = None) -> list[Delivery]:
    """One post outside the schedule, whose next turn then counts from now."""
    with ctx.store.lock("outbox"):
        if chosen is None and _is_owed_everywhere(ctx):
            return _catch_up(ctx) or _publish(ctx, None)
        # As at a turn, a target gets the post that it missed only if no new one overtakes it.
        missed = outbox.owed(ctx, "post")
        return _publish(ctx, chosen) or (_flush(ctx) if outbox.owed(ctx, "post") == missed else [])


def count_unapproved(ctx: Context) -> int:
    return sum(draft.kind == "post" and draft.state == "waiting" for draft in ctx.store.drafts.unreleased())


def top_up(ctx: Context, wanted: int) -> None:
    """Writes drafts for the owner until this many wait."""
    if (missing := wanted - count_unapproved(ctx)) > 0:
        writer = Writer(ctx, _usable(ctx))
        for _ in range(missing):
            record_draft(ctx, "post", "waiting", writer.confirmed(writer.post))


def _send_what_is_due(ctx: Context) -> None:
    turn = turns.next_turn(ctx)
    now = ctx.now()
    if turn.slot > now or _is_owed_everywhere(ctx):
        if not _catch_up(ctx):
            _take_turn(ctx)
    # From here on the new post goes first, so that a target which missed the last does not get both at once.
    elif turn.at > now:
        courier.flush(ctx, sending=())
    elif not _take_turn(ctx):
        _flush(ctx)


def _take_turn(ctx: Context) -> list[Delivery]:
    turn = turns.next_turn(ctx)
    if turn.at > ctx.now():
        return []
    ready = _ready_drafts(ctx)
    if (ctx.settings.approval and not ready) or Timetable(ctx.settings).is_too_late(turn, ctx.now()):
        turns.pass_turn(ctx)
    elif not is_first_harvest_pending(ctx) and (ready or not trouble.must_wait(ctx, "write")):
        return _publish(ctx, None)
    return []


def _catch_up(ctx: Context) -> list[Delivery]:
    """Retries what is owed. Returns the deliveries of a post that no target had had, which takes the turn."""
    is_late_post = _is_owed_everywhere(ctx)
    sent = _flush(ctx)
    if not (sent and is_late_post):
        return []
    turns.make_room_after_late_post(ctx)
    return sent


def _publish(ctx: Context, chosen: Draft | None) -> list[Delivery]:
    # While every target is down, one post waits. No more pile up behind it.
    if chosen is None and _is_owed_everywhere(ctx) and _is_failing_everywhere(ctx):
        return []
    usable = _usable(ctx)
    if not usable:
        return []
    refusals: list[str] = []
    for _ in range(REWRITES):
        draft = None
        with trouble.watch(ctx, "write"):
            draft = _choose(ctx, usable, chosen)
        if draft is None:
            return []
        if _release(ctx, draft, usable):
            sent = _flush(ctx, draft)
            refusals = outbox.failures(ctx, [draft.id])
            if chosen or len(refusals) < len(usable):
                return sent
    trouble.note(
        ctx, "write", MynahError(" ".join([f"{REWRITES} posts in a row were turned down.", *refusals]))
    )
    return []


def _usable(ctx: Context) -> list[Audience]:
    usable, failures = reachable(ctx)
    for target, error in failures.items():
        trouble.note(ctx, f"post:{target}", error)
    return usable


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
    return record_draft(ctx, "post", "ready", writer.confirmed(writer.post))


def _release(ctx: Context, draft: Draft, usable: list[Audience]) -> bool:
    """One transaction, so that a turn gives one post whenever the process is killed."""
    with ctx.store.transaction():
        overtaken = outbox.owed(ctx, "post")
        if not outbox.release(ctx, draft, usable):
            return False
        for delivery in overtaken:
            outbox.abandon(ctx, delivery, "a newer post has taken its place")
        turns.pass_turn(ctx)
    return True


def _flush(ctx: Context, fresh: Draft | None = None) -> list[Delivery]:
    """The posts sent. Their credits, queued by then, follow at once."""
    sent = courier.flush(ctx, sending=["post", "credit"], fresh=fresh)
    if ctx.settings.credit and sent:
        courier.flush(ctx, sending=["credit"])
    return [delivery for delivery in sent if outbox.draft_of(ctx, delivery).kind == "post"]


def _ready_drafts(ctx: Context) -> list[Draft]:
    return [
        draft
        for draft in ctx.store.drafts.unreleased()
        if draft.kind == "post" and draft.state == "ready" and (draft.approved or not ctx.settings.approval)
    ]


def _is_owed_everywhere(ctx: Context) -> bool:
    return {delivery.target for delivery in outbox.owed(ctx, "post")}.issuperset(ctx.settings.targets)


def _is_failing_everywhere(ctx: Context) -> bool:
    return trouble.troubles(ctx).keys() >= {f"post:{target}" for target in ctx.settings.targets}
