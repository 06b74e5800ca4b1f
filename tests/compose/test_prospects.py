import numpy as np
import pytest

from bot.compose.circles import one_circle
from bot.compose.material import Material
from bot.compose.prospects import most_promising
from bot.compose.wear import Wear
from tests.chain.test_topics import posts_on_subjects
from tests.compose.writing import RULES, learn


def kept(texts, words, *, used=()):
    """Which of the texts are read for a post of 12 words, in a corpus that knows their subjects."""
    material = Material(learn([*texts, *(post.text for post in posts_on_subjects(2000))]).corpus, RULES)
    circle, wear = one_circle(np.arange(len(texts))), Wear(material, used)
    return set(most_promising(material.era_of(0), circle, words, 12, wear, np.random.default_rng(0)).values)


def on(subject, first, size=10):
    return " ".join(f"{subject}{first + n}" for n in range(size))


BOATS = [on("boat", 10 * n) for n in range(3)]


@pytest.mark.parametrize("other", [on("cake", 0), on("boat", 50, 40), on("boat", 50, 3)])
def test_a_post_on_another_subject_or_of_the_wrong_length_is_passed_over(other):
    assert kept([other, *BOATS], 30) == {1, 2, 3}


def test_a_tired_post_is_passed_over():
    assert kept([on("boat", 50), *BOATS], 30, used=[1]) == {1, 2, 3}


def test_every_post_is_read_while_there_is_room():
    assert kept([on("cake", 0), on("boat", 50, 40), *BOATS], 1000) == {0, 1, 2, 3, 4}
