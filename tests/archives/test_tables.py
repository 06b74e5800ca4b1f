import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.errors import BadExport
from tests.archives.builders import read, seeded, texts, write

POSTS = ["Café au lait, s’il vous plaît", 'two\nlines; one "quote"', "@pat what a very nice hat"]
IDS = ["1089573347619426305", "1089501245495304192", "1089184157287280641"]
ROWS = [[number, "27 Jan 2019 17:18", text] for number, text in zip(IDS, POSTS, strict=True)]
HEADER = ["id", "date", "text"]


def table(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


CLEAN = table([HEADER, *ROWS], lineterminator="\n")
SAVED_AS = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": table([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old-mac": CLEAN.replace("\n", "\r"),
    "semicolons": "sep=;\n" + table([HEADER, *ROWS], delimiter=";"),
    "title": table([["Tweets", "", ""], ["Exported", "2019-02-01"], [], HEADER, *ROWS]),
    "empty-rows": table([HEADER, ["", "", ""], *ROWS, []]),
    "header-case": table([[" Tweet ID", "Date", "FULL TEXT "], *ROWS]),
    "foreign-header": table([["id", "Datum", "Beitrag"], *ROWS]),
    "no-header": table(ROWS),
    "guarded-ids": table([[f"'{number}", *rest] for number, *rest in ROWS]),
    "joined": table([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
}


@pytest.mark.parametrize("name", ["posts.csv", "posts"])
@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_gives_the_same_posts_however_it_was_saved(tmp_path, form, name):
    export, posts = read(write(tmp_path / name, SAVED_AS[form]))
    assert (export.source, export.network) == (f"file:{name}", "")
    assert [(post.ref, post.text) for post in posts] == list(zip(IDS, POSTS, strict=True))
    assert [post.is_reply for post in posts] == [False, False, True]


@pytest.mark.parametrize("number", ["1", "1.08957E+18", "1089573347619420000", ""])
def test_row_numbers_and_mangled_ids_are_not_ids(tmp_path, number):
    (post,) = read(write(tmp_path / "a.csv", f"tweet_id,text\n{number},rain\n"))[1]
    assert post == read(write(tmp_path / "a.txt", "rain"))[1][0]


def test_a_link_stands_in_for_a_mangled_id(tmp_path):
    path = write(
        tmp_path / "a.csv", "id,tweet,link\n1.2E+17,tea &amp; toast,https://x.com/wren/status/120034\n"
    )
    assert [(post.id, post.text) for post in read(path)[1]] == [("x:120034", "tea & toast")]


def test_columns_that_describe_a_post_are_heeded(tmp_path):
    rows = "text,visibility,is_retweet,cw\nmine,Public,False,\ngnome,list,,\ntheirs,,TRUE,\nend,,0,film\n"
    _, (mine, private, repost, warned) = read(write(tmp_path / "a.csv", rows))
    assert (mine.visibility, mine.is_repost, mine.has_warning) == ("public", False, False)
    assert (private.text, repost.is_repost, warned.has_warning) == ("", True, True)


def test_an_unclear_column_is_settled_by_the_flag(tmp_path):
    path = write(
        tmp_path / "a.csv", "question,answer\nhow is the tea,far too cold\nand the toast,burnt again\n"
    )
    with pytest.raises(BadExport, match=r"--column.*'question'.*'answer'"):
        read(path)
    assert texts(path, column="Answer") == texts(path, column="2") == ["far too cold", "burnt again"]
    with pytest.raises(BadExport, match="no column 'reply'"):
        read(path, column="reply")


def test_a_column_of_types_is_not_a_header(tmp_path):
    rows = [["wren", "post", text] for text in POSTS]
    assert texts(write(tmp_path / "a.csv", table(rows))) == POSTS


def test_unquoted_tabs_may_open_with_a_quotation(tmp_path):
    assert texts(write(tmp_path / "a.tsv", 'id\ttext\n1\t"shut" it said\n')) == ['"shut" it said']


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('id,text\n1,fine\n2,"never closed\n', "cut short"),
        ("id,text,likes\n1,fine,3\n2,half a po", "cut short in line 3"),
        ("id,text\n1,fine\n2,rain, again\n", "line 3 .* needs quotes"),
        ("text,Text\none,two\n", "--column"),
    ],
)
def test_a_broken_table_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(BadExport, match=cause):
        read(write(tmp_path / "a.csv", content))


@seeded
@given(st.lists(st.text('ab é😀,;|\t"\n').map(str.strip).filter(bool)), st.sampled_from(",;\t|"))
def test_any_text_comes_back(tmp_path, wanted, delimiter):
    content = table([["n", "text"], *enumerate(wanted)], delimiter=delimiter)
    assert texts(write(tmp_path / "a.csv", content)) == wanted
