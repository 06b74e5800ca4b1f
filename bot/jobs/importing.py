"""Stores the posts of exports and files."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, islice
from operator import attrgetter
from pathlib import Path

from bot.archives import Export, ImportOptions, open_export
from bot.jobs import trouble, walk
from bot.jobs.context import Bot
from bot.jobs.forget import readmit_deleted
from bot.jobs.intake import Intake, Tally, hand_over, sources_holding
from bot.models import Post
from bot.platforms.payloads import id_order
from bot.settings import NETWORKS

_BATCH = 10_000

# Given a file, returns what to call with its bytes read and its bytes in all.
Progress = Callable[[Path], Callable[[int, int], None]]


def import_files(
    bot: Bot,
    paths: Sequence[Path],
    options: ImportOptions,
    *,
    progress: Progress | None = None,
    limit: int | None = None,
    replies: bool = True,
) -> Tally:
    """All of the files or, if one is broken, none. `limit` is the most posts to keep from each."""
    intake = Intake(bot, replies=replies)
    with bot.store.transaction():
        if bot.settings.keep_deleted:
            readmit_deleted(bot)
        for path in paths:
            with open_export(path, options, progress(path) if progress else None) as export:
                _import(bot, intake, export, limit)
        trouble.try_writing_again(bot)
    return intake.tally


def _import(bot: Bot, intake: Intake, export: Export, limit: int | None) -> None:
    sources = bot.store.sources
    harvested = [s for s in sources.all() if s.address and s.address.network == export.network]
    cursors = set(map(walk.newest_read, harvested))
    # The sources that share a post with the export, and the cursors that it reaches back to.
    holders: set[int] = set()
    reached: set[str] = set()
    for batch in _batches(export.posts, intake.tally, limit):
        if harvested:
            holders |= sources_holding(bot, batch) if export.source.startswith("file:") else set()
            reached |= {post.ref for post in batch if post.ref in cursors}
        for source_id, group in groupby(batch, attrgetter("source")):
            _add(bot, intake, source_id or export.source, export.handle, list(group))
    source = sources.get(export.source)
    if not source or source.erased or not (export.network and export.newest):
        return
    newest = max(source.export_newest, export.newest, key=id_order)
    source = sources.update(source, export_network=export.network, export_newest=newest)
    # A whole history that names no owner belongs to the harvested account that has one of its posts.
    if owner := next((account for account in harvested if account.number in holders), None):
        source = hand_over(bot, source, owner)
    # Where reading is free, the platform has the last word on what lies between.
    if NETWORKS[export.network].billed and walk.newest_read(source) in reached:
        walk.skip_to(bot, source, export.newest)


def _batches(posts: Iterator[Post], tally: Tally, limit: int | None) -> Iterator[list[Post]]:
    enough = None if limit is None else tally.added + limit
    while batch := list(islice(posts, _BATCH if enough is None else min(_BATCH, enough - tally.added))):
        yield batch


def _add(bot: Bot, intake: Intake, source_id: str, name: str, posts: list[Post]) -> None:
    source = bot.store.sources.ensure(source_id, name)
    if source.erased:
        posts = [post._replace(withheld=source.erased) for post in posts]
    intake.add(source, posts)
