import random
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from bot.chain import Chain
from bot.compose import Composer, History, Rules
from bot.models import Original, Style
from bot.text import WordList

RULES = Rules(WordList(), WordList(), lambda text: True)


def learn(posts: Iterable[str | Original]) -> Chain:
    chain = Chain()
    chain.update([Original(n, p) if isinstance(p, str) else p for n, p in enumerate(posts, 1)], [], "")
    return chain


def composer(chain: Chain, history: History | None = None, seed: int = 0, **rules: Any) -> Composer:
    return Composer(chain, replace(RULES, **rules), history or History(), np.random.default_rng(seed))


def texts(writer: Composer, style: Style, count: int = 10, order: int = 2, about: str = "") -> list[str]:
    return [post.text for post in writer.write(count, style=style, order=order, about=about)]


def babble(count: int, length: int = 12, prefix: str = "w", seed: int = 0) -> list[str]:
    """Posts with a few common words and many rare ones, as in a language."""
    rng = random.Random(seed)
    vocabulary, weights = [f"{prefix}{n}" for n in range(3000)], [1 / (n + 1) for n in range(3000)]
    drawn = rng.choices(vocabulary, weights, k=count * length)
    return [" ".join(drawn[start : start + length]) for start in range(0, len(drawn), length)]
