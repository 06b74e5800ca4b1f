from datetime import timedelta
from itertools import pairwise

import pytest

from bot.app import learning, posting
from bot.jobs.audience import REPLY_WARNING
from bot.jobs.manners import command_in
from tests import corpus
from tests.fakes.server import Fault

POLL = "GET .*(otifications|/mentions)$"
SEND = "POST .*(/statuses|Record|/tweets)$"


def start(rig, fake, **settings):
    rig.connect(fake, corpus.posts(200), **{"replies": "true", "post_every": "1w"} | settings)
    rig.start()
    rig.clock.skip("1s")


def replies(fake):
    return [post for post in fake.published() if post.parent]


def test_a_reply_is_on_the_subject_and_addresses_only_the_sender_once(rig, network):
    start(rig, network)
    network.add_account("bystander")
    mention = network.mention("pat", "@bystander hello, any news of the kettle zeppelin?")
    network.mentions.append(mention)
    rig.run_for("5m")
    rig.start()
    rig.run_for("10m")
    [reply] = replies(network)
    assert reply.parent is mention
    assert "kettle" in reply.text
    assert reply.text.count("@") <= 1
    assert "bystander" not in reply.text
    assert b"zeppelin" not in rig.on_disk()


def test_the_thread_is_remembered(rig, network):
    start(rig, network)
    network.mention("pat", "seen the heron?")
    rig.run_for("5m")
    network.mention("pat", "really? wow", parent=replies(network)[0])
    rig.run_for("5m")
    assert ["heron" in reply.text for reply in replies(network)] == [True, True]


@pytest.mark.parametrize(
    ("mine", "theirs", "expected"),
    [("public", "direct", "direct"), ("public", "private", "private"), ("unlisted", "public", "unlisted")],
)
def test_a_reply_is_never_more_visible_than_the_mention(rig, mastodon, mine, theirs, expected):
    start(rig, mastodon, visibility=mine, content_warning="bot post")
    mastodon.mention("pat", "kettle", visibility=theirs)
    rig.run_for("5m")
    assert [(reply.visibility, reply.warning) for reply in replies(mastodon)] == [(expected, "bot post")]


def test_a_protected_account_gets_no_public_answer(rig, x):
    start(rig, x)
    x.add_account("shy", protected=True)
    x.mention("shy", "kettle")
    rig.run_for("10m")
    assert replies(x) == []


def test_a_mention_with_a_warning_is_answered_behind_a_fixed_one(rig, mastodon):
    start(rig, mastodon)
    mastodon.mention("pat", "the butler left", warning="film ending")
    rig.run_for("5m")
    assert replies(mastodon)[0].warning == REPLY_WARNING
    assert b"butler" not in rig.on_disk()


def test_the_addressee_counts_towards_the_length(rig, mastodon):
    mastodon.max_characters = 95
    start(rig, mastodon)
    mastodon.mention("a_rather_long_name", "kettle")
    rig.run_for("5m")
    assert len(replies(mastodon)[0].text) <= 95


def test_itself_bots_blocked_accounts_and_earlier_mentions_get_no_answer(rig, mastodon):
    mastodon.mention("early", "kettle")
    rig.clock.skip("1m")
    start(rig, mastodon)
    mastodon.add_account("robot", is_bot=True)
    mastodon.add_account("pest", blocked_by_bot=True)
    for sender in ("bot", "robot", "pest", "pat"):
        mastodon.mention(sender, "kettle")
    rig.run_for("30m")
    assert [reply.parent.author.name for reply in replies(mastodon)] == ["pat"]


def test_mentions_from_while_replies_were_off_get_no_answer(rig, network):
    start(rig, network, replies="false")
    network.mention("pat", "kettle")
    rig.clock.skip("1m")
    rig.configure(replies="true")
    rig.start()
    rig.run_for("10m")
    assert replies(network) == []


def test_a_peer_that_always_answers_is_stopped_by_the_thread_cap_across_restarts(rig, network):
    start(rig, network)
    network.mention("teapot", "kettle")
    for _ in range(6):
        rig.run_for("5m")
        network.mention("teapot", "kettle", parent=replies(network)[-1])
        rig.start()
    assert len(replies(network)) == 3


def test_a_peer_that_starts_new_threads_is_stopped_by_the_account_cap(rig, mastodon):
    start(rig, mastodon)
    for _ in range(10):
        mastodon.mention("teapot", "kettle")
        rig.run_for("3m")
    assert len(replies(mastodon)) == 5


def test_a_crowd_is_answered_spaced_out_within_the_hourly_cap_and_outside_quiet_hours(rig, mastodon):
    start(rig, mastodon, replies_per_hour=3, quiet_hours="12:01-14:00")
    rig.clock.skip("2m")
    for number in range(5):
        mastodon.mention(f"fan{number}", "kettle")
    rig.run_for("4h")
    times = [reply.created_at for reply in replies(mastodon)]
    assert [at.hour for at in times] == [14, 14, 14, 15, 15]
    assert min(later - earlier for earlier, later in pairwise(times)) >= timedelta(minutes=2)


def test_stop_holds_until_start(rig, network):
    start(rig, network)
    for text in ("kettle", "Please STOP!", "heron"):
        network.mention("pat", text)
    rig.run_for("10m")
    rig.clock.skip("100d")
    network.mention("pat", "garden")
    rig.start()
    rig.run_for("10m")
    assert replies(network) == []
    network.mention("pat", "start")
    last = network.mention("pat", "bicycle")
    rig.run_for("10m")
    assert [reply.parent for reply in replies(network)] == [last]


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("@bot@example.social stop.", "stop"),
        ("stop replying to me, thanks", "stop"),
        ("@bot Forget me", "forget me"),
        ("delete this please", "delete"),
        ("meet me at the bus stop", ""),
        ("don't stop", ""),
        ("never forget me", ""),
        ("", ""),
    ],
)
def test_commands_are_whole_messages(text, command):
    assert command_in(text) == command


@pytest.mark.parametrize("name", ["mastodon", "bluesky"])
def test_forget_me_erases_only_its_own_source_with_replies_off(rig, start_fake, name):
    fake = start_fake(name)
    start(rig, fake, replies="false")
    fake.mention("alice2", "forget me")
    rig.run_for("15m")
    assert rig.status().posts == 200
    fake.mention("alice", "forget me")
    rig.run_for("2h")
    assert rig.status().posts == 0
    assert corpus.marker(7).encode() not in rig.on_disk()
    fake.mention("alice", "remember me")
    rig.run_for("1h")
    assert set(rig.texts()) >= set(corpus.posts(200))


@pytest.mark.parametrize(("sender", "left"), [("boss", 0), ("alice", 0), ("stranger", 1)])
def test_delete_is_obeyed_from_the_owner_and_sources_only(rig, network, sender, left):
    network.add_account("boss")
    start(rig, network, owner=network.source("boss"), replies=str(network.name == "x"))
    network.mention(sender, "delete", parent=network.published()[0])
    rig.run_for("15m")
    assert len(network.published()) == left


def test_a_forgotten_word_does_not_linger_as_a_subject(rig, mastodon):
    start(rig, mastodon)
    word = f"{corpus.marker(7)}x"
    mastodon.mention("pat", word)
    rig.run_for("5m")
    learning.forget(rig.bot(), learning.posts_matching(rig.bot(), word))
    rig.run_for("10m")
    assert word.encode() not in rig.on_disk()


def test_a_blocklisted_subject_is_not_taken_up(rig, mastodon):
    start(rig, mastodon)
    posting.set_banned(rig.bot(), "kettle", True)
    mastodon.mention("pat", "say kettle")
    rig.run_for("5m")
    assert "kettle" not in replies(mastodon)[0].text


def test_no_mention_is_lost_to_failed_polls_sends_or_a_vanished_parent(rig, network):
    start(rig, network)
    mentions = [network.mention(name, "kettle") for name in ("pat", "sam", "lee")]
    for fault in (Fault.DROP_BEFORE, Fault.TRUNCATED, Fault.HTML_PAGE):
        network.fail_next(fault, on=POLL)
    network.fail_next(Fault.DROP_AFTER, on=SEND)
    network.fail_next(Fault.SERVER_ERROR, on=SEND)
    while not replies(network):
        rig.run_for("30s")
    network.delete_post(mentions[1])
    rig.run_for("1h")
    assert [reply.parent for reply in replies(network)] == [mentions[0], mentions[2]]


def test_replies_wait_for_approval_too(rig, mastodon):
    start(rig, mastodon, approval="true")
    first, _ = (mastodon.mention(name, "kettle") for name in ("pat", "sam"))
    rig.run_for("10m")
    one, other = (trace.draft for trace in posting.waiting_drafts(rig.bot()) if trace.draft.kind == "reply")
    assert mastodon.published() == []
    posting.approve(rig.bot(), one.id)
    posting.reject(rig.bot(), other.id)
    rig.run_for("30m")
    assert [post.parent for post in mastodon.published()] == [first]
    assert rig.status().mentions_waiting == 0


def test_a_mention_that_no_reply_fits_holds_up_no_other(rig, mastodon):
    mastodon.max_characters = 120
    start(rig, mastodon)
    mastodon.mention("long" * 29, "kettle")
    rig.clock.skip("1s")
    mention = mastodon.mention("pat", "kettle")
    rig.run_for("140s")
    assert [reply.parent for reply in replies(mastodon)] == [mention]


def test_a_reply_that_the_server_keeps_choking_on_makes_way_for_the_next(rig, mastodon):
    start(rig, mastodon)
    _, mention = (mastodon.mention(name, "kettle") for name in ("pat", "sam"))
    mastodon.fail_next(Fault.SERVER_ERROR, on=SEND, times=2)
    for away in ("1h", "47h", "2h"):
        rig.clock.skip(away)
        rig.run_for("1s")
    rig.run_for("5m")
    assert [reply.parent for reply in replies(mastodon)] == [mention]


@pytest.mark.parametrize("fault", [Fault.DROP_BEFORE, Fault.DROP_AFTER])
def test_a_mention_is_answered_once_across_days_of_outage(rig, mastodon, fault):
    start(rig, mastodon)
    mention = mastodon.mention("pat", "kettle")
    mastodon.fail_next(fault, on=SEND)
    mastodon.fail_next(Fault.SERVER_ERROR, on="GET .*verify_credentials", times=50)
    for away in ("1h", "3d", "2d"):
        rig.clock.skip(away)
        rig.run_for("1s")
    mastodon.heal()
    rig.run_for("20m")
    assert [reply.parent for reply in replies(mastodon)] == [mention]


def test_the_gap_counts_from_when_a_late_reply_went_out(rig, mastodon):
    start(rig, mastodon, reply_gap="20m")
    for name in ("pat", "sam"):
        mastodon.mention(name, "kettle")
    mastodon.fail_next(Fault.SERVER_ERROR, on=SEND)
    posting.reply_now(rig.bot())
    rig.clock.skip("1h")
    rig.run_for("25m")
    first, second = replies(mastodon)
    assert second.created_at - first.created_at >= timedelta(minutes=20)


@pytest.mark.parametrize(("away", "replies_meanwhile"), [("31d", "true"), ("1d", "false")])
def test_a_mention_that_has_waited_too_long_gets_no_answer(rig, mastodon, away, replies_meanwhile):
    start(rig, mastodon)
    posting.set_paused(rig.bot(), True)
    mastodon.mention("pat", "kettle")
    rig.run_for("3m")
    rig.configure(replies=replies_meanwhile)
    rig.start()
    rig.clock.skip(away)
    rig.configure(replies="true")
    posting.set_paused(rig.bot(), False)
    rig.start()
    assert (replies(mastodon), rig.status().mentions_waiting) == ([], 0)


def test_a_command_is_obeyed_however_long_the_bot_was_away(rig, mastodon):
    start(rig, mastodon)
    mastodon.mention("alice", "forget me")
    rig.clock.skip("40d")
    posting.reply_now(rig.bot())
    assert rig.status().posts == 0


def test_delete_waits_for_a_post_that_is_not_known_to_be_up(rig, mastodon):
    start(rig, mastodon)
    mastodon.fail_next(Fault.DROP_AFTER, on=SEND)
    mastodon.fail_next(Fault.SERVER_ERROR, on="GET .*verify_credentials")
    posting.post_now(rig.bot())
    earlier, unsure = mastodon.published()
    mastodon.mention("alice", "delete", parent=unsure)
    posting.reply_now(rig.bot())
    rig.run_for("5m")
    assert mastodon.published() == [earlier]
