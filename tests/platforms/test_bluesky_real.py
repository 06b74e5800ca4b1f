"""What is particular to Bluesky, against its own server code."""

import json
import logging

import pytest

from bot.errors import NoSuchAccount, Refused, Rejected
from bot.models import Address, Parent
from bot.platforms.bluesky.login import VAULT_KEY
from tests.platforms.bluesky_harnesses import RealBluesky
from tests.servers.bluesky.people import Person

pytestmark = pytest.mark.bluesky
PROFILES = "app.bsky.actor.profile"


@pytest.fixture
def server():
    return RealBluesky()


def labelled(*labels):
    return {"$type": "com.atproto.label.defs#selfLabels", "values": [{"val": label} for label in labels]}


def spoil_access_token(server):
    fingerprint, did, handle, access, refresh = json.loads(server.vault[VAULT_KEY])
    server.vault[VAULT_KEY] = json.dumps([fingerprint, did, handle, access[:-8], refresh])


def is_indexed(viewer, person):
    return viewer.ask("app.bsky.actor.getProfiles", actors=[person.did])["profiles"]


def is_shown(viewer, uri):
    return viewer.ask("app.bsky.feed.getPosts", uris=[uri])["posts"]


def notifications(person):
    return person.ask("app.bsky.notification.listNotifications")["notifications"]


def mentions(server):
    return server.publisher().mentions(None, limit=10)[0]


def test_a_session_is_refreshed_without_a_new_login(server, caplog):
    server.publisher().me()
    spoil_access_token(server)
    caplog.set_level(logging.DEBUG, "urllib3")
    server.publisher().send(server.message("hello"))
    assert "refreshSession" in caplog.text and "createSession" not in caplog.text


def test_a_revoked_app_password_is_refused(server):
    server.publisher().me()
    server.bot.call("com.atproto.server.revokeAppPassword", name="mynah")
    spoil_access_token(server)
    with pytest.raises(Refused, match="MYNAH_BLUESKY_PASSWORD"):
        server.publisher().send(server.message("hello"))


def test_a_deactivated_bot_is_refused_until_it_is_back(server):
    message = server.message("hello")
    server.bot.call("com.atproto.server.deactivateAccount", deleteAfter="2100-01-01T00:00:00Z")
    publisher = server.publisher()
    for action in (publisher.me, lambda: publisher.send(message), lambda: publisher.find(message)):
        with pytest.raises(Refused, match="deactivated"):
            action()
    server.bot.call("com.atproto.server.activateAccount")
    publisher.send(message)
    assert server.published() == ["hello"]


def test_a_deactivated_author_has_deleted_nothing(server):
    refs = [server.add_post("one"), server.add_post("two")]
    server.delete_post(refs[1])
    server.author.call("com.atproto.server.deactivateAccount", deleteAfter="2100-01-01T00:00:00Z")
    assert None not in server.reader().look_up(server.author.did, refs).values()
    with pytest.raises(NoSuchAccount, match="deactivated"):
        server.reader(Address("bluesky", server.author.did)).profile()
    with pytest.raises(NoSuchAccount, match="deactivated"):
        server.reader().page(server.author.did, newer_than=None, token=None, limit=10)


def test_opting_out_following_and_blocking(server):
    server.author.create(PROFILES, labels=labelled("!no-unauthenticated"))
    assert server.eventually(lambda: is_indexed(server.bot, server.author))
    profile = server.reader().profile()
    assert profile.opt_out and not profile.invites_bot and not profile.blocks_bot
    server.author.create("app.bsky.graph.follow", subject=server.bot.did)
    assert server.eventually(lambda: server.reader().profile().invites_bot)
    server.author.create("app.bsky.graph.block", subject=server.bot.did)
    assert server.eventually(lambda: server.reader().profile().blocks_bot)


def test_sending_twice_posts_once(server):
    message = server.message("only once")
    assert server.publisher().send(message) == server.publisher().send(message)
    assert server.published() == ["only once"]


def test_a_credit_follows_its_post_at_once_and_notifies_only_when_asked(server):
    alice = server.reader().profile().account
    parent = Parent(server.publisher().send(server.message("é #thé")).ref)
    server.publisher().send(server.message(f"quietly from @{alice.handle}", parent=parent))
    loud = server.publisher().send(server.message(f"é from @{alice.handle}", parent=parent, notify=alice))
    told = server.eventually(lambda: notifications(server.author))
    assert [item["uri"] for item in told] == [loud.ref]
    [facet] = server.bot.record(parent.ref)["value"]["facets"]
    assert facet["index"] == {"$type": "app.bsky.richtext.facet#byteSlice", "byteStart": 3, "byteEnd": 8}


def test_replies_count_as_mentions_but_talk_further_down_does_not(server):
    opening = server.publisher().send(server.message("good morning"))
    # Each waits for its parent, since the AppView indexes different accounts side by side.
    assert server.eventually(lambda: is_shown(server.bot, opening.ref))
    answer = server.author.post("is it?", parent=opening.ref)
    assert server.eventually(lambda: len(notifications(server.bot)) == 1)
    Person(server.bot.server, "pat").post("it is not", parent=answer)
    assert server.eventually(lambda: len(notifications(server.bot)) == 2)
    assert [(found.ref, found.parent_ref, found.root) for found in mentions(server)] == [
        (answer, opening.ref, opening.ref)
    ]


def test_a_reply_to_a_deleted_mention_is_rejected(server):
    server.mention("never mind")
    [mention] = server.eventually(lambda: mentions(server))
    server.delete_post(mention.ref.rpartition("/")[2])
    assert server.eventually(lambda: not is_shown(server.bot, mention.ref))
    with pytest.raises(Rejected):
        server.publisher().send(server.message("too late", parent=Parent(mention.ref)))


def test_a_senders_bot_label_is_seen(server):
    server.author.create(PROFILES, labels=labelled("bot"))
    server.mention("beep")
    assert server.eventually(lambda: [found for found in mentions(server) if found.sender.is_bot])


def test_marking_as_a_bot_keeps_the_rest_of_the_profile(server):
    uri = server.bot.create(PROFILES, description="I talk", labels=labelled("!no-unauthenticated"))["uri"]
    before = server.bot.record(uri)["value"]
    assert server.publisher().mark_as_bot() and server.publisher().mark_as_bot()
    assert server.bot.record(uri)["value"] == before | {"labels": labelled("!no-unauthenticated", "bot")}
