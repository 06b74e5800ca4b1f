"""The bot's next turn to post. It is stored, so a restart neither postpones nor doubles it."""

from datetime import UTC, datetime

from bot.jobs.context import Bot
from bot.jobs.timetable import Timetable, Turn
from bot.store.agenda import CLOCK_SLACK

_TURN = "turn"


def next_turn(bot: Bot) -> Turn:
    """A new bot's is now."""
    now, timetable = bot.now(), Timetable(bot.settings)
    booked = bot.store.notes.get(_TURN)
    if booked is None:
        return Turn(now, now)
    slot, at, booked_at = (datetime.fromtimestamp(booked[key], UTC) for key in ("slot", "at", "booked_at"))
    if booked["rule"] == timetable.rule and booked_at <= now + CLOCK_SLACK:
        return Turn(slot, at)
    # The settings have changed, or the clock was set back.
    last = now if bot.settings.post_cron else min(booked_at, now)
    return book(bot, timetable.following(last, last, bot.random), last)


def pass_turn(bot: Bot) -> None:
    now = bot.now()
    book(bot, Timetable(bot.settings).following(next_turn(bot).slot, now, bot.random), now)


def make_room_after_late_post(bot: Bot) -> None:
    turn, now = next_turn(bot), bot.now()
    if (later := Timetable(bot.settings).after_late_post(turn, now, bot.random)) != turn:
        book(bot, later, now)


def book(bot: Bot, turn: Turn, booked_at: datetime) -> Turn:
    times = {"slot": turn.slot, "at": turn.at, "booked_at": booked_at}
    rule = Timetable(bot.settings).rule
    bot.store.notes.put(_TURN, {key: at.timestamp() for key, at in times.items()} | {"rule": rule})
    bot.log.debug("The next post is due at %s.", turn.at)
    return turn
