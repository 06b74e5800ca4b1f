import pytest

from bot.text import sentences


@pytest.mark.parametrize(
    "expected",
    [
        ["Mr. Lock met J. R. Heron at 5 p.m. on the bridge.", "So did I.", "Why?"],
        ['"Stop!" she cried.', '"It is late. Go home."', "He went."],
        ["Am 3. Mai kam z. B. Dr. Reiher.", "Er blieb."],
        ["« Tu viens ? » demanda-t-il.", "Elle rit."],
        ['"This quote never closes.', "It goes on."],
    ],
)
def test_sentences_end_where_a_reader_would_stop(expected):
    assert list(sentences(" ".join(expected))) == expected


def test_wrapped_lines_join_and_paragraphs_part():
    book = "CHAPTER ONE\r\n\r\nThe kettle sang\r\n  at dawn. Nobody\r\ncame.\r\n\r\n\r\n"
    assert list(sentences(book)) == ["CHAPTER ONE", "The kettle sang at dawn.", "Nobody came."]


def test_japanese_gains_no_spaces():
    assert list(sentences("雨が\n降った。「寒い。帰ろう。」と言った。")) == [
        "雨が降った。",
        "「寒い。帰ろう。」と言った。",
    ]
