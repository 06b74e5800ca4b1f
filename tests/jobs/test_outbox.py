import logging
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.app import learning, posting, tracing
from bot.errors import MynahError
from bot.jobs import run_if_due
from bot.platforms import transport
from tests import corpus
from tests.fakes.server import Fault, Reply

SEND = "POST .*(/statuses|Record|/tweets)$"
LOOK = "GET .*(/statuses|getRecord|/tweets)$"


def ready(rig, *fakes, **settings):
    rig.import_posts(corpus.posts(300))
    targets = ",".join(fake.name for fake in fakes)
    rig.configure(*fakes, **{"targets": targets, "post_every": "1h", "mentions_every": "1w"} | settings)


def texts(fake):
    return [post.text for post in fake.published()]


def test_one_draft_goes_to_every_target_with_its_own_envelope(rig, start_fake, capsys):
    fakes = [start_fake(name) for name in ("mastodon", "bluesky", "x")]
    ready(rig, *fakes, content_warning="bot post")
    rig.configure(targets="mastodon,bluesky,x,console")
    assert len(posting.post_now(rig.bot()).sent) == 4
    printed = capsys.readouterr().out.splitlines()
    assert [texts(fake) for fake in fakes] == [printed] * 3
    assert (fakes[0].published()[0].visibility, fakes[0].published()[0].warning) == ("unlisted", "bot post")


@pytest.mark.parametrize("blind", [False, True], ids=["timeline up", "timeline down"])
@pytest.mark.parametrize(
    "fault", [Fault.ERROR_AFTER, Fault.DROP_AFTER, Fault.DROP_BEFORE, Fault.RATE_LIMIT, Fault.HTML_PAGE]
)
def test_a_failed_send_goes_out_exactly_once(rig, network, fault, blind):
    network.flavour = "gotosocial"
    ready(rig, network)
    network.fail_next(fault, on=SEND)
    network.fail_next(Fault.SERVER_ERROR, on=LOOK, times=3 * blind)
    rig.start()
    rig.run_for("50m")
    [trace] = tracing.recent(rig.bot(), 5)
    assert texts(network) == [trace.text]
    assert [delivery.state for delivery in trace.deliveries] == ["sent"]


@pytest.mark.parametrize("before_request", [True, False])
def test_a_kill_around_the_send_gives_one_post(rig, network, before_request):
    network.flavour = "gotosocial"
    ready(rig, network)
    bot = rig.bot()
    publisher = bot.publisher(network.name)
    send = publisher.send

    def die(message):
        before_request or send(message)
        raise SystemExit

    publisher.send = die
    with pytest.raises(SystemExit):
        posting.post_now(bot)
    rig.start()
    rig.run_for("50m")
    assert texts(network) == [tracing.recent(rig.bot(), 1)[0].text]


def test_a_target_that_is_down_neither_blocks_nor_repeats_another_and_ends_without_a_burst(rig, mastodon, x):
    ready(rig, mastodon, x)
    rig.start()
    x.fail_randomly(1, faults=[Fault.SERVER_ERROR])
    rig.run_for("6h10m")
    assert (len(set(texts(mastodon))), len(texts(mastodon)), len(texts(x))) == (7, 7, 1)
    assert rig.status().can_post
    x.heal()
    rig.run_for("30m")
    assert texts(x) == [texts(mastodon)[0], texts(mastodon)[-1]]


def test_a_hanging_target_does_not_hold_up_another(rig, mastodon, x, monkeypatch):
    monkeypatch.setattr(transport, "DEADLINE", 1.0)
    ready(rig, mastodon, x)
    mastodon.fail_next(Fault.HANG, on=SEND)
    outcome = posting.post_now(rig.bot())
    assert [delivery.target for delivery in outcome.sent] == ["x"]
    assert "did not answer" in outcome.problems[0]


def test_while_the_only_target_is_down_nothing_piles_up(rig, mastodon):
    ready(rig, mastodon)
    rig.start()
    mastodon.fail_randomly(1, faults=[Fault.SERVER_ERROR])
    rig.run_for("10h")
    assert not rig.status().can_post
    assert len(tracing.recent(rig.bot(), 20)) == 2
    mastodon.heal()
    rig.run_for("40m")
    assert (len(texts(mastodon)), rig.status().can_post) == (2, True)


def test_a_revoked_token_is_said_once_and_recovers(rig, network, caplog):
    caplog.set_level(logging.DEBUG)
    ready(rig, network, mentions_every="10m")
    rig.start()
    network.revoke_token()
    rig.run_for("4h")
    [warning] = [record.message for record in caplog.records if record.levelno >= logging.WARNING]
    assert "MYNAH_" in warning
    assert warning in rig.status().why_not_posting
    secrets = [value for key, value in network.settings.items() if not key.endswith(("url", "handle"))]
    assert not [secret for secret in secrets if secret in caplog.text + repr(rig.status())]
    network.restore_token()
    rig.run_for("1h" if network.name == "x" else "20m")
    assert (len(texts(network)), rig.status().can_post) == (2, True)


def test_a_text_turned_down_as_a_duplicate_is_replaced(rig, x):
    ready(rig, x)
    x.fail_next(
        Reply({"detail": "You are not allowed to create a Tweet with duplicate content."}, 403), on=SEND
    )
    outcome = posting.post_now(rig.bot())
    assert (len(outcome.sent), outcome.problems, len(texts(x))) == (1, [], 1)
    assert any(request.path.endswith("/tweets") and request.method == "GET" for request in x.requests)


def test_a_server_that_turns_everything_down_is_a_failure(rig, mastodon):
    ready(rig, mastodon)
    mastodon.fail_next(Reply({"error": "Validation failed"}, 422), on=SEND, times=20)
    outcome = posting.post_now(rig.bot())
    assert not outcome.sent
    assert "turned down" in outcome.problems[0]


def test_services_that_share_a_folder_take_a_turn_once(rig, mastodon):
    ready(rig, mastodon)
    rig.start()
    rig.clock.skip("65m")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run_if_due, [rig.bot(eager=False) for _ in range(4)], ["post"] * 4))
    assert len(texts(mastodon)) == 2


def test_a_post_fits_its_target_with_the_warning_and_is_never_cut(rig, mastodon):
    mastodon.max_characters = 85
    ready(rig, mastodon, content_warning="bot post")
    for _ in range(10):
        assert posting.post_now(rig.bot()).problems == []
    assert all(len(text) <= 77 and text.endswith("z") for text in texts(mastodon))


def test_a_word_banned_while_a_post_waits_is_not_sent(rig, mastodon):
    ready(rig, mastodon)
    mastodon.fail_next(Fault.DROP_BEFORE, on=SEND)
    rig.start()
    word = tracing.recent(rig.bot(), 1)[0].text.split()[0]
    posting.set_banned(rig.bot(), word.upper(), True)
    rig.run_for("2h")
    assert texts(mastodon)
    assert word not in " ".join(texts(mastodon))


def test_a_missing_blocklist_stops_posting_until_it_is_back(rig, mastodon):
    blocklist = rig.folder / "never.txt"
    ready(rig, mastodon, blocklist=blocklist)
    rig.start()
    assert not texts(mastodon)
    assert "never.txt" in rig.status().why_not_posting[0]
    blocklist.write_text("KETTLE\nheron\nbicycle\n")
    rig.run_for("5h")
    assert len(texts(mastodon)) >= 4
    assert not {"kettle", "heron", "bicycle"} & set(" ".join(texts(mastodon)).split())


@pytest.mark.parametrize(("visibility", "count"), [("unlisted", 1), ("public", 0)])
def test_unlisted_originals_feed_only_unlisted_posts(rig, mastodon, visibility, count):
    rig.connect(mastodon, [], visibility=visibility)
    for text in corpus.posts(100):
        mastodon.add_post("alice", text, visibility="unlisted")
    rig.start()
    assert len(texts(mastodon)) == count


def test_nothing_is_published_twice_even_when_the_material_runs_out(rig, mastodon):
    rig.import_posts(["my old kettle sings at dawn every day", "the grey heron sings at dusk near home"])
    rig.configure(mastodon, targets="mastodon")
    outcomes = [posting.post_now(rig.bot()) for _ in range(4)]
    assert sorted(texts(mastodon)) == [
        "my old kettle sings at dusk near home",
        "the grey heron sings at dawn every day",
    ]
    assert outcomes[-1].problems


def test_only_approved_drafts_go_out_and_on_schedule(rig, mastodon):
    ready(rig, mastodon, approval="true")
    rig.start()
    rig.run_for("2h10m")
    first, second, third = (trace.draft for trace in posting.waiting_drafts(rig.bot()))
    posting.reject(rig.bot(), first.id)
    posting.edit(rig.bot(), second.id, "an ending of my own #choosing")
    posting.approve(rig.bot(), second.id)
    posting.approve(rig.bot(), third.id)
    rig.run_for("30m")
    assert not texts(mastodon)
    rig.run_for("4h")
    assert texts(mastodon)[1:] == [third.text]
    assert texts(mastodon)[0].startswith("an ending of my own")
    assert "#" not in texts(mastodon)[0]
    assert rig.status().drafts_waiting == 3


@pytest.mark.parametrize("text", ["hello @pat", corpus.post(7), "(open", " "])
def test_an_edit_passes_the_same_filters(rig, mastodon, text):
    ready(rig, mastodon, approval="true")
    rig.start()
    draft = posting.waiting_drafts(rig.bot())[0].draft
    with pytest.raises(MynahError):
        posting.edit(rig.bot(), draft.id, text)
    assert posting.waiting_drafts(rig.bot())[0].text == draft.text


def test_credit_names_the_source_without_notifying_and_goes_down_with_the_post(rig, network):
    rig.connect(network, corpus.posts(100), credit="true")
    rig.start()
    post, credit = network.published()
    assert credit.parent is post
    assert "alice" in credit.text
    assert "@" not in credit.text
    assert posting.take_down(rig.bot(), tracing.find_draft(rig.bot(), post.text)) == []
    assert network.published() == []


def test_credit_notifies_when_asked_to(rig, network):
    rig.connect(network, corpus.posts(100), credit="true", credit_notify="true")
    rig.start()
    assert "@alice" in network.published()[1].text


def test_a_timeline_that_stays_unreadable_does_not_silence_the_bot(rig, mastodon):
    ready(rig, mastodon)
    mastodon.fail_next(Fault.DROP_AFTER, on=SEND)
    mastodon.fail_next(Fault.SERVER_ERROR, on=LOOK, times=100)
    rig.start()
    rig.clock.skip("49h")
    rig.run_for("20m")
    assert len(set(texts(mastodon))) == len(texts(mastodon)) == 2


def test_an_approved_post_outlasts_days_of_outage_but_does_not_block_the_rest_for_ever(rig, mastodon):
    ready(rig, mastodon, approval="true")
    rig.start()
    first, second, _ = (trace.draft for trace in posting.waiting_drafts(rig.bot()))
    posting.approve(rig.bot(), first.id)
    posting.approve(rig.bot(), second.id)
    mastodon.fail_next(Fault.SERVER_ERROR, on=SEND, times=3)
    for days in ("1d", "3d", "3d", "2d"):
        assert not texts(mastodon)
        rig.clock.skip(days)
        rig.run_for("1s")
    assert texts(mastodon) == [second.text]


def test_a_target_that_comes_back_at_a_turn_gets_one_post(rig, mastodon, x):
    ready(rig, mastodon, x)
    x.fail_next(Fault.SERVER_ERROR, on=SEND)
    rig.start()
    rig.clock.skip("5h")
    rig.start()
    assert texts(x) == texts(mastodon)[1:]


def test_a_post_by_hand_overtakes_the_one_that_a_target_missed(rig, mastodon, x):
    ready(rig, mastodon, x)
    x.fail_next(Fault.SERVER_ERROR, on=SEND)
    posting.post_now(rig.bot())
    assert posting.post_now(rig.bot()).problems == []
    assert (len(texts(mastodon)), texts(x)) == (2, texts(mastodon)[1:])


def test_a_post_by_hand_sends_the_missed_one_when_there_is_no_other(rig, mastodon, x):
    ready(rig, mastodon, x, approval="true")
    rig.start()
    posting.approve(rig.bot(), posting.waiting_drafts(rig.bot())[0].draft.id)
    x.fail_next(Fault.SERVER_ERROR, on=SEND)
    posting.post_now(rig.bot())
    assert [delivery.target for delivery in posting.post_now(rig.bot()).sent] == ["x"]
    assert texts(x) == texts(mastodon)


def test_an_approved_post_still_reaches_a_target_that_comes_back_at_an_empty_turn(rig, mastodon, x):
    ready(rig, mastodon, x, approval="true")
    rig.start()
    posting.approve(rig.bot(), posting.waiting_drafts(rig.bot())[0].draft.id)
    x.fail_next(Fault.SERVER_ERROR, on=SEND)
    posting.post_now(rig.bot())
    rig.clock.skip("5h")
    rig.start()
    assert len(texts(x)) == len(texts(mastodon)) == 1


@pytest.mark.parametrize("away", ["1259m", "21h"])
def test_a_late_post_takes_the_place_of_a_cron_post_that_is_near(rig, mastodon, away):
    ready(rig, mastodon, post_cron="0 9 * * *", post_every=None)
    mastodon.fail_next(Fault.SERVER_ERROR, on=SEND)
    rig.start()
    rig.clock.skip(away)
    rig.run_for("1h")
    assert len(texts(mastodon)) == 1
    rig.run_for("1d")
    assert len(texts(mastodon)) == 2


def test_a_post_that_waits_follows_a_change_of_visibility_and_warning(rig, mastodon):
    ready(rig, mastodon, visibility="public")
    mastodon.fail_next(Fault.DROP_BEFORE, on=SEND)
    rig.start()
    rig.configure(visibility="private", content_warning="bot post")
    rig.start()
    assert [(post.visibility, post.warning) for post in mastodon.published()] == [("private", "bot post")]


def send_unsure(rig, fake):
    fake.fail_next(Fault.DROP_AFTER, on=SEND)
    fake.fail_next(Fault.SERVER_ERROR, on=LOOK)
    rig.start()
    return tracing.recent(rig.bot(), 1)[0]


def test_an_unsure_post_can_be_taken_down_after_its_target_was_removed(rig, mastodon):
    ready(rig, mastodon)
    trace = send_unsure(rig, mastodon)
    rig.configure(targets="console")
    rig.start()
    assert (len(texts(mastodon)), posting.take_down(rig.bot(), trace.draft)) == (1, [])
    assert not texts(mastodon)


def test_a_take_down_that_cannot_find_a_forgotten_post_says_so(rig, mastodon):
    ready(rig, mastodon)
    trace = send_unsure(rig, mastodon)
    learning.forget(rig.bot(), learning.posts_named(rig.bot(), trace.originals[0].id))
    [problem] = posting.take_down(rig.bot(), trace.draft)
    assert "not known" in problem
    assert len(texts(mastodon)) == 1


def test_a_post_by_hand_sends_the_approved_draft_when_no_more_can_be_written(rig, mastodon):
    rig.import_posts(["my old kettle sings at dawn every day", "the grey heron sings at dusk near home"])
    rig.configure(mastodon, targets="mastodon", approval="true")
    rig.start()
    draft = posting.waiting_drafts(rig.bot())[0].draft
    posting.approve(rig.bot(), draft.id)
    assert posting.post_now(rig.bot()).problems == []
    assert texts(mastodon) == [draft.text]


def test_status_shows_a_target_that_turns_posts_down_while_another_takes_them(rig, mastodon, x):
    ready(rig, mastodon, x)
    mastodon.fail_next(Reply({"error": "Validation failed"}, 422), on=SEND)
    rig.start()
    assert "Validation failed" in rig.status().problems[0]


def test_credit_does_not_notify_a_source_that_said_stop(rig, mastodon):
    rig.connect(mastodon, corpus.posts(100), credit="true", credit_notify="true")
    rig.harvest()
    mastodon.mention("alice", "stop")
    posting.reply_now(rig.bot())
    posting.post_now(rig.bot())
    assert "@" not in texts(mastodon)[1]


def test_a_credit_that_waits_does_not_name_a_source_that_has_withdrawn(rig, mastodon):
    rig.connect(mastodon, corpus.posts(100))
    rig.configure(credit="true")
    rig.harvest()
    mastodon.fail_next(Fault.DROP_AFTER, on=SEND)
    mastodon.fail_next(Fault.DROP_BEFORE, on=SEND)
    posting.post_now(rig.bot())
    mastodon.mention("alice", "forget me")
    posting.reply_now(rig.bot())
    rig.start()
    assert len(texts(mastodon)) == 1
