"""Replies of real servers, fed through the adapters."""

import json
from datetime import datetime, timedelta

import pytest
import time_machine

from bot.errors import RateLimited, Refused, Rejected
from bot.settings import values
from tests.fakes.mastodon import FakeMastodon
from tests.fakes.server import Reply
from tests.fakes.x import FakeX
from tests.platforms.harnesses import Mastodon, X
from tests.platforms.reference import reference_file

pytestmark = pytest.mark.reference


@pytest.fixture
def mastodon():
    with FakeMastodon() as fake:
        yield Mastodon(fake)


@pytest.fixture
def x():
    with FakeX() as fake:
        yield X(fake)


def recorded(name):
    return json.loads(reference_file(f"api/{name}.json").read_bytes())


def replay(server, name, on=""):
    """Answers the next request with the recording's body, status and Link header."""
    facts = recorded("_requests").get(f"{name}.json", {})
    link = "".join(facts.get("headers", {}).get("link", []))
    server.fake.fail_next(Reply(body := recorded(name), facts.get("status", 200), {"Link": link}), on=on)
    return body


def read_as_timeline(server, statuses):
    server.fake.accounts["alice"].ref = statuses[0]["account"]["id"]
    ref = server.reader().profile().ref
    server.fake.fail_next(Reply(statuses))
    return server.reader().page(ref, newer_than=None, token=None, limit=40).posts


def test_mastodon_profile_and_page(mastodon):
    account = replay(mastodon, "mastodon_account_lookup")
    mastodon.fake.accounts["alice"].ref = account["id"]
    profile = mastodon.reader().profile()
    assert profile.account.id == "mastodon:mastodonpy_test@localhost:3000"
    statuses = replay(mastodon, "mastodon_account_statuses_page")
    page = mastodon.reader().page(profile.ref, newer_than=None, token=None, limit=5)
    assert [post.id for post in page.posts] == [status["uri"] for status in statuses]
    assert (page.token, page.is_last) == ("117020580489281910", False)


@pytest.mark.parametrize(
    "name", ["mastodon_account_statuses_live", "mastodon_reblog", "pleroma_status", "akkoma_status_quote"]
)
def test_statuses_become_plain_posts(mastodon, name):
    body = recorded(name)
    statuses = body if isinstance(body, list) else [body]
    for post, status in zip(read_as_timeline(mastodon, statuses), statuses, strict=True):
        assert (post.id, post.ref, post.visibility) == (status["uri"], status["id"], status["visibility"])
        assert post.is_repost == bool(status.get("reblog"))
        assert post.is_repost or post.text
        assert not post.withheld and "</" not in post.text and "RE: " not in post.text


@pytest.mark.parametrize("name", ["mastodon_notifications", "mastodon_notifications_mentions"])
def test_mastodon_mentions(mastodon, name):
    [notification] = replay(mastodon, name)
    [mention], cursor = mastodon.publisher().mentions(None, limit=10)
    assert (mention.ref, cursor) == (notification["status"]["id"], notification["id"])
    assert mention.text.startswith("@")


def test_mastodon_me_and_send(mastodon):
    replay(mastodon, "mastodon_verify_credentials")
    assert mastodon.publisher().me().handle == "mastodonpy_test"
    status = replay(mastodon, "mastodon_status_post")
    assert mastodon.publisher().send(mastodon.message("hello")).ref == status["id"]


@pytest.mark.parametrize(
    ("name", "limit"),
    [("mastodon_instance_v2", 500), ("gotosocial_instance_v2", 5000), ("akkoma_instance", 5000)],
)
def test_length_limits(mastodon, name, limit):
    replay(mastodon, name)
    assert mastodon.publisher().fits(mastodon.message("x" * limit))
    assert not mastodon.publisher().fits(mastodon.message("x" * (limit + 1)))


def test_mastodon_errors(mastodon):
    for name, error in (("mastodon_error_401", Refused), ("mastodon_error_422", Rejected)):
        words = replay(mastodon, name)["error"]
        with pytest.raises(error, match=words):
            mastodon.publisher().send(mastodon.message("hello"))
    ref, profile = mastodon.add_post("one"), mastodon.reader().profile()
    replay(mastodon, "mastodon_error_404")
    assert mastodon.reader().look_up(profile.ref, [ref]) == {ref: None}


def test_the_limit_on_posts_lasts_hours_and_leaves_mentions_readable(mastodon):
    headers = {
        name: value for name, [value] in recorded("_requests")["mastodon_status_post.json"]["headers"].items()
    }
    reset = datetime.fromisoformat(headers["x-ratelimit-reset"])
    with time_machine.travel(reset - timedelta(hours=2)):
        last = Reply(recorded("mastodon_status_post"), 200, headers | {"x-ratelimit-remaining": "0"})
        mastodon.fake.fail_next(last)
        mastodon.publisher().send(mastodon.message("the last"))
        with pytest.raises(RateLimited) as caught:
            mastodon.publisher().send(mastodon.message("one more"))
        assert caught.value.until == reset
        mastodon.mention("stop")
        assert mastodon.publisher().mentions(None, limit=10)[0]


def test_every_valid_bluesky_handle_is_an_address():
    lines = (
        reference_file("specs/atproto/interop-test-files/syntax/handle_syntax_valid.txt")
        .read_text()
        .splitlines()
    )
    handles = [line for line in lines if line and not line.startswith("#")]
    assert handles
    assert [values.address(f"bluesky:{handle}").name for handle in handles] == list(map(str.lower, handles))


def test_x_timeline(x):
    replay(x, "x_v2_users_tweets")
    page = x.reader().page("783214", newer_than=None, token=None, limit=10)
    assert [post.id for post in page.posts] == ["x:1577730467436138524", "x:1565318587736285184"]
    assert (page.token, page.is_last) == ("1565318587736285184", False)


def test_x_mentions(x):
    body = recorded("x_v2_users_mentions")
    # The recording did not ask for these fields, as Mynah does.
    body["data"] = [
        row | {"author_id": "12", "created_at": "2022-10-07T22:00:00.000Z"} for row in body["data"]
    ]
    x.fake.fail_next(Reply(body), on="mentions")
    mentions, _ = x.publisher().mentions(None, limit=10)
    assert [mention.ref for mention in mentions] == [row["id"] for row in body["data"][::-1]]


def test_x_me_and_send(x):
    me = replay(x, "x_v2_me")["data"]
    assert x.publisher().me().id == f"x:{me['id']}"
    created = replay(x, "x_v2_create_tweet")["data"]
    assert x.publisher().send(x.message("hello")).ref == created["id"]
