import re
from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np
import pytest

from bot.chain import Chain
from bot.compose import History
from bot.compose.boilerplate import has_boilerplate
from bot.compose.circles import one_circle
from bot.compose.material import Material
from bot.compose.pool import Pool
from bot.compose.walks import walks
from bot.models import Composition, Original, Style
from bot.text import WordList, fingerprint
from tests.compose.writing import RULES, babble, composer, learn, texts

KETTLE = "my old kettle sings at dawn every day"
HERON = "the grey heron sings at dusk near home"
CROSSOVERS = {"my old kettle sings at dusk near home", "the grey heron sings at dawn every day"}

both_styles = pytest.mark.parametrize("style", ["best", "classic"])


@pytest.fixture(scope="module")
def posts() -> list[str]:
    return babble(500)


@pytest.fixture(scope="module")
def chain(posts: list[str]) -> Chain:
    learned = learn(posts[:470])
    learned.update([Original(n, post) for n, post in enumerate(posts[470:], 471)], [], "")
    assert len(learned.corpus.segments) == 2
    return learned


def assert_traceable(written: Composition, posts: list[str]) -> None:
    assert "".join(written.text[piece.start : piece.end] for piece in written.pieces) == written.text
    for piece in written.pieces:
        assert written.text[piece.start : piece.end].strip() in posts[piece.original - 1]


@both_styles
def test_only_crossovers_come_out_and_a_high_order_falls_back(style: Style) -> None:
    assert sorted(texts(composer(learn([KETTLE, HERON])), style, order=5)) == sorted(CROSSOVERS)


@both_styles
def test_one_shared_word_is_enough(style: Style) -> None:
    assert "ducks enjoy toast" in texts(
        composer(learn(["ducks enjoy rain", "we enjoy toast"])), style, order=1
    )


@both_styles
@pytest.mark.parametrize(
    ("corpus", "reason"), [([], "no posts"), (["@pat"], "remixed"), ([KETTLE], "too small")]
)
def test_silence_has_a_reason(style: Style, corpus: list[str], reason: str) -> None:
    writer = composer(learn(corpus))
    assert (texts(writer, style, about="kettle"), writer.posts_left(style, 2)) == ([], 0)
    assert reason in writer.why_not()


def test_walks_follow_the_counts_of_the_allowed_posts() -> None:
    chain = learn(["we like tea", "we like rain", "we drink tea", "cats like rain", *["we spam"] * 300])
    chain.update([], range(5, 305), "")
    found = walks(Material(chain.corpus, RULES), np.random.default_rng(0), 3000, 1)
    keys = chain.corpus.about_places("key", found.values).reshape(-1, 3)
    shares = sorted(count / 3000 for count in Counter(map(tuple, keys.tolist())).values())
    assert shares == pytest.approx([1 / 12, 1 / 6, 1 / 6, 1 / 4, 1 / 3], abs=0.025)


@both_styles
@pytest.mark.parametrize("about", ["", "w40"])
def test_every_post_is_a_traceable_walk(chain: Chain, posts: list[str], style: Style, about: str) -> None:
    def triples(text: str) -> set[tuple[str, ...]]:
        marked = ["", "", *text.split(), ""]
        return set(zip(marked, marked[1:], marked[2:], strict=False))

    known = set().union(*map(triples, posts))
    written = list(composer(chain).write(4, style=style, order=2, about=about))
    assert len(written) == 4
    for post in written:
        assert triples(post.text) <= known
        assert not about or about in post.text.split()
        assert_traceable(post, posts)


def test_a_walk_is_credited_to_the_fewest_originals() -> None:
    chain = learn(
        ["a b c d e f g h i j", "q r s t u v g h k l m n o p", *(f"x{n} c d e y{n}" for n in range(9))]
    )
    written = {post.text: post.pieces for post in composer(chain).write(200, style="classic", order=2)}
    assert [piece.original for piece in written["a b c d e f g h k l m n o p"]] == [1, 2]


@both_styles
def test_a_seed_repeats(chain: Chain, style: Style) -> None:
    first, again, other = (
        texts(composer(chain, History(is_preview=True), seed), style, 3) for seed in (1, 1, 2)
    )
    assert first == again != other


@both_styles
@pytest.mark.parametrize(
    ("rules", "reason"),
    [
        ({"blocklist": WordList(["SINGS at"])}, "blocklist"),
        ({"fits": lambda text: len(text) < 20}, "length limit"),
        ({"avoid_originals": frozenset([1, 2])}, "set aside"),
    ],
)
def test_rules_are_never_relaxed(style: Style, rules: dict[str, Any], reason: str) -> None:
    writer = composer(learn([KETTLE, HERON]), **rules)
    assert texts(writer, style) == []
    assert reason in writer.why_not()


@both_styles
@pytest.mark.parametrize(
    "rules",
    [
        {"public_only": True},
        {"avoid_sources": frozenset([7])},
        {"avoid_originals": frozenset([3])},
        {"sensitive": WordList(["funeral"])},
    ],
)
def test_an_original_that_is_set_aside_supplies_no_word(style: Style, rules: dict[str, Any]) -> None:
    chain = learn([KETTLE, HERON, Original(3, "our funeral choir sings at noon on sundays", 7, True)])
    assert set(texts(composer(chain, **rules), style)) == CROSSOVERS
    assert len(texts(composer(chain), style)) == 6


def test_words_that_cleaning_cut_can_make_an_original_sensitive() -> None:
    chain = learn([KETTLE, HERON, "our choir sings at noon on sundays RT @pat: the funeral is today"])
    assert set(texts(composer(chain, sensitive=WordList(["funeral"])), "best")) == CROSSOVERS


@both_styles
def test_published_posts_are_not_repeated(style: Style) -> None:
    published = {fingerprint("My old kettle sings at dusk, near home!")}
    writer = composer(learn([KETTLE, HERON]), History(published.__contains__))
    assert texts(writer, style) == ["the grey heron sings at dawn every day"]
    assert "written already" in writer.why_not()


@both_styles
def test_no_post_has_a_hole_or_an_open_bracket(style: Style) -> None:
    holed = ["we thank @pat who sings at noon for @lee", "my aunt (who sings at weddings) is here"]
    assert set(texts(composer(learn([KETTLE, HERON, *holed])), style)) == CROSSOVERS


@both_styles
def test_hashtags_are_defused_and_pieces_still_line_up(style: Style) -> None:
    chain = learn(["my #old #kettle sings at dawn every day", "the grey heron sings at dusk near home"])
    written = {post.text: post for post in composer(chain).write(5, style=style, order=2)}
    assert_traceable(written["my old kettle sings at dusk near home"], [KETTLE, HERON])
    assert "my #old #kettle sings at dusk near home" in texts(composer(chain, hashtags=True), style)


def test_best_joins_the_posts_that_share_a_subject() -> None:
    tea = [
        "green tea from my teapot is the best start to any morning",
        "a warm teapot of tea is the best cure for cold hands",
    ]
    chain = learn([*babble(100), *tea, *(f"{a} is the best {b}" for a, b in pairwise(babble(8, 5, "v")))])
    firsts = [next(composer(chain, seed=s).write(1, style="best", order=2, about="teapot")) for s in range(3)]
    assert all({piece.original for piece in post.pieces} == {101, 102} for post in firsts)


def test_sentences_are_joined_only_across_posts_that_share_a_subject() -> None:
    kettles = [
        "My kettle broke this morning. We drank cold milk.",
        "The new kettle is copper. Nobody likes its whistle.",
    ]
    written = texts(composer(learn([*kettles, "Rain fell all night long. Frogs were very pleased."])), "best")
    assert set(written) == {
        "My kettle broke this morning. Nobody likes its whistle.",
        "The new kettle is copper. We drank cold milk.",
    }


@pytest.mark.parametrize("word", ["Dr.", "p.m.", "well..."])
def test_an_abbreviation_or_ellipsis_ends_no_sentence(word: str) -> None:
    kettles = [
        f"My kettle broke so {word} Jones drank cold milk.",
        "The new kettle is copper. Nobody likes its whistle.",
    ]
    assert texts(composer(learn(kettles)), "best") == []


def test_best_prefers_an_ending_whose_words_keep_company_with_the_opening() -> None:
    endings = [f"p{n} q{n} r{n} s{n} sings at t{n} u{n} v{n} w{n}x" for n in range(1, 6)]
    company = [f"kettle{gap} v5 t5 w5x" for gap in ("", " x", " y z")]
    chain = learn([*babble(200), "my dear old kettle sings at dawn on most days", *endings, *company])
    found = [texts(composer(chain, seed=seed), "best", 1, about="dear")[0] for seed in range(3)]
    assert found == ["my dear old kettle sings at t5 u5 v5 w5x"] * 3


def test_every_era_of_a_large_corpus_is_drawn_on(monkeypatch: pytest.MonkeyPatch) -> None:
    for module in ("batch", "changes", "corpus"):
        monkeypatch.setattr(f"bot.chain.{module}.FULL", 4000)
    posts = babble(900)
    chain = Chain()
    for start in range(0, 900, 300):
        chain.update([Original(n, posts[n - 1]) for n in range(start + 1, start + 301)], [], "")
    assert len(chain.corpus.eras) == 3
    written = list(composer(chain).write(20, style="best", order=2))
    for post in written:
        assert_traceable(post, posts)
    assert {(post.pieces[0].original - 1) // 300 for post in written} == {0, 1, 2}


@pytest.mark.parametrize(
    ("ending", "is_boilerplate"),
    [("(@ place{n})", True), ("[pic]", True), ("(town{n}, WX)", True), ("(really)", False), (":)", False)],
)
def test_repeated_brackets_give_away_a_check_in(ending: str, is_boilerplate: bool) -> None:
    chain = learn([KETTLE, *(f"lunch{n} with{n} pals{n} {ending.format(n=n)}" for n in "abcdefghijkl")])
    pool = Pool(Material(chain.corpus, RULES).era_of(0), one_circle(np.arange(13)))
    assert has_boilerplate(pool).tolist() == [False] + [is_boilerplate] * 12


def test_one_huge_original_does_not_stall_the_search() -> None:
    writer = composer(learn([KETTLE, HERON, " ".join(f"z{n}" for n in range(60_000))]))
    assert set(texts(writer, "best")) == CROSSOVERS


def test_a_long_post_gets_two_seams() -> None:
    posts = babble(400, 36)
    written = list(composer(learn(posts)).write(5, style="best", order=1))
    assert any(len(post.pieces) == 3 and len(post.text.split()) > 30 for post in written)
    assert_traceable(written[0], posts)


def test_used_originals_rest_across_composers(chain: Chain) -> None:
    used: list[int] = []
    for _ in range(12):
        post = next(composer(chain, History(used=used)).write(1, style="best", order=2))
        used += [piece.original for piece in post.pieces]
    assert len(set(used)) == len(used)


@both_styles
def test_the_estimate_is_near_what_can_be_written(style: Style) -> None:
    chain = learn(f"a{n} b{n} c{n} sings at d{n} e{n} f{n}" for n in range(7))
    assert composer(chain).posts_left(style, 2) == pytest.approx(7 * 6, rel=0.15)


def test_a_post_keeps_to_one_language() -> None:
    loanword = [f"{a} new york {b}" for prefix in "ed" for a, b in pairwise(babble(300, 7, prefix))]
    writer = composer(learn([*babble(300, 12, "e", 1), *babble(300, 12, "d", 1), *loanword]))
    written = texts(writer, "classic", 100, about="york")
    mixed = [text for text in written if re.search(r"\be\d", text) and re.search(r"\bd\d", text)]
    assert len(mixed) < 10 < writer.dropped["mixed_language"]


@both_styles
@pytest.mark.parametrize("about", ["dusk", "DUSK!", "zeppelin dusk", "Grey Heron", "the", "My"])
def test_about_finds_the_subject_anywhere(style: Style, about: str) -> None:
    [text] = texts(composer(learn([KETTLE, HERON])), style, 1, 3, about)
    assert about.lower().strip("!").removeprefix("zeppelin ") in text


def test_about_falls_back_to_related_words_and_then_to_anything(posts: list[str]) -> None:
    chain = learn([*posts, KETTLE, HERON, "zeppelin kettle"])
    assert "kettle" in texts(composer(chain), "best", 1, about="zeppelin")[0]
    assert len(texts(composer(chain), "best", 1, about="unknown")) == 1


def test_about_finds_a_japanese_word_inside_a_token() -> None:
    chain = learn(["今日は朝から 会社で カレーを食べました。", "昨日は夜遅く 会社で 本を読みました。"])
    assert composer(chain).subjects("カレーが好き") == ["カレー"]
    assert "カレー" in texts(composer(chain), "best", 1, about="カレー")[0]


def test_a_reply_takes_up_the_telling_word_or_else_the_thread() -> None:
    chain = learn([KETTLE, HERON, "the moon", "the sun"])
    assert composer(chain).subjects("@bot hello, any news of the kettle?") == ["kettle", "the"]
    for message, word in [("any news of the kettle?", "kettle"), ("go on", "heron")]:
        reply = composer(chain).reply(message, style="best", order=2, earlier=["heron"])
        assert reply and word in reply.text


def test_forbidden_words_are_no_subjects() -> None:
    writer = composer(
        learn([KETTLE, HERON]), blocklist=WordList(["old kettle"]), sensitive=WordList(["dusk"])
    )
    assert writer.subjects("that old kettle, dusk and heron") == ["heron"]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("my old kettle sings at dusk near home", ""),
        ("My old Kettle sings at dawn, every day!", "copied"),
        ("...", "empty"),
        ("write to @pat", "address"),
        ("a (kettle", "unbalanced"),
        ("a TURNIP!", "blocklist"),
        ("said before", "repeat"),
    ],
)
def test_check_names_the_filter(text: str, verdict: str) -> None:
    history = History({fingerprint("Said before.")}.__contains__)
    assert composer(learn([KETTLE, HERON]), history, blocklist=WordList(["turnip"])).check(text) == verdict
