"""The servers that the contract suite runs against. An adapter joins with a class and a line in a list."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import pytest
import requests

from bot.formats.mastodon import html_to_text
from bot.models import Address
from bot.settings import Settings
from tests.fakes.mastodon import FakeMastodon
from tests.fakes.x import FakeX
from tests.platforms.bluesky_harnesses import Bluesky, RealBluesky
from tests.platforms.harness import FakeHarness, Harness
from tests.platforms.reference import MASTODON_OPENAPI, X_OPENAPI, reference_file
from tests.servers.snac import snac_server


class Mastodon(FakeHarness):
    network = "mastodon"
    make_fake = FakeMastodon


class MastodonByItsSpec(Mastodon):
    make_fake = staticmethod(lambda: FakeMastodon(openapi=reference_file(MASTODON_OPENAPI)))


class GoToSocial(Mastodon):
    make_fake = staticmethod(lambda: FakeMastodon("gotosocial"))


class Pleroma(Mastodon):
    make_fake = staticmethod(lambda: FakeMastodon("pleroma"))


class X(FakeHarness):
    network = "x"
    make_fake = FakeX


class XWithNewNames(X):
    def __init__(self, fake: FakeX) -> None:
        fake.naming = "post"
        super().__init__(fake)


class XByItsSpec(X):
    make_fake = staticmethod(lambda: FakeX(openapi=reference_file(X_OPENAPI)))


class Snac(Harness):
    network = "mastodon"
    patience = 45
    can_delete = False
    has_length_limit = False

    def __init__(self, url: str, tokens: dict[str, str]) -> None:
        settings = Settings(mastodon_url=url, mastodon_token=tokens["bot"])
        super().__init__(settings, Address("mastodon", "alice", url))
        self._tokens = tokens

    @classmethod
    @contextmanager
    def start(cls, folder: Path) -> Iterator[Self]:
        with snac_server(folder) as (url, tokens):
            yield cls(url, tokens)

    def add_post(self, text: str, **fields: str) -> str:
        return self._call("alice", "POST", "statuses", data={"status": text, **fields})["id"]

    def mention(self, text: str, parent_ref: str = "") -> None:
        self.add_post(f"@bot {text}", **{"in_reply_to_id": parent_ref} if parent_ref else {})

    def published(self) -> list[str]:
        statuses = self._call("bot", "GET", "timelines/home")
        return [html_to_text(row["content"]) for row in statuses[::-1] if row["account"]["username"] == "bot"]

    def _call(self, user: str, method: str, path: str, **options: Any) -> Any:
        headers = {"Authorization": f"Bearer {self._tokens[user]}"}
        url = f"{self.settings.mastodon_url}/api/v1/{path}"
        reply = requests.request(method, url, headers=headers, timeout=30, **options)
        reply.raise_for_status()
        return reply.json()


# These run test_contract.py and test_contract_faults.py.
FAKES = [
    Bluesky,
    Mastodon,
    GoToSocial,
    X,
    pytest.param(XByItsSpec, marks=pytest.mark.reference),
]
# These run test_contract.py.
OTHERS = [
    pytest.param(RealBluesky, marks=pytest.mark.bluesky),
    pytest.param(MastodonByItsSpec, marks=pytest.mark.reference),
    Pleroma,
    XWithNewNames,
    pytest.param(Snac, marks=pytest.mark.snac),
]
