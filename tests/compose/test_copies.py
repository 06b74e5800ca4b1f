import random
from itertools import pairwise

import pytest

from bot.chain import Chain
from bot.chain.batch import hash_words
from bot.compose.copies import find_copies
from bot.models import Original


def copies(chain: Chain, texts: list[str]) -> list[bool]:
    return find_copies(chain.corpus, texts, hash_words(texts))


def learn(*posts: str) -> Chain:
    chain = Chain()
    chain.update([Original(number, post) for number, post in enumerate(posts, 1)], [], "")
    return chain


def breaks_the_rule(text: str, original: str) -> bool:
    own, theirs = text.split(), original.split()
    runs = (own[start:stop] for start in range(len(own)) for stop in range(start + 1, len(own) + 1))
    longest = max((len(run) for run in runs if f" {' '.join(run)} " in f" {original} "), default=0)
    pairs = set(pairwise(own))
    return (
        longest > 15
        or 10 * longest > 7 * len(own)
        or 4 * len(pairs & set(pairwise(theirs))) >= 3 * max(len(pairs), 1)
        or 5 * len(set(own) & set(theirs)) >= 4 * len({*own, *theirs})
        or (len(theirs) >= 5 and f" {original} " in f" {text} ")
    )


@pytest.mark.parametrize("vocabulary", [12, 60, 2000])
def test_the_index_agrees_with_the_rule_read_literally(vocabulary: int) -> None:
    rng = random.Random(vocabulary)

    def some_words(most: int) -> list[str]:
        return [f"w{rng.randrange(vocabulary)}" for _ in range(rng.randint(1, most))]

    def altered(post: str) -> str:
        words = post.split()
        for _ in range(rng.randrange(4)):
            at = rng.randrange(len(words) + 1)
            words[at : at + rng.randrange(4)] = some_words(rng.choice([1, 2, 12]))
        return " ".join(rng.sample(words, len(words)) if rng.random() < 0.15 else words)

    posts = [" ".join(some_words(rng.choice([6, 12, 30]))) for _ in range(25)]
    texts = [altered(rng.choice(posts)) for _ in range(120)]
    expected = [any(breaks_the_rule(text, post) for post in posts) for text in texts]
    assert 15 < sum(expected) < 110
    assert copies(learn(*posts), texts) == expected


def test_left_out_originals_count_and_forgotten_ones_do_not() -> None:
    chain = learn("RT @pat: the grey heron sings at dusk", "my old kettle sings at dawn")
    chain.update([], [2], "")
    assert copies(chain, ["the grey heron sings at dusk", "my old kettle sings at dawn"]) == [True, False]


def test_words_that_cleaning_cut_still_count() -> None:
    chain = learn("The fair is on. Come and bring your friends: https://example.com/fair")
    assert copies(chain, ["Come and bring your friends", "The fair is on."]) == [True, True]
    assert (chain.stats().posts, chain.stats().left_out) == (1, {})
    chain.update([], [1], "")
    assert copies(chain, ["Come and bring your friends"]) == [False]
