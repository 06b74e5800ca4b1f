"""The reply that says whose posts a post was made from."""

from bot.jobs.context import Context
from bot.models import Account, Parent
from bot.settings import NETWORKS
from bot.store.deliveries import Delivery
from bot.store.drafts import Draft, Envelope
from bot.store.sources import Source


def credit_for(ctx: Context, draft: Draft, sent: Delivery) -> tuple[str, Envelope] | None:
    """None when the originals came from files that name nobody."""
    originals = ctx.store.originals.numbered([piece.original for piece in draft.pieces]).values()
    used = {post.source for post in originals}
    authors = [s for s in ctx.store.sources.all() if s.number in used and s.name and _network(s) in NETWORKS]
    if not authors:
        return None
    local = [author for author in authors if _network(author) == sent.target and ctx.settings.credit_notify]
    notify = Account(local[0].id, local[0].name.removeprefix("@")) if local else None
    names = [
        f"@{notify.handle}" if notify and author.id == notify.id else _silent_name(author, sent.target)
        for author in authors
    ]
    envelope = Envelope(sent.target, Parent(sent.ref), sent.visibility, notify=notify)
    return f"Remixed from posts by {' and '.join(names)}", envelope


def _network(source: Source) -> str:
    return source.id.partition(":")[0]


def _silent_name(source: Source, target: str) -> str:
    """Has no "@", so that nobody is notified."""
    user, _, server = source.name.removeprefix("@").partition("@")
    server = server or source.id.partition("@")[2]
    name = f"{user} at {server}" if server else f"{user} on {NETWORKS[_network(source)].title}"
    # A post with anything that looks like a link costs many times more.
    return name.replace(".", " dot ") if NETWORKS[target].billed else name
