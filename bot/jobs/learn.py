"""Keeps the chain's index level with the store, at a cost that follows what has changed."""

import shutil
from contextlib import nullcontext
from pathlib import Path

from bot.chain import Chain
from bot.errors import DamagedIndex, MynahError
from bot.jobs.context import Bot
from bot.store.folder import file_lock


def learn(bot: Bot, *, thorough: bool = False) -> Chain:
    """The chain of every stored post. `thorough` also checks its files and purges forgotten words."""
    bot.chain = (None if thorough else _if_level(bot)) or _mend(bot, thorough)
    return bot.chain


def _if_level(bot: Bot) -> Chain | None:
    try:
        chain = bot.chain or Chain(bot.index_folder)
    except DamagedIndex:
        return None
    return chain if chain.mark == bot.store.originals.journal.mark() else None


def _mend(bot: Bot, thorough: bool) -> Chain:
    folder = bot.index_folder
    try:
        with file_lock(bot.settings.data_dir, f"{folder.name}.index") if folder else nullcontext():
            try:
                return _catch_up(bot, folder, thorough)
            except DamagedIndex as error:
                bot.log.warning("Rebuilding the index from the stored posts: %s", error)
                if folder:
                    shutil.rmtree(folder)
                return _catch_up(bot, folder, thorough=False)
    except OSError as error:
        raise MynahError(
            f"Cannot write the index in {folder}: {error.strerror or error}. The posts are safe."
            " Check that the disk has space and that this user can write there."
        ) from None


def _catch_up(bot: Bot, folder: Path | None, thorough: bool) -> Chain:
    originals = bot.store.originals
    if folder:
        folder.parent.mkdir(mode=0o700, exist_ok=True)
    chain = Chain(folder)
    if thorough:
        chain.verify()
    backlog = originals.journal.since(chain.mark)
    if backlog is None:
        raise DamagedIndex("it was made from another database, or is too far behind this one.")
    if backlog.mark != chain.mark:
        chain.update(originals.to_learn(backlog.after, backlog.last), backlog.removed, backlog.mark)
    if thorough:
        chain.purge()
    return chain
