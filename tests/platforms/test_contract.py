"""What every adapter promises, on fakes and on real servers."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from bot.errors import NoSuchAccount, Rejected
from bot.models import Parent
from tests.platforms.harnesses import FAKES, OTHERS


@pytest.fixture(params=FAKES + OTHERS, ids=lambda harness: harness.__name__)
def server(request, tmp_path):
    with request.param.start(tmp_path) as harness:
        yield harness


def all_mentions(server, cursor, count):
    """Polls as the reply job does, until `count` mentions have come."""
    seen = {}

    def poll():
        nonlocal cursor
        for _ in range(count + 1):
            mentions, cursor = server.publisher().mentions(cursor, limit=10)
            seen.update({mention.ref: mention for mention in mentions})
            if not mentions:
                break
        return len(seen) >= count

    assert server.eventually(poll)
    return list(seen.values()), cursor


def test_profile_describes_the_account(server):
    profile = server.reader().profile()
    assert profile.account.id.startswith(f"{server.network}:")
    assert profile.account.id != server.publisher().me().id
    assert "alice" in profile.account.handle
    assert not (profile.opt_out or profile.blocks_bot or profile.protected or profile.partial)


def test_an_unknown_name_is_no_account(server):
    with pytest.raises(NoSuchAccount, match="nobody"):
        server.reader(replace(server.alice, name=server.alice.name.replace("alice", "nobody"))).profile()


def test_an_empty_account_has_an_empty_page(server):
    page = server.reader().page(server.reader().profile().ref, newer_than=None, token=None, limit=10)
    assert page.posts == []


@pytest.mark.parametrize("count", [1, 20, 25])
def test_paging_reads_every_post_newest_first(server, count):
    refs = [server.add_post(f"post number {number}") for number in range(count)]
    posts = server.harvest()
    assert [post.ref for post in posts] == refs[::-1]
    assert [post.text for post in posts] == [f"post number {number}" for number in reversed(range(count))]
    assert all(post.visibility == "public" and not (post.is_repost or post.withheld) for post in posts)


def test_text_arrives_as_it_was_typed(server):
    text = "tea & toast, 1 < 2 > 0\n“café” 日本語 🐦"
    server.add_post(text)
    assert [post.text for post in server.harvest()] == [text]


def test_paging_reaches_back_to_a_stored_post(server):
    old = [server.add_post(f"old {number}") for number in range(3)]
    new = [server.add_post(f"new {number}") for number in range(12)]
    assert {post.ref for post in server.harvest(newer_than=old[-1])} >= set(new)


def test_with_nothing_new_the_first_page_is_the_last(server):
    refs = [server.add_post(f"post {number}") for number in range(12)]
    page = server.reader().page(server.reader().profile().ref, newer_than=refs[-1], token=None, limit=5)
    assert page.is_last


def test_look_up_answers_under_each_ref(server):
    refs = [server.add_post(f"post {number}") for number in range(27)]
    harvested = {post.ref: post for post in server.harvest()}
    profile = server.reader().profile()
    assert server.reader().look_up(profile.ref, refs) == harvested
    assert server.reader().look_up(profile.ref, refs[:1]) == {refs[0]: harvested[refs[0]]}
    assert server.reader().look_up(profile.ref, []) == {}


def test_a_deleted_post_is_gone_and_still_serves_as_a_cursor(server):
    if not server.can_delete:
        pytest.skip("the server cannot delete")
    kept, deleted, new = (server.add_post(text) for text in ("kept", "deleted", "new"))
    server.delete_post(deleted)
    answers = server.reader().look_up(server.reader().profile().ref, [kept, deleted])
    assert answers[deleted] is None
    assert answers[kept].text == "kept"
    assert new in [post.ref for post in server.harvest(newer_than=deleted)]


def test_keys_differ_even_at_the_same_moment(server):
    now = datetime.now(UTC)
    assert len({server.publisher().new_key(now) for _ in range(5)}) == 5


def test_a_sent_message_is_published_and_found(server):
    message = server.message("tea & toast, for *once* :-D")
    assert server.publisher().find(message) is None
    receipt = server.publisher().send(message)
    server.publisher().send(server.message("a later post"))
    assert len(server.published()) == 2
    assert server.published()[0].startswith("tea & toast")
    assert server.publisher().find(message) == receipt
    assert server.publisher().find(server.message("tea & toast, for twice")) is None


def test_an_older_post_with_the_same_text_is_not_the_message(server):
    server.publisher().send(server.message("the kettle sings"))
    later = server.message("the kettle sings", created_at=datetime.now(UTC) + timedelta(minutes=5))
    assert server.publisher().find(later) is None


def test_fits_draws_a_line_that_the_server_accepts(server):
    if not server.has_length_limit:
        pytest.skip("the server takes any length")
    publisher, message = server.publisher(), server.message("", warning="bot post")
    longest = next(n for n in range(1, 6000) if not publisher.fits(replace(message, text="é" * (n + 1))))
    assert longest >= 200
    publisher.send(replace(message, text="é" * longest))
    with pytest.raises(Rejected):
        publisher.send(server.message("é" * (longest + 1), warning="bot post"))
    assert len(server.published()) == 1


def test_delete_succeeds_twice(server):
    receipt = server.publisher().send(server.message("soon gone"))
    if not server.can_delete:
        with pytest.raises(Rejected, match="cannot delete"):
            server.publisher().delete(receipt.ref)
        return
    server.publisher().delete(receipt.ref)
    server.publisher().delete(receipt.ref)
    assert server.published() == []


def test_a_conversation(server):
    nothing, cursor = server.publisher().mentions(None, limit=10)
    assert nothing == []
    opening = server.publisher().send(server.message("good morning"))
    server.mention("tea & toast?", opening.ref)
    server.mention("anyone there?")
    mentions, cursor = all_mentions(server, cursor, 2)
    answer, other = sorted(mentions, key=lambda mention: "anyone" in mention.text)
    assert answer.text.endswith("tea & toast?")
    assert (answer.parent_ref, other.parent_ref) == (opening.ref, "")
    assert answer.sender.id == server.reader().profile().account.id
    assert abs(answer.created_at - datetime.now(UTC)) < timedelta(minutes=5)
    assert not answer.is_blocked

    reply = server.message("yes please", parent=Parent(answer.ref, answer.root, answer.sender))
    receipt = server.publisher().send(reply)
    assert server.published()[-1].endswith("yes please")
    assert server.publisher().find(reply) == receipt
    assert server.publisher().find(server.message("yes please")) is None
    elsewhere = server.message("yes please", parent=Parent(other.ref, other.root, other.sender))
    assert server.publisher().find(elsewhere) is None


def test_a_backlog_of_mentions_has_no_gap(server):
    _, cursor = server.publisher().mentions(None, limit=10)
    for number in range(45):
        server.mention(f"question {number}")
    # Lets a slow server deliver all of them first.
    all_mentions(server, cursor, 45)
    mentions, _ = all_mentions(server, cursor, 45)
    assert sorted(int(mention.text.split()[-1]) for mention in mentions) == list(range(45))


def test_good_credentials_lack_nothing_and_checking_publishes_nothing(server):
    assert server.publisher().missing_permissions() == []
    assert server.published() == []


def test_the_bot_flag_is_set_if_the_adapter_says_so(server):
    marked = server.publisher().mark_as_bot()
    assert server.eventually(lambda: server.publisher().me().is_bot == marked)
