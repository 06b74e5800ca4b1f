from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from urllib.parse import parse_qs, urlsplit

import pytest
import time_machine

from bot.errors import RateLimited, Refused, Rejected, Unavailable
from bot.models import Account, Parent
from bot.platforms.mastodon import begin_login
from bot.platforms.mastodon.client import Client
from bot.platforms.matching import same_text
from tests.fakes.mastodon import FakeMastodon
from tests.fakes.server import Fault, Reply
from tests.platforms.harnesses import Mastodon, MastodonByItsSpec, Snac

FAMILY = "👨‍👩‍👧‍👦"
PAT = Account("mastodon:pat@example.test", "pat@example.test")


@pytest.fixture
def server(request):
    with FakeMastodon(getattr(request, "param", "mastodon")) as fake:
        yield Mastodon(fake)


def test_visibility_is_always_sent_and_an_empty_warning_never(server):
    message = server.message("hello")
    server.publisher().send(message)
    request = server.fake.requests[-1]
    assert request.data == {"status": "hello", "visibility": "public"}
    assert request.headers["Idempotency-Key"] == message.key
    server.publisher().send(server.message("again", visibility="unlisted", warning="bot post"))
    assert server.fake.requests[-1].data == {
        "status": "again",
        "visibility": "unlisted",
        "spoiler_text": "bot post",
    }


def test_sending_twice_publishes_once(server):
    message = server.message("hello")
    assert server.publisher().send(message) == server.publisher().send(message)
    assert server.published() == ["hello"]


def test_a_reply_addresses_only_the_sender(server):
    server.fake.mention("pat@example.test", "@carol look", visibility="direct", warning="spoiler")
    [mention], _ = server.publisher().mentions(None, limit=10)
    assert (mention.text, mention.visibility, mention.has_warning) == ("@bot @carol look", "direct", True)
    receipt = server.publisher().send(
        server.message("hello", parent=Parent(mention.ref, author=mention.sender))
    )
    server.publisher().send(server.message("and more", parent=Parent(receipt.ref)))
    assert server.published() == ["@pat@example.test hello", "and more"]


def test_a_reply_to_a_vanished_post_is_rejected_unless_the_server_has_vanished(server):
    message = server.message("hello", parent=Parent("404", author=PAT))
    with pytest.raises(Rejected):
        server.publisher().send(message)
    server.fake.fail_next(Reply({"error": "Not found"}, 404), times=2)
    with pytest.raises(Unavailable):
        server.publisher().send(message)


@pytest.mark.parametrize(
    ("server", "text", "details", "length"),
    [
        ("mastodon", FAMILY * 30, {}, 30),
        ("mastodon", f"see https://example.test/{'long' * 20}.", {}, 28),
        ("mastodon", "https://a.io", {}, 23),
        ("mastodon", "hello", {"warning": "bot post", "parent": Parent("1", author=PAT)}, 18),
        ("gotosocial", FAMILY, {}, 7),
        ("pleroma", "hello", {"parent": Parent("1", author=PAT)}, 23),
    ],
    indirect=["server"],
)
def test_fits_counts_as_the_server_does(server, text, details, length):
    for limit in (length, length - 1):
        server.fake.max_characters = limit
        server.vault.clear()
        assert server.publisher().fits(server.message(text, **details)) == (limit == length)


def test_the_length_limit_is_asked_once_a_day_and_outlasts_an_outage(server):
    message = server.message("x" * 600)
    assert not server.publisher().fits(message)
    server.fake.max_characters = 1000
    assert not server.publisher().fits(message)
    assert server.fake.request_count == 1
    with time_machine.travel(datetime.now(UTC) + timedelta(days=2)):
        server.fake.fail_next(Fault.SERVER_ERROR)
        assert not server.publisher().fits(message)
        assert server.publisher().fits(message)


def test_find_pages_back_only_as_far_as_the_message(server):
    last_year = datetime.now(UTC) - timedelta(days=365)
    for number in range(200):
        server.fake.add_post("bot", f"old {number}", created_at=last_year)
    message = server.message("the kettle sings")
    receipt = server.publisher().send(message)
    server.fake.add_posts("bot", map(str, range(50)))
    assert server.publisher().find(message) == receipt
    before = server.fake.request_count
    assert server.publisher().find(server.message("old 199")) is None
    assert server.fake.request_count - before == 3


def test_find_allows_for_a_server_whose_clock_is_behind(server):
    theirs = datetime.now(UTC) - timedelta(hours=1)
    status = {"id": "7", "created_at": theirs.isoformat(), "content": "<p>hello</p>"}
    server.fake.fail_next(
        Reply([status], headers={"Date": format_datetime(theirs, usegmt=True)}), on="statuses"
    )
    assert server.publisher().find(server.message("hello")).ref == "7"


@pytest.mark.parametrize(
    ("sent", "shown", "same"),
    [
        ("@pat@example.test *so* good :-D <3", "@pat so good 😀 ❤️", True),
        ("a <b> c &amp; d", "a  c & d", True),
        ("see example.com/a ok", "see https://t.co/xyz ok", True),
        ("cafe\u0301", "café", True),
        ("the kettle sings 1", "the kettle sings 2", False),
        ("🐦", "🫖", False),
    ],
)
def test_text_is_recognised_after_rewriting(sent, shown, same):
    assert same_text(sent, shown) == same


def test_mentions_skip_other_kinds_of_notification(server):
    rows = [{"id": "10", "type": "follow"}, {"id": "9", "type": "mention", "status": None}]
    server.fake.fail_next(Reply(rows))
    assert server.publisher().mentions("8", limit=10) == ([], "10")


@pytest.mark.parametrize("server", ["mastodon", "snac"], indirect=True)
def test_mentions_come_oldest_first_with_no_gap(server):
    _, cursor = server.publisher().mentions(None, limit=10)
    sent = [server.fake.mention("alice", str(number)).ref for number in range(100)]
    seen = []
    for _ in range(4):
        mentions, cursor = server.publisher().mentions(cursor, limit=10)
        seen += [mention.ref for mention in mentions]
    assert seen == sent


def test_missing_scopes_are_named(server):
    server.fake.scopes = {"read:accounts", "read:statuses", "read:notifications"}
    follows, write = server.publisher().missing_permissions()
    assert "read:follows" in follows
    assert "write:statuses" in write and "MYNAH_MASTODON_TOKEN" in write
    server.mention("hello")
    assert len(server.publisher().mentions(None, limit=10)[0]) == 1


def test_a_suspended_bot_is_refused(server):
    server.fake.bot.suspended = True
    with pytest.raises(Refused, match="disabled"):
        server.publisher().send(server.message("hello"))


def test_misskey_is_refused_by_name(server):
    error = {"error": {"message": "Unknown API endpoint.", "code": "UNKNOWN_API_ENDPOINT"}}
    server.fake.fail_next(Reply(error, 404), times=9)
    for action in (server.publisher().me, server.reader().profile, lambda: begin_login(server.fake.url)):
        with pytest.raises(Refused, match="Misskey"):
            action()


@pytest.mark.parametrize("server", ["mastodon", "gotosocial", "pleroma"], indirect=True)
def test_login_gets_a_token_with_just_enough_scopes(server):
    login = begin_login(server.fake.url)
    assert login.url.startswith(f"{server.fake.url}/oauth/authorize?")
    assert all(":" in scope for scope in parse_qs(urlsplit(login.url).query)["scope"][0].split())
    assert "app-secret" not in login.url + repr(login)
    code = server.fake.approve_login()
    assert login.finish(f" {code}\n") == server.fake.token
    assert [str(request) for request in server.fake.requests].count("POST /oauth/token") == 1
    assert server.publisher().missing_permissions() == []
    assert server.publisher().mark_as_bot()
    with pytest.raises(Refused, match="did not accept the code"):
        login.finish(code)


@pytest.mark.snac
def test_snac_refuses_a_bad_token(tmp_path):
    with Snac.start(tmp_path) as server:
        server.settings = replace(server.settings, mastodon_token="wrong")
        for action in (server.publisher().me, lambda: server.publisher().send(server.message("hello"))):
            with pytest.raises(Refused, match="MYNAH_MASTODON_TOKEN"):
                action()


@pytest.mark.parametrize("spent", ["post", "delete", "page", "read"])
def test_a_limit_of_its_own_stops_no_other_kind_of_request(server, spent):
    publisher = server.publisher()
    actions = {
        "post": lambda: publisher.send(server.message("hello")),
        "delete": lambda: publisher.delete("1"),
        "page": lambda: publisher.mentions("0", limit=10),
        "read": publisher.me,
    }
    server.fake.fail_next(Fault.RATE_LIMIT)
    stopped = []
    for name in (spent, *actions):
        try:
            actions[name]()
        except RateLimited:
            stopped.append(name)
    # Plain reads have only the general limit, which counts every request.
    assert set(stopped) == (set(actions) if spent == "read" else {spent})
    assert stopped.count(spent) == 2


def test_the_last_registration_that_a_server_allows_still_gets_its_token(server):
    reset = (datetime.now(UTC) + timedelta(minutes=10)).isoformat()
    headers = {"X-RateLimit-Limit": "5", "X-RateLimit-Remaining": "0", "X-RateLimit-Reset": reset}
    server.fake.fail_next(Reply({"client_id": "id", "client_secret": "app-secret"}, 200, headers), on="apps")
    assert begin_login(server.fake.url).finish(server.fake.approve_login()) == server.fake.token


@pytest.mark.reference
def test_the_login_follows_the_spec(tmp_path):
    with MastodonByItsSpec.start(tmp_path) as server:
        assert begin_login(server.fake.url).finish(server.fake.approve_login()) == server.fake.token


@pytest.mark.reference
@pytest.mark.parametrize(
    ("method", "path"),
    [("GET", "/api/v1/colour"), ("GET", "/api/v1/notifications"), ("POST", "/api/v1/statuses")],
)
def test_the_spec_check_catches_a_wrong_request(method, path):
    server = MastodonByItsSpec(MastodonByItsSpec.make_fake())
    with pytest.raises(Unavailable):
        Client.of_bot(server.settings).request(method, path, {"colour": "red"})
    with pytest.raises(AssertionError, match="colour"):
        server.fake.close()
