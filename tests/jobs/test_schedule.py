import logging
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from random import Random
from zoneinfo import ZoneInfo

import pytest

from bot.app import posting
from bot.errors import UsageError
from bot.jobs.timetable import Timetable
from bot.settings import load
from tests import corpus

BERLIN = ZoneInfo("Europe/Berlin")


@pytest.fixture
def times(rig, mastodon):
    """When each post so far was published."""
    rig.import_posts(corpus.posts(300))
    rig.configure(mastodon, targets="mastodon", post_every="1h", mentions_every="1w")
    return lambda: [post.created_at for post in mastodon.published()]


def gaps(moments):
    return [(later - earlier) / timedelta(hours=1) for earlier, later in pairwise(moments)]


def test_a_new_bot_harvests_and_posts_at_once_and_says_so(rig, network, caplog):
    caplog.set_level(logging.INFO, "mynah")
    rig.connect(network, corpus.posts(100))
    rig.start()
    assert len(network.published()) == 1
    assert "Live, posting to" in caplog.messages[0]
    assert "Next post" in caplog.messages[0]
    assert not [record for record in caplog.records if record.levelno > logging.INFO]


def test_a_restart_neither_postpones_nor_doubles_a_post(rig, times):
    rig.start()
    for _ in range(10):
        rig.run_for("19m")
        rig.start()
    assert len(times()) == 4
    assert all(0.95 <= gap <= 1.05 for gap in gaps(times()))


def test_jitter_is_there_and_does_not_add_up(rig, times):
    rig.start()
    rig.run_for("24h10m")
    delays = [(at - times()[0] - timedelta(hours=hour)).total_seconds() for hour, at in enumerate(times())]
    assert len(delays) == 25
    assert 30 < max(delays) <= 181


@pytest.mark.parametrize("restart", [True, False], ids=["outage", "suspended laptop"])
def test_a_week_away_gives_one_post_and_then_the_usual_rhythm(rig, times, restart):
    rig.start()
    rig.clock.skip("1w 50m")
    back = rig.clock.now()
    if restart:
        rig.start()
    rig.run_for("130m")
    assert times()[1] == back
    assert [round(gap) for gap in gaps(times()[1:])] == [1, 1]


def test_a_clock_that_was_far_ahead_gives_no_silence(rig, times):
    right = rig.clock.now()
    rig.clock.skip("300d")
    rig.start()
    rig.clock.move_to(right)
    rig.run_for("130m")
    assert len(times()) == 3


def test_a_changed_interval_counts_from_the_last_post(rig, times):
    rig.configure(post_every="1d")
    rig.start()
    rig.run_for("30m")
    rig.configure(post_every="1h")
    rig.start()
    rig.run_for("40m")
    assert [round(gap, 1) for gap in gaps(times())] == [1]


def test_quiet_hours_follow_the_time_zone(rig, times):
    rig.configure(quiet_hours="23:00-07:00", timezone="Asia/Tokyo")
    rig.start()
    rig.run_for("23h30m")
    hours = [at.astimezone(ZoneInfo("Asia/Tokyo")).hour for at in times()]
    assert hours == [21, 22, *range(7, 21)]


def test_a_bot_started_in_quiet_hours_waits_and_says_so(rig, times):
    rig.configure(quiet_hours="11:00-13:00")
    rig.start()
    assert "quiet hours" in rig.status().why_not_posting[0]
    assert rig.status().next_post.hour == 13
    rig.run_for("90m")
    assert [at.hour for at in times()] == [13]


@pytest.mark.parametrize("night", [datetime(2027, 3, 27, 12), datetime(2027, 10, 30, 12)])  # noqa: DTZ001
@pytest.mark.parametrize(
    ("schedule", "count"), [({"post_cron": "30 2 * * *", "post_every": None}, 2), ({"post_every": "6h"}, 8)]
)
def test_clock_changes_neither_skip_nor_double_a_post(rig, times, night, schedule, count):
    rig.clock.move_to(night.replace(tzinfo=BERLIN).astimezone(UTC))
    rig.configure(timezone="Europe/Berlin", **schedule)
    rig.start()
    rig.run_for("49h")
    assert len(times()) == 1 + count


@pytest.mark.parametrize(("away", "hours"), [("22h", [10, 9]), ("44h", [9, 9])])
def test_a_missed_cron_post_is_made_up_unless_the_next_is_near(rig, times, away, hours):
    rig.configure(post_cron="0 9 * * *", post_every=None)
    rig.start()
    rig.clock.skip(away)
    rig.run_for("26h")
    assert [at.hour for at in times()[1:]] == hours


@pytest.mark.parametrize(
    ("line", "days"),
    [
        ("0 9 * * 0", [7, 14, 21]),
        ("0 9 * * 7", [7, 14, 21]),
        ("0 9 * * 1-5", [2, 3, 4, 5, 8]),
        ("0 9 * * sun-tue", [2, 7, 8, 9]),
        ("0 9 13 * fri", [5, 12, 13, 19]),
        ("0 9 * * mon-fri/2", [3, 5, 8]),
        ("@daily", [2, 3]),
    ],
)
def test_cron_means_what_it_means_to_cron(line, days):
    timetable = Timetable(load(None, {"MYNAH_POST_CRON": line, "MYNAH_TIMEZONE": "UTC"}))
    moment, found = datetime(2027, 3, 1, 12, tzinfo=UTC), []
    for _ in days:
        moment = timetable.following(moment, moment, Random(0)).at
        found.append(moment.day)
    assert found == days


def test_a_cron_line_inside_quiet_hours_is_refused():
    with pytest.raises(UsageError, match="MYNAH_QUIET_HOURS"):
        Timetable(load(None, {"MYNAH_POST_CRON": "0 3 * * *", "MYNAH_QUIET_HOURS": "23-7"})).check()


def test_a_pause_outlasts_a_restart_and_ends_without_a_burst(rig, times):
    rig.start()
    posting.set_paused(rig.bot(), True)
    rig.run_for("3h")
    rig.start()
    assert (len(times()), rig.status().next_post) == (1, None)
    posting.set_paused(rig.bot(), False)
    rig.run_for("30m")
    assert len(times()) == 2


def test_a_post_by_hand_takes_the_place_of_the_one_that_was_due(rig, times):
    rig.start()
    rig.clock.skip("70m")
    posting.post_now(rig.bot())
    rig.run_for("30m")
    assert len(times()) == 2


def test_with_nothing_to_say_the_bot_explains_and_then_recovers(rig, mastodon):
    rig.connect(mastodon, ["kettles hum softly", "bicycles rust outside"])
    rig.start()
    rig.run_for("20m")
    report = rig.status()
    assert (mastodon.published(), report.can_post) == ([], False)
    assert report.runs["post"].next > rig.clock.now()
    mastodon.add_posts("alice", corpus.posts(100))
    rig.run_for("1h")
    assert (len(mastodon.published()), rig.status().can_post) == (1, True)


def test_a_bot_with_no_settings_says_that_it_is_a_dry_run_and_why_it_is_silent(rig, caplog):
    caplog.set_level(logging.INFO, "mynah")
    rig.start()
    assert "Dry run" in caplog.messages[0]
    assert "MYNAH_SOURCES" in rig.status().why_not_posting[0]
    assert rig.status().runs["post"].next > rig.clock.now()
