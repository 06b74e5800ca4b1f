import gzip
import json
import random
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.archives import ImportOptions, json_stream, limits, open_export
from bot.errors import BadExport
from tests.archives.builders import (
    car,
    folder,
    outbox,
    read,
    script,
    seeded,
    tarred,
    texts,
    toot,
    tweet,
    write,
    zipped,
)

TWEETS = script("tweets", [tweet(1, "soup today"), tweet(2, "rain again")])
OUTBOX = outbox([toot(1, "<p>soup today</p>"), toot(2, "<p>rain again</p>")])
EXPORTS = {
    "zip": lambda path: zipped(path, {"data/tweets.js": TWEETS}),
    "tar": lambda path: tarred(path, {"outbox.json": OUTBOX}),
    "gzip": lambda path: write(path, gzip.compress(b"soup today\nrain again\n", mtime=0)),
    "script": lambda path: write(path, TWEETS),
    "outbox": lambda path: write(path, OUTBOX),
    "car": lambda path: write(path, car({"app.bsky.feed.post/3a": {"text": "soup today"}})),
}


@pytest.mark.parametrize("kind", EXPORTS)
def test_an_export_cut_short_anywhere_is_refused(tmp_path, kind):
    path = EXPORTS[kind](tmp_path / "download")
    data = path.read_bytes()
    for length in range(len(data) - 1, 30, -11):
        with pytest.raises(BadExport, match="Cannot import"):
            read(write(path, data[:length]))


@pytest.mark.parametrize("kind", ["zip", "tar", "gzip", "car"])
def test_a_changed_byte_never_changes_a_checksummed_post(tmp_path, kind):
    path = EXPORTS[kind](tmp_path / "download")
    data, clean = path.read_bytes(), texts(path)
    refusals = 0
    for place in range(20, len(data), 5):
        try:
            assert texts(write(path, data[:place] + bytes([data[place] ^ 0x55]) + data[place + 1 :])) == clean
        except BadExport:
            refusals += 1
    assert refusals


@pytest.mark.parametrize(
    "content",
    [
        b"%PDF-1.7 hello",
        b"\x89PNG\r\n",
        b"<!DOCTYPE html><p>Log in",
        random.Random(1).randbytes(2000),
        bytes(99),
        script("tweets", [1]),
    ],
    ids=range(6),
)
def test_what_is_no_export_is_refused(tmp_path, content):
    with pytest.raises(BadExport):
        read(write(tmp_path / "posts.txt", content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(BadExport, match=r"absent\.zip: No such file"):
        read(tmp_path / "absent.zip")


def test_a_spreadsheet_or_an_inner_archive_gets_advice(tmp_path):
    with pytest.raises(BadExport, match="as CSV"):
        read(zipped(tmp_path / "a.xlsx", {"xl/workbook.xml": "<x/>", "inner.zip": "PK"}))


def test_two_exports_in_one_folder_are_not_mixed(tmp_path):
    with pytest.raises(BadExport, match="several exports"):
        read(folder(tmp_path, {"mine/tweets.js": TWEETS, "theirs/tweets.js": TWEETS}))


def test_paths_and_links_in_an_archive_lead_nowhere(tmp_path):
    secret = write(tmp_path / "secret.txt", "gnome")
    inside = folder(tmp_path / "inside", {"a.txt": "soup"})
    (inside / "link.txt").symlink_to(secret)
    assert texts(inside) == ["soup"]
    assert texts(zipped(inside / "a.zip", {"../../escaped.txt": "rain"})) == ["rain"]
    assert not list(tmp_path.parent.glob("**/escaped.txt"))


def test_an_error_of_the_caller_is_not_blamed_on_the_file(tmp_path):
    with pytest.raises(KeyError), open_export(write(tmp_path / "a.txt", "soup"), ImportOptions()):
        raise KeyError


@pytest.mark.parametrize("pack", [zipped, lambda path, files: write(path, gzip.compress(files["a.txt"]))])
def test_a_compression_bomb_is_refused(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(limits, "ITEM_BYTES", limits.MB)
    with pytest.raises(BadExport, match="expands beyond"):
        read(pack(tmp_path / "bomb", {"a.txt": b"\n" * 2 * limits.MB}))


@pytest.mark.parametrize(
    ("kind", "cause"), [(tarfile.REGTYPE, "200 GB"), (tarfile.GNUTYPE_LONGNAME, "16 MB")]
)
def test_a_tar_is_refused_on_what_its_header_claims(tmp_path, kind, cause):
    entry = tarfile.TarInfo("video.mp4")
    entry.type, entry.size = kind, 300 * limits.GB
    with pytest.raises(BadExport, match=cause):
        read(write(tmp_path / "a.tar.gz", gzip.compress(entry.tobuf(tarfile.GNU_FORMAT))))


def test_unbounded_compression_methods_are_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.txt", "soup")
    with pytest.raises(BadExport, match="Unpack it"):
        read(tmp_path / "a.zip")


@pytest.mark.parametrize(
    "content", ["a" * 300_000, script("tweets", [tweet(1, "a" * 300_000)])], ids=["line", "item"]
)
def test_an_endless_item_is_refused(tmp_path, monkeypatch, content):
    monkeypatch.setattr(limits, "ITEM_BYTES", 100_000)
    with pytest.raises(BadExport, match="line or record"):
        read(write(tmp_path / "a.txt", content))


@pytest.mark.parametrize("opening", ["window.YTD.tweets.part0 = ", '{"text": "a"}\n'])
def test_deep_nesting_is_refused(tmp_path, opening):
    with pytest.raises(BadExport, match="nested"):
        read(write(tmp_path / "deep", opening + "[" * 1_000_000 + "]" * 1_000_000))


@seeded
@given(st.text('[]{}"\\a'), st.integers(1, 9), st.sampled_from([limits.NESTING, limits.NESTING + 1]))
def test_nesting_is_exact_whatever_the_strings_and_chunks(text, size, depth):
    data = f"[{json.dumps(text)},{'[' * (depth - 1)}{json.dumps(text)}{']' * depth}".encode()
    items = json_stream.items((data[n : n + size] for n in range(0, len(data), size)), "item", "a")
    if depth > limits.NESTING:
        with pytest.raises(BadExport, match="nested"):
            list(items)
    else:
        assert list(items) == json.loads(data)


def test_progress_rises_to_the_total_and_ignores_media(tmp_path):
    tweets = script("tweets", [tweet(number, "soup " * 200) for number in range(1, 1000)])
    path = folder(tmp_path, {"tweets.js": tweets, "video.mp4": bytes(limits.MB)})
    calls = []
    with open_export(path, ImportOptions(), lambda *call: calls.append(call)) as export:
        assert sum(1 for _ in export.posts) == 999
    assert 2 < len(calls) < 10
    assert calls == sorted(calls)
    assert calls[-1] == (len(tweets), len(tweets))
