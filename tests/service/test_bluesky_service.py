"""The service against Bluesky's own server code."""

import time

import pytest

from tests import corpus
from tests.deployment import Deployment, wait_until
from tests.servers.bluesky import shared_bluesky_server
from tests.servers.bluesky.people import POSTS, Person

pytestmark = pytest.mark.bluesky
CHATTY = {"targets": "bluesky", "replies": "true", "mentions_every": "1s", "reply_gap": "1s"}


def latest(person):
    return person.ask("com.atproto.repo.listRecords", repo=person.did, collection=POSTS, limit=1)["records"][
        0
    ]


def test_a_whole_conversation(tmp_path):
    bot, alice, pat = (Person(shared_bluesky_server(), name) for name in ("mynah", "alice", "pat"))
    for text in corpus.posts(80):
        alice.post(text)
    here = Deployment(tmp_path)
    here.write("alice", sources=f"bluesky:{alice.handle}", **bot.bot_settings(), **CHATTY)
    with here.service():
        wait_until(bot.texts)
        post = latest(bot)["uri"]
        asked = pat.post("any news of the heron?", to=bot)
        wait_until(lambda: len(bot.texts()) == 2)
        assert latest(bot)["value"]["reply"]["parent"]["uri"] == asked

        pat.post("really?", to=bot, parent=latest(bot)["uri"])
        wait_until(lambda: len(bot.texts()) == 3)
        assert latest(bot)["value"]["reply"]["root"]["uri"] == asked
        replies = bot.texts()[1:]
        assert all("heron" in text for text in replies)

        pat.post("stop", to=bot)
        wait_until(lambda: "said stop" in here.log)
        pat.post("the kettle?", to=bot)
        alice.post("delete", to=bot, parent=post)
        wait_until(lambda: bot.texts() == replies)

        alice.post("forget me", to=bot)
        wait_until(lambda: here.mynah("export").stdout == "")
    assert bot.texts() == replies


def test_three_mynahs_with_no_bot_flag_fall_silent(tmp_path):
    bots = [Person(shared_bluesky_server(), f"mynah{letter}") for letter in "abc"]
    here = Deployment(tmp_path)
    for number, bot in enumerate(bots):
        here.write(f"bot{number}", **bot.bot_settings(), **CHATTY)
        here.import_posts(corpus.posts(200), "--bot", f"bot{number}")

    def count():
        return sum(len(bot.texts()) for bot in bots)

    with here.service():
        wait_until(lambda: count() == 3)
        thread = bots[0].post("the kettle?", to=bots[1])
        bots[0].post("the heron?", to=bots[2], parent=thread)
        wait_until(lambda: count() >= 8)
        seen = 0
        while seen != (seen := count()) and seen < 30:
            time.sleep(8)
    assert count() - 5 <= 10
