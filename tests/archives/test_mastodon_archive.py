import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.errors import BadExport
from tests.archives.builders import (
    ACTOR,
    PUBLIC,
    folder,
    outbox,
    read,
    seeded,
    tarred,
    texts,
    toot,
    write,
    zipped,
)

FOLLOWERS = f"{ACTOR}/followers"
ITEMS = [
    toot(1, "<p>soup today</p>"),
    toot(2, "<p>quietly</p>", to=[FOLLOWERS], cc=["as:Public"], inReplyTo=f"{ACTOR}/statuses/1"),
    toot(3, "<p>spare key under gnome</p>", to=[FOLLOWERS]),
    toot(4, "<p>gnome, just for you</p>", to=["https://social.example/users/pat"]),
    toot(5, "<p>gnome, for this server \N{EYE}</p>"),
    toot(6, "<p>the butler left</p>", summary="film ending"),
    toot(7, "<p>not mine</p>", attributedTo="https://social.example/users/pat"),
    {
        "id": f"{ACTOR}/statuses/10/activity",
        "type": "Announce",
        "to": [PUBLIC],
        "object": "https://b.example/1",
    },
]
ARCHIVE = {
    "media_attachments/1.png": b"\x89PNG",
    "outbox.json": outbox(ITEMS),
    "likes.json": outbox(["https://b.example/2"]),
    "bookmarks.json": outbox([]),
    "actor.json": json.dumps({"id": ACTOR, "preferredUsername": "Wren"}),
}


@pytest.mark.parametrize("pack", [zipped, tarred, folder])
def test_each_item_is_classified_and_private_words_are_dropped(tmp_path, pack):
    export, posts = read(pack(tmp_path / "download", ARCHIVE))
    assert (export.source, export.network, export.newest) == (
        "mastodon:wren@social.example",
        "mastodon",
        "10",
    )
    assert [post.visibility for post in posts] == ["public", "unlisted", *["private"] * 3, *["public"] * 3]
    assert [post.text for post in posts if post.text] == ["soup today", "quietly", "the butler left"]
    assert (posts[0].id, posts[0].ref) == (f"{ACTOR}/statuses/1", "1")
    assert posts[1].is_reply and posts[5].has_warning and posts[7].is_repost
    assert posts[6].withheld == "other_author"


def test_a_renamed_outbox_names_its_owner_despite_a_strangers_actor_file(tmp_path):
    write(
        tmp_path / "actor.json", json.dumps({"id": "https://b.example/users/pat", "preferredUsername": "pat"})
    )
    assert read(write(tmp_path / "saved.txt", outbox(ITEMS)))[0].source == "mastodon:wren@social.example"


def test_a_numbered_account_is_named_by_its_actor_file(tmp_path):
    numbered = "https://social.example/ap/users/116"
    files = {name: ARCHIVE[name].replace(ACTOR, numbered) for name in ("outbox.json", "actor.json")}
    assert read(folder(tmp_path, files) / "outbox.json")[0].handle == "@wren@social.example"


def test_an_outbox_too_large_to_keep_is_found_again_in_a_tar(tmp_path):
    large = outbox([toot(1, "<p>first</p>", padding=list(range(200_000))), toot(2, "<p>last</p>")])
    assert texts(tarred(tmp_path / "a.tar.gz", {**ARCHIVE, "outbox.json": large})) == ["first", "last"]


def test_an_empty_account_has_no_posts(tmp_path):
    assert read(zipped(tmp_path / "a.zip", {**ARCHIVE, "outbox.json": outbox([])}))[1] == []


def test_likes_are_not_posts(tmp_path):
    with pytest.raises(BadExport, match=r"outbox\.json"):
        read(write(tmp_path / "likes.json", ARCHIVE["likes.json"]))


def test_notes_taken_out_of_an_outbox_keep_their_audience(tmp_path):
    notes = [{**item["object"], "attributedTo": ACTOR} for item in ITEMS[:4]]
    assert texts(write(tmp_path / "notes.json", json.dumps(notes))) == ["soup today", "quietly"]


addresses = st.lists(st.sampled_from([PUBLIC, "Public", FOLLOWERS, f"{ACTOR}#Public", "public"]), max_size=2)


@seeded
@given(addresses, addresses)
def test_only_a_post_addressed_to_everyone_keeps_its_text(tmp_path, to, cc):
    path = write(tmp_path / "outbox.json", outbox([toot(1, "<p>gnome</p>", to, cc)]))
    assert bool(texts(path)) == bool({PUBLIC, "Public"} & {*to, *cc})
