import logging

from bot.app import learning, posting
from tests import corpus
from tests.fakes.server import Fault, Reply


def test_a_first_harvest_says_what_it_reads_and_leaves_enough_for_the_checks(rig, x, caplog):
    caplog.set_level(logging.INFO, "mynah")
    rig.connect(x, corpus.posts(400), x_monthly_reads=400, post_every="1d", harvest_every="12h")
    rig.start()
    assert "archive" in next(message for message in caplog.messages if "first harvest" in message)
    for _ in range(29):
        rig.clock.skip("1d")
        rig.run_for("10m")
    report = rig.status()
    assert len(x.published()) >= 29
    assert 300 < report.billed["x"].reads <= 400
    assert report.posts < 300
    assert "MYNAH_X_MONTHLY_READS" in report.sources[0].problem
    rig.clock.skip("3d")
    rig.run_for("10m")
    assert rig.status().posts == 400


def test_posts_stop_at_the_cap_and_go_on_next_month(rig, x):
    rig.import_posts(corpus.posts(100))
    rig.configure(x, targets="x", x_monthly_posts=2)
    outcomes = [posting.post_now(rig.bot()) for _ in range(3)]
    assert (len(x.published()), rig.status().billed["x"].posts) == (2, 2)
    assert "MYNAH_X_MONTHLY_POSTS" in outcomes[2].problems[0]
    rig.clock.skip("31d")
    assert posting.post_now(rig.bot()).problems == []
    assert (len(x.published()), rig.status().billed["x"].posts) == (3, 1)


def test_spent_credits_give_one_message_and_no_retry_loop(rig, x, caplog):
    rig.import_posts(corpus.posts(100, start=100))
    rig.connect(x, corpus.posts(100))
    x.fail_next(Reply({"title": "CreditsDepleted"}, 402), times=1000)
    rig.start()
    rig.run_for("2h")
    [warning] = [record.message for record in caplog.records if record.levelno >= logging.WARNING]
    assert "credit" in warning
    assert x.request_count < 25


def test_retries_of_a_refused_target_do_not_use_up_the_reads(rig, x, mastodon):
    rig.connect(x, corpus.posts(100))
    rig.configure(mastodon, targets="mastodon", post_every="1h", mentions_every="1w")
    rig.start()
    before = rig.status().billed["x"].reads
    mastodon.revoke_token()
    rig.run_for("8h")
    assert rig.status().billed["x"].reads - before < 10


def test_mentions_are_not_paid_for_while_replies_are_off(rig, x):
    rig.connect(x, corpus.posts(100))
    rig.start()
    rig.run_for("2h")
    assert not [request for request in x.requests if request.path.endswith("/mentions")]


def test_every_read_that_x_bills_is_counted(rig, x):
    rig.connect(x, corpus.posts(100), replies="true")
    rig.start()
    x.mention("pat", "kettle")
    x.fail_next(Fault.DROP_AFTER, on="POST")
    rig.run_for("4h")
    # The fake counts posts only; the rest is a few users.
    assert x.billed_reads < rig.status().billed["x"].reads <= x.billed_reads + 12
    assert rig.status().billed["x"].posts == len(x.published()) == 3


def test_a_preview_of_an_account_is_counted_and_stores_nothing(rig, x):
    rig.connect(x, corpus.posts(100))
    scratch = learning.borrow(rig.settings, ["x:alice"], learning.ImportOptions(), limit=30)
    assert len(list(learning.export(scratch))) == 30
    assert (rig.status().billed["x"].reads, rig.texts()) == (32, [])


def test_a_target_that_lets_the_bot_in_but_takes_no_post_does_not_use_up_the_reads(rig, x, mastodon):
    rig.connect(x, corpus.posts(100), harvest_every="1w")
    rig.configure(mastodon, targets="mastodon", mentions_every="1w")
    mastodon.fail_next(Reply({"error": "outside the authorized scopes"}, 403), on="POST", times=100)
    rig.start()
    rig.run_for("8h")
    assert len([request for request in x.requests if request.path == "/2/tweets"]) <= 6


def test_a_source_that_is_refused_after_its_profile_was_paid_for_is_asked_ever_more_rarely(rig, x):
    rig.import_posts(corpus.posts(100))
    rig.configure(x, sources=x.source("bot"), targets="x", post_every="1w")
    rig.start()
    rig.run_for("1d")
    assert "own account" in rig.status().sources[-1].problem
    assert rig.status().billed["x"].reads <= 20


def test_originals_are_not_paid_for_while_another_of_the_drafts_cannot_be_checked(rig, x, mastodon):
    rig.connect(x, ["my old kettle sings at dawn every day"], targets="console")
    mastodon.add_post("carol", "the grey heron sings at dusk near home")
    rig.configure(sources=f"{x.source('alice')},{mastodon.source('carol')}")
    rig.harvest()
    before = rig.status().billed["x"].reads
    mastodon.fail_randomly(1, faults=[Fault.SERVER_ERROR])
    assert posting.post_now(rig.bot()).problems
    assert rig.status().billed["x"].reads == before


def test_a_long_first_harvest_leaves_reads_for_mentions(rig, x):
    rig.connect(x, corpus.posts(400), x_monthly_reads=400, post_every="1w", replies="true")
    rig.start()
    mention = x.mention("pat", "kettle")
    rig.run_for("20m")
    assert x.published()[-1].parent is mention
