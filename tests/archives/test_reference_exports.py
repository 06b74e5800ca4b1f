"""Real exports, against counts that were made independently of Mynah."""

import json
import os
from collections import Counter
from pathlib import Path

import pytest

from bot.errors import BadExport
from tests.archives.builders import read, texts

pytestmark = pytest.mark.reference

# Originals, replies, reposts, not public.
COUNTS = {
    "x_2024_alrocar": (392, 819, 12, 0),
    "x_2023_alrocar": (277, 534, 9, 0),
    "x_old_jaforbes": (1953, 560, 481, 0),
    "x_old_jaforbes/tweets.csv": (1953, 560, 481, 0),
    "x_2016_flotus/tweets.csv": (2699, 50, 1269, 0),
    "mastodon_2026_goija": (64, 228, 13, 0),
    "mastodon_2016_lmorchard": (2, 0, 0, 0),
    "mastodon_2024_testaccount_EDITED": (2, 5, 0, 1),
    "bluesky_2025_bskyapp/repo.car": (186, 308, 25, 0),
    "bluesky_2023_paul/repo.car": (82, 19, 15, 0),
    "bluesky_empty/repo.car": (0, 0, 0, 0),
    "csv_twint/2012.csv": (271, 42, 0, 0),
    "csv_twint/2022.csv": (206, 822, 0, 0),
    "csv_tweepy_nasa/NASA_tweets.csv": (2227, 145, 873, 0),
    "csv_headerless_macron/EmmanuelMacron_tweets.csv": (2999, 12, 224, 0),
}


@pytest.fixture
def archives():
    assert "REFERENCE_DATA" in os.environ, "Set REFERENCE_DATA to the folder of reference data."
    return Path(os.environ["REFERENCE_DATA"], "archives")


def counts(posts):
    classes = Counter(
        3 if post.visibility == "private" else 2 if post.is_repost else int(post.is_reply) for post in posts
    )
    return tuple(classes[number] for number in range(4))


@pytest.mark.parametrize("name", COUNTS)
def test_counts(archives, name):
    assert counts(read(archives / name)[1]) == COUNTS[name]


def test_a_mangled_encoding_is_refused_until_it_is_named(archives):
    path = archives / "csv_538_obama/BarackObama.csv"
    with pytest.raises(BadExport, match="--encoding"):
        read(path)
    assert counts(read(path, encoding="utf-8")[1]) == (2856, 0, 351, 0)


def test_an_old_archives_two_forms_give_the_same_posts(archives):
    monthly, table = (
        {post.id: post.text.split() for post in read(archives / name)[1] if not post.is_repost}
        for name in ("x_old_jaforbes", "x_old_jaforbes/tweets.csv")
    )
    assert monthly == table


def test_every_long_post_gets_its_whole_text(archives):
    notes = (archives / "x_2024_alrocar/data/note-tweet.js").read_text("utf-8").partition("=")[2]
    wholes = {note["noteTweet"]["core"]["text"] for note in json.loads(notes)}
    assert len(wholes) == 41
    assert wholes <= set(texts(archives / "x_2024_alrocar", never_used_circle=True))
