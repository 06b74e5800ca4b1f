"""Keeps the chain's index level with the store, at a cost that follows what has changed."""

import shutil
from contextlib import nullcontext, suppress

from bot.chain import Chain
from bot.errors import DamagedIndex, MynahError
from bot.jobs.context import Bot
from bot.store.folder import file_lock


def learn(bot: Bot, *, thorough: bool = False) -> Chain:
    """The chain of every stored post. `thorough` also checks its files and purges forgotten words."""
    folder = bot.index_folder
    with suppress(DamagedIndex):
        if not thorough and _opened(bot).mark == bot.store.originals.journal.mark():
            return _opened(bot)
    try:
        with file_lock(bot.settings.data_dir, f"{folder.name}.index") if folder else nullcontext():
            try:
                return _catch_up(bot, thorough)
            except DamagedIndex as error:
                bot.log.warning("Rebuilding the index from the stored posts: %s", error)
                bot.chain = None
                if folder:
                    shutil.rmtree(folder)
                return _catch_up(bot, thorough=False)
    except OSError as error:
        raise MynahError(
            f"Cannot write the index in {folder}: {error.strerror or error}. The posts are safe."
            " Check that the disk has space and that this user can write there."
        ) from None


def _opened(bot: Bot) -> Chain:
    bot.chain = bot.chain or Chain(bot.index_folder)
    return bot.chain


def _catch_up(bot: Bot, thorough: bool) -> Chain:
    originals = bot.store.originals
    if bot.index_folder:
        bot.index_folder.parent.mkdir(mode=0o700, exist_ok=True)
    chain = _opened(bot)
    chain.reload()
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
