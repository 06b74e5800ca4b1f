"""Commands that change or list what a bot knows."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bot.cli import display
from bot.cli.options import import_options, json_option, with_bot, with_import_options
from bot.errors import UsageError

if TYPE_CHECKING:
    from bot.app.wiring import Bot


@click.command(
    "import",
    epilog="""\b
Examples:
  mynah import twitter-2026-11-01.zip archive.zip repo.car
  mynah import --prose novel.txt""",
)
@click.argument(
    "paths", nargs=-1, required=True, type=click.Path(exists=True, allow_dash=True), metavar="PATH..."
)
@with_import_options
@json_option
@with_bot
def import_(bot: Bot, paths: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Learn from exports and files, as they were downloaded."""
    from bot.app.learning import import_exports

    files = [Path("/dev/stdin" if path == "-" else path) for path in paths]
    with display.Progress() as progress:
        tally = import_exports(bot, files, import_options(flags), progress.of_file)
    if as_json:
        skipped = {"repost": 0, "not_public": 0} | tally.skipped
        display.print_json({"read": tally.read, "added": tally.added, "skipped": skipped})
    else:
        print(display.summary(tally).capitalize())
    display.explain_skips(tally)


@click.command(epilog="\b\nExample:\n  mynah harvest --bot alice")
@with_bot
def harvest(bot: Bot) -> None:
    """Fetch each source's new posts, and learn them."""
    from bot.app import learning, status

    with display.Progress() as progress:
        results = learning.harvest(bot, progress.of_harvest)
    for address, (tally, problem) in results.items():
        if tally.read or not problem:
            print(f"{address}: {display.summary(tally)}")
    for source in status.sources(bot):
        if source.problem:
            display.say(f"{source.name}: {source.problem}")
    if any(problem for _, problem in results.values()):
        sys.exit(1)


@click.command(epilog="\b\nExample:\n  mynah export > posts.jsonl")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
@with_bot
def export(bot: Bot) -> None:
    """Print the stored posts as JSON Lines, which import reads back."""
    from bot.app import learning

    for post in learning.export(bot):
        display.print_json(post)


@click.command(
    epilog="""\b
Examples:
  mynah forget https://example.social/@alice/1130
  mynah forget --match "old address" --dry-run
  mynah forget --source @alice@example.social"""
)
@click.argument("posts", nargs=-1, metavar="[POST]...")
@click.option("--match", metavar="TEXT", help="Every post with these whole words, in any case.")
@click.option("--source", metavar="NAME", help="All of an account's or a file's posts.")
@click.option("--undo", is_flag=True, help="With --source: allow it to be learned again.")
@click.option("--dry-run", is_flag=True, help="List what would be forgotten.")
@click.option("--now", is_flag=True, help="Wipe forgotten text from the disk now, even if that is slow.")
@with_bot
def forget(
    bot: Bot,
    posts: tuple[str, ...],
    match: str | None,
    source: str | None,
    undo: bool,
    dry_run: bool,
    now: bool,
) -> None:
    """Unlearn posts, for good. POST is a post's id or link."""
    from bot.app import learning
    from bot.text import flatten

    if now and not (posts or match is not None or source is not None):
        learning.scrub(bot, however_long=True)
        return
    if sum((bool(posts), match is not None, source is not None)) != 1 or (undo and (dry_run or not source)):
        raise UsageError("Give a post's id or link, or --match TEXT, or --source NAME [--undo].")
    if source is not None:
        found = learning.source_named(bot, source)
        if undo:
            learning.restore_source(bot, found)
            print(f"{found.id} can be harvested and imported again.")
            return
        count = found.posts if dry_run else learning.forget_source(bot, found)
    else:
        named = {post for name in posts for post in learning.posts_named(bot, name)}
        chosen = list(named) if match is None else learning.posts_matching(bot, match)
        count = len(chosen)
        if dry_run:
            for post in chosen:
                print(flatten(post.text))
        else:
            learning.forget(bot, chosen)
    print(f"{'Would forget' if dry_run else 'Forgot'} {display.counted(count, 'post')}.", flush=True)
    if not dry_run and not learning.scrub(bot, however_long=now):
        display.say("The text leaves the disk at the bot's next job, or at once with `mynah forget --now`.")


COMMANDS = [import_, harvest, export, forget]
