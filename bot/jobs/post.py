"""Decides when to post and what: an approved draft, or a new one."""

from datetime import datetime

from bot.errors import MynahError
from bot.jobs import courier, outbox, trouble, turns
from bot.jobs.audience import Audience, reachable
from bot.jobs.context import Bot
from bot.jobs.harvest import is_first_harvest_pending
from bot.jobs.manners import is_paused
from bot.jobs.timetable import Timetable
from bot.jobs.write import Writer, record_draft
from bot.store.deliveries import Delivery
from bot.store.drafts import Draft

WAITING_DRAFTS = 3
# A platform may turn a text down, as X does with what it takes for a duplicate.
REWRITES = 3
NONE_APPROVED = "No draft is approved. Approve one on the owner's page, or with `mynah drafts`."


def run(bot: Bot) -> datetime:
    """The scheduled job. It may be woken at any time, and posts only when a turn has come."""
    with bot.store.lock("outbox"):
        quiet_until = Timetable(bot.settings).quiet_until(bot.now())
        if is_paused(bot) or quiet_until:
            courier.flush(bot, sending=())
        else:
            _send_what_is_due(bot)
        if bot.settings.approval:
            trouble.attempt(bot, "write", top_up, WAITING_DRAFTS)
    now = bot.now()
    due = quiet_until or turns.next_turn(bot).at
    retries = trouble.next_retry(bot, "post", "credit", "cleanup", "write", "check")
    return min([due if due > now else now + min(trouble.LONGEST_WAIT, bot.settings.post_every), *retries])


def post_now(bot: Bot, chosen: Draft | None = None) -> list[Delivery]:
    """One post outside the schedule, whose next turn then counts from now."""
    with bot.store.lock("outbox"):
        if chosen is None and _is_owed_everywhere(bot):
            return _catch_up(bot) or _publish(bot, None)
        # As at a turn, a target gets the post that it missed only if no new one overtakes it.
        missed = outbox.owed(bot, "post")
        return _publish(bot, chosen) or (_flush(bot) if outbox.owed(bot, "post") == missed else [])


def count_unapproved(bot: Bot) -> int:
    return sum(draft.kind == "post" and draft.state == "waiting" for draft in bot.store.drafts.unreleased())


def top_up(bot: Bot, wanted: int) -> None:
    """Writes drafts for the owner until this many wait."""
    if (missing := wanted - count_unapproved(bot)) > 0:
        writer = Writer(bot, _usable(bot))
        for _ in range(missing):
            record_draft(bot, "post", "waiting", writer.confirmed(writer.post))


def _send_what_is_due(bot: Bot) -> None:
    turn = turns.next_turn(bot)
    now = bot.now()
    if turn.slot > now or _is_owed_everywhere(bot):
        if not _catch_up(bot):
            _take_turn(bot)
    # From here on the new post goes first, so that a target which missed the last does not get both at once.
    elif turn.at > now:
        courier.flush(bot, sending=())
    elif not _take_turn(bot):
        _flush(bot)


def _take_turn(bot: Bot) -> list[Delivery]:
    turn = turns.next_turn(bot)
    if turn.at > bot.now():
        return []
    ready = _ready_drafts(bot)
    if (bot.settings.approval and not ready) or Timetable(bot.settings).is_too_late(turn, bot.now()):
        turns.pass_turn(bot)
    elif not is_first_harvest_pending(bot) and (ready or not trouble.must_wait(bot, "write")):
        return _publish(bot, None)
    return []


def _catch_up(bot: Bot) -> list[Delivery]:
    """Retries what is owed. Returns the deliveries of a post that no target had had, which takes the turn."""
    is_late_post = _is_owed_everywhere(bot)
    sent = _flush(bot)
    if not (sent and is_late_post):
        return []
    turns.make_room_after_late_post(bot)
    return sent


def _publish(bot: Bot, chosen: Draft | None) -> list[Delivery]:
    # While every target is down, one post waits. No more pile up behind it.
    if chosen is None and _is_owed_everywhere(bot) and _is_failing_everywhere(bot):
        return []
    usable = _usable(bot)
    if not usable:
        return []
    refusals: list[str] = []
    for _ in range(REWRITES):
        draft = None
        with trouble.watch(bot, "write"):
            draft = _choose(bot, usable, chosen)
        if draft is None:
            return []
        if _release(bot, draft, usable):
            sent = _flush(bot, draft)
            refusals = outbox.failures(bot, [draft.id])
            if chosen or len(refusals) < len(usable):
                return sent
    trouble.note(
        bot, "write", MynahError(" ".join([f"{REWRITES} posts in a row were turned down.", *refusals]))
    )
    return []


def _usable(bot: Bot) -> list[Audience]:
    usable, failures = reachable(bot)
    for target, error in failures.items():
        trouble.note(bot, f"post:{target}", error)
    return usable


def _choose(bot: Bot, usable: list[Audience], chosen: Draft | None) -> Draft:
    writer = Writer(bot, usable)
    verdict = None
    for draft in [chosen] if chosen else _ready_drafts(bot):
        verdict = writer.judge(draft)
        if verdict.outcome == "fine":
            return draft
        if verdict.outcome == "never" or chosen:
            bot.log.info("Draft %d is discarded: %s.", draft.id, verdict.reason)
            bot.store.drafts.update(draft, state="discarded")
    if chosen or bot.settings.approval:
        raise MynahError(f"The approved draft cannot go out: {verdict.reason}." if verdict else NONE_APPROVED)
    return record_draft(bot, "post", "ready", writer.confirmed(writer.post))


def _release(bot: Bot, draft: Draft, usable: list[Audience]) -> bool:
    """One transaction, so that a turn gives one post whenever the process is killed."""
    with bot.store.transaction():
        overtaken = outbox.owed(bot, "post")
        if not outbox.release(bot, draft, usable):
            return False
        for delivery in overtaken:
            outbox.abandon(bot, delivery, "a newer post has taken its place")
        turns.pass_turn(bot)
    return True


def _flush(bot: Bot, fresh: Draft | None = None) -> list[Delivery]:
    """The posts sent. Their credits, queued by then, follow at once."""
    sent = courier.flush(bot, sending=["post", "credit"], fresh=fresh)
    if bot.settings.credit and sent:
        courier.flush(bot, sending=["credit"])
    return [delivery for delivery in sent if outbox.draft_of(bot, delivery).kind == "post"]


def _ready_drafts(bot: Bot) -> list[Draft]:
    return [
        draft
        for draft in bot.store.drafts.unreleased()
        if draft.kind == "post" and draft.state == "ready" and (draft.approved or not bot.settings.approval)
    ]


def _is_owed_everywhere(bot: Bot) -> bool:
    return {delivery.target for delivery in outbox.owed(bot, "post")}.issuperset(bot.settings.targets)


def _is_failing_everywhere(bot: Bot) -> bool:
    return trouble.troubles(bot).keys() >= {f"post:{target}" for target in bot.settings.targets}
