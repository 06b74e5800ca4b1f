"""Answers waiting mentions, through the same composer, approval and outbox as a post."""

from datetime import datetime, timedelta

from bot.errors import MynahError
from bot.jobs import courier, outbox, trouble
from bot.jobs.audience import audiences
from bot.jobs.context import Bot
from bot.jobs.listen import listen, networks
from bot.jobs.manners import has_had_enough, is_paused, is_timely, next_reply_at
from bot.jobs.timetable import Timetable
from bot.jobs.write import Writer, record_draft
from bot.store.deliveries import Delivery
from bot.store.drafts import Draft
from bot.store.inbox import Received

MAX_WAITING_DRAFTS = 20
MAX_FAILURES_PER_ROUND = 10
# With replies off only commands are expected, and a thousand bots may be polling one server.
COMMANDS_ONLY_FACTOR = 5


def run(bot: Bot) -> datetime:
    reply_once(bot)
    if not networks(bot):
        return bot.now() + timedelta(days=1)
    settings, now = bot.settings, bot.now()
    every = settings.mentions_every * (1 if settings.replies else COMMANDS_ONLY_FACTOR)
    times = [now + every * bot.random.uniform(0.9, 1.1), *trouble.next_retry(bot, "reply", "answer")]
    if bot.store.inbox.waiting() and (allowed_at := next_reply_at(bot)) > now:
        times.append(allowed_at)
    return min(times)


def reply_once(bot: Bot) -> list[Delivery]:
    """Reads the mentions, obeys commands, and sends the next reply if it is time for one."""
    with bot.store.lock("inbox"):
        listen(bot)
    is_silent = not bot.settings.replies or is_paused(bot) or Timetable(bot.settings).quiet_until(bot.now())
    with bot.store.lock("outbox"):
        sent = courier.flush(bot, sending=[] if is_silent else ["reply"])
        if is_silent or sent:
            return sent
        draft = trouble.attempt(bot, "answer", _release_next)
        return courier.flush(bot, sending=["reply"], fresh=draft) if draft else []


def _release_next(bot: Bot) -> Draft | None:
    # One reply at a time to each network, so that an outage ends without a burst.
    busy = {delivery.target for delivery in outbox.owed(bot, "reply")}
    # By sender. A mention that cannot be answered, as when a long handle leaves no room, holds up no other.
    failures: dict[str, MynahError] = {}
    for mention in bot.store.inbox.waiting():
        if mention.command or mention.network in busy or mention.sender in failures:
            continue
        try:
            if released := _attend_to(bot, mention):
                return released
        except MynahError as error:
            failures[mention.sender] = error
            if len(failures) == MAX_FAILURES_PER_ROUND:
                break
    if failures:
        raise next(iter(failures.values()))
    return None


def _attend_to(bot: Bot, mention: Received) -> Draft | None:
    """Its reply, if that has now been released."""
    store = bot.store
    draft = _draft_for(bot, mention)
    is_unwanted = mention.network not in bot.settings.targets or (draft and draft.state == "rejected")
    if is_unwanted or not is_timely(bot, mention.created_at) or has_had_enough(bot, mention):
        with store.transaction():
            store.inbox.set_state(mention, "ignored")
            if draft and draft.state != "rejected":
                store.drafts.update(draft, state="discarded")
    elif draft is None and bot.settings.approval:
        if len(store.drafts.unreleased()) < MAX_WAITING_DRAFTS:
            _write(bot, mention)
    elif next_reply_at(bot) <= bot.now():
        return _release(bot, mention, draft)
    return None


def _draft_for(bot: Bot, mention: Received) -> Draft | None:
    for draft in bot.store.drafts.in_thread(mention.thread):
        is_its = draft.envelope and draft.envelope.parent.ref == mention.ref
        if is_its and draft.state in ("waiting", "ready", "rejected"):
            return draft
    return None


def _release(bot: Bot, mention: Received, draft: Draft | None) -> Draft | None:
    audience = audiences(bot.settings, mention.envelope)
    if draft is None:
        draft = _write(bot, mention)
    elif bot.settings.approval and not draft.approved:
        return None
    elif (verdict := Writer(bot, audience).judge(draft)).outcome != "fine":
        if verdict.outcome == "never":
            bot.store.drafts.update(draft, state="discarded")
        return None
    with bot.store.transaction():
        if not outbox.release(bot, draft, audience):
            return None
        bot.store.inbox.set_state(mention, "answered", bot.now())
    return draft


def _write(bot: Bot, mention: Received) -> Draft:
    settings = bot.settings
    earlier = [word for other in bot.store.inbox.answered_in(mention.thread)[::-1] for word in other.subjects]
    composition = Writer(bot, audiences(settings, mention.envelope)).confirmed(
        lambda composer: composer.reply(
            " ".join(mention.subjects), style=settings.style, order=settings.order, earlier=earlier
        )
    )
    return record_draft(
        bot,
        "reply",
        "waiting" if settings.approval else "ready",
        composition,
        envelope=mention.envelope,
        thread=mention.thread,
    )
