"""Mynah beside markovify, on the same posts: python benchmarks/speed.py CORPUS.txt [SIZE...]

CORPUS has one post a line. Each size takes its newest distinct posts. A size beyond the corpus is
filled with respelled copies of it, and runs Mynah alone. Every measurement has a process of its own.
The two take turns three times, so that a change in the machine's speed meets both, and the median counts.
"""

import compileall
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from itertools import count, islice
from pathlib import Path
from statistics import median
from string import ascii_lowercase

SIZES = (3000, 30_000, 300_000)
NEW_POSTS = 40
ROUNDS = 7
TURNS = 3
ROWS = {
    "learn": "Learn from cleaned posts, saved",
    "import": "Whole `mynah import`",
    "start": "New process to one post",
    "start_mb": "… its peak memory",
    "add": f"Add {NEW_POSTS} posts, saved",
    "forget": "Forget one post, saved",
    "classic": "One `classic` post, in bulk",
    "best": "One `best` post, in bulk",
    "best_alone": "… alone, with a search of its own",
    "best_cold": "… and with opening the index, as the service does",
    "import_mb": "The import's peak memory",
    "disk_mb": "On disk",
}
LOAD_AND_WRITE = (
    "import markovify, pathlib;"
    "print(markovify.NewlineText.from_json(pathlib.Path('model.json').read_text()).make_sentence(tries=100))"
)


def timed(work: Callable[[], object], rounds: int = 1) -> float:
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return median(times)


def lines(name: str) -> list[str]:
    return Path(name).read_text(encoding="utf-8").split("\n")


def write_posts(corpus: str, size: str) -> dict[str, float]:
    """The posts as they were written, the same without handles and links, and some to add later."""
    pairs = {" ".join(re.sub(r"https?://\S+|@\w+", "", post).split()): post for post in lines(corpus)[::-1]}
    pairs.pop("", None)

    def respelled(text: str, copy: int) -> str:
        return (
            re.sub(r"(?<![@/.\w])[A-Za-z]{3,}\b(?!:/)", rf"\g<0>{ascii_lowercase[copy]}", text)
            if copy
            else text
        )

    endless = (
        (respelled(bare, copy), respelled(raw, copy)) for copy in count() for bare, raw in pairs.items()
    )
    later = list(islice(endless, NEW_POSTS * ROUNDS))
    chosen = list(islice(endless, int(size)))[::-1]
    Path("cleaned.txt").write_text("\n".join(bare for bare, _ in chosen), encoding="utf-8")
    Path("raw.txt").write_text("\n".join(raw for _, raw in chosen), encoding="utf-8")
    for round_ in range(ROUNDS):
        Path(f"new{round_}.txt").write_text(
            "\n".join(bare for bare, _ in later[round_::ROUNDS]), encoding="utf-8"
        )
    return {"distinct": len(pairs)}


def time_markovify() -> dict[str, float]:
    import markovify

    text = Path("cleaned.txt").read_text(encoding="utf-8")
    started = time.perf_counter()
    # well_formed=False, or it would leave out every post with a quote or bracket.
    model = markovify.NewlineText(text, well_formed=False)
    compiled = model.compile()
    Path("model.json").write_text(compiled.to_json())
    learn = time.perf_counter() - started
    new = markovify.NewlineText("\n".join(lines("new0.txt")), well_formed=False)
    # Neither compiled nor saved again, which flatters it.
    combine = timed(lambda: markovify.combine([model, new]), 3)
    started = time.perf_counter()
    written = sum(compiled.make_sentence() is not None for _ in range(300))
    sentence = (time.perf_counter() - started) / written
    figures = dict.fromkeys(["learn", "import"], learn) | dict.fromkeys(["add", "forget"], combine)
    return figures | dict.fromkeys(["classic", "best", "best_alone", "best_cold"], sentence)


def time_learning() -> dict[str, float]:
    from bot.chain import Chain
    from bot.models import Original

    posts = [Original(number, text) for number, text in enumerate(lines("cleaned.txt"), 1)]
    return {"learn": timed(lambda: Chain(Path("alone")).update(posts, [], "learned"))}


def time_warm_bot() -> dict[str, float]:
    from bot.app import learning, writing
    from bot.app.wiring import open_bot
    from bot.settings import load

    settings = load(None, {})
    bot = open_bot(settings, seed=0)
    list(writing.generate(bot, 1))
    figures = {
        "classic": timed(lambda: list(writing.generate(bot, 1000, style="classic")), 3) / 1000,
        "best": timed(lambda: list(writing.generate(bot, 200)), 3) / 200,
        "best_alone": timed(lambda: [list(writing.generate(bot, 1)) for _ in range(100)], 3) / 100,
        "best_cold": timed(lambda: [list(writing.generate(open_bot(settings), 1)) for _ in range(30)], 3)
        / 30,
    }
    files = (Path(f"new{round_}.txt") for round_ in count())
    victims = iter(list(islice(bot.store.originals.all(), 100, 100 + ROUNDS)))
    figures["add"] = timed(
        lambda: learning.import_exports(bot, [next(files)], learning.ImportOptions()), ROUNDS
    )
    figures["forget"] = timed(lambda: learning.forget(bot, [next(victims)]), ROUNDS)
    return figures


def step(name: str, *arguments: object) -> dict[str, float]:
    command = [sys.executable, __file__, "--step", name, *map(str, arguments)]
    return dict(json.loads(subprocess.check_output(command)))


def run(*arguments: str, rounds: int) -> tuple[float, float]:
    """The median seconds and peak megabytes of a new Python process."""
    results = []
    for _ in range(rounds):
        started = time.perf_counter()
        process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{arguments} failed")
        results.append((time.perf_counter() - started, usage.ru_maxrss / 1024))
    return median(seconds for seconds, _ in results), median(memory for _, memory in results)


def megabytes(*paths: Path) -> float:
    return sum(path.stat().st_size for path in paths) / 2**20


def mynah_turn() -> dict[str, float]:
    figures = step("time_learning")
    shutil.rmtree("alone")
    figures["import"], figures["import_mb"] = run("-m", "bot", "import", "raw.txt", rounds=1)
    figures["disk_mb"] = megabytes(*Path("data").rglob("*"))
    figures["start"], figures["start_mb"] = run("-m", "bot", "generate", rounds=ROUNDS)
    figures |= step("time_warm_bot")
    shutil.rmtree("data")
    return figures


def markovify_turn() -> dict[str, float]:
    figures = step("time_markovify")
    figures["start"], figures["start_mb"] = run("-c", LOAD_AND_WRITE, rounds=1)
    return figures | {"disk_mb": megabytes(Path("model.json"))}


def show(key: str, value: float) -> str:
    if key.endswith("_mb"):
        return f"{value:,.0f} MB"
    return f"{value:.3g} s" if value >= 1 else f"{value * 1000:.3g} ms"


def compare(corpus: Path, size: int) -> None:
    has_peer = step("write_posts", corpus, size)["distinct"] >= size
    turns = [(mynah_turn(), markovify_turn()) for _ in range(TURNS)] if has_peer else [(mynah_turn(), {})]
    print(f"\n| {size:,} posts | markovify | Mynah | Ratio | Its range |\n|---|---|---|---|---|")
    for key, label in ROWS.items():
        ours = median(mynah[key] for mynah, _ in turns)
        cells = ["", show(key, ours), "", ""]
        if ratios := sorted(peer[key] / mynah[key] for mynah, peer in turns if key in peer):
            theirs = median(peer[key] for _, peer in turns)
            span = f"{ratios[0]:.3g} to {ratios[-1]:.3g}"
            cells = [show(key, theirs), show(key, ours), f"{theirs / ours:.3g}×", span]
        print(f"| {label} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    if sys.argv[1:2] == ["--step"]:
        print(json.dumps(globals()[sys.argv[2]](*sys.argv[3:])))
        return
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    # As an installed package is, and as markovify is.
    compileall.compile_dir(Path(__file__).parents[1] / "bot", quiet=1)
    for key in [key for key in os.environ if key.startswith("MYNAH_")]:
        del os.environ[key]
    corpus = Path(sys.argv[1]).resolve()
    for size in [int(size) for size in sys.argv[2:]] or SIZES:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            compare(corpus, size)


if __name__ == "__main__":
    main()
