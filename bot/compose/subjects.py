"""Picks the telling words of a message, and finds where the author has used them."""

import unicodedata
from collections import Counter
from dataclasses import dataclass

import numpy as np

from bot.chain.arrays import Array, distinct
from bot.chain.batch import hash_words, terms_of
from bot.compose.material import Material
from bot.compose.rules import Rules
from bot.text import has_unspaced_script, join, prepare, words

_LONGEST_MESSAGE = 5000
_MOST_ORIGINALS = 200
# Fewer originals than this seldom give a new post on the word.
_WELL_KNOWN = 5
# Chinese and Japanese tokens carry particles and endings, so their leading parts are tried too.
_SHORTEST_PART = 2
_RELATED = 3


@dataclass(frozen=True)
class Subject:
    text: str
    # Some of the posts that use it, in order. It is their tokens from `starts` up to `stops`.
    posts: Array
    starts: Array
    stops: Array

    def is_in(self, text: str) -> bool:
        return _spaced(self.text) in _spaced(text)


class Subjects:
    def __init__(self, material: Material, rules: Rules, rng: np.random.Generator) -> None:
        self._material = material
        self._rules = rules
        self._rng = rng

    def telling(self, message: str) -> list[str]:
        """The message's words that the author uses too, rarest first. Barely known ones come last."""
        tokens = prepare([message[:_LONGEST_MESSAGE]])[0].tokens
        counts: dict[str, int] = {}
        for token in dict.fromkeys(self._without_forbidden(tokens)):
            term, count = next(((part, n) for part in _parts(token) if (n := self._count(part))), ("", 0))
            if count:
                counts[term] = count
        enough = min(_WELL_KNOWN, len(self._material.posts) // 100)
        return sorted(counts, key=lambda term: (max(enough - counts[term], 0), counts[term], -len(term)))

    def phrase(self, message: str) -> str:
        """The message itself, if it is a few words that the author has used together."""
        is_short = 1 < len(message.split()) <= 4
        return message if is_short and not self._is_forbidden(message) and self._count(message) else ""

    def locate(self, text: str) -> Subject:
        chosen = np.sort(self._rng.permutation(self._holders(text))[:_MOST_ORIGINALS])
        wanted = _spaced(text)
        if not len(chosen):
            return Subject(text, chosen, chosen, chosen)
        uses = []
        for original in self._material.read(chosen).values():
            whole = _spaced(join(original.tokens))
            at = whole.find(wanted)
            if at >= 0 and not self._material.is_sensitive(original):
                before = whole.count(" ", 0, at)
                ends = np.cumsum([len(words(token)) for token in original.tokens])
                last = ends.searchsorted(before + wanted.count(" ") - 1)
                uses.append((original.post, ends.searchsorted(before, "right"), last + 1))
        return Subject(text, *np.array(uses, np.int64).reshape(-1, 3).T)

    def related(self, subject: Subject) -> list[str]:
        """The words that most often keep it company, for their rarity."""
        corpus = self._material.corpus
        if not len(subject.posts):
            return []
        posts = corpus.tokens_of(subject.posts)
        company = [term for tokens in posts for term in dict.fromkeys(map(_bare, tokens))]
        together = Counter(term for term in company if words(term) and not subject.is_in(term))
        counts = corpus.holding(terms_of(hash_words(together))).counts
        strength = np.array(list(together.values())) ** 2 / (counts + _WELL_KNOWN) * (counts > 1)
        ranked = [list(together)[row] for row in np.argsort(-strength, kind="stable")[: 2 * _RELATED]]
        return [term for term in ranked if not self._is_forbidden(term)][:_RELATED]

    def _holders(self, text: str) -> Array:
        """The allowed posts that hold all its words, in any order."""
        hits = self._material.corpus.holding(distinct(hash_words([text]).values))
        rarest_first = np.argsort(hits.counts)
        posts = hits.every(rarest_first[:1])[1]
        for row in range(1, len(rarest_first)):
            posts = posts[np.isin(posts, hits.every(rarest_first[row : row + 1])[1])]
        return posts[self._material.allowed[posts]]

    def _count(self, text: str) -> int:
        """How many allowed originals use it. For several words in a row, that is judged from a sample."""
        posts = self._holders(text)
        if len(words(text)) < 2 or not len(posts):
            return len(posts)
        sample = posts[:: len(posts) // 50 + 1]
        wanted = _spaced(text)
        found = sum(wanted in _spaced(join(tokens)) for tokens in self._material.corpus.tokens_of(sample))
        return found * len(posts) // len(sample)

    def _is_forbidden(self, text: str) -> bool:
        return self._rules.blocklist.matches(text) or self._rules.sensitive.matches(text)

    def _without_forbidden(self, tokens: list[str]) -> list[str]:
        """Leaves out each forbidden word, and every word of a forbidden phrase."""
        if not self._is_forbidden(join(tokens)):
            return tokens
        barred: set[int] = set()
        for length in range(1, 7):
            for start in range(len(tokens) - length + 1):
                stretch = range(start, start + length)
                if barred.isdisjoint(stretch) and self._is_forbidden(join(tokens[start : start + length])):
                    barred.update(stretch)
        return [token for at, token in enumerate(tokens) if barred and at not in barred]


def _spaced(text: str) -> str:
    return f" {' '.join(words(text))} "


def _bare(token: str) -> str:
    """A token without the punctuation around it."""
    text = join([token]).casefold()
    letters = [at for at, char in enumerate(text) if char.isalnum() or unicodedata.category(char)[0] == "M"]
    return text[letters[0] : letters[-1] + 1] if letters else ""


def _parts(token: str) -> list[str]:
    """The token's own word first, then what to try if the author never used that."""
    bare = _bare(token)
    if has_unspaced_script(bare):
        shorter = range(min(len(bare) - 1, 8), _SHORTEST_PART - 1, -1)
        return [bare, *(bare[:length] for length in shorter)]
    inner = sorted(words(bare.replace("'", " ").replace("’", " ")), key=len, reverse=True)
    return list(dict.fromkeys([bare, *inner[:1]])) if bare else []
