"""The Markov chain of one bot: what it has learned, kept in memory or in a folder."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bot.chain import changes
from bot.chain.arrays import Array
from bot.chain.batch import BOUNDARY, encode, hash_keys
from bot.chain.corpus import Corpus
from bot.chain.folder import Folder
from bot.chain.segment import Segment
from bot.models import Original
from bot.text import join, prepare


@dataclass(frozen=True)
class ChainStats:
    # The posts that may be remixed, and their words.
    posts: int
    words: int
    # How many others there are, by reason.
    left_out: dict[str, int]


class Chain:
    """Raises DamagedIndex for a folder that must be rebuilt. Writers must take turns; readers need not."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = Folder(folder) if folder else None
        self.corpus, self.mark = self._folder.load() if self._folder else (Corpus(), "")

    def reload(self) -> None:
        """Takes up what another process has written since this chain was opened."""
        if self._folder:
            self.corpus, self.mark = self._folder.load()

    def update(self, add: Iterable[Original], forget: Iterable[int], mark: str) -> None:
        """Learns, forgets, and saves both with the mark, or nothing. Known numbers are not added again."""

        def change(corpus: Corpus) -> Corpus:
            for batch in encode(add):
                corpus = changes.add(corpus, batch, self._keep)
            return changes.forget(corpus, forget)

        self.reload()
        self._commit(change, mark)

    def purge(self) -> bool:
        """Takes the words of forgotten posts off the disk. Says whether there was anything to delete."""
        self.reload()
        if not self.corpus.forgotten.any():
            return self._folder is not None and self._folder.sweep()
        self._commit(lambda corpus: changes.purge(corpus, self._keep), self.mark)
        return True

    def verify(self) -> None:
        """Reads every byte, and raises DamagedIndex if one has changed."""
        if self._folder:
            self._folder.verify()

    def following(self, words: str, order: int, limit: int | None = None) -> dict[str, float]:
        """What comes after the last `order` of these words, most likely first. The end of a post is ""."""
        corpus = self.corpus
        tokens = prepare([words])[0].tokens
        if not corpus.segments or (words.strip() and not tokens):
            return {}
        context = hash_keys(tokens[::-1][:order]) if tokens else np.array([BOUNDARY], np.uint64)
        owners, places = corpus.after(context[None]).every()
        places = places[
            corpus.follows(places, context[None][owners]) & corpus.usable[corpus.posts_at(places)]
        ]
        total = len(places)
        if limit:
            # Spelling the words out is the slow part, so only the likeliest get that far.
            next_keys = corpus.about_places("key", places)
            distinct, uses = np.unique(next_keys, return_counts=True)
            places = places[np.isin(next_keys, distinct[np.argsort(-uses, kind="stable")[:limit]])]

        _, examples, counts = np.unique(
            corpus.about_places("id", places), return_index=True, return_counts=True
        )
        spellings = [join([token]) if token else "" for token in self._tokens_at(places[examples])]
        keys = corpus.about_places("key", places[examples]).tolist()
        # Spellings that differ only in case are one word, shown as it is most often written.
        shown: dict[int, str] = {}
        totals: Counter[str] = Counter()
        for count, spelling, key in sorted(zip((-counts).tolist(), spellings, keys, strict=True)):
            totals[shown.setdefault(key, spelling)] -= count
        return {word: count / total for word, count in totals.most_common()}

    def stats(self) -> ChainStats:
        corpus = self.corpus
        unused = corpus.remembered & ~corpus.usable
        reasons = Counter(corpus.column("left_out")[unused].tolist())
        return ChainStats(
            posts=int(corpus.usable.sum()),
            words=int(corpus.column("size")[corpus.usable].sum()),
            left_out={reason.decode() or "automated": count for reason, count in reasons.most_common()},
        )

    def _tokens_at(self, places: Array) -> list[str]:
        posts = self.corpus.posts_at(places)
        offsets = (places - self.corpus.starts(posts)).tolist()
        return [[*tokens, ""][at] for tokens, at in zip(self.corpus.tokens_of(posts), offsets, strict=True)]

    def _keep(self, segment: Segment) -> Segment:
        return self._folder.keep(segment) if self._folder else segment

    def _commit(self, change: Callable[[Corpus], Corpus], mark: str) -> None:
        try:
            corpus = change(self.corpus)
            if self._folder and (corpus is not self.corpus or mark != self.mark):
                self._folder.save(corpus, mark)
            self.corpus, self.mark = corpus, mark
        finally:
            if self._folder:
                self._folder.sweep()
