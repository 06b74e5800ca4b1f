"""Sources, notes, counters and the agenda."""

from datetime import timedelta, timezone

from bot.models import Address
from bot.store import Store
from bot.store.agenda import due_jobs
from tests.store.rows import ADDRESS, MINUTE, NOW


def test_a_source_is_made_once(store):
    first = store.sources.ensure("x:1", "alice")
    second = store.sources.ensure("x:2")
    assert store.sources.ensure("x:1", "renamed") == first
    assert store.sources.all() == [first, second]
    assert (first.name, first.posts, first.address, first.cursor) == ("alice", 0, None, None)
    assert store.sources.get("x:3") is None


def test_a_source_keeps_its_address_and_cursor(store):
    cursor = {"newest": "9", "gaps": [{"token": None}], "walked_at": 1.5}
    source = store.sources.update(store.sources.ensure("a"), address=ADDRESS, cursor=cursor, profiled_at=NOW)
    assert store.sources.at(ADDRESS) == source
    assert store.sources.at(Address("x", "alice")) is None
    assert store.sources.update(source, cursor=None) == store.sources.get("a")


def test_a_profile_may_claim_billions_of_posts(store):
    store.sources.update(store.sources.ensure("a"), claimed=2**40)
    assert store.sources.get("a").claimed == 2**40


def test_notes_hold_any_json(store):
    for value in ["text", "12", "", 0, 12, 1.5, 1772366400.25, False, [], {"words": ["é", "\0", None]}]:
        store.notes.put("key", value)
        assert repr(store.notes.get("key")) == repr(value)
    store.notes.drop("key")
    store.notes.drop("key")
    assert store.notes.get("key") is None


def test_a_prefix_is_not_a_pattern(store):
    for key in ("a_%:one", "ab%:two", "a_c:three"):
        store.notes.put(key, 1)
        store.counters.add({key: 1})
    assert store.notes.under("a_%:") == store.counters.under("a_%:") == {"one": 1}


def test_counters_add_up(store):
    store.counters.add({"n:reads": 2**40, "n:posts": 1})
    store.counters.add({"n:reads": -5})
    assert store.counters.under("n:") == {"reads": 2**40 - 5, "posts": 1}


def test_times_keep_their_instant_whatever_their_zone(store):
    store.agenda.wake(["post"], NOW.astimezone(timezone(timedelta(hours=9))))
    assert store.agenda.all()["post"].due_at == NOW


def test_a_finished_job_is_due_again_at_its_next_time(store, database):
    store.agenda.wake(["post"], NOW)
    store.agenda.finish(store.agenda.all()["post"], NOW, NOW + 5 * MINUTE)
    assert store.agenda.all()["post"].ran_at == NOW
    for minutes, is_due in {4: False, 5: True}.items():
        assert store.agenda.all()["post"].is_due(NOW + minutes * MINUTE) == is_due
        assert due_jobs(database, NOW + minutes * MINUTE) == [("alice", "post")] * is_due


def test_a_job_woken_while_it_runs_stays_due(store):
    store.agenda.wake(["post"], NOW)
    running = store.agenda.all()["post"]
    store.agenda.wake(["post"], NOW)
    store.agenda.finish(running, NOW, NOW + 60 * MINUTE)
    assert store.agenda.all()["post"].is_due(NOW)


def test_a_clock_set_back_makes_jobs_due(store, database):
    store.agenda.wake(["post"], NOW)
    assert store.agenda.all()["post"].is_due(NOW - 60 * MINUTE)
    assert due_jobs(database, NOW - 60 * MINUTE) == [("alice", "post")]
    assert due_jobs(database, NOW - MINUTE / 2) == []


def test_due_jobs_come_longest_waiting_first(store, database):
    store.agenda.wake(["post"], NOW)
    Store(database, "bob").agenda.wake(["harvest"], NOW - MINUTE)
    assert due_jobs(database, NOW) == [("bob", "harvest"), ("alice", "post")]
