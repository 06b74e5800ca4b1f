"""However a reply is damaged, an adapter raises nothing but its own errors."""

import json
import random
from collections import Counter

import pytest

from bot.errors import PlatformError
from bot.models import Parent
from tests.platforms.bluesky_harnesses import Bluesky
from tests.platforms.harnesses import Mastodon, X

JUNK = [None, True, -1, 1.5, "", "a b", "http://[", "\ud800", [], [None], [[]], {}, {"id": {}}]


def places(value):
    """Every (container, key) inside a JSON value."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("harness", [Bluesky, Mastodon, X])
def test_only_platform_errors_escape(harness, tmp_path):
    generator = random.Random(0)
    with harness.start(tmp_path) as server:
        server.fake.accounts["alice"].bio = "#nobot"
        refs = [server.add_post("one"), server.add_post("two"), "404"]
        server.mention("hello")
        ref = server.reader().profile().ref
        [mention], _ = server.publisher().mentions(None, limit=5)
        reply = server.message("hello", parent=Parent(mention.ref, author=mention.sender))
        answer = server.fake.handle

        def damage(request, run_route):
            result = answer(request, run_route)
            root = [json.loads(json.dumps(result.body))]
            container, key = generator.choice(list(places(root)))
            container[key] = generator.choice(JUNK)
            result.body = root[0]
            return result

        server.fake.handle = damage
        actions = [
            lambda: server.reader().profile(),
            lambda: server.reader().page(ref, newer_than=refs[0], token=None, limit=5),
            lambda: server.reader().look_up(ref, refs),
            lambda: server.publisher().me(),
            lambda: server.publisher().fits(reply),
            lambda: server.publisher().send(reply),
            lambda: server.publisher().find(reply),
            lambda: server.publisher().mentions(None, limit=5),
        ]
        outcomes = Counter()
        for action in actions * 25:
            server.vault.clear()
            try:
                action()
                outcomes["answered"] += 1
            except PlatformError:
                outcomes["failed"] += 1
        assert set(outcomes) == {"answered", "failed"}
