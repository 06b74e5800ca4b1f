from pathlib import Path

import pytest

import bot
from bot.text import HOLE, defuse_hashtags, fingerprint, flatten, flaw, words

FLAWED = {
    "address": [
        "hi @pat", "hi ＠pat", "昼は@東京", "see http://localhost/a", "see gemini://a", "on Example.COM now",
        "try kettle.pizza", "на пример.рф", "詳細はexample.jpで", "pat@example.test",
        "ring (202) 555-0134", "ring 020 7946 0958",
        "appelez le 01 23 45 67 89", "電話03-1234-5678", "ring 555-0134",
    ],
    "unbalanced": [
        "my kettle (the one", "with rust) leaks", ") backwards (", "([crossed)]", 'he said "no',
        'no" and "yes',
        "“open", "« ouvert", "「開く", "he said 'never again", "again,' he said", "(open :(",
    ],
    "loose_end": [
        "", f"thanks to {HOLE} today", "details here:", "first this,", "そして、", "tea and", "good one via",
        "RT this is fine", "so good RT", "'s new book", "the list (all of it):",
    ],
}  # fmt: skip


@pytest.mark.parametrize(("name", "text"), [(name, text) for name in FLAWED for text in FLAWED[name]])
def test_flawed_posts_are_named(name, text):
    assert flaw(text) == name


@pytest.mark.parametrize(
    "text",
    [
        "on 2024-03-15 10:30, 03/15/2024 or 01.02.2024",
        "from 1914-1918 and 500-1000 more, or 1 000 000 000",
        "version 10.15.7 costs $1,299.99 @ the shop",
        "e.g. the U.S. at 5 p.m. with node.js",
        "fine :) sad :-( also (: and >_>;;",
        "an aside (like this :)",
        "(an aside :) with a smile)",
        "so cute :blobcat:",
        "1) tea 2) toast",
        "the bakers' van isn't from the '90s, get 'em",
        "he said 'never again' and \"why (not)?\"",
        "„so“ und »so« et « ainsi » と「こう」",
        "sent via the canal",
    ],
)
def test_ordinary_posts_pass(text):
    assert flaw(text) == ""


def test_the_sample_is_sound():
    posts = Path(bot.__file__).with_name("sample.txt").read_text(encoding="utf-8").splitlines()
    assert len(set(posts)) == len(posts) >= 600
    assert [post for post in posts if flaw(post) or not 9 <= len(post.split()) <= 22] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the #canal is full", "the canal is full"),
        ("off to #Paris.", "off to Paris."),
        ("What a day. #canal #locks", "What a day. ♯canal ♯locks"),
        ("今日は＃散歩 した", "今日は♯散歩 した"),
        ("sold my $ACME for $5", "sold my ACME for $5"),
        ("a #$tea break", "a tea break"),
        ("we are #1 at C#", "we are #1 at C#"),
    ],
)
def test_hashtags_are_defused(text, expected):
    assert defuse_hashtags(text) == expected


def test_normal_form():
    assert words("Don’t STOP-me, Straße! 猫がcat हिन्दी") == [
        "dont",
        "stop",
        "me",
        "strasse",
        "猫",
        "が",
        "cat",
        "हिन्दी",
    ]
    assert words(HOLE) == []


def test_fingerprints_ignore_case_and_punctuation_only():
    assert fingerprint("My kettle sings.") == fingerprint("my Kettle sings!") != fingerprint("my kettle sang")
    assert fingerprint("🙂") != fingerprint("🙃")


def test_flatten():
    assert flatten("one\n\ntwo\nthree") == "one two three"
