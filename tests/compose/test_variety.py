"""How `best` chooses among the splices that read well."""

from collections import Counter
from itertools import pairwise

import numpy as np

from bot.compose import History
from bot.compose.aims import take_after
from bot.compose.material import Material
from bot.compose.search import Search
from bot.compose.wear import Wear
from tests.compose.writing import RULES, babble, composer, learn, texts


def test_a_search_serves_more_than_one_post(monkeypatch):
    searches = []
    find = Search.find
    monkeypatch.setattr(Search, "find", lambda *args, **kwargs: searches.append(1) or find(*args, **kwargs))
    written = texts(composer(learn(babble(2000))), "best", 80)
    assert len(set(written)) == 80
    assert len(searches) < 60


def test_previews_mostly_differ_though_they_leave_no_history():
    chain = learn(babble(500))
    shown = [texts(composer(chain, History(is_preview=True), seed), "best", 1)[0] for seed in range(20)]
    assert len(set(shown)) >= 10


def test_consecutive_posts_do_not_share_originals():
    written = composer(learn(babble(2000))).write(40, style="best", order=2)
    uses = Counter(piece.original for post in written for piece in post.pieces)
    assert len(uses) > 0.95 * uses.total()


def test_two_originals_are_not_joined_again_once_they_have_rested():
    chain = learn(babble(300))
    first = list(composer(chain).write(10, style="best", order=2))
    joined = [[piece.original for piece in post.pieces] for post in first]
    long_ago = [number for numbers in joined for number in numbers] + [0] * 5000
    again = list(composer(chain, History(used=long_ago)).write(10, style="best", order=2))
    pairs = {frozenset(pair) for numbers in joined for pair in pairwise(numbers)}
    assert len(again) == 10
    assert not any(frozenset(piece.original for piece in post.pieces) in pairs for post in again)


def test_a_word_costs_more_the_more_it_is_overused():
    chain = learn([f"heron n{n}" for n in range(40)] + babble(400))
    heron = chain.corpus.about_places("term", np.array([0]))
    material = Material(chain.corpus, RULES)
    costs = [Wear(material, range(1, uses + 1)).of_words(heron, np.array([0.1]))[0] for uses in (20, 30, 40)]
    assert 0 == costs[0] < costs[1] < costs[2]


def test_the_aim_follows_the_author_in_length_and_in_repeating_a_word():
    def aim(posts):
        material = Material(learn(posts).corpus, RULES)
        return take_after(material, material.posts, np.random.default_rng(0), any_length=False)

    plain = aim(" ".join(f"a{n}x{word}" for word in range(12)) for n in range(50))
    echoing = aim(" ".join(f"a{n}x{word % 10}" for word in range(16)) for n in range(50))
    assert 12 < plain.target < echoing.target
    assert plain.echo < 0 < echoing.echo
