"""Watches the clock and the config folder.

Due times live in the store, not in APScheduler's memory. So a restart or a suspended machine changes
none of them, and a command or the page can move one by writing a row.
"""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import as_completed
from datetime import UTC, datetime, timedelta
from functools import partial

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from bot.app import groups, health, schedule
from bot.app.caches import SWEEP_SECONDS, CacheSweeper
from bot.app.fleet import Fleet
from bot.app.groups import Group
from bot.app.wiring import open_bot
from bot.errors import MynahError
from bot.service.dispatch import NO_WORKER, Dispatcher
from bot.service.guard import Guard
from bot.service.threads import MAX_THREADS, ThreadRunner
from bot.settings import Settings

TICK_SECONDS = 0.5
CONFIG_SECONDS = 2
# Inside Docker's ten seconds. A job that is cut off is taken up safely at the next start.
STOP_SECONDS = 8

_log = logging.getLogger("mynah")


class Scheduler:
    def __init__(self, fleet: Fleet) -> None:
        """Raises if no bot's database can be used."""
        self._fleet = fleet
        self._clockwork = BackgroundScheduler(
            executors={"default": ThreadPoolExecutor(4), "jobs": ThreadPoolExecutor(MAX_THREADS)},
            job_defaults={"misfire_grace_time": None},
            timezone=UTC,
        )
        self._threads = ThreadRunner(fleet, lambda work: self._clockwork.add_job(work, executor="jobs"))
        self._dispatcher = Dispatcher(self._threads)
        self._guard = Guard()
        # The settings with which each bot was put on the schedule.
        self._enrolled: dict[str, Settings] = {}
        self._started: set[Group] = set()
        self._broken: dict[str, str] = {}
        self._offering = partial(self._guard.attempt, self._offer)
        self._silent: set[Group] = set()
        self._ticked_at = datetime.now(UTC)
        self._require_a_database()

    def run(self, stop: threading.Event) -> bool:
        """Serves until told to stop. False if a job was still running when the time to stop ran out."""
        # It warns whenever a tick is skipped because the last is still going.
        logging.getLogger("apscheduler.scheduler").setLevel(logging.ERROR)
        guarded = self._guard.attempt
        duties: dict[Callable[[], None], float] = {
            partial(guarded, self._follow_config): CONFIG_SECONDS,
            partial(self._tick, partial(guarded, self._enrol)): CONFIG_SECONDS,
            partial(self._tick, self._offering): TICK_SECONDS,
            partial(self._tick, partial(guarded, CacheSweeper().sweep)): SWEEP_SECONDS,
            self._beat: health.BEAT_SECONDS,
        }
        timers = [
            self._clockwork.add_job(duty, "interval", seconds=seconds, next_run_time=datetime.now(UTC))
            for duty, seconds in duties.items()
        ]
        self._clockwork.start()
        while not stop.wait(health.BEAT_SECONDS):
            # APScheduler goes by the wall clock, and would sit out the time by which it was set back.
            if self._ticked_at > datetime.now(UTC) + timedelta(seconds=1):
                for timer in timers:
                    timer.modify(next_run_time=datetime.now(UTC))
        for timer in timers:
            timer.remove()
        deadline = time.monotonic() + STOP_SECONDS
        is_clean = self._threads.stop(STOP_SECONDS)
        groups.finish(deadline - time.monotonic())
        self._clockwork.shutdown(wait=is_clean)
        for folder in {group.data_dir for group in self._fleet.groups}:
            health.stop(folder)
        return is_clean

    def _require_a_database(self) -> None:
        failure = None
        for opening in as_completed([groups.start(self._dispatcher.prepare, g) for g in self._fleet.groups]):
            if not (failure := opening.exception()):
                return
        if failure:
            raise failure

    def _tick(self, duty: Callable[[Group], None]) -> None:
        for group in self._fleet.groups:
            groups.start(duty, group)
        self._ticked_at = datetime.now(UTC)

    def _follow_config(self) -> None:
        fleet = self._fleet
        before = set(fleet.bots)
        fleet.refresh()
        for name in sorted(before - fleet.bots.keys() - fleet.broken.keys()):
            _log.info("Stopped, since its settings are gone.", extra={"bot": name})
        for name, reason in fleet.broken.items() - self._broken.items():
            _log.error("Not running. %s", reason, extra={"bot": name})
        self._broken = fleet.broken

    def _enrol(self, group: Group) -> None:
        for name, settings in group.bots.items():
            if self._enrolled.get(name) is not settings:
                schedule.enrol(open_bot(settings, eager=False))
                self._enrolled[name] = settings
        self._started.add(group)

    def _offer(self, group: Group) -> None:
        # Not before, or running jobs would slow the enrolment of a thousand bots.
        if group in self._started:
            self._dispatcher.offer(group, schedule.due(group))

    def _beat(self) -> None:
        problem = self._threads.problem() or self._why_none_can_post()
        for folder in {group.data_dir for group in self._fleet.groups}:
            try:
                health.beat(folder, problem)
            except (MynahError, OSError) as error:
                self._guard.note(folder, str(error))
            else:
                self._guard.note(folder, "")

    def _why_none_can_post(self) -> str:
        answers = groups.ask(self._examine, self._fleet.groups)
        # The other duties cannot tell that they hang.
        silent = {group for group, answer in answers.items() if isinstance(answer, MynahError)}
        for group in silent ^ self._silent:
            self._guard.note(group, str(answers[group]) if group in silent else "")
        self._silent = silent
        reasons = [*self._fleet.broken.values(), *map(str, answers.values())] or ["None is configured."]
        if NO_WORKER in reasons:
            return NO_WORKER
        return f"No bot can post. {reasons[0]}" if all(reasons) else ""

    def _examine(self, group: Group) -> str:
        """Why none of its bots can post."""
        if groups.seconds_taken(self._offering, group) > health.STALE_SECONDS:
            raise groups.no_answer(group)
        if self._dispatcher.lacks_workers(group):
            return NO_WORKER
        failures = self._guard.failures
        failure = failures.get((self._offer, group)) or failures.get((self._enrol, group))
        return failure or schedule.why_none_can_post(group)
