"""What is particular to Bluesky, against the fake. The contract suite covers the rest."""

import logging
import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from bot.errors import NoSuchAccount, RateLimited, Refused, Rejected, Unavailable
from bot.models import Address, Message, Parent
from bot.platforms import bluesky
from bot.platforms.bluesky.composing import new_tid
from bot.platforms.bluesky.identity import PUBLIC_DIRECTORY, may_follow
from bot.settings import Settings
from tests.fakes.bluesky import FakeBluesky
from tests.fakes.network import MemoryVault
from tests.fakes.server import Fault, Reply

NOW = datetime(2026, 5, 1, 12, tzinfo=UTC)


@pytest.fixture
def fake():
    with FakeBluesky() as fake:
        fake.add_account("alice")
        yield fake


def publisher_of(fake, vault=None, **changes):
    return bluesky.publisher(Settings(**fake.settings | changes), MemoryVault() if vault is None else vault)


def reader_of(fake, **changes):
    return bluesky.reader(fake.address("alice"), Settings(**fake.settings | changes), MemoryVault())


def message(text, **details):
    return Message(text, new_tid(NOW), NOW, **details)


def sent_record(fake, draft):
    publisher_of(fake).send(draft)
    return fake.records[draft.key]


def facets(record):
    """Each as the text it covers, and its one feature without the type."""
    data = record["text"].encode()
    return [
        (data[facet["index"]["byteStart"] : facet["index"]["byteEnd"]].decode(), value)
        for facet in record.get("facets", [])
        for key, value in facet["features"][0].items()
        if key != "$type"
    ]


class TestSessions:
    def test_one_login_serves_every_job_and_outlives_its_tokens(self, fake):
        vault = MemoryVault()
        publisher_of(fake, vault).me()
        publisher_of(fake, vault).me()
        fake.access_tokens.clear()
        publisher_of(fake, vault).send(message("refreshed"))
        assert fake.logins == 1

        fake.access_tokens.clear()
        fake.refresh_tokens.clear()
        publisher_of(fake, vault).send(message("recovered"))
        assert fake.logins == 2
        assert [post.text for post in fake.published()] == ["refreshed", "recovered"]

    def test_an_outage_during_a_refresh_spends_no_login(self, fake):
        publisher = publisher_of(fake)
        publisher.me()
        fake.access_tokens.clear()
        fake.fail_next(Fault.SERVER_ERROR, on="refreshSession")
        with pytest.raises(Unavailable):
            publisher.me()
        publisher.me()
        assert fake.logins == 1

    def test_changed_credentials_log_in_afresh(self, fake):
        vault = MemoryVault()
        publisher_of(fake, vault).me()
        with pytest.raises(Refused):
            publisher_of(fake, vault, bluesky_password="mistyped").me()
        with FakeBluesky() as other:
            publisher_of(fake, vault, bluesky_url=other.url, bluesky_password=other.password).me()
            assert "createSession" in other.requests[0].path

    @pytest.mark.parametrize(
        ("status", "error", "advice"),
        [
            (401, "AuthenticationRequired", "MYNAH_BLUESKY_PASSWORD"),
            (401, "AuthFactorTokenRequired", "code by e-mail.*app password"),
            (401, "AccountTakedown", "MYNAH_BLUESKY_HANDLE is suspended"),
            (404, "", "MYNAH_BLUESKY_URL"),
        ],
    )
    def test_a_refused_login_names_the_fix_and_not_the_password(self, fake, status, error, advice):
        fake.fail_next(Reply({"error": error, "message": f"bad\n{fake.password}"}, status))
        with pytest.raises(Refused, match=advice) as refusal:
            publisher_of(fake).me()
        assert fake.password not in str(refusal.value)

    def test_a_firewalls_page_is_an_outage(self, fake):
        fake.fail_next(Reply(b"<h1>Access denied</h1>", 403))
        with pytest.raises(Unavailable):
            publisher_of(fake).me()

    def test_no_token_is_logged(self, fake, caplog):
        caplog.set_level(logging.DEBUG)
        publisher_of(fake).send(message("quietly"))
        assert caplog.text
        assert not [
            key for key in {fake.password, *fake.access_tokens, *fake.refresh_tokens} if key in caplog.text
        ]

    def test_the_limit_on_writes_does_not_stop_reading_mentions(self, fake):
        publisher = publisher_of(fake)
        fake.mention("alice", "stop")
        fake.fail_next(Fault.RATE_LIMIT, on="putRecord")
        with pytest.raises(RateLimited):
            publisher.send(message("too much"))
        assert len(publisher.mentions(None, limit=10)[0]) == 1


class TestReading:
    def test_posts_come_from_the_authors_own_server_without_a_token(self, fake):
        with FakeBluesky() as home:
            home.add_post("alice", "from my own shed")
            fake.homes["alice"] = home.url
            reader = reader_of(fake, bluesky_directory_url=fake.url)
            page = reader.page(reader.profile().ref, newer_than=None, token=None, limit=100)
            assert [post.text for post in page.posts] == ["from my own shed"]
            assert not any("Authorization" in request.headers for request in home.requests)

    def test_a_loopback_server_with_no_directory_is_read_itself_and_needs_no_account(self, fake):
        profile = reader_of(fake, bluesky_password="").profile()
        assert profile.account.handle == "alice.test"
        assert all(request.path.startswith("/xrpc/") and request.method == "GET" for request in fake.requests)

    def test_an_address_that_a_did_document_may_not_name_is_not_asked(self, fake):
        with FakeBluesky() as home:
            fake.homes["alice"] = f"{home.url}/admin?then="
            with pytest.raises(NoSuchAccount, match="not read"):
                reader_of(fake, bluesky_directory_url=fake.url).profile()
            assert not home.requests

    @pytest.mark.parametrize("url", ["https://127.0.0.1", "https://localhost:8080", "https://[::1]"])
    def test_a_public_did_document_cannot_name_a_private_address(self, url):
        assert not may_follow(url, PUBLIC_DIRECTORY)

    def test_plain_http_is_never_followed_beyond_loopback(self):
        assert not may_follow("http://pds.invalid", PUBLIC_DIRECTORY)
        assert not may_follow("https://pds.invalid", "http://localhost:2582")

    @pytest.mark.parametrize("did", ["did:key:z6Mk", "did:plc:../../export", f"did:plc:{'a' * 24}"])
    def test_an_unusable_or_unknown_did_is_no_account(self, fake, did):
        settings = Settings(**fake.settings, bluesky_directory_url=fake.url)
        with pytest.raises(NoSuchAccount):
            bluesky.reader(Address("bluesky", did), settings, MemoryVault()).profile()

    @pytest.mark.parametrize("endpoint", [7, {}, "http://[", "https://a..b", "\ud800"])
    def test_a_garbled_did_document_is_a_platform_error(self, fake, endpoint):
        fake.homes["alice"] = endpoint
        with pytest.raises((NoSuchAccount, Unavailable)):
            reader_of(fake, bluesky_directory_url=fake.url).profile()

    def test_a_suspended_account_has_deleted_nothing(self, fake):
        post = fake.add_post("alice", "still mine")
        post.author.suspended = True
        assert reader_of(fake).look_up(post.author.ref, [post.ref]) == {}

    def test_a_suspended_author_is_not_taken_for_a_suspended_bot(self, fake):
        fake.fail_next(Reply({"error": "AccountTakedown"}, 400), on="getProfile", times=2)
        with pytest.raises(NoSuchAccount, match="suspended alice"):
            reader_of(fake).profile()

    def test_empty_pages_in_a_row_do_not_end_a_harvest(self, fake):
        post = fake.add_post("alice", "still here")
        fake.fail_next(Fault.EMPTY_PAGE, times=2)
        assert not reader_of(fake).page(post.author.ref, newer_than=None, token=None, limit=100).is_last

    @pytest.mark.parametrize(
        ("bio", "invites"),
        [("I like @Bot.test.", True), ("I like robot.test", False), ("see bot.test.example", False)],
    )
    def test_the_label_against_logged_out_readers_opts_out_unless_the_bot_is_named(self, fake, bio, invites):
        fake.labels["alice"] = ["!no-unauthenticated"]
        fake.accounts["alice"].bio = bio
        profile = reader_of(fake).profile()
        assert ("logged-out" in profile.opt_out, profile.invites_bot) == (True, invites)

    def test_an_invitation_that_cannot_be_checked_is_not_taken_for_a_refusal(self, fake):
        fake.fail_next(Reply({"error": "InvalidRequest"}, 400), on="getProfile", times=2)
        assert not reader_of(fake).profile().opt_out
        fake.accounts["alice"].bio = "#nobot"
        with pytest.raises(Unavailable):
            reader_of(fake).profile()


class TestPosting:
    def test_keys_are_distinct_tids_in_order_of_time(self, fake):
        publisher = publisher_of(fake)
        keys = {publisher.new_key(NOW) for _ in range(5000)}
        assert len(keys) == 5000
        assert all(re.fullmatch("[2-7a-j][2-7a-z]{12}", key) for key in keys)
        assert max(keys) < publisher.new_key(NOW + timedelta(milliseconds=2))

    def test_a_record_claims_no_language_and_has_the_warning_in_front(self, fake):
        assert sent_record(fake, message("der Kessel singt", warning="bot post", visibility="unlisted")) == {
            "$type": "app.bsky.feed.post",
            "text": "bot post\n\nder Kessel singt",
            "createdAt": "2026-05-01T12:00:00.000Z",
        }

    @pytest.mark.parametrize(("unit", "most"), [("a", 300), ("e\u0301", 300), ("🇫🇷", 300), ("👨‍👩‍👧‍👦", 120)])
    def test_length_is_in_graphemes_and_bytes(self, fake, unit, most):
        publisher = publisher_of(fake)
        assert publisher.fits(message(unit * most))
        assert not publisher.fits(message(unit * (most + 1)))
        assert not publisher.fits(message(unit * most, warning="!"))

    def test_only_tags_links_and_the_credited_account_are_live(self, fake):
        alice = reader_of(fake).profile().account
        draft = message("é #thé, ♯rain $TEA ok.so @pat.test @alice.test https://example.test/a")
        tag, link = ("#thé", "thé"), ("https://example.test/a",) * 2
        assert facets(sent_record(fake, draft)) == [tag, link]
        mention = ("@alice.test", fake.accounts["alice"].ref)
        assert facets(sent_record(fake, replace(draft, notify=alice))) == [tag, mention, link]

    def test_a_reply_names_the_root_even_when_that_is_deleted(self, fake):
        root = fake.add_post("alice", "first")
        parent = fake.mention("alice", "second", parent=root)
        fake.delete_post(root)
        reply = sent_record(fake, message("third", parent=Parent(parent.id)))["reply"]
        assert (reply["root"]["uri"], reply["parent"]["uri"]) == (root.id, parent.id)

    def test_a_thread_closed_to_the_bot_gets_no_reply(self, fake):
        parent = fake.mention("alice", "friends only")
        fake.fail_next(
            Reply({"posts": [{"uri": parent.id, "viewer": {"replyDisabled": True}}]}), on="getPosts"
        )
        with pytest.raises(Rejected):
            publisher_of(fake).send(message("hello", parent=Parent(parent.id)))


class TestMentions:
    def test_one_that_arrives_behind_newer_ones_is_found_once(self, fake):
        publisher = publisher_of(fake)
        prompt = fake.mention("alice", "prompt")
        _, cursor = publisher.mentions(None, limit=10)
        fake.mention("alice", "late", created_at=prompt.created_at - timedelta(minutes=20))
        found, cursor = publisher.mentions(cursor, limit=10)
        assert [mention.text for mention in found] == ["@bot late"]
        assert publisher.mentions(cursor, limit=10) == ([], cursor)

    def test_a_long_backlog_is_read_whole_and_then_left_behind(self, fake):
        publisher = publisher_of(fake)
        _, cursor = publisher.mentions(None, limit=10)
        posts = [fake.mention("alice", str(n), created_at=NOW + timedelta(hours=n)) for n in range(230)]
        found, cursor = publisher.mentions(cursor, limit=10)
        assert [mention.ref for mention in found] == [post.id for post in posts]
        assert len(cursor) < 100
        before = fake.request_count
        assert publisher.mentions(cursor, limit=10)[0] == []
        assert fake.request_count == before + 1

    def test_strangers_talking_below_the_bots_post_are_left_alone(self, fake):
        to_bot = fake.add_post("alice", "good one", parent=fake.add_post("bot", "the kettle sings"))
        fake.mentions += [to_bot, fake.add_post("pat", "is it?", parent=to_bot)]
        assert [mention.text for mention in publisher_of(fake).mentions(None, limit=10)[0]] == ["good one"]
