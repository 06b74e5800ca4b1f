import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.text import HOLE, WordList, defuse_hashtags, flaw, join, prepare, sanitise, sentences, words
from bot.text.addresses import LINK, NAME, has_address
from bot.text.cleaning import clean
from bot.text.tokens import tokenise

PIECES = [
    *"     \n.,:!?…-/'’\"“”()[]#$@＠_。、「」（）",
    *["tea", "It's", "RT", "via", "com", "7", "555-0134", "@pat", "@lee@example.social", "https://t.co/a"],
    *["example.com", "Straße", "мир", "سلام", "हिन्दी", "今日は", "天气", "ー", "วันนี้", "เ", "่", "🙂", HOLE],
]
posts = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=14).map("".join).map(sanitise)
seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)


@seeded
@given(posts)
def test_sanitising_twice_changes_nothing(post):
    assert sanitise(post) == post
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", post)


@seeded
@given(posts)
def test_tokens_spell_the_text_and_its_words(post):
    post = post.replace("\u2060", "")
    tokens = tokenise(post)
    assert join(tokens).split() == post.split()
    assert words(post) == [word for token in tokens for word in words(token)]


@seeded
@given(posts)
def test_cleaning_leaves_no_address_and_its_short_cut_changes_nothing(post):
    prepared = prepare([post])[0]
    assert prepared == clean(post)
    for token in prepared.tokens:
        assert token and NAME not in token and LINK not in token
        assert token == HOLE or HOLE not in token
    assert not has_address(join(prepared.tokens))


@seeded
@given(posts)
def test_defusing_keeps_the_words_and_leaves_no_tag(post):
    defused = defuse_hashtags(post)
    assert words(defused) == words(post)
    assert not re.search(r"(?<!\w)[#＃][^\W\d]", defused)


@seeded
@given(posts)
def test_prose_loses_nothing_but_spacing(prose):
    assert "".join("".join(sentences(prose)).split()) == "".join(prose.split())


@pytest.mark.parametrize(
    "unit", ["a", "a.", "a-", "a@", "@a ", "1 ", "(", "'a ", "#a", ".", " ", "เ", "\x1b]", "via @a "]
)
def test_long_odd_input_finishes(unit):
    """A pattern that backtracked badly would never get through this."""
    post = sanitise(f"tea {unit * 5000} time @pat https://example.com")
    assert prepare([post])[0].tokens[0] == "tea"
    assert flaw(defuse_hashtags(post)) == "address"
    assert WordList(["tea"]).matches(post)
    assert next(sentences(post)).startswith("tea")
