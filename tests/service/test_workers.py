"""More than one machine: a real PostgreSQL, a real scheduler and real workers."""

import os
import socket
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

from bot.app import health, learning, posting, status
from bot.app.schedule import Job
from bot.jobs.learn import learn
from bot.settings import Settings
from bot.store.opening import open_database
from tests.fakes.mastodon import FakeMastodon
from tests.fakes.server import Fault, Reply
from tests.servers.databases import empty_database, execute, refusing_connections
from tests.service.cluster import PATIENCE, SAMPLE, Cluster

pytestmark = pytest.mark.postgres

LOCK_HOLDERS = """SELECT application_name FROM pg_locks JOIN pg_stat_activity USING (pid)
                  WHERE locktype = 'advisory' AND granted AND datname = current_database()"""


class HaltingMastodon(FakeMastodon):
    """Stops in the middle of one request until told to go on. It ignores idempotency keys."""

    def __init__(self):
        super().__init__("gotosocial")
        self.halt_on = ""
        self.carries_it_out = True
        self.halted, self.go_on = threading.Event(), threading.Event()

    def handle(self, request, run_route):
        if not self.halt_on or not str(request).startswith(self.halt_on) or self.halted.is_set():
            return run_route()
        self.halted_request = request
        reply = run_route() if self.carries_it_out else Reply({}, 503)
        self.halted.set()
        self.go_on.wait(PATIENCE)
        return reply

    def close(self):
        self.go_on.set()
        super().close()


@pytest.fixture
def cluster(tmp_path):
    with empty_database() as url, closing(Cluster(tmp_path, url)) as cluster:
        yield cluster


@pytest.fixture
def halting():
    with HaltingMastodon() as fake:
        yield fake


def wait_for_more_posts(cluster, fake, count=2):
    wanted = len(fake.published()) + count
    cluster.wait_for(lambda: len(fake.published()) >= wanted)


def assert_each_post_went_out_once(cluster, name, fake):
    bot = cluster.bot(name)
    posting.set_paused(bot, True)
    with bot.store.lock("outbox"):
        drafts = bot.store.drafts.released(1000)[::-1]
        assert [post.text for post in fake.published()] == [draft.text for draft in drafts]
        deliveries = bot.store.deliveries.of([draft.id for draft in drafts])
        assert [(row.state, row.ref) for row in deliveries] == [("sent", p.ref) for p in fake.published()]


@pytest.mark.parametrize("server_has_it", [True, False])
def test_a_worker_killed_in_mid_send_loses_and_doubles_no_post(cluster, halting, server_has_it):
    cluster.add_bot("alice", halting)
    cluster.start_all(["one", "two", "three"])
    wait_for_more_posts(cluster, halting)

    halting.carries_it_out, halting.halt_on = server_has_it, "POST /api/v1/statuses"
    cluster.wait_for(lambda: halting.halted.is_set() and len(cluster.sql(LOCK_HOLDERS)) == 1)
    [sender] = cluster.sql(LOCK_HOLDERS)
    cluster.processes[sender].kill()
    cluster.processes[sender].wait()
    assert [row.state for row in cluster.bot("alice").store.deliveries.open()] == ["unsure"]
    halting.go_on.set()

    wait_for_more_posts(cluster, halting, 3)
    assert_each_post_went_out_once(cluster, "alice", halting)
    assert [post.text for post in halting.published()].count(halting.halted_request.data["status"]) == 1
    assert cluster.sql("SELECT id FROM procrastinate_jobs WHERE status NOT IN ('todo', 'doing')") == []


def test_a_hanging_harvest_delays_no_post_and_no_stop(cluster, halting, start_fake):
    target = start_fake("mastodon")
    halting.allows_anonymous, halting.halt_on = True, "GET /api/v1/accounts/lookup"
    halting.add_account("alice")
    cluster.add_bot("alice", target, sources=halting.source("alice"))
    cluster.start_all(["one"], "--jobs", "1")
    cluster.wait_for(halting.halted.is_set)

    wait_for_more_posts(cluster, target, 3)
    assert cluster.sql("SELECT status FROM procrastinate_jobs WHERE queueing_lock = 'alice/harvest'") == [
        "doing"
    ]
    assert cluster.stop("one") == 0
    assert cluster.sql("SELECT id FROM procrastinate_jobs WHERE status <> 'todo'") == []
    assert_each_post_went_out_once(cluster, "alice", target)


def test_the_bots_of_a_hanging_server_leave_places_for_the_others(cluster, start_fake):
    hanging, good = start_fake("mastodon"), start_fake("mastodon")
    hanging.fail_randomly(1, faults=[Fault.HANG])
    for number in range(6):
        cluster.add_bot(f"stuck{number}", hanging)
    cluster.start_all(["one"])
    cluster.wait_for(lambda: hanging.request_count >= 2)

    cluster.add_bot("alice", good)
    wait_for_more_posts(cluster, good, 3)
    assert "did not answer" not in cluster.log("one")


def test_a_database_that_hangs_or_goes_away_holds_up_only_its_own_bots(cluster, start_fake):
    import psycopg

    shared, local, late = (start_fake("mastodon") for _ in range(3))
    cluster.add_bot("alice", shared)
    cluster.add_bot("carol", local, database_url=f"sqlite:///{cluster.folder}/carol.db")
    cluster.start_all(["one"])
    wait_for_more_posts(cluster, shared)

    with psycopg.connect(cluster.url.replace("+psycopg", "")) as blocker:
        blocker.execute("LOCK TABLE bots")
        cluster.wait_for(lambda: "The database of alice does not answer" in cluster.log("scheduler"))
        cluster.add_bot("dave", late, database_url=f"sqlite:///{cluster.folder}/dave.db")
        wait_for_more_posts(cluster, late)
        wait_for_more_posts(cluster, local)
        assert health.problem(cluster.folder / "scheduler") == ""
    wait_for_more_posts(cluster, shared)

    with refusing_connections(cluster.url):
        cluster.wait_for(lambda: "not currently accepting connections" in cluster.log("scheduler"))
        wait_for_more_posts(cluster, local, 3)
    wait_for_more_posts(cluster, shared)


def test_a_database_that_never_answers_delays_no_start_and_no_stop(cluster, start_fake):
    fake = start_fake("mastodon")
    cluster.add_bot("bob", fake)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"postgresql://test@127.0.0.1:{mute.getsockname()[1]}/mynah"
        (cluster.folder / "config/alice.env").write_text(f"MYNAH_DATABASE_URL={url}")
        cluster.start_all(["one"], "--bot", "bob")
        wait_for_more_posts(cluster, fake)
        assert "timeout" not in cluster.log("scheduler") + cluster.log("one")
        assert (cluster.stop("one"), cluster.stop("scheduler")) == (0, 0)


def test_sigterm_lets_a_send_finish_and_then_health_misses_the_worker(cluster, halting):
    halting.halt_on = "POST /api/v1/statuses"
    cluster.add_bot("alice", halting)
    cluster.start_all(["one"])
    cluster.wait_for(lambda: halting.halted.is_set() and not health.problem(cluster.folder / "scheduler"))

    cluster.processes["one"].terminate()
    cluster.wait_for(lambda: len(cluster.sql("SELECT id FROM procrastinate_workers")) < 2)
    halting.go_on.set()
    assert cluster.processes["one"].wait(PATIENCE) == 0
    assert "ERROR" not in cluster.log("one")

    cluster.wait_for(lambda: "No worker is running" in health.problem(cluster.folder / "scheduler"))
    assert "mynah worker" in " ".join(status.status(cluster.bot("alice", "scheduler")).why_not_posting)
    assert len(halting.published()) == 1
    assert_each_post_went_out_once(cluster, "alice", halting)


def test_workers_follow_the_config_folder_and_outlast_lost_connections(cluster, start_fake):
    first, second, local = (start_fake("mastodon") for _ in range(3))
    cluster.start_all(["one", "two"])
    cluster.add_bot("alice", first)
    cluster.add_bot("bob", second)
    cluster.add_bot("carol", local, database_url=f"sqlite:///{cluster.folder}/carol.db")
    for fake in (first, second, local):
        wait_for_more_posts(cluster, fake)
    assert "[carol] Sent" in cluster.log("scheduler")
    assert "[alice] Sent" not in cluster.log("scheduler")

    cluster.sql(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name IN"
        " ('scheduler', 'one', 'two') AND datname = current_database()"
    )
    for name, fake in {"alice": first, "bob": second}.items():
        wait_for_more_posts(cluster, fake, 8)
        assert_each_post_went_out_once(cluster, name, fake)


def test_forgotten_text_leaves_the_index_of_every_machine(cluster, start_fake):
    machines = ["scheduler", "one", "two", "late"]

    def holders():
        def holds(path):
            try:
                return path.is_file() and b"zeppelin" in path.read_bytes()
            except FileNotFoundError:
                # Replaced meanwhile, by a file that has not been looked at.
                return True

        return [name for name in machines if any(map(holds, (cluster.folder / name).glob("index/*/*")))]

    cluster.add_bot("alice", start_fake("mastodon"), post_every="3h")
    bot = cluster.bot("alice")
    (cluster.folder / "more.txt").write_text(f"{SAMPLE[0]} A zeppelin went by.")
    learning.import_exports(bot, [cluster.folder / "more.txt"], learning.ImportOptions())
    for machine in machines:
        learn(cluster.bot("alice", machine))
    cluster.start_all(["one", "two"])
    assert holders() == machines

    learning.forget(bot, learning.posts_matching(bot, "zeppelin"))
    cluster.wait_for(lambda: holders() == ["late"])
    cluster.start("late", "worker")
    cluster.wait_for(lambda: holders() == [])


def test_an_older_queue_is_migrated_and_holds_each_job_once(cluster):
    from procrastinate.schema import SchemaManager

    from bot.service.queue import Queue

    scripts = sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))
    older = [script for script in scripts if script.name < "03.01"]
    for script in older:
        execute(cluster.url, script.read_text())
    execute(cluster.url, f"COMMENT ON TABLE procrastinate_jobs IS '{older[-1].name}'")

    for _ in range(2):
        queue = Queue(open_database(cluster.url, cluster.folder))
        queue.add([Job("alice", "post"), Job("alice", "harvest")], {"alice": Settings()})
    assert cluster.sql("SELECT args ->> 'name' FROM procrastinate_jobs ORDER BY id") == ["post", "harvest"]
    assert queue.count_workers() == 0


@pytest.mark.parametrize(
    ("command", "missing", "url", "advice"),
    [
        ("worker", "psycopg", None, "pip install '.[postgres]'"),
        ("worker", "procrastinate", None, "pip install '.[postgres]'"),
        ("run", "procrastinate", None, "pip install '.[postgres]'"),
        ("worker", "procrastinate", "", "Workers need PostgreSQL: set MYNAH_DATABASE_URL"),
    ],
)
def test_what_is_missing_is_named(cluster, command, missing, url, advice):
    code = f"import sys; sys.modules['{missing}'] = None; from bot.cli import main; main()"
    environ = os.environ | cluster.environ("one") | ({} if url is None else {"MYNAH_DATABASE_URL": url})
    done = subprocess.run(
        [sys.executable, "-c", code, command], env=environ, capture_output=True, text=True, timeout=PATIENCE
    )
    assert done.returncode == 2
    assert advice in done.stderr
