"""The service against a real server with Mastodon's API."""

import json

import pytest
import requests

from bot.formats.mastodon import html_to_text
from tests import corpus
from tests.deployment import Deployment, wait_until
from tests.servers.snac import snac_server

pytestmark = pytest.mark.snac


class Snac:
    def __init__(self, url, tokens):
        self.url = url
        self.tokens = tokens
        self.settings = {"mastodon_url": url, "mastodon_token": tokens["bot"]}

    def call(self, user, method, path, **options):
        headers = {"Authorization": f"Bearer {self.tokens[user]}"}
        reply = requests.request(method, f"{self.url}/api/v1/{path}", headers=headers, timeout=60, **options)
        reply.raise_for_status()
        return reply.json()

    def post(self, user, text, **fields):
        return self.call(user, "POST", "statuses", data={"status": text, **fields})["id"]

    def published(self):
        """Oldest first, as (text, id, parent)."""
        rows = self.call("bot", "GET", "timelines/home", params={"limit": 200})
        own = [row for row in rows[::-1] if row["account"]["username"] == "bot"]
        return [(html_to_text(row["content"]), row["id"], row.get("in_reply_to_id")) for row in own]

    def replies(self):
        return [post for post in self.published() if post[2]]


@pytest.fixture
def snac(tmp_path):
    with snac_server(tmp_path / "server", ["bot", "alice", "pat"]) as (url, tokens):
        yield Snac(url, tokens)


def test_a_thousand_posts_are_harvested_remixed_and_added_to_without_a_rebuild(tmp_path, snac):
    def stored():
        return json.loads(here.mynah("status", "--json").stdout)["bots"][0]["posts"]

    def largest_index_file():
        largest = max((here.folder / "data/index/alice").iterdir(), key=lambda path: path.stat().st_size)
        return largest, largest.stat().st_mtime_ns

    for text in corpus.posts(1000):
        snac.post("alice", text)
    here = Deployment(tmp_path / "bot")
    here.write(
        "alice", snac, sources=f"{snac.url}/@alice", targets="mastodon", post_every="3s", harvest_every="2s"
    )
    with here.service():
        wait_until(lambda: stored() == 1000 and len(snac.published()) >= 3)
        before = largest_index_file()
        for text in corpus.posts(10, start=1000):
            snac.post("alice", text)
        wait_until(lambda: stored() == 1010)
        assert largest_index_file() == before
    texts = [text for text, *_ in snac.published()]
    assert len(set(texts) - set(corpus.posts(1010))) == len(texts)


def test_a_whole_conversation(tmp_path, snac):
    here = Deployment(tmp_path / "bot")
    here.write("alice", snac, targets="mastodon", replies="true", mentions_every="1s", reply_gap="1s")
    here.import_posts(corpus.posts(200))
    with here.service():
        wait_until(snac.published)
        asked = snac.post("pat", "@bot @alice any news of the heron?")
        [(text, first, parent)] = wait_until(snac.replies)
        assert (parent, text.startswith("@pat"), "heron" in text, "alice" in text) == (
            asked,
            True,
            True,
            False,
        )

        snac.post("pat", "@bot really?", in_reply_to_id=first)
        wait_until(lambda: len(snac.replies()) == 2)
        assert all("heron" in text for text, *_ in snac.replies())

        snac.post("pat", "@bot stop")
        wait_until(lambda: "said stop" in here.log)
        snac.post("pat", "@bot the kettle?")
        last = snac.post("alice", "@bot the garden?")
        wait_until(lambda: last in [parent for *_, parent in snac.replies()])
    assert len(snac.replies()) == 3
