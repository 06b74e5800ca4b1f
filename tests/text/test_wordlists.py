import pytest

from bot.errors import UsageError
from bot.text import WordList, built_in_sensitive, decode, load_blocklist, load_sensitive

BANNED = WordList(["rat", "kettle sings", "don't", "turnip*", "納豆", "ทุเรียน", "🍆", "👍", "c++"])


@pytest.mark.parametrize(
    "text",
    [
        "a RAT!", "the rat's tail", "#rat", "#RatRace", "rat_race", "ｒａｔ", "r\u200bat", "Kettle,\nsings",
        "#kettlesings", "dont", "Don’t", "turnips", "今日は納豆を食べた",
        "ชอบทุเรียนมาก", "so🍆big", "👍🏽", "I like C++",
    ],
)  # fmt: skip
def test_entries_match_however_they_are_written(text):
    assert BANNED.matches(text)


@pytest.mark.parametrize("text", ["grateful", "rats", "kettle never sings", "turn", "納める豆", "plan c", ""])
def test_parts_of_words_do_not_match(text):
    assert not BANNED.matches(text)


def test_plus_leaves_the_first_list_alone():
    assert BANNED.plus([" heron "]).matches("a heron")
    assert not BANNED.matches("a heron")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    path = tmp_path / "words.txt"
    text = '# mine, all mine\r\n#my notes\r\ncafé, "grey  heron"; “rat”\r\n\r\nturnip # why not\r\n#tag\r\n'
    path.write_bytes(text.encode(encoding))
    assert load_sensitive(path).entries == ("café", "grey heron", "rat", "turnip", "#tag")


def test_the_blocklist_adds_to_the_slurs_and_follows_edits(tmp_path):
    path = tmp_path / "words.txt"
    for word, other in [("turnip", "swede"), ("swede", "turnip")]:
        path.write_text(word)
        blocklist = load_blocklist(path)
        assert blocklist.matches(word) and not blocklist.matches(other)
        assert set(blocklist.entries) > set(load_blocklist(None).entries) > set()


@pytest.mark.parametrize(("load", "setting"), [(load_blocklist, "BLOCKLIST"), (load_sensitive, "SENSITIVE")])
def test_an_unusable_file_names_itself_and_its_setting(tmp_path, load, setting):
    (tmp_path / "picture.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    for name in ["missing.txt", "picture.png"]:
        with pytest.raises(UsageError, match=f"{name}.*MYNAH_{setting}"):
            load(tmp_path / name)


def test_the_sensitive_list_tells_grief_from_figures_of_speech():
    sensitive = load_sensitive(None)
    grave = [
        "My dad died.",
        "Er ist gestorben",
        "mes condoléances",
        "он умер",
        "祖父が亡くなった",
        "他去世了",
        "เขาเสียชีวิตแล้ว",
    ]
    light = ["dead battery again", "my phone died", "this heat is killing me", "必死で走った", "grapes"]
    assert [text for text in grave + light if sensitive.matches(text)] == grave


def test_a_copy_of_the_sensitive_list_is_the_same_list(tmp_path):
    path = tmp_path / "copy.txt"
    path.write_text(built_in_sensitive(), encoding="utf-8")
    assert load_sensitive(path).entries == load_sensitive(None).entries


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["", "a", "é", "Müll", "œuf “5 €”"])
def test_tiny_files_decode(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_odd_looking_utf8_is_still_utf8():
    assert decode("´・ω・｀)".encode()) == "´・ω・｀)"
