"""The specs and recorded replies that tests marked `reference` read."""

import os
from pathlib import Path

import pytest

MASTODON_OPENAPI = "specs/mastodon/openapi.json"
X_OPENAPI = "specs/x/openapi-2.159.json"


def reference_file(name: str) -> Path:
    folder = os.environ.get("REFERENCE_DATA")
    if not folder:
        pytest.fail("Set REFERENCE_DATA to the folder of specs, recorded replies and exports.", pytrace=False)
    return Path(folder, name)
