import gzip
import json
import os
import textwrap
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.archives import ImportOptions, text_stream
from bot.errors import BadExport, UsageError
from bot.models import Post
from tests.archives.builders import folder, read, seeded, texts, write

LINES = ["Café au lait, s’il vous plaît", "rain, again"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_plain_text_is_the_same_in_any_usual_encoding(tmp_path, encoding):
    saved = write(tmp_path / "saved.txt", "\r\n\r\n".join(LINES).encode(encoding))
    assert texts(saved) == LINES
    assert read(saved)[1] == read(write(tmp_path / "clean.txt", "\n".join(LINES)))[1]


@pytest.mark.parametrize(
    "lines",
    [
        ["rain, again"],
        ["text, please", "rain, again"],
        ["[sighs] more rain"],
        ["{waves} hello"],
        ["post", "tea"],
    ],
)
def test_lines_that_resemble_other_formats_are_posts(tmp_path, lines):
    assert texts(write(tmp_path / "a.txt", "\n".join(lines))) == lines


def test_an_id_depends_only_on_the_text(tmp_path):
    first, decomposed, other = read(write(tmp_path / "a.txt", "caf\xe9\ncafe\u0301\ncafe"))[1]
    assert first.id == decomposed.id != other.id


def test_a_named_encoding_settles_a_file_and_costs_only_the_garbled_posts(tmp_path):
    path = write(tmp_path / "a.txt", b"fine\nmangled \xe4\xf3\x9d upstream\n")
    with pytest.raises(BadExport, match="--encoding"):
        read(path)
    assert [(post.text, post.withheld) for post in read(path, encoding="utf-8")[1]] == [
        ("fine", ""),
        ("", "garbled"),
    ]


def test_a_file_too_large_for_detection_is_streamed_as_utf8(tmp_path, monkeypatch):
    monkeypatch.setattr(text_stream, "DETECTION_BYTES", 0)
    assert texts(write(tmp_path / "a.txt", "\n".join(LINES * 3000).encode("utf-8-sig"))) == LINES * 3000
    with pytest.raises(BadExport, match="--encoding"):
        read(write(tmp_path / "a.txt", LINES[0].encode("cp1252")))


def test_a_book_needs_the_prose_flag(tmp_path):
    sentence = "The old kettle on the hob sang all day to the grey cat by the door."
    path = write(tmp_path / "book.txt", "\n\n".join([textwrap.fill(f"{sentence} " * 6)] * 6))
    with pytest.raises(BadExport, match="--prose"):
        read(path)
    assert texts(path, prose=True) == [sentence] * 36
    assert texts(path, format="text")[0].startswith(sentence)


def test_an_overlong_post_is_withheld(tmp_path):
    assert [post.withheld for post in read(write(tmp_path / "a.txt", "tea " * 7000))[1]] == ["too_long"]


def test_a_pipe_and_a_gzip_are_read(tmp_path):
    data = "\n".join(LINES).encode()
    reading, writing = os.pipe()
    os.write(writing, data)
    os.close(writing)
    assert texts(Path(f"/dev/fd/{reading}")) == LINES
    os.close(reading)
    assert texts(write(tmp_path / "a.txt.gz", gzip.compress(data))) == LINES


def test_a_folder_is_read_only_if_its_files_are_of_one_kind(tmp_path):
    assert texts(folder(tmp_path, {"a.txt": "one", "b.txt": "two", "README.md": "no"})) == ["one", "two"]
    with pytest.raises(BadExport, match="several kinds"):
        read(folder(tmp_path, {"passwords.csv": "text\nno"}))


@pytest.mark.parametrize("option", [{"format": "xml"}, {"encoding": "klingon"}, {"encoding": "zlib"}])
def test_a_wrong_flag_is_a_usage_error(option):
    with pytest.raises(UsageError, match=f"--{next(iter(option))}"):
        ImportOptions(**option)


RECORDS = [
    {"id": 1089573347619426305, "text": "clipped…", "extended_tweet": {"full_text": "tea &amp; toast"}}
]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS[0]),
        json.dumps(RECORDS[0], indent=2),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2).encode("utf-16"),
        json.dumps({"data": RECORDS}),
        json.dumps([{"tweet": RECORDS[0]}]),
    ],
    ids=range(6),
)
def test_json_is_read_in_any_usual_shape(tmp_path, content):
    _, (post,) = read(write(tmp_path / "dump", content))
    assert (post.id, post.text) == ("x:1089573347619426305", "tea & toast")


def test_saved_mastodon_statuses_keep_their_uri_and_visibility(tmp_path):
    status = {
        "id": "113060490461528306",
        "uri": "https://a.example/1",
        "content": "<p>soup</p>",
        "reblog": None,
    }
    lines = [json.dumps({**status, "visibility": visibility}) for visibility in ("public", "direct")]
    public, direct = read(write(tmp_path / "a.jsonl", "\n".join(lines)))[1]
    assert (public.id, public.text, direct.text) == ("https://a.example/1", "soup", "")


def test_an_unfamiliar_field_is_named_by_the_flag(tmp_path):
    path = write(tmp_path / "a.jsonl", '{"said": "half \\ud83d"}\n{"said": null}\n')
    with pytest.raises(BadExport, match="said with --column"):
        read(path)
    assert [(post.text, post.withheld) for post in read(path, column="said")[1]] == [
        ("half", ""),
        ("", "no_text"),
    ]


def test_a_broken_json_line_is_named(tmp_path):
    with pytest.raises(BadExport, match="line 2"):
        read(write(tmp_path / "a.jsonl", '{"text": "fine"}\n{"text": "cu'))


@seeded
@given(
    st.lists(st.text('@a é\n\r\u2028"\\', min_size=1) | st.just("RT @pat: &amp; "), min_size=1), st.booleans()
)
def test_mynahs_own_export_reads_back_whole(tmp_path, wanted, ensure_ascii):
    posts = [
        Post(f"x:{n}", text, "9", "https://x.com/9", "unlisted", is_reply=text[0] == "@", source=f"x:{n % 2}")
        for n, text in enumerate(wanted)
    ]
    keys = ("id", "source", "text", "ref", "url", "visibility")
    lines = [
        json.dumps({key: getattr(post, key) for key in keys}, ensure_ascii=ensure_ascii) for post in posts
    ]
    assert read(write(tmp_path / "export", "\n".join(lines)))[1] == posts


@seeded
@given(st.lists(st.text("ab\n\x0c\u2028")))
def test_lines_do_not_depend_on_where_blocks_end(blocks):
    lines = list(text_stream.lines(blocks))
    assert "".join(lines) == "".join(blocks)
    assert all(line.index("\n") == len(line) - 1 for line in lines[:-1])
