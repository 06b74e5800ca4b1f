"""When posts are due: intervals, cron lines, jitter and quiet hours. No I/O."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import islice
from random import Random
from typing import NamedTuple

from bot.errors import UsageError
from bot.settings import Settings

MAX_JITTER = timedelta(minutes=5)
# Keeps a cron post inside the minute that the owner named.
CRON_JITTER = timedelta(seconds=20)
# More than a week of minutes.
_CRON_SEARCH = 20_000


class Turn(NamedTuple):
    # Kept apart from `at`, so that jitter does not add up.
    slot: datetime
    at: datetime


class Timetable:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._every = settings.post_every
        self._cron = settings.post_cron

    @property
    def zone(self) -> tzinfo:
        from tzlocal import get_localzone

        return self._settings.timezone or get_localzone()

    @property
    def rule(self) -> str:
        """Changes whenever a booked turn may no longer be right."""
        return f"{self._cron or self._every} {self._settings.quiet_hours} {self._settings.timezone}"

    def check(self) -> None:
        """Raises if no post could ever be due."""
        if self._cron and self._settings.quiet_hours:
            self._cron_slot(datetime.now(UTC))

    def show(self, moment: datetime) -> str:
        return moment.astimezone(self.zone).strftime("%a %d %b %H:%M:%S %Z")

    def quiet_until(self, moment: datetime) -> datetime | None:
        """The end of the quiet hours that the moment lies in."""
        if not self._settings.quiet_hours:
            return None
        start, end = self._settings.quiet_hours
        local = moment.astimezone(self.zone)
        clock = local.time()
        if not (start <= clock < end if start < end else clock >= start or clock < end):
            return None
        day = local.date() + timedelta(days=clock >= end)
        # On the nights when clocks change, a time of day comes twice or not at all.
        ends = [datetime.combine(day, end.replace(fold=fold), self.zone).astimezone(UTC) for fold in (0, 1)]
        return next((at for at in ends if at > moment), max(ends))

    def following(self, slot: datetime, now: datetime, random: Random) -> Turn:
        """The turn after one that was taken, or passed over, at `now`. Missed turns are not made up."""
        if self._cron:
            slot = self._cron_slot(now)
            return Turn(slot, slot + CRON_JITTER * random.random())
        on_time = timedelta(0) <= now - slot <= self._every / 4
        slot = (slot if on_time else now) + self._every
        slot = self.quiet_until(slot) or slot
        return Turn(slot, slot + min(self._every / 20, MAX_JITTER) * random.random())

    def after_late_post(self, turn: Turn, now: datetime, random: Random) -> Turn:
        """A post that goes out nearer to the next turn than to the last takes the next one's place."""
        if not self._cron:
            return turn if turn.at - now >= self._every / 2 else self.following(turn.slot, now, random)
        coming = self._cron_slot(now)
        is_near = coming - now < now - self._cron_slot(now + timedelta(seconds=1), reverse=True)
        return self.following(turn.slot, coming if is_near else now, random)

    def is_too_late(self, turn: Turn, now: datetime) -> bool:
        """A missed cron post is made up, unless the next is nearer than the last one missed."""
        if not self._cron or now - turn.at < timedelta(minutes=1):
            return False
        missed = max(self._cron_slot(now, reverse=True), turn.slot)
        return self._cron_slot(now) - now < now - missed

    def turns_between(self, start: datetime, end: datetime) -> int:
        if not self._cron:
            return (end - start) // self._every + 1
        slots = islice(self._cron_slots(start), _CRON_SEARCH)
        return next((count for count, slot in enumerate(slots) if slot > end), _CRON_SEARCH)

    def _cron_slot(self, moment: datetime, *, reverse: bool = False) -> datetime:
        for slot in islice(self._cron_slots(moment, reverse=reverse), _CRON_SEARCH):
            if (slot <= moment) == reverse and not self.quiet_until(slot):
                return slot
        raise UsageError(
            f"{self._settings.origin}: every time of MYNAH_POST_CRON falls in MYNAH_QUIET_HOURS. Change one."
        )

    def _cron_slots(self, moment: datetime, *, reverse: bool = False) -> Iterator[datetime]:
        # APScheduler's own cron differs from the real one in weekdays and at clock changes.
        from cronsim import CronSim

        return (at.astimezone(UTC) for at in CronSim(self._cron, moment.astimezone(self.zone), reverse))
