"""Takes posts out of the store. The index follows at its next use, and `tidy` clears the disk."""

from collections.abc import Sequence

from bot.jobs import trouble
from bot.jobs.context import Bot
from bot.store.originals import Stored
from bot.store.sources import Erasure, Source

# The note that tells `tidy` when text was last removed, which may still lie in some file.
NEEDS_SCRUB = "needs_scrub"
# Stands in for a source's number on the bars of deleted posts, so that they can be lifted together.
_DELETED = -1


def unlearn(bot: Bot, posts: Sequence[Stored]) -> None:
    if not posts:
        return
    with bot.store.transaction():
        bot.store.originals.remove(posts)
        bot.store.drafts.erase_made_from([post.number for post in posts])
        bot.store.inbox.erase_subjects()
        bot.store.notes.put(NEEDS_SCRUB, bot.now().timestamp())
        bot.store.agenda.wake(["tidy", "post"], bot.now())


def unlearn_deleted(bot: Bot, posts: Sequence[Stored]) -> None:
    """They are barred too, or an older export would bring them back."""
    with bot.store.transaction():
        unlearn(bot, posts)
        bot.store.originals.bar([post.id for post in posts], source=_DELETED)


def readmit_deleted(bot: Bot) -> None:
    bot.store.originals.unbar(_DELETED)


def forget(bot: Bot, posts: Sequence[Stored]) -> None:
    """For good: no later harvest or import brings them back, under this id or another."""
    with bot.store.transaction():
        unlearn(bot, posts)
        bot.store.originals.bar([post.id for post in posts], [post.text for post in posts])


def erase(bot: Bot, source: Source, why: Erasure) -> int:
    """Removes all that came from a source and stops its harvest. Returns how many posts that was."""
    store = bot.store
    with store.transaction():
        posts = list(store.originals.all(source.number))
        unlearn(bot, posts)
        store.originals.bar([post.id for post in posts], source=source.number)
        store.sources.update(source, erased=why, cursor=None, export_newest="", listed=None, swept_to=0)
    return len(posts)


def restore(bot: Bot, source: Source) -> Source:
    """Lets an erased source be learned again."""
    with bot.store.transaction():
        bot.store.originals.unbar(source.number)
        if source.address:
            # Either would have the woken harvest pass this source over.
            bot.store.notes.drop(f"harvested:{source.address}")
            trouble.clear(bot, f"harvest:{source.address}")
        bot.store.agenda.wake(["harvest"], bot.now())
        return bot.store.sources.update(source, erased="")
