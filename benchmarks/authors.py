"""What the quality benchmarks share: a chain of one author's posts, and a bot's memory of its own."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bot.chain import Chain
from bot.compose import Composer, History, Rules
from bot.jobs.write import MEMORY
from bot.models import Original
from bot.text import fingerprint, flatten, load_blocklist, load_sensitive, sanitise

AUTHORS = ["icco", "ianinsheffield", "nasa", "abad1dea"]


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpora", type=Path, help="a folder with NAME.txt for each author, one post a line")
    parser.add_argument("--authors", nargs="+", default=AUTHORS, metavar="NAME")
    parser.add_argument("--seed", type=int, default=0)
    return parser


def read_posts(path: Path) -> list[str]:
    return [post for post in dict.fromkeys(map(sanitise, path.read_text("utf-8").split("\n"))) if post]


def learn(posts: list[str]) -> Chain:
    chain = Chain()
    chain.update((Original(number, post) for number, post in enumerate(posts, 1)), [], "")
    return chain


def composer(chain: Chain, history: History, rng: np.random.Generator) -> Composer:
    rules = Rules(load_blocklist(None), load_sensitive(None), lambda text: len(text) <= 500)
    return Composer(chain, rules, history, rng)


def consecutive_posts(chain: Chain, seed: int) -> Iterator[str]:
    """`best` posts as the service writes them: a new composer for each, and only the history carried over."""
    rng = np.random.default_rng(seed)
    published: set[str] = set()
    used: list[int] = []
    while True:
        writer = composer(chain, History(published.__contains__, used[-MEMORY:]), rng)
        if not (post := next(writer.write(1, style="best", order=2), None)):
            return
        published.add(fingerprint(post.text))
        used += [piece.original for piece in post.pieces]
        yield flatten(post.text)


def posts_in_bulk(chain: Chain, seed: int, count: int) -> Iterator[str]:
    """`best` posts as `generate -n` writes them: one composer, whose searches each serve several."""
    writer = composer(chain, History(is_preview=True), np.random.default_rng(seed))
    return (flatten(post.text) for post in writer.write(count, style="best", order=2))
