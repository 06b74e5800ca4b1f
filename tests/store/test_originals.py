from bot.models import Original, Post
from bot.store import journal
from bot.store.originals import Stored
from bot.store.scope import BATCH
from tests.store.rows import add_draft, add_posts, texts


def remove(store, *ids):
    store.originals.remove(list(store.originals.with_ids(ids).values()))


def test_a_post_comes_back_as_it_was_stored(store):
    text = 'it\'s 100% "true" \\ %s ? :name\n二行目 👩‍👩‍👧'
    store.originals.add(4, [Post("x:1", text, "1", "https://example.social/1", "unlisted")])
    stored = Stored(1, "x:1", 4, text, "1", "https://example.social/1", True)
    assert list(store.originals.all()) == [stored]
    assert store.originals.numbered([1, 2]) == {1: stored}
    assert store.originals.with_ids(["x:1", "X:1"]) == {"x:1": stored}
    assert store.originals.at_url("https://example.social/1") == store.originals.at_url("1") == [stored]
    assert list(store.originals.to_learn(0, 1)) == [Original(1, text, 4, True)]


def test_a_post_is_stored_and_counted_once(store):
    assert +add_posts(store, "a", "b", "a") == {"added": 2, "duplicate": 1}
    assert +add_posts(store, "b", "c") == {"added": 1, "duplicate": 1}
    assert +add_posts(store) == {}
    assert texts(store) == ["a", "b", "c"]
    assert store.sources.get("file:notes").posts == 3


def test_a_nul_in_an_id_or_link_does_not_stop_the_other_posts(store):
    odd = Post("a\0b", "odd", "1\0", "https://example.social/\0")
    assert store.originals.add(1, [odd, Post("c", "plain")])["added"] == 2
    assert store.originals.add(1, [odd])["duplicate"] == 1
    assert [post.text for post in store.originals.with_ids([odd.id]).values()] == ["odd"]


def test_a_number_is_never_used_again(store):
    add_posts(store, "a", "b")
    remove(store, "b")
    add_posts(store, "b")
    assert [(post.number, post.id) for post in store.originals.all()] == [(1, "a"), (3, "b")]


def test_removing_twice_counts_once(store):
    add_posts(store, "a", "b")
    first = list(store.originals.all())[:1]
    store.originals.remove(first)
    mark = store.originals.journal.mark()
    store.originals.remove(first)
    assert store.sources.get("file:notes").posts == 1
    assert store.originals.journal.mark() == mark


def test_barred_posts_stay_out_by_id_or_by_text(store):
    store.originals.bar(["gone"], ["two\nlines"])
    store.originals.bar(["gone"])
    posts = [Post("gone", "reworded"), Post("copy", "two  lines"), Post("kept", "gone")]
    assert +store.originals.add(1, posts) == {"added": 1, "forgotten": 2}
    assert texts(store) == ["gone"]


def test_unbarring_a_source_leaves_single_posts_barred(store):
    store.originals.bar(["single"])
    store.originals.bar(["single", "with its source"], source=1)
    store.originals.unbar(1)
    add_posts(store, "single", "with its source")
    assert texts(store) == ["with its source"]


def test_moved_posts_are_renumbered_and_drafts_follow_them(store):
    add_posts(store, "a", "b", source="export")
    add_posts(store, "c", source="account")
    draft = add_draft(store, originals=[2, 3])
    mark = store.originals.journal.mark()
    store.originals.move(1, 2)

    assert [source.posts for source in store.sources.all()] == [0, 3]
    numbers = [piece.original for piece in store.drafts.get(draft.id).pieces]
    assert [store.originals.numbered(numbers)[number].text for number in numbers] == ["b", "c"]
    backlog = store.originals.journal.since(mark)
    assert sorted(backlog.removed) == [1, 2]
    assert [post.text for post in store.originals.to_learn(backlog.after, backlog.last)] == ["a", "b"]


def test_only_posts_with_a_ref_are_checkable(store):
    store.originals.add(1, [Post(str(n), "text", ref="" if n == 3 else str(n)) for n in range(1, 7)])
    store.originals.add(2, [Post("other", "text", ref="9")])
    assert [post.ref for post in store.originals.checkable(1, after=1, limit=3)] == ["2", "4", "5"]
    assert [post.ref for post in store.originals.all(2)] == ["9"]


def test_more_posts_than_fit_in_one_query(store):
    ids = [str(number) for number in range(BATCH + 1)]
    store.originals.bar(["another"])
    assert add_posts(store, *ids)["added"] == len(ids)
    assert texts(store) == ids
    remove(store, *ids)
    assert texts(store) == []


def test_an_empty_journal_has_no_backlog(store):
    assert store.originals.journal.since("") == ("", 0, 0, [])


def test_the_journal_tells_what_changed_since_a_mark(store):
    log = store.originals.journal
    add_posts(store, "a", "b")
    mark = log.mark()
    add_posts(store, "a")
    assert log.since(mark) == (mark, 2, 2, [])
    add_posts(store, "c", "d")
    remove(store, "a")
    remove(store, "c")
    assert log.since(mark) == (log.mark(), 2, 4, [1, 3])
    assert log.since("") == (log.mark(), 0, 4, [])


def test_the_journal_disowns_marks_of_another_history(store):
    add_posts(store, "a")
    for mark in ("1:0000000000000000", "2:0000000000000000", "nonsense"):
        assert store.originals.journal.since(mark) is None


def test_the_journal_keeps_only_recent_changes(store, monkeypatch):
    monkeypatch.setattr(journal, "KEPT_CHANGES", 2)
    marks = []
    for text in "abc":
        add_posts(store, text)
        marks.append(store.originals.journal.mark())
    assert store.originals.journal.since(marks[0]) is None
    assert store.originals.journal.since(marks[1]) == (marks[2], 2, 3, [])
