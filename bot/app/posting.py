"""Publishing by hand, and the owner's say over what goes out."""

from dataclasses import dataclass

from bot.app.tracing import Trace, trace_drafts
from bot.app.wiring import Bot
from bot.errors import MynahError, UsageError
from bot.jobs import courier, listen, manners, outbox, post, reply, tidy, trouble
from bot.jobs.audience import audiences
from bot.jobs.timetable import Timetable
from bot.jobs.write import BANNED, Writer, record_draft
from bot.models import Composition
from bot.store.deliveries import Delivery
from bot.store.drafts import Draft
from bot.text import WordList, defuse_hashtags, fingerprint, sanitise

MAX_EDIT_CHARACTERS = 10_000


@dataclass(frozen=True)
class Outcome:
    sent: list[Delivery]
    problems: list[str]


def reason_to_hold(bot: Bot) -> str:
    """Why a scheduled post would not go out at this moment."""
    timetable = Timetable(bot.settings)
    if manners.is_paused(bot):
        return "The bot is paused. `mynah resume` lets it post again."
    if until := timetable.quiet_until(bot.now()):
        return f"It is quiet hours until {timetable.show(until)}."
    return ""


def post_now(bot: Bot, chosen: Composition | None = None) -> Outcome:
    """Publishes one post: the one that the owner chose, an approved draft, or a new one."""
    draft = None
    if chosen:
        draft = record_draft(bot, "post", "ready", chosen, approved=True)
    elif bot.settings.approval:
        try:
            post.top_up(bot, post.WAITING_DRAFTS)
        except MynahError:
            # An approved draft goes out even if no more can be written.
            if not bot.store.drafts.unreleased():
                raise
    sent = post.post_now(bot, draft)
    problems = _problems(bot, "post", "write")
    if post.NONE_APPROVED in problems:
        # It answers this request, but a bot that waits for its owner is not failing.
        trouble.try_writing_again(bot)
    problems += outbox.failures(bot, [draft.id] if draft else [delivery.draft for delivery in sent])
    if not sent and not problems:
        problems = _problems(bot, "check") or ["Nothing went out. `mynah status` says why."]
    bot.store.agenda.wake(["post"], bot.now())
    tidy.scrub_if_owed(bot)
    return Outcome(sent, problems)


def reply_now(bot: Bot) -> Outcome:
    """Reads mentions, obeys commands, and answers as many as manners allow at this moment."""
    if not listen.networks(bot):
        raise UsageError(
            f"The bot has no mentions to read. In {bot.settings.origin}, set MYNAH_REPLIES=true and"
            " name a network in MYNAH_TARGETS."
        )
    sent = reply.reply_once(bot)
    # A short gap is worth waiting for; after a long one, the next round carries on.
    while sent and bot.store.inbox.waiting():
        wait = (manners.next_reply_at(bot) - bot.now()).total_seconds()
        if wait > 10:
            break
        bot.clock.sleep(max(wait, 0))
        if not (more := reply.reply_once(bot)):
            break
        sent += more
    bot.store.agenda.note_run("reply", bot.now())
    tidy.scrub_if_owed(bot)
    return Outcome(sent, _problems(bot, "mentions", "command", "answer", "reply", "cleanup"))


def set_paused(bot: Bot, paused: bool) -> None:
    manners.set_paused(bot, paused)


def take_down(bot: Bot, draft: Draft) -> list[str]:
    """Deletes a post wherever it went. Returns what stands in the way; the service then keeps trying."""
    if draft.state != "released":
        raise MynahError(f"Draft {draft.id} was never published.")
    with bot.store.lock("outbox"):
        outbox.recall(bot, draft.id)
        courier.flush(bot, sending=())
    untraced = [sent for sent in bot.store.deliveries.of([draft.id]) if sent.problem == outbox.FATE_UNKNOWN]
    return _problems(bot, "cleanup") + (outbox.failures(bot, [draft.id]) if untraced else [])


def waiting_drafts(bot: Bot) -> list[Trace]:
    """Those that wait for the owner or for their turn, oldest first."""
    return trace_drafts(bot, bot.store.drafts.unreleased())


def count_waiting(bot: Bot) -> int:
    """The posts and replies that wait for the owner."""
    return sum(draft.state == "waiting" for draft in bot.store.drafts.unreleased())


def write_drafts(bot: Bot, count: int) -> None:
    post.top_up(bot, post.count_unapproved(bot) + count)


def approve(bot: Bot, draft_id: int) -> None:
    _change(bot, _open_draft(bot, draft_id), state="ready", approved=True)
    trouble.try_writing_again(bot)


def reject(bot: Bot, draft_id: int) -> None:
    _change(bot, _open_draft(bot, draft_id), state="rejected")


def edit(bot: Bot, draft_id: int, text: str) -> None:
    """The new text passes the same filters as any other, and waits for approval again."""
    draft = _open_draft(bot, draft_id)
    text = sanitise(text) if bot.settings.hashtags else defuse_hashtags(sanitise(text))
    if not 0 < len(text) <= MAX_EDIT_CHARACTERS:
        raise MynahError(f"A draft needs from 1 to {MAX_EDIT_CHARACTERS:,} characters.")
    if objection := Writer(bot, audiences(bot.settings, draft.envelope)).objection(draft._replace(text=text)):
        raise MynahError(f"That text cannot go out: {objection}. The draft is unchanged.")
    if text != draft.text:
        _change(
            bot, draft, text=text, fingerprint=fingerprint(text), edited=True, state="waiting", approved=False
        )


def banned_words(bot: Bot) -> list[str]:
    return list(bot.store.notes.get(BANNED) or [])


def set_banned(bot: Bot, phrase: str, banned: bool) -> None:
    """Adds to the blocklist, or takes back what was added this way."""
    phrase = " ".join(sanitise(phrase).casefold().split())
    if not 0 < len(phrase) <= 200:
        raise UsageError("Give a word or phrase of up to 200 characters.")
    with bot.store.transaction():
        others = [word for word in banned_words(bot) if word != phrase]
        bot.store.notes.put(BANNED, [*others, phrase] if banned else others)
    matches = WordList([phrase] if banned else []).matches
    for draft in bot.store.drafts.unreleased():
        if matches(draft.text):
            _change(bot, draft, state="discarded")


def _open_draft(bot: Bot, draft_id: int) -> Draft:
    for draft in bot.store.drafts.unreleased():
        if draft.id == draft_id:
            return draft
    raise MynahError(f"No draft {draft_id} is waiting. It may have gone out or been discarded.")


def _change(bot: Bot, draft: Draft, **values: object) -> None:
    with bot.store.transaction():
        if not bot.store.drafts.update(draft, **values):
            raise MynahError(f"Draft {draft.id} has just changed or gone out. Look at it again.")
        bot.store.agenda.wake([draft.kind], bot.now())


def _problems(bot: Bot, *activities: str) -> list[str]:
    return list(dict.fromkeys(found.message for found in trouble.of(bot, *activities)))
