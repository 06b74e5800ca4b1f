import pytest

from tests.web.home import Home


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


@pytest.fixture
def mastodon(start_fake):
    return start_fake("mastodon")
