import pytest

from bot.text import HOLE, join, key, prepare, sanitise

LONG = "this one goes on and on " * 5


def cleaned(post: str) -> str:
    return join(prepare([post])[0].tokens).replace(HOLE, "_")


@pytest.mark.parametrize(
    "post",
    [
        "tea (cold) again :)",
        '[sighs] the sign said "shut"',
        "the bakers' van is LATE 👩‍👩‍👧 #again",
        "one line\nanother\n\nand a verse",
        "v2.10.3 is out on 2024-03-15 at 10:30 for $1,299.00, e.g. in node.js",
        "Il a dit : « bonjour ! » puis il est parti.",
        "Привет, как дела? مرحبا بالعالم",
        "今日は「Ruby 3.2」を使った。 楽しい！",
        "今天天气很好，我们去 IKEA 买东西。",
        "วันนี้อากาศดีมาก ฉันอยากไปทะเล",
    ],
)
def test_the_authors_own_text_survives(post):
    assert cleaned(post) == post


@pytest.mark.parametrize(
    ("post", "expected"),
    [
        ("@pat @lee@example.social nice hat", "nice hat"),
        ("@pat.bsky.social: nice hat", "nice hat"),
        ("a lovely day https://example.com/a pic.twitter.com/b", "a lovely day"),
        ("So good. https://example.com/a #tea", "So good. #tea"),
        ("So good. https://example.com/a_(b) Go and look.", "So good. Go and look."),
        ("Cute. https://example.com/a /via @pat", "Cute."),
        ("What a day! cc @pat @lee", "What a day!"),
        ("a fine map (h/t @pat) of the canal", "a fine map of the canal"),
        ("The comet is back. Watch live: https://example.com", "The comet is back."),
        (
            "Come to my long talk about kettles tomorrow: https://example.com",
            "Come to my long talk about kettles tomorrow.",
        ),
        ("The last day to apply is Aug. 9: https://example.com", "The last day to apply is Aug. 9."),
        ("one https://example.com/a\ntwo\n\nhttps://example.com/b", "one\ntwo"),
        ("It is out.\nRead it:\nhttps://example.com\n\n#books", "It is out.\n\n#books"),
        ("RE: https://example.social/@pat/1\n\nSo true", "So true"),
        ("so cute :blobcat: https://example.com", "so cute :blobcat:"),
        ("Ouch! RT @pat: somebody else's words", "Ouch!"),
        ("“@pat: somebody else's words” So true", "So true"),
        ("新しい記事（https://example.com/a）を書いた", "新しい記事を書いた"),
    ],
)
def test_addresses_go_without_trace_where_that_is_safe(post, expected):
    assert cleaned(post) == expected


@pytest.mark.parametrize(
    ("post", "expected"),
    [
        ("thanks to @pat and @lee for lunch", "thanks to _ and _ for lunch"),
        ("@pat's new book is out", "_ new book is out"),
        ("@pat and @lee came round", "_ and _ came round"),
        ("details here: https://example.com", "details here _"),
        ("read the rest at https://example.com", "read the rest at _"),
        ("lunch with @pat!", "lunch with _"),
        ("I left example.com today", "I left _ today"),
        ("write to pat+bot@example.org or ring +44 20 7946 0958 now", "write to _ or ring _ now"),
        ("@pat が来た", "_ が来た"),
        ("昨日@patと話した", "昨日 _ と話した"),
    ],
)
def test_a_hole_marks_what_cannot_be_mended(post, expected):
    assert cleaned(post) == expected


@pytest.mark.parametrize(
    ("post", "reason"),
    [
        ("", "empty"),
        ("@pat https://example.com", "empty"),
        ("MT @pat: somebody else's words", "repost"),
        (LONG + "unt… https://t.co/abc", "truncated"),
        ((LONG * 2)[:139] + "…", "truncated"),
        ("well… https://t.co/abc", ""),
        (LONG + "and trails off...", ""),
    ],
)
def test_reasons_to_leave_a_post_out(post, reason):
    prepared = prepare([post])[0]
    assert prepared.left_out == reason
    assert bool(prepared.tokens) == (reason != "empty")


@pytest.mark.parametrize(
    "post", ["今日は天気がいいので散歩に行きます。", "今天天气很好我们去公园散步。", "ฉันอยากไปเที่ยวทะเลกับเพื่อน"]
)
def test_unspaced_scripts_are_cut_into_words(post):
    assert 3 < len(prepare([post])[0].tokens) < len(post)


def test_context_ignores_case_apostrophe_style_and_spacing():
    assert key("It’s") == key("IT'S")
    assert key(prepare(["雨だ。散歩"])[0].tokens[-1]) == "散歩"


@pytest.mark.parametrize(
    ("raw", "safe"),
    [
        ("  a\r\nb\rc\td ", "a\nb\nc d"),
        ("\x1b[31mred\x1b[0m \x1b]0;title\x07bell\x07\x00", "red bell"),
        ("a\u202eb\ud800c\ufeff", "abc"),
        ("cafe\u0301", "café"),
        ("@pat 👩‍👩‍👧 https://example.com", "@pat 👩‍👩‍👧 https://example.com"),
    ],
)
def test_sanitise(raw, safe):
    assert sanitise(raw) == safe
