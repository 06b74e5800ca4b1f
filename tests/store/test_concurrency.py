"""Transactions and locks, between threads and between processes."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from bot.store import Store
from bot.store.opening import open_database
from tests.store.rows import add_draft, add_posts, fill, rows_of, texts

# Only ever waited out by a test that fails.
PATIENCE = 60
_OPEN_STORE = """
import sys, pathlib
from bot.models import Post
from bot.store import Store
from bot.store.opening import open_database
store = Store(open_database(sys.argv[1], pathlib.Path(sys.argv[2])), "alice")
"""


@contextmanager
def process(url, folder, code):
    command = [sys.executable, "-u", "-c", _OPEN_STORE + code, url, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        try:
            yield child
        finally:
            child.kill()


def in_threads(count, work):
    start = threading.Barrier(count)

    def run(number):
        start.wait(PATIENCE)
        return work(number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count), timeout=PATIENCE))


def test_a_failed_transaction_leaves_nothing(database, store):
    with pytest.raises(KeyboardInterrupt), store.transaction():
        fill(store)
        assert len(texts(store)) == 2
        raise KeyboardInterrupt
    assert not any(rows_of(database, "alice").values())
    add_posts(store, "later")
    assert texts(store) == ["later"]


def test_others_read_the_old_state_until_the_commit(store):
    add_posts(store, "old")
    with store.transaction():
        add_posts(store, "new")
        assert in_threads(1, lambda _: texts(store)) == [["old"]]
    assert in_threads(1, lambda _: texts(store)) == [["old", "new"]]


def test_concurrent_writers_lose_and_double_nothing(database):
    def write(thread):
        store = Store(database, "alice")
        for turn in range(5):
            add_posts(store, f"shared {turn}", f"own {thread} {turn}")
            add_draft(store)
            store.counters.add({"turns": 1})
            with store.transaction():
                store.notes.put("turns", (store.notes.get("turns") or 0) + 1)

    in_threads(6, write)
    store = Store(database, "alice")
    assert len(set(texts(store))) == len(texts(store)) == store.sources.get("file:notes").posts == 35
    assert [draft.id for draft in store.drafts.unreleased()] == list(range(1, 31))
    assert store.counters.under("")["turns"] == store.notes.get("turns") == 30


def test_a_reader_of_the_journal_misses_no_concurrent_write(store):
    index, mark = {}, ""

    def catch_up():
        nonlocal mark
        backlog = store.originals.journal.since(mark)
        index.update((post.number, post.text) for post in store.originals.to_learn(*backlog[1:3]))
        for number in backlog.removed:
            index.pop(number, None)
        mark = backlog.mark

    def work(thread):
        for turn in range(10):
            if thread == 0:
                catch_up()
            else:
                add_posts(store, f"kept {thread} {turn}", removed := f"removed {thread} {turn}")
                store.originals.remove(list(store.originals.with_ids([removed]).values()))

    in_threads(4, work)
    catch_up()
    assert list(index.values()) == texts(store)
    assert len(index) == 30


def test_only_one_of_many_releases_a_draft(store):
    draft = add_draft(store)
    assert sum(in_threads(6, lambda _: store.drafts.update(draft, state="released"))) == 1


def test_a_lock_has_one_holder_at_a_time(store):
    def count(_):
        for _ in range(3):
            with store.lock("outbox"):
                store.notes.put("turns", (store.notes.get("turns") or 0) + 1)

    in_threads(4, count)
    assert store.notes.get("turns") == 12


def test_a_lock_holds_up_no_other_bot_purpose_or_write(database, store):
    def others(_):
        with store.lock("harvest"), Store(database, "bob").lock("outbox"):
            add_posts(store, "meanwhile")

    with store.lock("outbox"):
        in_threads(1, others)
        assert texts(store) == ["meanwhile"]


def test_a_failure_frees_the_lock_and_keeps_what_was_written_under_it(store):
    def read(_):
        with store.lock("outbox"):
            return texts(store)

    with pytest.raises(KeyError), store.lock("outbox"):
        add_posts(store, "recorded")
        raise KeyError
    assert in_threads(1, read) == [["recorded"]]


def test_a_killed_process_leaves_neither_its_lock_nor_half_a_transaction(url, tmp_path, store):
    code = """
with store.lock("outbox"), store.transaction():
    store.originals.add(1, [Post("half", "half")])
    print("holding")
    input()
"""

    def take_over():
        with store.lock("outbox"):
            add_posts(store, "whole")

    with ThreadPoolExecutor(1) as pool, process(url, tmp_path, code) as child:
        assert child.stdout.readline() == "holding\n"
        waiter = pool.submit(take_over)
        with pytest.raises(TimeoutError):
            waiter.result(0.2)
        child.kill()
        waiter.result(PATIENCE)
    assert texts(store) == ["whole"]


def test_processes_that_start_together_share_one_new_database(url, tmp_path):
    code = "for _ in range(10): store.counters.add({'turns': 1})"
    with process(url, tmp_path, code) as first, process(url, tmp_path, code) as second:
        assert (first.wait(PATIENCE), second.wait(PATIENCE)) == (0, 0)
    assert Store(open_database(url, tmp_path), "alice").counters.under("") == {"turns": 20}
