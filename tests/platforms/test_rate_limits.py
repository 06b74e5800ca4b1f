from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest
import time_machine

from bot.errors import RateLimited
from bot.platforms.rate_limits import Allowance

NOW = datetime(2027, 1, 2, 12, tzinfo=UTC)


def epoch(seconds):
    return str(int(NOW.timestamp()) + seconds)


@pytest.fixture(autouse=True)
def clock():
    with time_machine.travel(NOW, tick=False) as traveller:
        yield traveller


@pytest.fixture
def server():
    return f"https://{uuid4().hex}.example"


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "2027-01-02T12:05:00.000000Z"}, 300),
        ({"X-RateLimit-Reset": epoch(90)}, 90),
        ({"RateLimit-Remaining": "0", "RateLimit-Reset": epoch(30)}, 30),
        ({"Retry-After": "120"}, 120),
        ({"Retry-After": "Sat, 02 Jan 2027 12:10:00 GMT"}, 600),
        (
            {
                "x-rate-limit-remaining": "9",
                "x-rate-limit-reset": epoch(60),
                "x-app-limit-24hour-reset": epoch(7200),
            },
            7200,
        ),
        (
            {
                "x-rate-limit-reset": epoch(60),
                "x-user-limit-24hour-remaining": "0",
                "x-user-limit-24hour-reset": epoch(7200),
            },
            7200,
        ),
        ({"X-RateLimit-Reset": "2027-01-02T11:05:00Z", "Date": "Sat, 02 Jan 2027 11:00:00 GMT"}, 300),
        ({"X-RateLimit-Reset": "2099-01-01T00:00:00Z"}, 24 * 3600),
        ({"X-RateLimit-Reset": epoch(-50)}, 60),
        ({"X-RateLimit-Reset": "soon", "Retry-After": "nan"}, 60),
        ({}, 60),
    ],
)
def test_a_429_lasts_as_long_as_the_server_says(server, headers, seconds):
    with pytest.raises(RateLimited) as caught:
        Allowance(server).record(429, headers)
    assert caught.value.until == NOW + timedelta(seconds=seconds)


def test_a_spent_allowance_stops_only_those_who_share_it(server, clock):
    Allowance(server, "token").record(200, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": epoch(60)})
    for other in (Allowance(server), Allowance(server, "other"), Allowance(server, "token", "posts")):
        other.check()
    with pytest.raises(RateLimited):
        Allowance(server, "token").check()
    clock.shift(60)
    Allowance(server, "token").check()


def test_the_reserve_stays_closed_to_bulk_work_until_the_reset(server):
    allowance = Allowance(server)
    for remaining in ("30", "299"):
        allowance.record(
            200,
            {"X-RateLimit-Limit": "300", "X-RateLimit-Remaining": remaining, "X-RateLimit-Reset": epoch(900)},
        )
    allowance.check()
    with pytest.raises(RateLimited):
        allowance.check(leave_reserve=True)
