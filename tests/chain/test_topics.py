import random

import numpy as np

from bot.chain import Chain
from bot.chain.batch import hash_words
from bot.chain.topics import BYTE, cosines
from bot.models import Original

SUBJECTS = ["boat", "bird", "cake", "rain"]


def posts_on_subjects(count):
    rng = random.Random(0)
    texts = (
        " ".join(f"{subject}{rng.randrange(200)}" for _ in range(10))
        for subject in rng.choices(SUBJECTS, k=count)
    )
    return [Original(number, text) for number, text in enumerate(texts, 1)]


def directions(chain, words):
    return chain.corpus.topics.of(hash_words(words)) / BYTE


def test_words_on_one_subject_point_the_same_way():
    chain = Chain()
    chain.update(posts_on_subjects(2000), [], "")
    boats, birds = (directions(chain, [f"{subject}{n}" for n in range(40)]) for subject in SUBJECTS[:2])
    assert (boats[:20] @ boats[20:].T).mean() > 0.3 > 0 > (boats @ birds.T).mean()


def test_the_vectors_survive_saving_and_a_small_addition(tmp_path):
    words = ["boat1", "bird2", "unheard"]
    chain = Chain(tmp_path)
    chain.update(posts_on_subjects(600), [], "")
    before = directions(chain, words)
    chain.update([Original(601, "an unheard word, twice unheard")], [], "")
    assert before.any(axis=1).tolist() == [True, True, False]
    assert np.array_equal(directions(Chain(tmp_path), words), before)


def test_a_post_points_the_same_way_whichever_segment_it_is_in():
    posts = posts_on_subjects(2000)
    chain = Chain()
    chain.update(posts, [], "")
    chain.update([Original(2001 + row, post.text) for row, post in enumerate(posts[:50])], [], "")
    assert len(chain.corpus.segments) == 2
    old, new = np.split(chain.corpus.directions(np.append(np.arange(50), 2000 + np.arange(50))), 2)
    assert np.array_equal(old, new)
    assert np.allclose(cosines(old, new), 1, atol=0.02)


def test_a_few_posts_give_no_vectors():
    chain = Chain()
    chain.update(posts_on_subjects(100), [], "")
    assert not directions(chain, ["boat1", "bird2"]).any()
