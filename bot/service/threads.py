"""Runs due jobs on this process's threads, so that no slow bot or server holds up the others."""

import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from bot.app import schedule
from bot.app.fleet import Fleet
from bot.app.schedule import Job
from bot.errors import MynahError
from bot.settings import Settings

MAX_THREADS = 200
# Jobs of one kind that wait on the same servers form a lane. A hanging server fills only its own lanes.
PER_LANE = 4
# Jobs share one interpreter, so few of each kind start at a time, and most of those are posts.
STARTING = {"post": 4, "reply": 2, "harvest": 2, "tidy": 1}
# A job that has run this long is taken to be waiting on the network, and makes room for another.
STARTING_SECONDS = 1.0
# No job needs this long, since every request has a deadline and a harvest stops after some pages.
STUCK_SECONDS = 3600
# When not even a job's failure could be stored, as on a full disk.
REST_SECONDS = 30

_log = logging.getLogger("mynah")


class _Running(NamedTuple):
    lane: Hashable
    since: float


class ThreadRunner:
    def __init__(self, fleet: Fleet, start_thread: Callable[[Callable[[], None]], object]) -> None:
        self._fleet = fleet
        self._start_thread = start_thread
        self._changed = threading.Condition()
        self._lanes: dict[Hashable, deque[Job]] = {}
        self._running: dict[Job, _Running] = {}
        self._resting: dict[Job, float] = {}
        self._is_stopping = False

    def offer(self, jobs: Sequence[Job], bots: Mapping[str, Settings]) -> None:
        """Takes these bots' jobs that are due now, longest waiting first, in place of their earlier ones."""
        with self._changed:
            self._resting = {job: until for job, until in self._resting.items() if until > time.monotonic()}
            self._lanes = {
                lane: deque(job for job in waiting if job.bot not in bots and job.bot in self._fleet.bots)
                for lane, waiting in self._lanes.items()
            }
            for job in jobs:
                if job not in self._running and job not in self._resting:
                    lane = job.name, schedule.servers(bots[job.bot], job.name)
                    self._lanes.setdefault(lane, deque()).append(job)
            self._start_some()

    def problem(self) -> str:
        with self._changed:
            stuck = [
                job for job, (_, since) in self._running.items() if time.monotonic() - since > STUCK_SECONDS
            ]
            if self._resting and not stuck and {job.bot for job in self._resting} >= self._fleet.bots.keys():
                return "Jobs cannot write to the database. See the log."
        return f"The {stuck[0].name} job of {stuck[0].bot} is stuck. Restart the service." if stuck else ""

    def stop(self, seconds: float) -> bool:
        """Lets running jobs finish. False if some have not by then."""
        with self._changed:
            self._is_stopping = True
            return self._changed.wait_for(lambda: not self._running, seconds)

    def _start_some(self) -> None:
        now = time.monotonic()
        in_lane = Counter(running.lane for running in self._running.values())
        starting = Counter(
            job.name for job, (_, since) in self._running.items() if now - since < STARTING_SECONDS
        )
        for lane, waiting in list(self._lanes.items()):
            while waiting and in_lane[lane] < PER_LANE and _has_room(waiting[0].name, starting):
                if self._is_stopping or len(self._running) >= MAX_THREADS:
                    return
                job = waiting.popleft()
                in_lane[lane] += 1
                starting[job.name] += 1
                self._running[job] = _Running(lane, now)
                self._start_thread(partial(self._run, job))
                # To the back of the queue, so that lanes take turns.
                self._lanes[lane] = self._lanes.pop(lane)
            if not waiting:
                del self._lanes[lane]

    def _run(self, job: Job) -> None:
        is_done = False
        try:
            schedule.run(self._fleet, job, lambda: self._is_stopping or job.bot not in self._fleet.bots)
            is_done = True
        except MynahError as error:
            _log.error("%s", error, extra={"bot": job.bot})
        finally:
            with self._changed:
                del self._running[job]
                if not is_done:
                    self._resting[job] = time.monotonic() + REST_SECONDS
                self._changed.notify_all()
                self._start_some()


def _has_room(job: str, starting: Counter[str]) -> bool:
    """Only a post has a time to keep. Beside one, the other kinds share one place, so that none starves."""
    if job != "post" and starting["post"]:
        return starting.total() == starting["post"]
    return starting[job] < STARTING[job]
