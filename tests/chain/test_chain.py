import random
from collections import Counter
from collections.abc import Iterable

import pytest

from bot.chain import Chain, batch, changes
from bot.models import Original

TEA = ["we like tea", "we like rain", "we drink tea", "cats like rain"]
VOCABULARY = ["we", "We", "like", "tea", "rain", "cats", "at", "dawn,", "7", "well-known"]


def numbered(texts: Iterable[str], first: int = 1) -> list[Original]:
    return [Original(number, text) for number, text in enumerate(texts, first)]


def learn(originals: Iterable[Original]) -> Chain:
    chain = Chain()
    chain.update(originals, [], "")
    return chain


def random_posts(rng: random.Random, count: int) -> list[Original]:
    """Free text, with enough check-ins that their phrases cross the stock threshold both ways."""

    def post() -> str:
        if rng.random() < 0.12:
            return f"I just ran {rng.randrange(30)} km with my watch"
        return " ".join(rng.choices(VOCABULARY, k=rng.randrange(1, 9)))

    return numbered(post() for _ in range(count))


def everything_known(chain: Chain, originals: list[Original]) -> object:
    texts = [original.text.split() for original in originals[::6]]
    contexts = {" ".join(words[:stop]) for words in texts for stop in (0, 1, 2, 4)} | {"just ran"}
    return chain.stats(), {context: chain.following(context, 5) for context in contexts}


def test_following_gives_the_share_of_each_next_word() -> None:
    chain = learn(numbered(TEA))
    assert chain.following("we", 1) == pytest.approx({"like": 2 / 3, "drink": 1 / 3})
    assert chain.following("like tea", 2) == {"": 1}
    assert chain.following("", 2) == {"we": 0.75, "cats": 0.25}


def test_following_uses_only_the_last_words_and_ignores_case() -> None:
    chain = learn(numbered(TEA))
    assert chain.following("CATS Like", 2) == {"rain": 1}
    assert chain.following("cats like", 1) == pytest.approx({"rain": 2 / 3, "tea": 1 / 3})


def test_following_shows_the_commonest_spelling() -> None:
    assert learn(numbered(["in Paris", "in Paris now", "in paris"])).following("in", 1) == {"Paris": 1}


@pytest.mark.parametrize("words", ["zeppelin", "tea we", "@someone"])
def test_nothing_follows_an_unknown_context(words: str) -> None:
    assert learn(numbered(TEA)).following(words, 2) == {}


def test_an_empty_chain_knows_nothing() -> None:
    chain = Chain()
    assert (chain.mark, chain.following("", 2), chain.stats().posts, chain.purge()) == ("", {}, 0, False)


@pytest.mark.parametrize("order", [1, 2, 3, 4, 5])
def test_following_equals_a_plain_count(order: int) -> None:
    rng = random.Random(order)
    posts = [rng.choices("abcdef", k=rng.randrange(1, 10)) for _ in range(200)]
    chain = learn(numbered(map(" ".join, posts)))
    counts: dict[tuple[str, ...], Counter[str]] = {}
    for post in posts:
        for at in range(order, len(post) + 1):
            counts.setdefault(tuple(post[at - order : at]), Counter())[[*post, ""][at]] += 1
    for context, after in list(counts.items())[:60]:
        expected = {word: count / after.total() for word, count in after.items()}
        assert chain.following(" ".join(context), order) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(8))
def test_any_history_of_changes_equals_learning_what_is_left(
    seed: int, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(changes, "_TINY", 20)
    rng = random.Random(seed)
    originals = random_posts(rng, 140)
    chain, remembered = Chain(), {}
    waiting = rng.sample(originals, len(originals))
    while waiting:
        added = [waiting.pop() for _ in range(min(len(waiting), rng.choice([1, 3, 40])))]
        remembered |= {original.number: original for original in added}
        gone = rng.sample(sorted(remembered), min(len(remembered), rng.choice([0, 0, 1, 6])))
        remembered = {number: original for number, original in remembered.items() if number not in gone}
        chain.update(added, gone, "")
        if rng.random() < 0.2:
            chain.purge()
        assert chain.stats() == learn(remembered.values()).stats()
    assert everything_known(chain, originals) == everything_known(learn(remembered.values()), originals)


def test_a_stream_longer_than_a_segment_is_the_same_chain(monkeypatch: pytest.MonkeyPatch) -> None:
    originals = random_posts(random.Random(0), 200)
    whole = learn(originals)
    monkeypatch.setattr(batch, "_CHARACTERS_AT_ONCE", 200)
    monkeypatch.setattr(batch, "FULL", 200)
    monkeypatch.setattr(changes, "FULL", 200)
    split = learn(iter(originals))
    assert len(split.corpus.segments) > 3
    assert everything_known(split, originals) == everything_known(whole, originals)


def test_a_post_that_arrives_twice_counts_once() -> None:
    chain = learn(numbered(TEA) + numbered(TEA[:1]))
    chain.update(numbered([*TEA, "we hum"]), [], "")
    assert chain.following("we", 1) == {"like": 0.5, "drink": 0.25, "hum": 0.25}


def test_forgetting_ignores_unknown_numbers() -> None:
    chain = learn(numbered(TEA))
    chain.update([], [3, 99], "later")
    assert (chain.following("we", 1), chain.mark) == ({"like": 1}, "later")


def test_a_few_new_posts_leave_the_large_segment_alone() -> None:
    chain = learn(random_posts(random.Random(0), 2000))
    large = chain.corpus.segments[0]
    for number in range(3000, 3030):
        chain.update([Original(number, "one more post")], [number - 3000], "")
    assert chain.corpus.segments[0] is large
    assert len(chain.corpus.segments) == 2


def test_automated_posts_are_left_out_while_they_repeat() -> None:
    scores = [f"Daily puzzle {200 + day} {day % 6}/6" for day in range(10)]
    chain = learn(numbered([*scores, *TEA, "@pat"]))
    assert chain.stats().left_out == {"automated": 10, "empty": 1}
    assert (chain.stats().posts, chain.stats().words, chain.following("daily", 1)) == (4, 12, {})
    chain.update([], [1], "")
    assert chain.following("daily", 1) == {"puzzle": 1}


def test_a_favourite_phrase_does_not_make_a_post_automated() -> None:
    posts = [f"I have no idea why the {n}x lamp{n} fell{n} off{n} its{n} shelf{n}" for n in "abcdefghijkl"]
    assert learn(numbered(posts)).stats().left_out == {}


def test_an_author_who_only_writes_templates_keeps_them() -> None:
    assert learn(numbered(f"I just ran {km} km with my watch" for km in range(20))).stats().posts == 20
