"""Writes `best` posts for each author and prints what a judge makes of them. See docs/quality.md."""

import json
import shlex
import subprocess
from itertools import islice
from pathlib import Path

from authors import argument_parser, consecutive_posts, learn, posts_in_bulk, read_posts


def judge(command: str, corpus: Path, posts: Path) -> dict[str, float]:
    result = subprocess.run([*shlex.split(command), corpus, posts], stdout=subprocess.PIPE, check=True)
    figures: dict[str, float] = json.loads(result.stdout)
    return figures


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the folder to write the posts to")
    parser.add_argument("--judge", help="a command that takes CORPUS POSTS and prints one JSON object")
    parser.add_argument("--posts", type=int, default=500)
    parser.add_argument("--run", type=int, help="write this many in a row; judge the first and the last")
    parser.add_argument("--bulk", action="store_true", help="write as `generate -n` does, not as the service")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)

    for author in args.authors:
        corpus = args.corpora / f"{author}.txt"
        chain, count = learn(read_posts(corpus)), args.run or args.posts
        stream = posts_in_bulk(chain, args.seed, count) if args.bulk else consecutive_posts(chain, args.seed)
        written = list(islice(stream, count))
        samples = {"first": written[: args.posts]} | ({"last": written[-args.posts :]} if args.run else {})
        for name, posts in samples.items():
            path = args.out / f"{author}.{name}.txt"
            path.write_text("".join(f"{post}\n" for post in posts), "utf-8")
            figures = judge(args.judge, corpus, path) if args.judge else {"posts": len(posts)}
            print(json.dumps({"author": author, "sample": name} | figures), flush=True)


if __name__ == "__main__":
    main()
