import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.errors import BadExport
from tests.archives.builders import DID, Repository, car, read, seeded, texts, write, zipped

POSTS = "app.bsky.feed.post"
RECORDS = {
    "app.bsky.feed.like/3a": {"subject": {}},
    f"{POSTS}/3a": {"text": "soup today"},
    f"{POSTS}/3b": {"text": "yes", "reply": {"parent": {}}},
    "app.bsky.feed.repost/3c": {"subject": {}},
}


def test_only_current_posts_and_reposts_are_read(tmp_path):
    data = car(RECORDS, stale={f"{POSTS}/3z": {"text": "buy glitter coins"}})
    for path in write(tmp_path / "repo", data), zipped(tmp_path / "repo.zip", {"repo.car": data}):
        export, posts = read(path)
        assert (export.source, export.network, export.newest) == (f"bluesky:{DID}", "bluesky", "3b")
        assert [(post.text, post.is_reply, post.is_repost) for post in posts] == [
            ("soup today", False, False),
            ("yes", True, False),
            ("", False, True),
        ]


def test_an_altered_block_is_refused(tmp_path):
    with pytest.raises(BadExport, match="damaged"):
        read(write(tmp_path / "repo.car", car(RECORDS).replace(b"soup", b"soap")))


@pytest.mark.parametrize(("levels", "cause"), [(60, "damaged"), (200, "nested")])
def test_a_tree_that_doubles_at_every_level_is_refused(tmp_path, levels, cause):
    repository = Repository()
    record, node = repository.add({"text": "again"}), None
    for _ in range(levels):
        node = repository.add({"l": node, "e": [{"p": 0, "k": b"a/b", "v": record, "t": node}]})
    with pytest.raises(BadExport, match=cause):
        read(write(tmp_path / "repo.car", repository.car(node)))


@seeded
@given(st.dictionaries(st.text("234abc", min_size=1), st.text(min_size=1)))
def test_any_repository_comes_back_in_order(tmp_path, wanted):
    data = car({f"{POSTS}/{rkey}": {"text": text} for rkey, text in wanted.items()})
    assert texts(write(tmp_path / "repo.car", data)) == [wanted[rkey] for rkey in sorted(wanted)]
