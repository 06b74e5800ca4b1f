from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from bot.errors import NoSuchAccount, RateLimited, Refused, Rejected, Unavailable
from bot.models import Parent
from bot.platforms.x.client import Client
from bot.settings import Settings
from tests.fakes.server import Fault, Reply
from tests.fakes.x import FakeX
from tests.platforms.harnesses import X
from tests.platforms.reference import X_OPENAPI, reference_file

PROBLEMS = "https://api.twitter.com/2/problems"


@pytest.fixture(params=["plain", pytest.param("by its spec", marks=pytest.mark.reference)])
def server(request):
    with FakeX(None if request.param == "plain" else reference_file(X_OPENAPI)) as fake:
        yield X(fake)


def page(server, **options):
    options = {"newer_than": None, "token": None, "limit": 10} | options
    return server.reader().page(server.fake.accounts["alice"].ref, **options)


def look_up(server, *refs):
    return server.reader().look_up(server.fake.accounts["alice"].ref, refs)


@pytest.mark.parametrize(("limit", "billed"), [(1, 5), (7, 7), (500, 100)])
def test_a_page_reads_no_more_than_asked(server, limit, billed):
    server.fake.add_posts("alice", map(str, range(120)))
    assert len(page(server, limit=limit).posts) == server.fake.billed_reads == billed


def test_stored_posts_and_retweets_are_not_paid_for(server):
    stored = server.fake.add_posts("alice", map(str, range(20)))
    server.fake.add_post("alice", "", repost_of=server.fake.add_post("carol", "hers"))
    server.add_post("new")
    assert [post.text for post in server.harvest(newer_than=stored[-1].ref)] == ["new"]
    assert server.fake.billed_reads == 1


def test_a_token_does_not_depend_on_xs_own(server):
    server.fake.add_posts("alice", map(str, range(15)))
    assert len(page(server, token=page(server).token).posts) == 5
    assert "pagination_token" not in server.fake.requests[-1].query


def test_an_empty_page_is_passed_and_its_expired_token_dropped(server):
    server.fake.add_posts("alice", map(str, range(15)))
    token = page(server).token
    server.fake.fail_next(Fault.EMPTY_PAGE)
    empty = page(server, token=token)
    assert not empty.is_last
    assert len(page(server, token=empty.token).posts) == 5
    assert "pagination_token" in server.fake.requests[-1].query
    server.fake.fail_next(Reply({"title": "Invalid Request"}, 400))
    assert page(server, token=empty.token).token == token


@pytest.mark.parametrize("naming", ["tweet", "post"])
def test_long_posts_edits_and_counts_under_both_namings(server, naming):
    server.fake.naming = naming
    post = server.fake.add_post("alice", "first wording")
    first = post.ref
    server.fake.edit_post(post, "second wording")
    server.fake.edit_post(post, long_text := "tea & toast " * 40)
    [harvested] = server.harvest()
    assert (harvested.id, harvested.ref, harvested.text) == (f"x:{first}", post.ref, long_text)
    assert look_up(server, first) == {first: harvested}
    assert server.reader().profile().post_count == 1


def test_a_retweet_is_flagged(server):
    ref = server.fake.add_post("alice", "", repost_of=server.fake.add_post("carol", "hers")).ref
    assert look_up(server, ref)[ref].is_repost


def test_look_up_splits_at_a_hundred_and_skips_foreign_refs(server):
    refs = [post.ref for post in server.fake.add_posts("alice", map(str, range(101)))]
    assert list(look_up(server, *refs, "not-an-id")) == refs


def test_a_protected_account_is_flagged_and_its_posts_are_in_doubt(server):
    ref = server.add_post("one")
    server.fake.accounts["alice"].protected = True
    assert server.reader().profile().protected
    assert look_up(server, ref) == {}
    with pytest.raises(NoSuchAccount):
        page(server)


def test_errors_in_a_200_are_not_an_end_or_a_deletion(server):
    ref = server.add_post("one")
    body = {"errors": [{"type": "about:blank", "detail": "Internal error"}], "meta": {"result_count": 0}}
    server.fake.fail_next(Reply(body), times=4)
    send = lambda: server.publisher().send(server.message("hello"))  # noqa: E731
    for action in (server.reader().profile, lambda: page(server), lambda: look_up(server, ref), send):
        with pytest.raises(Unavailable):
            action()


def test_nobot_opts_out_unless_it_follows_or_names_the_bot(server):
    alice = server.fake.accounts["alice"]
    alice.bio = "#nobot, not even @bot2"
    profile = server.reader().profile()
    assert profile.opt_out and not profile.invites_bot
    alice.follows_bot = True
    assert server.reader().profile().invites_bot
    alice.follows_bot, alice.bio = False, "#nobot except @Bot."
    assert server.reader().profile().invites_bot


def test_reading_without_keys_names_them(server):
    server.settings = Settings(x_url=server.fake.url)
    with pytest.raises(Refused, match="MYNAH_X_API_KEY"):
        server.reader().profile()
    assert server.fake.request_count == 0


@pytest.mark.parametrize(
    ("status", "body", "error", "words"),
    [
        (402, {"title": "CreditsDepleted"}, Refused, "credits"),
        (402, b"", Refused, "credits"),
        (403, {"type": f"{PROBLEMS}/credits"}, Refused, "credits"),
        (429, {"type": f"{PROBLEMS}/usage-capped"}, Refused, "cap"),
        (
            403,
            {"detail": "You are not allowed to create a Tweet with duplicate content."},
            Rejected,
            "duplicate",
        ),
        (
            403,
            {"detail": "You have not been mentioned or otherwise engaged by the author."},
            Rejected,
            "engaged",
        ),
        (403, {"detail": "Your account is temporarily locked."}, Refused, "locked"),
        (403, b"<html>Just a moment</html>", Unavailable, "403"),
        (429, b"Too many", RateLimited, "until"),
    ],
)
def test_what_a_failed_send_means(server, status, body, error, words):
    server.fake.fail_next(Reply(body, status))
    with pytest.raises(error, match=words):
        server.publisher().send(server.message("hello"))


def test_an_app_that_may_not_read_is_pointed_to_the_archive(server):
    server.fake.fail_next(Reply({"errors": [{"code": 453, "message": "You have access to a subset"}]}, 403))
    with pytest.raises(Refused, match="mynah import"):
        page(server)


def test_a_404_on_delete_counts_only_if_the_post_is_gone(server):
    post = server.fake.add_post("bot", "hello")
    server.fake.fail_next(Reply({"title": "Not Found"}, 404), on="DELETE", times=2)
    with pytest.raises(Unavailable):
        server.publisher().delete(post.ref)
    server.fake.delete_post(post)
    server.publisher().delete(post.ref)


def test_a_read_only_token_is_reported(server):
    server.fake.may_write = False
    [problem] = server.publisher().missing_permissions()
    assert "read and write" in problem


def test_the_limit_on_posts_does_not_stop_reading(server):
    server.add_post("one")
    server.fake.fail_next(Fault.RATE_LIMIT)
    with pytest.raises(RateLimited):
        server.publisher().send(server.message("hello"))
    assert len(page(server).posts) == 1


def test_a_warning_goes_in_front_and_visibility_is_ignored(server):
    message = server.message("hello", warning="bot post", visibility="unlisted")
    receipt = server.publisher().send(message)
    assert server.fake.requests[-1].data == {"text": "bot post\n\nhello"}
    assert server.publisher().find(message) == receipt


def test_a_reply_leaves_out_bystanders(server):
    server.fake.add_account("carol")
    server.mention("@carol look at this")
    [mention], _ = server.publisher().mentions(None, limit=10)
    message = server.message("hello", parent=Parent(mention.ref, mention.root, mention.sender))
    server.publisher().send(message)
    assert server.published() == ["@alice hello"]
    server.delete_post(mention.ref)
    with pytest.raises(Rejected):
        server.publisher().send(message)


def test_an_edited_mention_keeps_its_ref(server):
    post = server.fake.mention("alice", "helo")
    [before], cursor = server.publisher().mentions(None, limit=10)
    server.fake.edit_post(post, "@bot hello")
    [after], _ = server.publisher().mentions(cursor, limit=10)
    assert (after.ref, after.text) == (before.ref, "@bot hello")


def test_a_backlog_of_mentions_is_paid_for_once_within_each_limit(server):
    _, cursor = server.publisher().mentions(None, limit=5)
    sent = [server.fake.mention("alice", str(number)).ref for number in range(12)]
    polls = []
    for _ in range(4):
        mentions, cursor = server.publisher().mentions(cursor, limit=5)
        polls.append([mention.ref for mention in mentions])
    assert polls == [sent[7:], sent[2:7], sent[:2], []]
    assert server.fake.billed_reads == 12


def test_find_reads_only_recent_posts_and_asks_once_who_the_bot_is(server):
    for number in range(30):
        server.fake.add_post("bot", str(number), created_at=datetime.now(UTC) - timedelta(hours=1))
    message = server.message("hello")
    server.publisher().send(message)
    assert server.publisher().find(message)
    assert server.publisher().find(replace(message, text="other")) is None
    assert server.fake.billed_reads == 2
    assert [request.path for request in server.fake.requests].count("/2/users/me") == 1


@pytest.mark.reference
@pytest.mark.parametrize("params", [{"max_results": 4}, {"tweet.fields": "colour"}, {"colour": "red"}])
def test_the_spec_check_catches_a_wrong_request(params):
    server = X(FakeX(reference_file(X_OPENAPI)))
    with pytest.raises(Unavailable):
        Client(server.settings, server.vault).get(f"/2/users/{server.fake.bot.ref}/tweets", params)
    with pytest.raises(Exception, match=next(iter(params))):
        server.fake.close()


def test_a_deletion_is_seen_when_the_error_has_only_the_value(server):
    error = {"type": "https://api.x.com/2/problems/resource-not-found", "resource_type": "post"}
    server.fake.fail_next(Reply({"errors": [error | {"parameter": "ids", "value": "7"}, error]}))
    assert look_up(server, "7", "8") == {"7": None}


def test_a_page_needs_no_count_and_a_post_that_names_its_author_is_billed_as_a_post(server):
    server.fake.fail_next(Reply({"data": [{"id": "7", "text": "tea", "username": "alice"}], "meta": {}}))
    assert [post.text for post in page(server).posts] == ["tea"]
    assert server.vault.billed == 1


def test_a_login_that_was_tried_is_not_paid_for_again(server):
    server.publisher().me()
    server.publisher().mentions(None, limit=5)
    assert server.vault.billed == 2
