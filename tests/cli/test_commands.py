import json

import pytest

from bot.cli import cli
from tests import corpus
from tests.fakes.server import Fault

TEA = ["we like tea", "we like rain", "we drink tea", "cats like rain"]
DAWN = ["my old kettle sings at dawn every day", "the grey heron sings at dusk near home"]


@pytest.fixture
def learned(mynah, file):
    mynah("import", file(corpus.posts(200)))


def json_lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize("name", cli.commands)
def test_every_command_has_an_example_and_takes_a_bot(mynah, name):
    assert f"mynah {name}" in mynah(name, "--help").stdout.partition("Example")[2]
    assert any("--bot" in option.opts for option in cli.commands[name].params)


def test_chain_gives_the_exact_probabilities(mynah, file):
    table = json_lines(mynah("chain", "we", "--from", file(TEA), "--order", 1, "--json"))
    assert table == [pytest.approx({"like": 2 / 3, "drink": 1 / 3})]
    assert json_lines(mynah("chain", "--from", "posts.txt", "--json")) == [{"we": 0.75, "cats": 0.25}]
    assert "(end of post)" in mynah("chain", "Tea", "--from", "posts.txt").stdout
    assert "No learned post" in mynah("chain", "zeppelin", "--from", "posts.txt", status=1).stderr


@pytest.mark.parametrize("style", ["best", "classic"])
def test_generate_from_a_file_is_repeatable_and_stores_nothing(mynah, file, tmp_path, style):
    arguments = "generate", "--from", file(corpus.posts(200)), "-n", 5, "--style", style, "--seed"
    lines = mynah(*arguments, 1).stdout.splitlines()
    assert len(set(lines)) == 5
    assert mynah(*arguments, 1).stdout.splitlines() == lines != mynah(*arguments, 2).stdout.splitlines()
    assert [path.name for path in tmp_path.iterdir()] == ["posts.txt"]


def test_generate_from_an_account_takes_a_limit_and_leaves_out_replies(mynah, start_fake):
    mastodon = start_fake("mastodon")
    posts = mastodon.add_posts("alice", corpus.posts(300))
    for post in posts[::2]:
        post.parent = posts[1]
    flags = "--from", mastodon.source("alice"), "--limit", 60, "--no-replies"
    assert set(json_lines(mynah("chain", "--json", *flags))[0]) == {
        f"{corpus.marker(number)}x" for number in range(181, 300, 2)
    }


def test_generate_says_why_it_wrote_too_few(mynah, file):
    result = mynah("generate", "--from", file(DAWN), "-n", 5, "--order", 5, status=1)
    assert sorted(result.stdout.splitlines()) == [
        "my old kettle sings at dusk near home",
        "the grey heron sings at dawn every day",
    ]
    assert "only 2 of 5" in result.stderr


@pytest.mark.parametrize("lines", [["kettles hum softly", "bicycles rust outside"], DAWN[:1]])
@pytest.mark.parametrize("command", ["generate", "post"])
def test_too_little_material_prints_no_post(mynah, file, lines, command):
    mynah("import", file(lines))
    result = mynah(command, status=1)
    assert (result.stdout, result.stderr.startswith("Error: ")) == ("", True)


def test_an_empty_bot_names_the_setting(mynah):
    assert "MYNAH_SOURCES" in mynah("post", status=1).stderr
    assert "MYNAH_SOURCES" in json_lines(mynah("status", "--json"))[0]["bots"][0]["why_not_posting"][0]


@pytest.mark.parametrize(
    "arguments",
    [
        ["generate", "--order", 0],
        ["generate", "--from", "missing.txt"],
        ["generate", "--from", "x:alice"],
        ["generate", "--limit", 5],
        ["generate", "--bot", "nobody"],
        ["import", "missing.txt"],
        ["forget"],
        ["forget", "--match", " "],
        ["harvest"],
        ["reply"],
    ],
)
def test_bad_usage_exits_2_with_a_message(mynah, arguments):
    assert "Error: " in mynah(*arguments, status=2).stderr


def test_generate_traces_its_sources(mynah, learned):
    [post] = json_lines(mynah("generate", "--json", "--about", "Heron"))
    assert "heron" in post["text"]
    assert "".join(piece["text"] for piece in post["pieces"]) == post["text"]
    assert all(piece["text"].strip() in post["sources"][piece["source"]]["text"] for piece in post["pieces"])


def test_import_counts_and_export_reads_back(mynah, file):
    assert json_lines(mynah("import", file([*TEA, TEA[0]]), "--json")) == [
        {"read": 5, "added": 4, "skipped": {"repost": 0, "not_public": 0, "duplicate": 1}}
    ]
    exported = mynah("export").stdout
    elsewhere = {"MYNAH_DATA_DIR": "elsewhere"}
    mynah("import", file([exported], "posts.jsonl"), env=elsewhere)
    assert mynah("export", env=elsewhere).stdout == exported
    assert [post["text"] for post in json_lines(mynah("export"))] == TEA


def test_one_broken_file_among_several_changes_nothing(mynah, file):
    mynah("import", file(TEA), file(['{"text": "fine"}', '{"text": "cut'], "cut.jsonl"), status=1)
    assert mynah("export").stdout == ""


def test_a_post_is_recorded_and_explained_but_a_dry_run_is_not(mynah, learned):
    assert mynah("post", "--dry-run").stdout
    mynah("explain", status=1)
    text = mynah("post").stdout.strip()
    for name in ([], [1], [text.upper()]):
        [trace] = json_lines(mynah("explain", *name, "--json"))
        assert (trace["text"], len(trace["sources"]) > 1) == (text, True)
    assert "│" in mynah("explain").stdout


def test_confirm_posts_only_what_was_shown_and_accepted(mynah, learned):
    assert mynah("post", "--confirm", input="a\nq\n").stdout.strip() == ""
    result = mynah("post", "--confirm", input="another\npost\n")
    [text] = result.stdout.strip().splitlines()
    assert [text in offer for offer in result.stderr.split("uit?")[:2]] == [False, True]


def test_a_paused_bot_posts_only_when_forced(mynah, learned):
    mynah("pause")
    assert (mynah("post").stdout, bool(mynah("post", "--force").stdout)) == ("", True)
    mynah("resume")
    assert mynah("post").stdout


def test_failures_exit_1_and_the_link_is_printed_on_success(mynah, learned, start_fake):
    mastodon = start_fake("mastodon")
    env = mastodon.env | {"MYNAH_TARGETS": "mastodon", "MYNAH_SOURCES": mastodon.source("nobody")}
    mynah("harvest", env=env, status=1)
    link = mynah("post", env=env).stdout.strip()
    assert mastodon.published()[0].ref in link
    mynah("delete", link, env=env)
    assert mastodon.published() == []
    mastodon.fail_next(Fault.RATE_LIMIT, on="POST")
    assert "until" in mynah("post", env=env, status=1).stderr


def test_generate_works_while_the_target_is_down(mynah, learned, start_fake):
    mastodon = start_fake("mastodon")
    mastodon.fail_randomly(1, faults=[Fault.SERVER_ERROR])
    assert mynah("generate", env=mastodon.env | {"MYNAH_TARGETS": "mastodon"}).stdout


def test_drafts_are_listed_and_approved(mynah, learned):
    env = {"MYNAH_APPROVAL": "true"}
    assert "approved" in mynah("post", env=env, status=1).stderr
    drafts = json_lines(mynah("drafts", "--json", env=env))
    mynah("drafts", "--approve", drafts[1]["id"], "--reject", drafts[0]["id"], env=env)
    assert mynah("post", env=env).stdout.strip() == drafts[1]["text"]
    mynah("drafts", "--approve", drafts[0]["id"], env=env, status=1)


def test_forget_by_match_id_and_source(mynah, file):
    mynah("import", file(TEA), file(DAWN, "dawn.txt"))
    assert "Would forget 2" in mynah("forget", "--match", "RAIN", "--dry-run").stdout
    assert "Forgot 0" in mynah("forget", "--match", "rai").stdout
    mynah("forget", "--match", "RAIN")
    mynah("forget", json_lines(mynah("export"))[0]["id"])
    mynah("forget", "--source", "dawn.txt", "--now")
    mynah("import", "posts.txt", "dawn.txt")
    assert [post["text"] for post in json_lines(mynah("export"))] == ["we drink tea"]


def test_a_banned_word_applies_at_once_and_can_be_allowed_again(mynah, file):
    mynah("import", file(DAWN))
    assert mynah("words", "--ban", "Kettle").stdout == "kettle\n"
    assert mynah("generate", "-n", 2, status=1).stdout == "the grey heron sings at dawn every day\n"
    mynah("words", "--allow", "kettle")
    mynah("generate", "-n", 2)
    assert "funeral" in mynah("words", "--sensitive").stdout


def test_chat_answers_each_line_on_its_subject_and_remembers_it(mynah, learned):
    lines = mynah("chat", input="any news of the kettle?\n\nreally?\nthe heron?\n").stdout.splitlines()
    assert [("kettle" in line, "heron" in line) for line in lines] == [(True, False)] * 2 + [(False, True)]


def test_several_bots_keep_apart_and_must_be_named(mynah, file):
    file([], "config/one.env")
    file([], "config/two.env")
    file(["MYNAH_ORDER=9"], "config/three.env")
    assert "--bot" in mynah("export", status=2).stderr
    mynah("--bot", "one", "import", file(TEA))
    assert mynah("export", "--bot", "two").stdout == ""
    bots = json_lines(mynah("status", "--json"))[0]["bots"]
    assert {bot["name"]: bot["posts"] for bot in bots} == {"one": 4, "two": 0, "three": 0}
    assert "MYNAH_ORDER" in mynah("status").stdout


def test_status_points_out_posts_whose_file_was_renamed(mynah, file):
    mynah("import", file(TEA))
    file([], "config/renamed.env")
    assert "mynah.env" in mynah("status").stderr
