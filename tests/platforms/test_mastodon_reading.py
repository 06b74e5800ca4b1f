from contextlib import ExitStack
from dataclasses import replace

import pytest

from bot.errors import NoSuchAccount, RateLimited, Refused, Unavailable
from bot.settings import Settings
from tests.fakes.mastodon import FakeMastodon
from tests.fakes.server import Fault, Reply
from tests.platforms.harnesses import Mastodon, Snac


@pytest.fixture
def start():
    with ExitStack() as stack:
        yield lambda flavour="mastodon": stack.enter_context(FakeMastodon(flavour))


@pytest.fixture
def source(start):
    """Alice's server. The bot has no Mastodon account."""
    return without_account(Mastodon(start()))


@pytest.fixture
def own(start):
    """The bot's server."""
    return start()


def without_account(harness):
    harness.settings = Settings()
    return harness


def with_bot_on(own, harness, **settings):
    harness.settings = Settings(**own.settings, **settings)
    return harness


def look_up(harness, *refs, profile_ref=None):
    return harness.reader().look_up(profile_ref or harness.reader().profile().ref, refs)


def tokens_seen(fake):
    return {request.headers.get("Authorization") for request in fake.requests}


def test_the_home_server_is_read_without_the_bots_token(source, own):
    with_bot_on(own, source).add_post("at home")
    assert [post.text for post in source.harvest()] == ["at home"]
    assert tokens_seen(source.fake) == {None}


def test_a_post_has_its_uri_visibility_and_warning(start):
    source = Mastodon(start("gotosocial"))
    added = [
        source.fake.add_post("alice", "x", visibility=name)
        for name in ("unlisted", "private", "direct", "local", "list")
    ]
    source.fake.add_post("alice", "the butler left", warning="film ending")
    warned, *posts = source.harvest()
    assert warned.has_warning
    assert [post.visibility for post in posts[::-1]] == [
        "unlisted",
        "private",
        "direct",
        "private",
        "private",
    ]
    assert [post.id for post in posts[::-1]] == [post.id for post in added]


def test_local_only_posts_and_those_of_others_are_flagged(source):
    profile = source.reader().profile()
    status = {"id": "1", "uri": "u", "visibility": "public", "account": {"id": "999"}, "local_only": True}
    source.fake.fail_next(Reply([status]))
    [post] = source.reader().page(profile.ref, newer_than=None, token=None, limit=40).posts
    assert (post.visibility, post.withheld) == ("private", "other_author")


def test_a_closed_server_gets_the_token_given_for_it(start, own):
    source = Mastodon(start("gotosocial"))
    with_bot_on(own, source, source_tokens={source.fake.url: source.fake.token}).add_post("at home")
    assert [post.text for post in source.harvest()] == ["at home"]
    assert tokens_seen(source.fake) == {None, f"Bearer {source.fake.token}"}
    assert tokens_seen(own) == {f"Bearer {own.token}"}
    source.fake.revoke_token()
    with pytest.raises(Refused, match="renew its token in MYNAH_SOURCE_TOKENS"):
        source.harvest()


def test_a_closed_server_and_no_token_names_the_setting(start):
    source = without_account(Mastodon(start("gotosocial")))
    with pytest.raises(Refused, match=f"MYNAH_SOURCE_TOKENS={source.fake.host}=TOKEN"):
        source.reader().profile()


def test_a_server_that_shows_profiles_but_not_posts_is_closed(source, own):
    with_bot_on(own, source, source_tokens={source.fake.url: source.fake.token})
    source.fake.fail_next(Reply({"error": "This resource requires authentication."}, 401), on="/statuses")
    source.add_post("at home")
    source.harvest()
    assert source.fake.requests[-1].headers["Authorization"] == f"Bearer {source.fake.token}"


class TestCopyOnTheBotsServer:
    @pytest.fixture
    def source(self, start, own):
        source = with_bot_on(own, Mastodon(start()))
        source.fake.allows_anonymous = False
        source.originals = source.fake.add_posts("alice", ["one", "two", "three"])
        source.copies = [
            own.add_post(f"alice@{source.fake.host}", post.text, id=post.id) for post in source.originals[1:]
        ]
        return source

    def test_it_is_read_and_said_to_be_partial(self, source):
        profile = source.reader().profile()
        assert "MYNAH_SOURCE_TOKENS" in profile.partial
        assert profile.account.id == source.fake.accounts["alice"].id
        assert [post.id for post in source.harvest(limit=1)] == [post.id for post in source.originals[:0:-1]]
        assert tokens_seen(source.fake) == {None}

    def test_an_unknown_account_is_resolved_and_not_confused_with_a_namesake(self, source, own):
        own.accounts = {"alice": own.add_account("alice"), **own.accounts}
        own.fail_next(Reply({"error": "Record not found"}, 404), on="lookup")
        assert source.reader().profile().account.id == source.fake.accounts["alice"].id

    def test_a_deletion_reaches_it(self, source, own):
        newest, other = source.harvest()
        own.delete_post(source.copies[-1])
        assert look_up(source, newest.ref, other.ref) == {newest.ref: None, other.ref: other}

    def test_home_ids_are_not_used_on_it(self, source):
        assert look_up(source, source.originals[0].ref, source.copies[0].ref) == {}
        assert len(source.harvest(newer_than="9" * 18, limit=1)) == 2

    def test_its_ids_are_not_used_at_home(self, source):
        copy = source.harvest()[0]
        token = (
            source.reader().page(source.reader().profile().ref, newer_than=None, token=None, limit=2).token
        )
        source.fake.allows_anonymous = True
        assert look_up(source, copy.ref) == {}
        assert len(source.harvest(newer_than=copy.ref, limit=1)) == 3
        assert (
            len(
                source.reader()
                .page(source.reader().profile().ref, newer_than=None, token=token, limit=9)
                .posts
            )
            == 3
        )

    def test_the_token_of_a_new_server_is_not_sent_to_the_old(self, source, start, own):
        ref = source.reader().profile().ref
        with_bot_on(start(), source)
        with pytest.raises(Refused):
            source.reader().page(ref, newer_than=None, token=None, limit=40)
        assert tokens_seen(own) == {f"Bearer {own.token}"}


def test_a_handle_on_another_domain_than_its_server_is_discovered(source, start):
    domain = start()
    link = {"rel": "self", "href": f"{source.fake.url}/users/alice"}
    domain.fail_next(Reply({"subject": f"acct:alice@{domain.host}", "links": [link]}), on="webfinger")
    domain.fail_next(Reply(b"<h1>My blog</h1>", 404), on="/api/", times=5)
    source.add_post("at home")
    source.alice = domain.address("alice")
    assert [post.text for post in source.harvest()] == ["at home"]


@pytest.mark.parametrize("state", ["deleted", "suspended"])
def test_a_deleted_or_suspended_account_is_no_account(source, state):
    setattr(source.fake.accounts["alice"], state, True)
    with pytest.raises(NoSuchAccount):
        source.reader().profile()


@pytest.mark.parametrize("reply", [Reply(b"For sale", 404), Reply({"error": "Gone"}, 410), Reply({}, 404)])
def test_a_server_that_has_closed_is_an_outage(source, reply):
    source.fake.fail_next(reply, times=9)
    with pytest.raises(Unavailable):
        source.reader().profile()


class TestConsent:
    @pytest.fixture(autouse=True)
    def alice(self, source, own):
        with_bot_on(own, source)
        source.fake.accounts["alice"].bio = "tea person #NoBot"
        return own.add_account(f"alice@{source.fake.host}")

    def test_nobot_opts_out_unless_it_follows(self, source, alice):
        profile = source.reader().profile()
        assert "#nobot" in profile.opt_out
        assert not profile.invites_bot
        alice.follows_bot = True
        assert source.reader().profile().invites_bot

    def test_nobot_counts_in_a_field_but_not_inside_a_longer_tag(self, source):
        source.fake.accounts["alice"].bio = "#nobotany"
        assert not source.reader().profile().opt_out
        account = {"id": source.fake.accounts["alice"].ref, "username": "alice", "acct": "alice"}
        source.fake.fail_next(Reply(account | {"fields": [{"name": "bots", "value": "#<span>nobot</span>"}]}))
        assert source.reader().profile().opt_out

    @pytest.mark.parametrize(
        ("naming", "invites"),
        [
            ("@bot@{host}.", True),
            ("{url}/@bot", True),
            ("@bot", False),
            ("@robot@{host}", False),
            ("{url}/@bot2", False),
        ],
    )
    def test_naming_the_bot_invites_it(self, source, own, naming, invites):
        source.fake.accounts["alice"].bio += f" but see {naming.format(host=own.host, url=own.url)}"
        assert source.reader().profile().invites_bot == invites

    def test_an_outage_is_not_a_withdrawn_invitation(self, source, own):
        own.fail_next(Fault.SERVER_ERROR, on="relationships")
        with pytest.raises(Unavailable):
            source.reader().profile()

    def test_a_block_is_seen_and_outlasts_trouble_on_the_bots_server(self, source, own, alice):
        source.fake.accounts["alice"].bio = ""
        alice.blocks_bot = True
        assert source.reader().profile().blocks_bot
        own.revoke_token()
        assert source.reader().profile().blocks_bot
        own.restore_token()
        alice.blocks_bot = False
        assert not source.reader().profile().blocks_bot


class TestLookUp:
    def test_a_row_missing_from_a_batch_is_asked_for_singly(self, source):
        refs = [source.add_post("one"), source.add_post("two")]
        source.fake.fail_next(Reply([]), on="GET /api/v1/statuses$")
        assert [post.text for post in look_up(source, *refs).values()] == ["one", "two"]

    def test_batches_hold_twenty(self, source):
        refs = [source.add_post(str(number)) for number in range(45)]
        ref, before = source.reader().profile().ref, source.fake.request_count
        assert len(look_up(source, *refs, profile_ref=ref)) == 45
        assert source.fake.request_count - before == 3

    @pytest.mark.parametrize(
        ("state", "is_gone"), [("deleted", True), ("suspended", False), ("blocks_bot", False)]
    )
    def test_only_a_deleted_account_takes_its_posts_along(self, start, state, is_gone):
        source = Mastodon(start("gotosocial"))
        ref, profile_ref = source.add_post("one"), source.reader().profile().ref
        setattr(source.fake.accounts["alice"], state, True)
        assert look_up(source, ref, profile_ref=profile_ref) == ({ref: None} if is_gone else {})

    def test_a_proxys_404_is_no_deletion(self, source):
        ref = source.add_post("one")
        source.fake.fail_next(Reply(b"<h1>Not found</h1>", 404), on=f"statuses/{ref}")
        with pytest.raises(Unavailable):
            look_up(source, ref)

    def test_answers_before_a_failure_are_kept(self, start):
        source = Mastodon(start("pleroma"))
        first, second = source.add_post("one"), source.add_post("two")
        source.fake.fail_next(Fault.SERVER_ERROR, on=f"statuses/{second}")
        assert list(look_up(source, first, second)) == [first]

    def test_the_same_id_on_a_post_by_someone_else_says_nothing(self, source):
        assert look_up(source, source.fake.add_post("carol", "hers").ref) == {}


class TestPaging:
    @pytest.mark.parametrize("fault", [Fault.EMPTY_PAGE, Fault.SHORT_PAGE, Fault.STUCK_CURSOR])
    def test_a_bad_page_is_not_the_end(self, source, fault):
        source.fake.add_posts("alice", map(str, range(30)))
        ref = source.reader().profile().ref
        token = source.reader().page(ref, newer_than=None, token=None, limit=20).token
        source.fake.fail_next(fault)
        page = source.reader().page(ref, newer_than=None, token=token, limit=10)
        assert not page.is_last
        assert page.token <= token

    def test_a_suspension_in_mid_harvest_is_not_the_end(self, source):
        source.fake.add_posts("alice", map(str, range(30)))
        ref = source.reader().profile().ref
        token = source.reader().page(ref, newer_than=None, token=None, limit=10).token
        source.fake.accounts["alice"].suspended = True
        page = source.reader().page(ref, newer_than=None, token=token, limit=10)
        assert (page.posts, page.token, page.is_last) == ([], token, False)

    def test_anonymous_paging_leaves_requests_for_look_ups(self, source):
        posts = source.fake.add_posts("alice", map(str, range(60)))
        ref = source.reader().profile().ref
        source.fake.allowance = 20
        with pytest.raises(RateLimited):
            source.harvest(limit=1)
        assert look_up(source, posts[0].ref, profile_ref=ref)[posts[0].ref].text == "0"

    def test_the_anonymous_limit_is_shared_and_a_tokens_is_not(self, source):
        source.fake.fail_next(Fault.RATE_LIMIT)
        for name in ("alice", "bot"):
            with pytest.raises(RateLimited):
                source.reader(replace(source.alice, name=name)).profile()
        assert source.fake.request_count == 1
        assert with_bot_on(source.fake, source).publisher().me().handle == "bot"


@pytest.fixture(params=["fake", pytest.param("real", marks=pytest.mark.snac)])
def snac(request, start, tmp_path):
    if request.param == "fake":
        yield Mastodon(start("snac"))
    else:
        with Snac.start(tmp_path) as harness:
            yield harness


def test_snac_is_read_beyond_the_256_posts_that_it_lists(snac):
    refs = []
    for number in range(600):
        refs.append(snac.add_post(f"post {number}"))
        if number % 100 == 0:
            snac.publisher().send(snac.message(f"by the bot {number}"))
    assert [post.ref for post in snac.harvest()] == refs[::-1]
    assert 300 <= len(snac.harvest(newer_than=refs[300])) < 600
    assert look_up(snac, refs[3], "1" * 42) == {refs[3]: snac.harvest()[-4], "1" * 42: None}
    # It shows a single post only after a login.
    assert [post.text for post in look_up(without_account(snac), refs[3], "1" * 42).values()] == ["post 3"]


def test_snac_starts_over_when_the_post_in_the_token_is_deleted(start):
    source = Mastodon(start("snac"))
    source.fake.snac_listing = 4
    posts = source.fake.add_posts("alice", map(str, range(10)))
    ref = source.reader().profile().ref
    token = source.reader().page(ref, newer_than=None, token=None, limit=40).token
    for post in posts[6:]:
        source.fake.delete_post(post)
    page = source.reader().page(ref, newer_than=None, token=token, limit=40)
    assert [post.text for post in page.posts] == list("543210")


def test_a_direct_message_is_found_on_snac(snac):
    message = snac.message("@alice just for you", visibility="direct")
    receipt = snac.publisher().send(message)
    assert snac.publisher().find(message) == receipt
