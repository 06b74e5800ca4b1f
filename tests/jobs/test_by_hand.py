"""What the owner's own commands leave behind for the service and for `status`."""

import pytest

from bot.app import learning, posting
from tests import corpus


@pytest.mark.parametrize("absence", ["1s", "61m"])
def test_a_source_that_is_allowed_again_is_harvested_at_once(rig, start_fake, absence):
    fake = start_fake("mastodon")
    rig.connect(fake, corpus.posts(200), harvest_every="1h")
    rig.start()
    source = fake.source("alice")
    learning.forget_source(rig.bot(), learning.source_named(rig.bot(), source))
    rig.run_for(absence)
    if absence != "1s":
        assert "was forgotten" in rig.harvest()[0][1]
    learning.restore_source(rig.bot(), learning.source_named(rig.bot(), source))
    rig.run_for("1s")
    assert rig.status().posts == 200


def test_asking_for_a_post_with_none_approved_is_no_obstacle(rig):
    rig.configure(approval="true")
    rig.import_posts(corpus.posts(200))
    [problem] = posting.post_now(rig.bot()).problems
    report = rig.status()
    assert report.can_post
    assert [reason for reason in report.why_not_posting if "approved" in reason] == [problem]


def test_status_counts_a_harvest_and_a_reply_by_hand_as_their_last_runs(rig, start_fake):
    rig.connect(start_fake("mastodon"), corpus.posts(200), replies="true")
    rig.start()
    before = rig.status().runs
    rig.clock.skip("1m")
    rig.harvest()
    posting.reply_now(rig.bot())
    after = rig.status().runs
    for job in ("harvest", "reply"):
        assert after[job].last > before[job].last
