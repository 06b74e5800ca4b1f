"""When the bot holds its tongue: pauses, "stop", and the caps that end every conversation."""

import re
from datetime import UTC, datetime, timedelta
from typing import Literal

from bot.jobs.context import Bot
from bot.store.inbox import Received

Command = Literal["", "stop", "start", "forget me", "remember me", "delete"]

_COMMANDS: dict[Command, str] = {
    "stop": r"(stop )*stop( (it|that|this|now|(reply|respond|answer|talk|mention|tagg)ing( to)?( me)?))*"
    r"|unsubscribe|opt out|shut up|go away|leave me alone|(do not|dont) (reply|respond|talk)( to me)?",
    "start": r"start( again| replying( to me)?)?",
    "forget me": r"forget (about )?me",
    "remember me": r"remember me",
    "delete": r"delete( (this|that|it)( post| one)?)?",
}
_COURTESIES = {"please", "pls", "plz", "thanks", "thank", "you", "bot", "ok", "okay", "hey", "hi", "just"}
PAUSED = "paused"
# Older mentions get no answer, so their records are not needed to spot repeats.
MENTION_MEMORY = timedelta(days=30)
_REPLIES_SINCE = "replies_since"


def command_in(text: str) -> Command:
    """A message is a command when it says that and nothing else, so "the bus stop" is none."""
    bare = re.sub(r"@\S+|['’]", "", text[:2000]).casefold()
    said = " ".join(word for word in re.findall(r"[^\W_]+", bare) if word not in _COURTESIES)
    return next((command for command, form in _COMMANDS.items() if re.fullmatch(form, said)), "")


def is_paused(bot: Bot) -> bool:
    return bool(bot.store.notes.get(PAUSED))


def set_paused(bot: Bot, paused: bool) -> None:
    with bot.store.transaction():
        bot.store.notes.put(PAUSED, paused)
        bot.store.agenda.wake(["post", "reply"], bot.now())


def has_said_stop(bot: Bot, account_id: str) -> bool:
    return bool(bot.store.notes.get(f"stop:{account_id}"))


def set_stop(bot: Bot, account_id: str, stop: bool) -> None:
    if stop:
        bot.store.notes.put(f"stop:{account_id}", True)
    else:
        bot.store.notes.drop(f"stop:{account_id}")


def note_whether_replying(bot: Bot) -> None:
    if not bot.settings.replies:
        bot.store.notes.drop(_REPLIES_SINCE)
    elif bot.store.notes.get(_REPLIES_SINCE) is None:
        # Whole seconds, since some servers give no finer times.
        bot.store.notes.put(_REPLIES_SINCE, int(bot.now().timestamp()))


def is_timely(bot: Bot, created_at: datetime) -> bool:
    """Whether a mention is recent, and came while replies were on."""
    since = bot.store.notes.get(_REPLIES_SINCE)
    is_recent = bot.now() - created_at < MENTION_MEMORY
    return is_recent and since is not None and created_at >= datetime.fromtimestamp(since, UTC)


def has_had_enough(bot: Bot, mention: Received) -> bool:
    """Its sender or its thread is to get no answer, now or later."""
    settings, inbox = bot.settings, bot.store.inbox
    today = inbox.answered_since(bot.now() - timedelta(days=1))
    return (
        has_said_stop(bot, mention.sender)
        or len(inbox.answered_in(mention.thread)) >= settings.replies_per_thread
        or sum(other.sender == mention.sender for other in today) >= settings.replies_per_account
    )


def next_reply_at(bot: Bot) -> datetime:
    """Keeps the gap between replies and the hourly cap."""
    now, settings, hour = bot.now(), bot.settings, timedelta(hours=1)
    answered = bot.store.inbox.answered_since(now - max(hour, settings.reply_gap))
    times = sorted(
        mention.answered_at for mention in answered if mention.answered_at and mention.answered_at <= now
    )
    waits = [times[-1] + settings.reply_gap] if times else []
    if len(times) >= settings.replies_per_hour:
        waits.append(times[-settings.replies_per_hour] + hour)
    return max([now, *waits])
