"""Bots share tables, and their ids and numbers collide. None may see or change another's rows."""

from bot.store import Store, posts_by_bot, rename_bot
from bot.store.journal import latest_changes
from tests.store.rows import (
    ADDRESS,
    HERON,
    KETTLE,
    MINUTE,
    NOW,
    add_posts,
    delivery,
    fill,
    mention,
    rows_of,
    texts,
)


def test_a_bot_sees_nothing_of_another(database, store):
    fill(Store(database, "bob"))
    assert all(rows_of(database, "bob").values())
    found = [
        texts(store),
        store.originals.with_ids(["one"]),
        store.originals.numbered([1]),
        store.originals.at_url("1"),
        store.originals.checkable(1, 0, 10),
        list(store.originals.to_learn(0, 10)),
        store.originals.journal.mark(),
        store.sources.all(),
        store.sources.at(ADDRESS),
        store.drafts.get(1),
        store.drafts.unreleased(),
        store.drafts.released(10),
        store.drafts.fingerprints(),
        store.drafts.recent_originals(10),
        store.deliveries.of([1]),
        store.deliveries.at("9"),
        store.deliveries.last_sent_at(),
        store.inbox.waiting(),
        store.notes.under(""),
        store.counters.under(""),
        store.agenda.all(),
    ]
    assert not any(found), found
    assert add_posts(store, "one", "three")["added"] == 2


def test_a_bot_changes_nothing_of_another(database, store):
    fill(Store(database, "bob"))
    before = rows_of(database, "bob")

    fill(store)
    store.drafts.update(store.drafts.get(2), state="rejected")
    store.drafts.erase_made_from([1, 2])
    store.originals.move(1, store.sources.ensure("another").number)
    store.originals.remove(list(store.originals.all()))
    store.originals.unbar(0)
    store.sources.update(store.sources.at(ADDRESS), erased="forgotten")
    store.deliveries.update(delivery(), state="deleted")
    store.inbox.set_state(mention(), "ignored")
    store.inbox.prune(NOW + MINUTE)
    store.notes.drop("banned")
    store.agenda.finish(store.agenda.all()["post"], NOW, NOW + MINUTE)

    assert rows_of(database, "bob") == before


def test_names_that_differ_in_case_are_different_bots(database, store):
    add_posts(store, "a", "b")
    add_posts(store, "c", source="file:more")
    add_posts(Store(database, "Alice"), "a")
    Store(database, "empty")
    assert posts_by_bot(database) == {"alice": 3, "Alice": 1}
    assert latest_changes(database) == {"alice": 2, "Alice": 1, "empty": 0}


def test_a_renamed_bot_keeps_its_rows(database, store):
    fill(store)
    Store(database, "bob").notes.put("kept", True)
    rename_bot(database, "alice", "bob")
    assert texts(Store(database, "bob")) == [KETTLE, HERON]
    assert Store(database, "alice").notes.under("") == {"kept": True}
