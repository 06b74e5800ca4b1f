"""What every adapter promises when its server misbehaves."""

import logging
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from bot.errors import PlatformError, RateLimited, Refused, Unavailable
from bot.platforms import transport
from tests.fakes.server import PAGE_FAULTS, SLOW_FAULTS, Fault, Reply
from tests.platforms.harnesses import FAKES

LOST_BEFORE = [Fault.SERVER_ERROR, Fault.HTML_PAGE, Fault.DROP_BEFORE, Fault.HANG]
LOST_AFTER = [
    Fault.ERROR_AFTER,
    Fault.DROP_AFTER,
    Fault.TRICKLE,
    Fault.TRUNCATED,
    Fault.OVERSIZED,
    Fault.WRONG_SHAPE,
]


@pytest.fixture(params=FAKES, ids=lambda harness: harness.__name__)
def server(request, tmp_path):
    with request.param.start(tmp_path) as harness:
        # Any login happens now, so that faults meet the request under test.
        harness.publisher().me()
        yield harness


@pytest.fixture
def fault(request, monkeypatch):
    """Returns a function that runs an action under the fault, expecting `Unavailable`."""

    def expect_outage(server, action):
        server.fake.fail_next(request.param, times=10)
        with monkeypatch.context() as patch, pytest.raises(Unavailable):
            if request.param in SLOW_FAULTS:
                patch.setattr(transport, "DEADLINE", 0.15)
            action()
        server.fake.heal()

    return expect_outage


def persist(clock, action):
    """Retries as the jobs do, over time."""
    for _ in range(200):
        with suppress(Unavailable, RateLimited):
            return action()
        clock.shift(timedelta(minutes=6))
    raise AssertionError("it never succeeded")


@pytest.fixture
def clock():
    with time_machine.travel(datetime.now(UTC)) as traveller:
        yield traveller


def test_building_an_adapter_makes_no_request(server):
    before = server.fake.request_count
    server.reader(), server.publisher().new_key(datetime.now(UTC))
    assert server.fake.request_count == before


@pytest.mark.parametrize("fault", LOST_BEFORE + LOST_AFTER, indirect=True)
def test_a_failed_read_is_an_outage(server, fault):
    server.add_post("the kettle sings")
    ref = server.reader().profile().ref
    fault(server, lambda: server.reader().page(ref, newer_than=None, token=None, limit=10))


@pytest.mark.parametrize("fault", LOST_BEFORE, indirect=True)
def test_a_send_lost_on_the_way_there_is_not_found(server, fault):
    message = server.message("the kettle sings")
    fault(server, lambda: server.publisher().send(message))
    assert server.publisher().find(message) is None
    assert server.published() == []


@pytest.mark.parametrize("fault", LOST_AFTER, indirect=True)
def test_a_send_lost_on_the_way_back_is_found(server, fault):
    message = server.message("the kettle sings")
    fault(server, lambda: server.publisher().send(message))
    assert server.eventually(server.published) == ["the kettle sings"]
    assert server.publisher().find(message).ref == server.fake.published()[0].ref


@pytest.mark.parametrize("bad_page", PAGE_FAULTS)
def test_a_bad_page_never_hides_a_sent_message(server, bad_page):
    message = server.message("the kettle sings")
    receipt = server.publisher().send(message)
    for number in range(7):
        server.publisher().send(server.message(f"later post {number}"))
    server.fake.fail_next(bad_page, times=2)
    for _ in range(3):
        with suppress(Unavailable):
            assert server.publisher().find(message) == receipt
    assert server.publisher().find(message) == receipt


@pytest.mark.parametrize(
    "trouble",
    [
        Fault.SERVER_ERROR,
        Fault.HTML_PAGE,
        Reply(b"<h1>Not found</h1>", 404),
        Reply({"error": "Not found"}, 404),
        Reply({"error": "Gone"}, 410),
        Reply({}),
        Reply([]),
    ],
    ids=["503", "page", "html 404", "json 404", "410", "empty object", "empty list"],
)
def test_a_server_in_trouble_deletes_nothing(server, trouble):
    refs = [server.add_post("one"), server.add_post("two")]
    ref = server.reader().profile().ref
    server.fake.fail_next(trouble, times=50)
    answers = {}
    with suppress(Unavailable):
        answers = server.reader().look_up(ref, refs)
    assert answers == {}


def test_a_rate_limit_holds_until_its_reset_without_touching_the_server(server, clock):
    server.fake.fail_next(Fault.RATE_LIMIT)
    with pytest.raises(RateLimited) as first:
        server.publisher().send(server.message("too soon"))
    assert first.value.until.timestamp() == pytest.approx(time.time() + server.fake.rate_limit_wait, abs=5)
    before = server.fake.request_count
    with pytest.raises(RateLimited):
        server.publisher().send(server.message("still too soon"))
    assert server.fake.request_count == before
    clock.move_to(first.value.until + timedelta(seconds=1))
    server.publisher().send(server.message("in time"))
    assert server.published() == ["in time"]


def test_revoked_credentials_are_refused_in_one_line_and_recover(server, clock):
    server.fake.revoke_token()
    for action in (server.publisher().me, lambda: server.publisher().send(server.message("hello"))):
        with pytest.raises(Refused, match=r"\A[^\n]*MYNAH_[^\n]*\Z"):
            action()
    server.fake.restore_token()
    clock.shift(timedelta(hours=1))
    server.publisher().send(server.message("hello"))
    assert server.published() == ["hello"]


def test_no_secret_reaches_a_log_or_an_error(server, caplog):
    secrets = [value for key, value in server.fake.settings.items() if not key.endswith(("url", "handle"))]
    caplog.set_level(logging.DEBUG)
    server.add_post("the kettle sings")
    server.harvest()
    server.publisher().send(server.message("hello"))
    echo = f"\x1b[2J{' '.join(secrets)}\n{'long ' * 500}"
    for status in (400, 401, 403, 422, 500):
        server.fake.fail_next(Reply({"error": echo, "detail": echo, "message": echo}, status), times=5)
        with pytest.raises(PlatformError) as caught:
            server.publisher().send(server.message("hello again"))
        server.fake.heal()
        assert str(caught.value).isprintable() and len(str(caught.value)) < 500
        logging.getLogger(__name__).error("failed", exc_info=caught.value)
    assert [secret for secret in secrets if secret in caplog.text] == []


def test_credentials_do_not_follow_a_redirect_to_another_server(server):
    with type(server).make_fake() as other:
        for action in (server.publisher().me, lambda: server.publisher().send(server.message("hello"))):
            server.fake.fail_next(Reply({}, 307, {"Location": f"{other.url}/elsewhere"}))
            with pytest.raises(PlatformError):
                action()
        assert other.request_count == 0


def test_no_connection_is_left_open(server):
    server.add_post("the kettle sings")
    reader, publisher = server.reader(), server.publisher()
    reader.page(reader.profile().ref, newer_than=None, token=None, limit=10)
    publisher.send(server.message("hello"))
    assert server.eventually(lambda: server.fake.open_connections == 0)


def test_reposts_and_replies_are_told_from_originals(server):
    theirs = server.fake.add_post("carol", "not by alice")
    server.fake.add_post("alice", "", repost_of=theirs)
    server.fake.add_post("alice", "an answer", parent=theirs)
    server.fake.add_post("alice", "an original")
    kept = [(post.text, post.is_reply) for post in server.harvest() if not post.is_repost]
    assert kept == [("an original", False), ("an answer", True)]


def test_look_up_shows_an_edit_under_the_same_id(server):
    post = server.fake.add_post("alice", "first wording")
    [before] = server.harvest()
    server.fake.edit_post(post, "second wording")
    after = server.reader().look_up(server.reader().profile().ref, [before.ref])[before.ref]
    assert (after.id, after.text) == (before.id, "second wording")


def test_a_blocked_sender_is_marked_or_left_out(server):
    server.fake.add_account("pest", blocked_by_bot=True)
    server.fake.mention("pest", "hello")
    server.mention("hello")
    mentions, _ = server.publisher().mentions(None, limit=10)
    assert [mention.sender.id for mention in mentions if not mention.is_blocked] == [
        server.fake.accounts["alice"].id
    ]


def test_paging_leaves_no_gap_under_random_faults(server, clock):
    old = [server.add_post(f"old {number}") for number in range(5)]
    new = [server.add_post(f"new {number}") for number in range(120)]
    ref = server.reader().profile().ref
    server.fake.fail_randomly(0.4, seed=1)
    seen, page = set(), None
    for _ in range(300):
        token = page and page.token
        page = persist(
            clock, lambda token=token: server.reader().page(ref, newer_than=old[-1], token=token, limit=6)
        )
        seen |= {post.ref for post in page.posts}
        if page.is_last:
            break
    assert page.is_last
    assert seen >= set(new)


def test_mentions_leave_no_gap_under_random_faults(server, clock):
    server.mention("before the first poll")
    _, cursor = server.publisher().mentions(None, limit=10)
    server.fake.fail_randomly(0.25, seed=2)
    sent, seen = set(), set()
    for number in range(30):
        if number < 6:
            sent |= {server.fake.mention("alice", f"question {number} {part}").ref for part in range(9)}
        mentions, cursor = persist(clock, lambda cursor=cursor: server.publisher().mentions(cursor, limit=5))
        seen |= {mention.ref for mention in mentions}
    assert seen >= sent
