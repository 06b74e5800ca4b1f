"""How often `--about` and replies stay on the subject. Each author is sent the next author's posts."""

import json
import random
from collections import Counter

import numpy as np
from authors import argument_parser, composer, learn, read_posts

from bot.compose import History
from bot.text import prepare, words

_WELL_KNOWN = 5


def words_of(posts: list[str]) -> list[set[str]]:
    return [{word for token in post.tokens for word in words(token)} for post in prepare(posts)]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--tries", type=int, default=200)
    args = parser.parse_args()
    corpora = [read_posts(args.corpora / f"{author}.txt") for author in args.authors]
    picker, rng = random.Random(args.seed), np.random.default_rng(args.seed)

    for author, posts, strangers in zip(args.authors, corpora, corpora[1:] + corpora[:1], strict=True):
        chain = learn(posts)
        counts = Counter(word for post in words_of(posts) for word in post)
        known = {word for word, count in counts.items() if count >= _WELL_KNOWN}

        on_word = []
        for word in picker.sample(sorted(known), args.tries):
            written = composer(chain, History(), rng).write(1, style="best", order=2, about=word)
            on_word.append(any(word in words(post.text) for post in written))

        # Stricter than sharing any word with the message: it must be the rarest well-known one, or rarer.
        on_message = []
        messages = picker.sample(strangers, args.tries)
        for message, said in zip(messages, words_of(messages), strict=True):
            if said & known:
                rarest = min(counts[word] for word in said & known)
                reply = composer(chain, History(), rng).reply(message, style="best", order=2)
                shared = said.intersection(words(reply.text if reply else ""))
                on_message.append(any(counts[word] <= rarest for word in shared))

        shares = {"about": np.mean(on_word).round(3), "replies": np.mean(on_message).round(3)}
        print(json.dumps({"author": author} | shares), flush=True)


if __name__ == "__main__":
    main()
