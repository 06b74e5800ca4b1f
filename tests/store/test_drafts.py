"""Drafts, their deliveries, and the mentions that replies answer."""

from dataclasses import replace

import pytest
from sqlalchemy.exc import IntegrityError

from bot.models import Account, Parent
from tests.store.rows import ENVELOPE, MINUTE, NOW, add_draft, delivery, mention


@pytest.mark.parametrize(
    "envelope", [None, ENVELOPE, replace(ENVELOPE, parent=Parent("7"), notify=Account("x:1", "lee"))]
)
def test_a_draft_comes_back_as_it_was_stored(store, envelope):
    draft = add_draft(store, originals=[9, 2**40, 9], envelope=envelope, thread="5", approved=True)
    assert store.drafts.get(draft.id) == draft
    assert store.drafts.in_thread("5") == store.drafts.with_fingerprint(draft.fingerprint) == [draft]
    assert draft.addressee == ("mastodon:pat@example.social" if envelope == ENVELOPE else "")
    assert store.drafts.get(draft.id + 1) is None


def test_a_draft_that_changed_since_it_was_read_is_not_updated(store):
    draft = add_draft(store)
    assert store.drafts.update(draft, text="edited")
    assert not store.drafts.update(draft, state="released")
    edited = store.drafts.get(draft.id)
    assert store.drafts.update(edited, state="rejected")
    assert not store.drafts.update(edited, state="released")
    assert store.drafts.get(draft.id).state == "rejected"


def test_drafts_are_listed_by_state(store):
    for number, state in enumerate(["released", "ready", "rejected", "released", "waiting", "released"], 1):
        add_draft(store, str(number), state=state, originals=[number])
    add_draft(store, "7", kind="credit", state="released")
    assert [draft.id for draft in store.drafts.unreleased()] == [2, 5]
    assert [draft.id for draft in store.drafts.released(2)] == [6, 4]
    asked = [f"print of {number}" for number in range(10)]
    assert store.drafts.published_among(asked) == {f"print of {number}" for number in (1, 4, 6, 7)}
    assert len(store.drafts.fingerprints()) == 7
    assert store.drafts.recent_originals(3) == [4, 5, 6]


def test_erased_drafts_lose_their_text_and_still_bar_repeats(store):
    sent = add_draft(store, "sent", state="released", originals=[1, 2])
    waiting = add_draft(store, "waiting", state="waiting", originals=[2, 3])
    other = add_draft(store, "other", originals=[1, 3])
    store.drafts.erase_made_from([2])
    assert store.drafts.get(sent.id) == sent._replace(text="")
    assert store.drafts.get(waiting.id) == waiting._replace(text="", state="discarded")
    assert store.drafts.get(other.id) == other
    assert store.drafts.has_fingerprint(sent.fingerprint)
    assert not store.drafts.has_fingerprint(sent.fingerprint, besides=sent.id)


def test_a_draft_has_one_delivery_to_each_target(store):
    store.deliveries.add(delivery(1, "mastodon"))
    store.deliveries.add(delivery(1, "x"))
    with pytest.raises(IntegrityError):
        store.deliveries.add(delivery(1, "x"))
    sent = store.deliveries.update(delivery(1, "x"), state="sent", tried_at=NOW, ref="9")
    assert store.deliveries.of([1]) == [delivery(1, "mastodon"), sent]


def test_deliveries_with_work_left_are_open(store):
    states = ["sent", "recalled", "dropped", "unsure", "failed", "lapsed", "deleted", "queued"]
    for draft, state in reversed(list(enumerate(states, 1))):
        store.deliveries.add(delivery(draft, state=state))
    assert [row.state for row in store.deliveries.open()] == ["recalled", "unsure", "lapsed", "queued"]


def test_sent_posts_are_found_by_ref_and_link(store):
    assert store.deliveries.last_sent_at() is None
    sent = delivery(1, state="sent", tried_at=NOW, ref="1a3", url="https://example.social/@bot/1a3")
    store.deliveries.add(sent)
    store.deliveries.add(delivery(2, state="unsure", tried_at=NOW + MINUTE))
    assert store.deliveries.at("1a3") == store.deliveries.at_url(sent.url) == [sent]
    assert store.deliveries.ending_in("https://example.social/deck/@bot/1a3") == [sent]
    assert store.deliveries.ending_in("https://example.social/@bot/1_3") == []
    assert store.deliveries.at("") == store.deliveries.at_url("") == []
    assert store.deliveries.last_sent_at() == NOW


def test_mentions_wait_oldest_first_until_answered(store):
    late, early, elsewhere = mention("1", created_at=NOW + MINUTE), mention("2"), mention("2", network="x")
    for received in (late, early):
        store.inbox.add(received)
    assert store.inbox.waiting() == [early, late]
    store.inbox.add(elsewhere)
    store.inbox.set_state(early, "answered", NOW)
    answered = early._replace(state="answered", answered_at=NOW)
    assert store.inbox.waiting() == [elsewhere, late]
    assert store.inbox.get("mastodon", "2") == answered
    assert store.inbox.answered_in("5") == store.inbox.answered_since(NOW - MINUTE) == [answered]
    assert store.inbox.answered_since(NOW) == store.inbox.answered_in("6") == []


def test_old_mentions_are_pruned(store):
    store.inbox.add(mention("1", created_at=NOW - MINUTE))
    store.inbox.add(mention("2"))
    store.inbox.prune(NOW)
    assert store.inbox.waiting() == [mention("2")]
