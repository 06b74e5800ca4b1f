"""The bot's next turn to post. It is stored, so a restart neither postpones nor doubles it."""

from datetime import UTC, datetime

from bot.jobs.context import Context
from bot.jobs.timetable import Timetable, Turn
from bot.store.agenda import CLOCK_SLACK

_TURN = "turn"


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


def pass_turn(ctx: Context) -> None:
    now = ctx.now()
    book(ctx, Timetable(ctx.settings).following(next_turn(ctx).slot, now, ctx.random), now)


def make_room_after_late_post(ctx: Context) -> None:
    turn, now = next_turn(ctx), ctx.now()
    if (later := Timetable(ctx.settings).after_late_post(turn, now, ctx.random)) != turn:
        book(ctx, later, now)


def book(ctx: Context, turn: Turn, booked_at: datetime) -> Turn:
    times = {"slot": turn.slot, "at": turn.at, "booked_at": booked_at}
    rule = Timetable(ctx.settings).rule
    ctx.store.notes.put(_TURN, {key: at.timestamp() for key, at in times.items()} | {"rule": rule})
    ctx.log.debug("The next post is due at %s.", turn.at)
    return turn
