"""Runs the jobs that the scheduler has queued in PostgreSQL."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Status
from psycopg import OperationalError

from bot.app import schedule
from bot.app.caches import SWEEP_SECONDS, CacheSweeper
from bot.app.fleet import Fleet
from bot.app.schedule import Job
from bot.app.wiring import open_bot
from bot.errors import MynahError
from bot.service.guard import Guard
from bot.service.queue import HEARTBEAT_SECONDS, QUEUES, STALLED_SECONDS, TASK, Queue, reason_of
from bot.service.scheduler import CONFIG_SECONDS, STOP_SECONDS

# After a job that could not even store its failure, or the loss of the database.
REST_SECONDS = 5
# Procrastinate announces a new job, but not that the lock which one waits for is free.
POLL_SECONDS = 0.2

_log = logging.getLogger("mynah")


class Worker:
    def __init__(self, fleet: Fleet, url: str, queue: Queue, jobs_at_once: int) -> None:
        """It leaves alone the bots whose database is not the one at `url`."""
        self._fleet = fleet
        self._url = url
        self._sweeper = CacheSweeper()
        self._app = queue.new_app()
        self._app.task(name=TASK)(self._take)
        self._jobs_at_once = jobs_at_once
        self._threads = ThreadPoolExecutor(jobs_at_once * len(QUEUES))
        self._running: set[Job] = set()
        self._stop = threading.Event()

    def run(self, stop: threading.Event) -> bool:
        """Works until told to stop. False if a job was still running when the time to stop ran out."""
        self._stop = stop
        # They report each lost connection several times over, with tracebacks.
        for library in ("procrastinate", "psycopg"):
            logging.getLogger(library).setLevel(logging.CRITICAL)
        for duty, seconds in {self._follow_config: CONFIG_SECONDS, self._sweep: SWEEP_SECONDS}.items():
            threading.Thread(target=self._repeat, args=(duty, seconds), daemon=True).start()
        # On a thread of its own, since Procrastinate cannot stop quickly while the database is away.
        work = ThreadPoolExecutor(1).submit(asyncio.run, self._work_until_stopped())
        stop.wait()
        try:
            work.result(STOP_SECONDS + 1)
        except TimeoutError:
            return False
        return not self._running

    def _repeat(self, duty: Callable[[], None], seconds: float) -> None:
        guard = Guard()
        while not self._stop.wait(seconds):
            guard.attempt(duty)

    def _follow_config(self) -> None:
        # The scheduler may have seen the change first, and this worker answered it by the old settings.
        for name in self._fleet.refresh():
            if (settings := self._fleet.bots[name]).database_url == self._url:
                schedule.enrol(open_bot(settings, eager=False))

    def _sweep(self) -> None:
        for group in self._fleet.groups:
            if group.url == self._url:
                self._sweeper.sweep(group)

    async def _work_until_stopped(self) -> None:
        stopped = asyncio.create_task(asyncio.to_thread(self._stop.wait))
        try:
            while not self._stop.is_set():
                try:
                    await self._work(stopped)
                except (ConnectorException, OperationalError) as error:
                    _log.error("Lost the queue: %s. Trying again.", reason_of(error))
                await asyncio.wait([stopped], timeout=REST_SECONDS)
        finally:
            self._stop.set()

    async def _work(self, stopped: asyncio.Task[object]) -> None:
        """Until the stop, or until any part loses the database."""
        async with self._app.open_async():
            parts = [
                asyncio.create_task(part) for part in (self._free_stalled_jobs(), *map(self._consume, QUEUES))
            ]
            _log.info("Waiting for jobs.")
            ended, _ = await asyncio.wait([stopped, *parts], return_when=asyncio.FIRST_COMPLETED)
            # Procrastinate takes this as the word to let its jobs finish.
            for part in parts:
                part.cancel()
            await asyncio.gather(*parts, return_exceptions=True)
            for finished in ended:
                finished.result()

    async def _consume(self, queue: str) -> None:
        await self._app.run_worker_async(
            queues=[queue],
            concurrency=self._jobs_at_once,
            delete_jobs="always",
            fetch_job_polling_interval=POLL_SECONDS,
            update_heartbeat_interval=HEARTBEAT_SECONDS,
            stalled_worker_timeout=STALLED_SECONDS,
            shutdown_graceful_timeout=STOP_SECONDS,
            install_signal_handlers=False,
        )

    async def _free_stalled_jobs(self) -> None:
        """Deletes dead workers' jobs, and with them their locks. They are still due, so they come again."""
        manager = self._app.job_manager
        while True:
            for job in await manager.get_stalled_jobs(seconds_since_heartbeat=STALLED_SECONDS):
                # Another worker may have been quicker.
                with suppress(ConnectorException):
                    await manager.finish_job(job, Status.FAILED, delete_job=True)
                    _log.warning("The worker that ran %s has died. It will run again.", job.queueing_lock)
            await asyncio.sleep(HEARTBEAT_SECONDS)

    async def _take(self, bot: str, name: str) -> None:
        # Not left to Procrastinate's threads, for which it would wait without limit at a stop.
        await asyncio.get_running_loop().run_in_executor(self._threads, self._run, Job(bot, name))

    def _run(self, job: Job) -> None:
        self._running.add(job)
        try:
            if job.bot not in self._fleet.bots:
                # Its file may be newer than this worker's last look at the folder.
                self._stop.wait(CONFIG_SECONDS + 1)
            _log.debug("Running the %s job.", job.name, extra={"bot": job.bot})
            schedule.run(self._fleet, job, lambda: self._stop.is_set() or job.bot not in self._fleet.bots)
        except Exception as error:
            is_expected = isinstance(error, MynahError)
            _log.error("%s", error, exc_info=not is_expected, extra={"bot": job.bot})
            # It is still due, and would come straight back.
            self._stop.wait(REST_SECONDS)
        finally:
            self._running.discard(job)
