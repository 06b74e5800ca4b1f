"""Invented posts that recombine well. Each opens and ends with words of its own, so it can be traced."""

import random
from itertools import product

SUBJECTS = {
    "kettle": "tea steam whistles boiling mug spout morning stove",
    "heron": "river reeds wading fish grey wings bank dusk",
    "bicycle": "chain puncture hill bell saddle wheel lane rust",
    "garden": "beans slugs compost spade rhubarb hedge frost shed",
}
_GLUE = ("and", "near", "the", "with", "under", "my", "again", "behind")
_SYLLABLES = [consonant + vowel for consonant, vowel in product("blmprstv", "aeiou")]


def marker(number):
    """A word that only post `number` has, with "x" after it as its first and "z" as its last."""
    return "".join(_SYLLABLES[number // 40**place % 40] for place in range(3))


def post(number):
    chance = random.Random(number)
    subject = chance.choice(list(SUBJECTS))
    related = SUBJECTS[subject].split()

    def half():
        return [word for _ in range(2) for word in (chance.choice(related), chance.choice(_GLUE))]

    words = [f"{marker(number)}x", *half(), subject, *half(), chance.choice(related), f"{marker(number)}z"]
    return " ".join(words)


def posts(count, start=0):
    return [post(number) for number in range(start, start + count)]


def markers_in(text):
    return {word[:-1] for word in text.split() if len(word) == 7 and word[-1] in "xz"}
