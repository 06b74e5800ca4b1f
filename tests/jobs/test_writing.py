"""What a bot writes from small and awkward sets of posts, from import to finished text."""

import logging
from contextlib import suppress

import pytest

from bot.app import posting, writing
from bot.jobs.learn import learn
from bot.jobs.write import NothingToSay
from tests import corpus

PAIR = ["my old kettle sings at dawn every day", "the grey heron sings at dusk near home"]
CROSSOVERS = {"my old kettle sings at dusk near home", "the grey heron sings at dawn every day"}

either_style = pytest.mark.parametrize("style", ["best", "classic"])


def written(rig, count=10, **options):
    texts = []
    with suppress(NothingToSay):
        for composition in writing.generate(rig.bot(), count, **options):
            texts.append(composition.text)
    return texts


@either_style
@pytest.mark.parametrize("order", [1, 2, 5])
def test_two_posts_give_only_their_crossovers_at_any_order(rig, style, order):
    rig.import_posts(PAIR)
    assert sorted(written(rig, style=style, order=order)) == sorted(CROSSOVERS)


def test_a_copy_in_another_case_and_punctuation_is_still_a_copy(rig):
    rig.import_posts(["My kettle sings at dawn.", "my Kettle sings at dawn!"])
    assert written(rig, order=1) == []


def test_dropped_candidates_are_counted_and_logged(rig, caplog):
    caplog.set_level(logging.DEBUG, "mynah")
    rig.import_posts(PAIR)
    rig.configure(style="classic")
    outcomes = [posting.post_now(rig.bot()) for _ in range(3)]
    assert [len(outcome.sent) for outcome in outcomes] == [1, 1, 0]
    assert rig.status().dropped["copied"]
    assert "'copied'" in caplog.text


def test_a_bot_that_has_run_out_says_so_once(rig, caplog):
    rig.import_posts(PAIR)
    rig.configure(post_every="1h")
    rig.start()
    rig.run_for("130m")
    assert len([record for record in caplog.records if record.levelno >= logging.WARNING]) == 1


@pytest.mark.parametrize(
    "text", ["tea (cold) again", 'the sign said "shut"', "[sighs] more rain today", "the bakers' van is late"]
)
def test_brackets_and_quotes_are_learned_as_they_are(rig, text):
    rig.import_posts(PAIR, "earlier.txt")
    rig.import_posts([text])
    *start, last = text.split()
    assert last in writing.following(rig.bot(), " ".join(start), 3)
    assert start[0] in writing.following(rig.bot(), "")


@either_style
def test_no_post_has_half_a_pair_of_brackets(rig, style):
    rig.import_posts(
        ["my kettle (the one with rust) leaks badly", "our shed is one with no roof at all", *PAIR]
    )
    texts = written(rig, style=style)
    assert texts
    assert [text.count("(") for text in texts] == [text.count(")") for text in texts]


@either_style
def test_no_post_or_answer_names_anyone(rig, style):
    rig.import_posts([f"@pat @lee {text} with @sam@example.test" for text in corpus.posts(30)], "named.txt")
    rig.import_posts(corpus.posts(30, start=30))
    texts = [*written(rig, style=style), writing.Chat(rig.bot(), style=style).answer("@pat kettle").text]
    assert len(texts) == 11
    assert not [text for text in texts if "@" in text or "example" in text]


@either_style
def test_a_banned_phrase_cannot_arise_at_a_seam(rig, style):
    rig.import_posts(["my old kettle sings loudly at dawn", "the grey heron sings badly near home"])
    assert "my old kettle sings badly near home" in written(rig, style=style, order=1)
    posting.set_banned(rig.bot(), "kettle sings badly", True)
    assert written(rig, style=style, order=1) == ["the grey heron sings loudly at dawn"]


@either_style
@pytest.mark.parametrize(
    ("about", "expected"),
    [("dusk", "dusk"), ("My", "my"), ("Grey Heron", "grey heron"), ("the", "the"), ("zeppelin", "sings")],
)
def test_a_subject_may_be_any_words_in_any_case(rig, style, about, expected):
    rig.import_posts(PAIR)
    for _ in range(4):
        [text] = written(rig, 1, style=style, order=3, about=about)
        assert text in CROSSOVERS
        assert expected in text


@either_style
def test_a_rare_subject_is_found(rig, style):
    rig.import_posts([text.replace("heron", "egret") for text in corpus.posts(1000)])
    rig.import_posts([text for text in corpus.posts(40, start=1000) if "heron" in text][:3], "rare.txt")
    assert "heron" in written(rig, 1, style=style, about="heron")[0]


def test_one_shared_word_is_enough_at_order_one(rig):
    rig.import_posts(["ducks enjoy rain", "we enjoy toast"])
    assert sorted(written(rig, order=1)) == ["ducks enjoy toast", "we enjoy rain"]


def test_a_bot_keeps_its_index_open_until_the_posts_change(rig):
    rig.import_posts(PAIR[:1])
    bot = rig.bot()
    assert learn(bot) is learn(bot)
    rig.import_posts(PAIR)
    assert {post.text for post in writing.generate(bot, 2)} == CROSSOVERS
