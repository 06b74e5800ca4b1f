"""The one path from candidate to post. Previews, posts, replies and edited drafts all take it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np

from bot.chain.batch import hash_words
from bot.compose.copies import find_copies
from bot.compose.languages import mix_languages
from bot.compose.material import Candidate, Material, Reading
from bot.compose.rules import History, Rules
from bot.models import Composition, Piece
from bot.text import defuse_hashtags, fingerprint, flaw, join


class Filters:
    def __init__(self, material: Material, rules: Rules, history: History) -> None:
        self._material = material
        self._rules = rules
        self._history = history
        self._written: set[str] = set()
        self.dropped: Counter[str] = Counter()

    def check(self, text: str) -> str:
        """The name of the filter that drops a text, or ""."""
        return next(self._verdicts([text])) or (
            "repeat" if self._history.is_repeat(fingerprint(text)) else ""
        )

    def passing(self, candidates: Sequence[Candidate]) -> Iterator[tuple[Candidate, Composition]]:
        """The candidates that may be posted, in order. Each counts as written once it is yielded."""
        if not candidates:
            return
        posts = sorted({span.post for candidate in candidates for span in candidate})
        originals = self._material.read(np.array(posts))
        spelled = [
            [originals[post].tokens[start:stop] for post, start, stop in spans] for spans in candidates
        ]
        texts = [self._spell([token for part in parts for token in part]) for parts in spelled]

        for candidate, parts, text, verdict in zip(
            candidates, spelled, texts, self._verdicts(texts), strict=True
        ):
            if reason := verdict or self._tainted(candidate, originals) or self._repeated(text):
                self.dropped[reason] += 1
                continue
            bounds = pairwise([0, *self._seams(parts, text), len(text)])
            pieces = (
                Piece(originals[span.post].number, *ends)
                for span, ends in zip(candidate, bounds, strict=True)
            )
            yield candidate, Composition(text, tuple(pieces))

    def _verdicts(self, texts: Sequence[str]) -> Iterator[str]:
        """The copy check is quickest for many texts at once. The other filters wait until they are needed."""
        corpus = self._material.corpus
        own = hash_words(texts)
        copied, mixed = find_copies(corpus, texts, own), mix_languages(corpus, own).tolist()
        for row, size in enumerate(own.lengths().tolist()):
            if not size:
                yield "empty"
            elif copied[row]:
                yield "copied"
            else:
                yield flaw(texts[row]) or self._broken_rule(texts[row]) or "mixed_language" * mixed[row]

    def _broken_rule(self, text: str) -> str:
        if self._rules.blocklist.matches(text):
            return "blocklist"
        if self._rules.sensitive.matches(text):
            return "sensitive"
        return "" if self._rules.fits(text) else "too_long"

    def _tainted(self, candidate: Candidate, originals: dict[int, Reading]) -> str:
        is_sensitive = self._material.is_sensitive
        return "sensitive" if any(is_sensitive(originals[span.post]) for span in candidate) else ""

    def _repeated(self, text: str) -> str:
        mark = fingerprint(text)
        if mark in self._written:
            return "repeat"
        self._written.add(mark)
        return "repeat" if self._history.is_repeat(mark) else ""

    def _spell(self, tokens: list[str]) -> str:
        text = join(tokens)
        return text if self._rules.hashtags else defuse_hashtags(text)

    def _seams(self, parts: list[list[str]], text: str) -> list[int]:
        """Where each piece but the last ends in the text."""
        plain = join(token for part in parts for token in part)
        ends = [len(join(tokens)) for tokens in accumulate(parts[:-1])]
        if len(plain) == len(text):
            return ends
        # Defusing only drops or swaps marks, so the two can be walked side by side.
        kept = [0]
        for char in plain:
            written = text[kept[-1] : kept[-1] + 1]
            kept.append(kept[-1] + (written == char or (written == "♯" and char in "#＃")))
        return [kept[end] for end in ends]
