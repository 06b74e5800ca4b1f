"""Watches the clock and the config folder.

Due times live in the store, not in APScheduler's memory. So a restart or a suspended machine changes
none of them, and a command or the page can move one by writing a row.
"""

import logging
import threading
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Protocol

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from bot.app import health, schedule
from bot.app.caches import SWEEP_SECONDS, CacheSweeper
from bot.app.fleet import Fleet
from bot.app.schedule import Job
from bot.service.dispatch import Dispatcher
from bot.service.guard import Guard
from bot.service.threads import MAX_THREADS, ThreadRunner

TICK_SECONDS = 0.5
CONFIG_SECONDS = 2
# Inside Docker's ten seconds. A job that is cut off is taken up safely at the next start.
STOP_SECONDS = 8

_log = logging.getLogger("mynah")


class Runner(Protocol):
    def offer(self, jobs: Sequence[Job]) -> None:
        """Called at every tick with all the jobs that are due, running ones included."""

    def problem(self) -> str: ...

    def stop(self, seconds: float) -> bool: ...


class Scheduler:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._clockwork = BackgroundScheduler(
            executors={"default": ThreadPoolExecutor(4), "jobs": ThreadPoolExecutor(MAX_THREADS)},
            job_defaults={"misfire_grace_time": None},
            timezone=UTC,
        )
        threads = ThreadRunner(fleet, lambda work: self._clockwork.add_job(work, executor="jobs"))
        self._runner: Runner = Dispatcher(fleet, threads)
        self._unenrolled = list(fleet.bots)
        self._broken: dict[str, str] = {}
        self._guard = Guard()
        self._ticked_at = datetime.now(UTC)

    def run(self, stop: threading.Event) -> bool:
        """Serves until told to stop. False if a job was still running when the time to stop ran out."""
        # It warns whenever a tick is skipped because the last is still going.
        logging.getLogger("apscheduler.scheduler").setLevel(logging.ERROR)
        self._follow_config()
        duties = {
            self._tick: TICK_SECONDS,
            self._follow_config: CONFIG_SECONDS,
            self._beat: health.BEAT_SECONDS,
            CacheSweeper(self._fleet).sweep: SWEEP_SECONDS,
        }
        timers = [
            self._clockwork.add_job(
                self._guard.attempt, "interval", [duty], seconds=seconds, next_run_time=datetime.now(UTC)
            )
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
        is_clean = self._runner.stop(STOP_SECONDS)
        self._clockwork.shutdown(wait=is_clean)
        for folder in {settings.data_dir for settings in self._fleet.bots.values()}:
            health.stop(folder)
        return is_clean

    def _tick(self) -> None:
        self._runner.offer(schedule.due(self._fleet))
        self._ticked_at = datetime.now(UTC)

    def _follow_config(self) -> None:
        fleet = self._fleet
        before = set(fleet.bots)
        self._unenrolled = list(dict.fromkeys([*self._unenrolled, *fleet.refresh()]))
        for name in sorted(before - fleet.bots.keys() - fleet.broken.keys()):
            _log.info("Stopped, since its settings are gone.", extra={"bot": name})
        for name, reason in fleet.broken.items() - self._broken.items():
            _log.error("Not running. %s", reason, extra={"bot": name})
        self._broken = fleet.broken
        while self._unenrolled:
            if self._unenrolled[0] in fleet.bots:
                schedule.enrol(fleet.open(self._unenrolled[0], eager=False))
            del self._unenrolled[0]

    def _beat(self) -> None:
        if abs(datetime.now(UTC) - self._ticked_at).total_seconds() > health.STALE_SECONDS:
            problem = self._guard.failures.get(
                self._tick.__name__, "The scheduler is stuck. Restart the service."
            )
        else:
            problem = self._runner.problem() or schedule.why_none_can_post(self._fleet)
        for folder in {settings.data_dir for settings in self._fleet.bots.values()}:
            health.beat(folder, problem)
