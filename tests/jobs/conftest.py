import pytest


@pytest.fixture(params=["mastodon", "bluesky", "x"])
def network(request, start_fake, fake_clock):
    return start_fake(request.param)


@pytest.fixture
def mastodon(start_fake, fake_clock):
    return start_fake("mastodon")


@pytest.fixture
def x(start_fake, fake_clock):
    return start_fake("x")
