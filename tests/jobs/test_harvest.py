import json

import pytest

from bot.app import learning, posting, writing
from bot.errors import UsageError
from bot.jobs import run_if_due
from bot.jobs.walk import DOUBTS_TO_CLOSE
from tests import corpus
from tests.fakes.server import QUICK_FAULTS, Fault, Reply

LISTING = "GET .*(/statuses|listRecords|/tweets)$"


def test_every_post_is_stored_once_and_later_ones_follow(rig, network):
    rig.connect(network, corpus.posts(230))
    assert [(tally.added, problem) for tally, problem in rig.harvest()] == [(230, "")]
    before = writing.following(rig.bot(), "kettle", 1)
    assert rig.harvest()[0][0].added == 0
    assert writing.following(rig.bot(), "kettle", 1) == before

    network.add_posts("alice", corpus.posts(130, start=230))
    assert rig.harvest()[0][0].added == 130
    assert rig.texts() == sorted(corpus.posts(360))


def test_nothing_new_means_no_learning(rig, mastodon):
    rig.connect(mastodon, corpus.posts(50))
    rig.harvest()
    index = rig.settings.data_dir / "index"
    written = {path: path.stat().st_mtime_ns for path in index.rglob("*")}
    rig.harvest()
    assert written
    assert {path: path.stat().st_mtime_ns for path in index.rglob("*")} == written


def test_only_the_authors_own_public_posts_reach_the_disk(rig, mastodon):
    mastodon.allows_anonymous = False
    rig.connect(mastodon, ["soup today"])
    mastodon.add_post("alice", "quiet soup", visibility="unlisted")
    mastodon.add_post("alice", "spare key under gnome", visibility="private")
    mastodon.add_post("alice", "@bot the gnome moved", visibility="direct")
    mastodon.add_post("alice", "the butler left", warning="film ending")
    mastodon.add_post("alice", "", repost_of=mastodon.add_post("bob", "borrowed trombone"))
    [(tally, _)] = rig.harvest()
    assert tally.skipped == {"not_public": 2, "content_warning": 1, "repost": 1}
    assert rig.texts() == ["quiet soup", "soup today"]
    assert not [word for word in (b"gnome", b"butler", b"trombone") if word in rig.on_disk()]


def test_excluded_posts_and_control_characters_are_not_stored(rig, mastodon):
    rig.connect(mastodon, ["Daily puzzle 212 4/6", "red \x1b[31malert\x07 now"], exclude="^daily puzzle")
    rig.harvest()
    [text] = rig.texts()
    assert text.startswith("red ")
    assert text.isprintable()


def test_one_failing_or_empty_source_does_not_stop_the_others(rig, start_fake, mastodon):
    closed = start_fake("mastodon")
    closed.add_post("carol", "never read")
    closed.fail_next(Reply({"error": "no"}, 401), times=50)
    mastodon.add_account("nobody")
    rig.connect(mastodon, corpus.posts(5))
    rig.configure(sources=f"{closed.source('carol')},{mastodon.source('nobody')},{mastodon.source('alice')}")
    assert [(tally.added, bool(problem)) for tally, problem in rig.harvest()] == [
        (0, True),
        (0, False),
        (5, False),
    ]
    assert [source.name for source in rig.status().sources if source.problem] == [closed.source("carol")]
    assert all("Authorization" not in request.headers for request in closed.requests)


def test_a_listing_that_falls_short_of_the_profile_is_reported(rig, mastodon):
    rig.connect(mastodon, corpus.posts(80))
    mastodon.fail_next(Fault.EMPTY_PAGE, on=LISTING, times=10)
    rig.harvest()
    assert "0 of 80" in rig.status().sources[0].problem
    mastodon.heal()
    rig.harvest()
    assert (rig.status().posts, rig.status().sources[0].problem) == (80, "")


@pytest.mark.parametrize("fault", [Fault.EMPTY_PAGE, Fault.STUCK_CURSOR, Fault.SERVER_ERROR, Fault.TRUNCATED])
def test_a_bad_second_page_leaves_no_gap_even_as_new_posts_arrive(rig, network, fault):
    rig.connect(network, corpus.posts(250))
    learning.harvest(rig.bot(), lambda _, tally: tally.read <= 100 and network.fail_next(fault, on=LISTING))
    network.heal()
    assert rig.texts()
    network.add_posts("alice", corpus.posts(120, start=250))
    rig.harvest()
    assert rig.texts() == sorted(corpus.posts(370))


def test_an_interrupted_harvest_resumes_where_it_was(rig, mastodon):
    def interrupt(_, tally):
        if tally.read > 100:
            raise KeyboardInterrupt

    rig.connect(mastodon, corpus.posts(400))
    with pytest.raises(KeyboardInterrupt):
        learning.harvest(rig.bot(), interrupt)
    assert len(rig.texts()) == 120
    [(tally, _)] = rig.harvest()
    assert tally.added == 280
    assert tally.read <= 320


@pytest.mark.parametrize("seed", range(2))
def test_harvests_end_complete_after_any_mix_of_faults(rig, network, seed):
    rig.connect(network, corpus.posts(300), targets="console", post_every="1w", x_monthly_reads=100_000)
    network.fail_randomly(0.3, seed=seed, faults=QUICK_FAULTS)
    rig.start()
    for start in range(300, 600, 150):
        rig.run_for("2h")
        network.add_posts("alice", corpus.posts(150, start=start))
    rig.run_for("10h")
    assert rig.texts() == sorted(corpus.posts(600))


def test_a_rate_limit_is_waited_out_without_asking_or_holding_up_posts(rig, mastodon, capsys):
    rig.import_posts(corpus.posts(100, start=500))
    rig.connect(mastodon, corpus.posts(100), targets="console", post_every="1m")
    mastodon.fail_next(Fault.RATE_LIMIT, on=LISTING)
    rig.start()
    asked = mastodon.request_count
    rig.run_for("290s")
    assert mastodon.request_count == asked
    assert len(capsys.readouterr().out.splitlines()) == 5
    rig.run_for("20s")
    assert rig.status().posts == 200


def test_the_end_of_a_history_is_not_asked_about_for_ever(rig, start_fake):
    server = start_fake("mastodon", "pleroma")
    rig.connect(server, corpus.posts(50))
    for _ in range(DOUBTS_TO_CLOSE):
        rig.harvest()
    assert rig.bot().store.sources.all()[0].cursor["gaps"] == []


def test_a_backdated_post_is_found_within_a_month(rig, mastodon):
    late, *_ = rig.connect(mastodon, corpus.posts(100))
    late.deleted = True
    rig.harvest()
    late.deleted = False
    rig.clock.skip("31d")
    assert rig.harvest()[0][0].added == 1


def x_archive(folder, posts, account=None):
    (folder / "data").mkdir(parents=True)
    when = "Thu May 14 01:38:56 +0000 2020"
    rows = [{"tweet": {"id_str": post.ref, "full_text": post.text, "created_at": when}} for post in posts]
    (folder / "data/tweets.js").write_text(f"window.YTD.tweets.part0 = {json.dumps(rows)}")
    if account:
        owner = [{"account": {"accountId": account.ref, "username": account.name}}]
        (folder / "data/account.js").write_text(f"window.YTD.account.part0 = {json.dumps(owner)}")
    return folder


@pytest.mark.parametrize(("names_its_owner", "most_read"), [(True, 3), (False, 5)])
def test_a_harvest_after_an_import_fetches_only_what_is_newer(rig, x, names_its_owner, most_read):
    posts = rig.connect(x, corpus.posts(103))
    archive = x_archive(rig.folder / "archive", posts[:100], names_its_owner and x.accounts["alice"])
    learning.import_exports(rig.bot(), [archive], learning.ImportOptions())
    [(tally, _)] = rig.harvest()
    assert (tally.added, tally.read) == (3, most_read)
    assert [(source.id, source.posts) for source in rig.status().sources] == [(x.accounts["alice"].id, 103)]
    assert rig.status().material.usable == 103


@pytest.mark.parametrize("names_its_owner", [True, False])
@pytest.mark.parametrize(("first", "read"), [(0, 3), (30, 53)], ids=["whole", "with a gap"])
def test_a_newer_archive_is_not_paid_for_again_unless_it_leaves_a_gap(rig, x, names_its_owner, first, read):
    posts = rig.connect(x, corpus.posts(20))
    rig.harvest()
    posts += x.add_posts("alice", corpus.posts(53, start=20))
    archive = x_archive(rig.folder / "archive", posts[first:70], names_its_owner and x.accounts["alice"])
    learning.import_exports(rig.bot(), [archive], learning.ImportOptions())
    assert rig.harvest()[0][0].read == read
    assert rig.texts() == sorted(corpus.posts(73))


def test_an_older_archive_does_not_set_the_first_harvest_back(rig, x):
    posts = rig.connect(x, corpus.posts(63))
    archives = [x_archive(rig.folder / f"{end}", posts[:end], x.accounts["alice"]) for end in (60, 20)]
    learning.import_exports(rig.bot(), archives, learning.ImportOptions())
    assert rig.harvest()[0][0].read == 3


def test_an_export_is_not_posted_from_before_its_account_has_been_asked(rig, x):
    posts = rig.connect(x, corpus.posts(100))
    archive = x_archive(rig.folder / "archive", posts, x.accounts["alice"])
    learning.import_exports(rig.bot(), [archive], learning.ImportOptions())
    x.accounts["alice"].bio = "#nobot"
    run_if_due(rig.bot(eager=False), "post")
    rig.start()
    assert (x.published(), rig.texts()) == ([], [])


def test_the_bot_does_not_learn_from_itself(rig, network):
    rig.connect(network, corpus.posts(100))
    rig.harvest()
    posting.post_now(rig.bot())
    assert rig.import_posts([network.published()[0].text]).skipped == {"own_post": 1}
    network.add_post("alice", f"@{rig.bot().account(network.name).handle} say turnip")
    assert rig.harvest()[0][0].skipped["mention"] == 1
    rig.configure(sources=network.source("bot"))
    assert "own account" in rig.harvest()[0][1]
    assert rig.status().posts == 100


def test_a_name_that_passes_to_a_stranger_is_not_harvested(rig, mastodon):
    rig.connect(mastodon, corpus.posts(3))
    rig.harvest()
    store = rig.bot().store
    store.sources.update(store.sources.all()[0], id="mastodon:someone@else")
    assert "another account" in rig.harvest()[0][1]


def test_no_source_names_the_setting(rig):
    with pytest.raises(UsageError, match="MYNAH_SOURCES"):
        rig.harvest()


def test_a_nameless_export_imported_after_the_harvest_belongs_to_the_account(rig, x):
    posts = rig.connect(x, corpus.posts(60))
    for post in posts[:40]:
        x.delete_post(post)
    rig.harvest()
    learning.import_exports(rig.bot(), [x_archive(rig.folder / "archive", posts)], learning.ImportOptions())
    x.accounts["alice"].bio = "#nobot"
    rig.clock.skip("1d")
    rig.harvest()
    assert rig.texts() == []


def test_an_import_and_a_harvest_that_overlap_count_each_post_once(rig, x):
    posts = rig.connect(x, [f"we like {word}" for word in "abcdefgh"])
    for post in posts[:3]:
        x.delete_post(post)
    rig.harvest()
    archive = x_archive(rig.folder / "archive", posts[:5], x.accounts["alice"])
    assert learning.import_exports(rig.bot(), [archive], learning.ImportOptions()).added == 3
    assert writing.following(rig.bot(), "we like") == dict.fromkeys("abcdefgh", 1 / 8)


def test_a_history_that_breaks_off_is_kept_so_far_and_reported(rig, mastodon):
    rig.connect(mastodon, corpus.posts(200))
    learning.harvest(
        rig.bot(), lambda _, tally: tally.read == 80 and mastodon.fail_next(Fault.EMPTY_PAGE, on=LISTING)
    )
    assert rig.status().posts == 80
    assert "80 of 200" in rig.status().sources[0].problem


def test_an_empty_database_file_is_a_new_one(rig, mastodon):
    rig.connect(mastodon, corpus.posts(3))
    rig.settings.data_dir.mkdir()
    (rig.settings.data_dir / "mynah.db").touch()
    assert rig.harvest()[0][0].added == 3
