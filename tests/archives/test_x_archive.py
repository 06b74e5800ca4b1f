import json
from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.errors import BadExport
from tests.archives.builders import folder, read, script, seeded, tarred, texts, tweet, write, zipped

CIRCLE_DAYS = "Wed Mar 01 10:00:00 +0000 2023"
ARCHIVE = {
    "data/account.js": script("account", [{"account": {"accountId": "7", "username": "wren"}}]),
    "data/tweets.js": script("tweets", [tweet(9, "tea &amp; toast"), tweet(100, "RT @pat: not mine")]),
    "data/tweets-part1.js": script("tweets", [tweet(11, "@pat yes", in_reply_to_status_id_str="5")], 1),
    "data/direct-messages.js": script("direct_messages", [{"text": "spare key under gnome"}]),
    "data/tweets_media/9.jpg": b"\xff\xd8\xff",
}


@pytest.mark.parametrize("pack", [zipped, tarred, folder])
@pytest.mark.parametrize("top", ["", "twitter-2024/"])
def test_every_part_is_read_however_it_is_packed(tmp_path, pack, top):
    export, posts = read(pack(tmp_path / "download", {top + name: data for name, data in ARCHIVE.items()}))
    assert (export.source, export.handle, export.network, export.newest) == ("x:7", "@wren", "x", "100")
    assert {(post.id, post.text, post.is_repost, post.is_reply) for post in posts} == {
        ("x:9", "tea & toast", False, False),
        ("x:100", "RT @pat: not mine", True, False),
        ("x:11", "@pat yes", False, True),
    }


def test_one_part_knows_its_owner_but_is_not_a_whole_history(tmp_path):
    export, posts = read(folder(tmp_path, ARCHIVE) / "data/tweets.js")
    assert (export.source, export.network, export.newest, len(posts)) == ("x:7", "", "", 2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_direct_messages_never_pass_for_text(tmp_path, encoding):
    path = write(tmp_path / "messages.txt", ARCHIVE["data/direct-messages.js"].encode(encoding))
    with pytest.raises(BadExport, match="without the posts"):
        read(path, format="text")


@pytest.mark.parametrize("picked", ["", "tweets.js"])
def test_deleted_and_circle_posts_are_withheld(tmp_path, picked):
    files = {
        "tweets.js": script("tweets", [tweet(1, "kept"), tweet(2, "gone"), tweet(3, "friends only")]),
        "deleted-tweets.js": script("deleted_tweets", [tweet(2, "gone")]),
        "twitter-circle-tweet.js": script("twitter_circle_tweet", [tweet(3, "friends only")]),
    }
    _, posts = read(folder(tmp_path, files) / picked, never_used_circle=True)
    assert [(post.text, post.withheld) for post in posts] == [("kept", ""), ("", "deleted"), ("", "circle")]


def test_the_circle_period_needs_evidence_of_being_public(tmp_path):
    items = [
        tweet(3, "its end", CIRCLE_DAYS, in_reply_to_status_id_str="2"),
        tweet(2, "its middle", CIRCLE_DAYS, in_reply_to_status_id_str="1"),
        tweet(1, "a retweeted thread", CIRCLE_DAYS, retweet_count="2"),
        tweet(4, "only liked", CIRCLE_DAYS, retweet_count="0", favorite_count="9"),
        tweet(5, "under that", CIRCLE_DAYS, in_reply_to_status_id_str="4"),
        tweet(6, "@pat in your circle", CIRCLE_DAYS, in_reply_to_status_id_str="77"),
        tweet(7, "before", "Sun Jul 31 23:59:59 +0000 2022"),
        tweet(8, "after", "Fri Dec 01 00:00:00 +0000 2023"),
    ]
    path = write(tmp_path / "tweets.js", script("tweets", items))
    assert {post.ref for post in read(path)[1] if post.withheld == "maybe_circle"} == {"4", "5", "6"}
    assert len(texts(path)) == 5
    assert len(texts(path, never_used_circle=True)) == 8


def test_an_edited_post_has_its_first_id_and_its_latest_text(tmp_path):
    history = {"editTweetIds": ["1", "2"]}
    items = [
        tweet(2, "the kettle", edit_info={"edit": {"initialTweetId": "1", "editControlInitial": history}}),
        tweet(1, "teh kettle", edit_info={"initial": history}),
    ]
    latest, first = read(write(tmp_path / "tweets.js", script("tweets", items)))[1]
    assert (latest.id, latest.ref, latest.text) == ("x:1", "2", "the kettle")
    assert first.withheld == "superseded"


def test_long_posts_of_one_thread_each_get_their_own_text(tmp_path):
    wholes = ["second part & all the rest", "first part of a long story"]
    notes = [
        {"noteTweet": {"createdAt": "2020-05-14T01:38:57.000Z", "core": {"text": text}}} for text in wholes
    ]
    items = [
        tweet(1, "first part of… https://t.co/a"),
        tweet(2, "@pat second part &amp; all…"),
        tweet(3, "bye"),
    ]
    files = {"tweets.js": script("tweets", items), "note-tweet.js": script("note_tweet", notes)}
    assert texts(folder(tmp_path, files)) == [wholes[1], wholes[0], "bye"]


OLD_CSV = "tweet_id,in_reply_to_status_id,retweeted_status_id,timestamp,text\n1,,,2012-01-01,hello\n"
OLD_OWNER = {"data/js/user_details.js": 'var user_details = {"id": "7", "screen_name": "wren"}'}
OLD_MONTH = json.dumps([{"id": 1, "text": "hello", "created_at": "2012-01-01 00:00:00 +0000"}])


@pytest.mark.parametrize(
    "months", [{}, {"data/js/tweets/2012_01.js": f"Grailbird.data.tweets_2012_01 = \n{OLD_MONTH};"}]
)
def test_an_old_archive_gives_each_post_once(tmp_path, months):
    export, posts = read(zipped(tmp_path / "old.zip", {"tweets.csv": OLD_CSV, **OLD_OWNER, **months}))
    assert (export.source, export.network, export.newest) == ("x:7", "x", "1")
    assert [(post.id, post.text) for post in posts] == [("x:1", "hello")]


def test_half_an_emoji_does_not_spoil_an_archive(tmp_path):
    path = write(tmp_path / "tweets.js", script("tweets", [tweet(1, "cut \ud83d"), tweet(2, "cut \ud83d…")]))
    assert [b"cut" in text.encode() for text in texts(path)] == [True, True]


@seeded
@given(st.lists(st.text(min_size=1)))
def test_any_text_comes_back(tmp_path, wanted):
    items = [tweet(number, escape(text, quote=False)) for number, text in enumerate(wanted, 1)]
    assert texts(write(tmp_path / "tweet.js", "\ufeff" + script("tweet", items))) == wanted
