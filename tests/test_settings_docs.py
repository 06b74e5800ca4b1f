"""The example file and docs/settings.md say what the code does, and written values read back."""

import io
import re
from dataclasses import fields
from pathlib import Path

import pytest
from dotenv import dotenv_values
from hypothesis import example, given
from hypothesis import strategies as st

from bot.settings import Settings, key_of, load
from bot.settings.files import is_secret
from bot.settings.writing import env_file, quote

ROOT = Path(__file__).parents[1]
KEYS = [key_of(field.name) for field in fields(Settings) if field.metadata]
OWN = {key_of(field.name) for field in fields(Settings) if field.metadata.get("own")}
EXAMPLE = (ROOT / "config/bot.env.example").read_text(encoding="utf-8")
DOCS = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
# Setting, default and notes.
ROWS = re.findall(r"(?m)^\| `(MYNAH_\w+)` \| (?:`(.*?)`|[^`|]*) \|([^|]*)\|", DOCS)


def test_the_example_is_what_init_starts_from():
    assert env_file({}) == EXAMPLE, "copy bot/settings/example.txt to config/bot.env.example"


@pytest.mark.parametrize(
    "defaults",
    [re.findall(r"(?m)^#(MYNAH_\w+)=(.*)$", EXAMPLE), [row[:2] for row in ROWS]],
    ids=["example", "docs"],
)
def test_every_setting_is_listed_once_with_its_default(defaults):
    assert sorted(key for key, _ in defaults) == sorted(KEYS)
    assert load(None, dict(defaults)) == Settings()
    unstated = [getattr(Settings(), key.removeprefix("MYNAH_").lower()) for key, text in defaults if not text]
    assert not any(value or value is False for value in unstated)


def test_the_docs_mark_the_secrets_and_what_is_not_inherited():
    assert {key for key, _, notes in ROWS if "secret" in notes} == set(filter(is_secret, KEYS))
    assert {key for key, _, notes in ROWS if "own" in notes} == OWN


@given(st.text("a 1#$'\"\\n{}=é\n\r\t`"))
@example(r"^\d+$")
def test_python_dotenv_reads_back_what_is_written(value):
    if (spelling := quote(value)) is None:
        assert "$" in value and re.search(r"[\\\r]", value)
    else:
        text = f"A={spelling}\nB='b'\n"
        assert dotenv_values(stream=io.StringIO(text), interpolate=False) == {"A": value, "B": "b"}


@pytest.mark.parametrize(
    ("value", "spelling"),
    [
        ("https://example.social/@a,x:b", "https://example.social/@a,x:b"),
        ("#1 isn't\\", '"#1 isn\'t\\\\"'),
        ("p$zz ${a} it's", r"'p$zz ${a} it\'s'"),
        ("$a\\", None),
    ],
)
def test_no_variable_is_left_where_compose_would_expand_it(value, spelling):
    assert quote(value) == spelling
