"""Takes posts out of the store. The index follows at its next use, and `tidy` clears the disk."""

from collections.abc import Sequence

from bot.jobs.context import Context
from bot.store.originals import Stored
from bot.store.sources import Erasure, Source

# The note that tells `tidy` when text was last removed, which may still lie in some file.
NEEDS_SCRUB = "needs_scrub"
# Stands in for a source's number on the bars of deleted posts, so that they can be lifted together.
_DELETED = -1


def unlearn(ctx: Context, posts: Sequence[Stored]) -> None:
    if not posts:
        return
    with ctx.store.transaction():
        ctx.store.originals.remove(posts)
        ctx.store.drafts.erase_made_from([post.number for post in posts])
        ctx.store.inbox.erase_subjects()
        ctx.store.notes.put(NEEDS_SCRUB, ctx.now().timestamp())
        ctx.store.agenda.wake(["tidy", "post"], ctx.now())


def unlearn_deleted(ctx: Context, posts: Sequence[Stored]) -> None:
    """They are barred too, or an older export would bring them back."""
    with ctx.store.transaction():
        unlearn(ctx, posts)
        ctx.store.originals.bar([post.id for post in posts], source=_DELETED)


def readmit_deleted(ctx: Context) -> None:
    ctx.store.originals.unbar(_DELETED)


def forget(ctx: Context, posts: Sequence[Stored]) -> None:
    """For good: no later harvest or import brings them back, under this id or another."""
    with ctx.store.transaction():
        unlearn(ctx, posts)
        ctx.store.originals.bar([post.id for post in posts], [post.text for post in posts])


def erase(ctx: Context, source: Source, why: Erasure) -> int:
    """Removes all that came from a source and stops its harvest. Returns how many posts that was."""
    store = ctx.store
    with store.transaction():
        posts = list(store.originals.all(source.number))
        unlearn(ctx, posts)
        store.originals.bar([post.id for post in posts], source=source.number)
        store.sources.update(source, erased=why, cursor=None, export_newest="", listed=None, swept_to=0)
    return len(posts)


def restore(ctx: Context, source: Source) -> Source:
    """Lets an erased source be learned again."""
    with ctx.store.transaction():
        ctx.store.originals.unbar(source.number)
        ctx.store.agenda.wake(["harvest"], ctx.now())
        return ctx.store.sources.update(source, erased="")
