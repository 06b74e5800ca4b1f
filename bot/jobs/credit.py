"""The reply that says whose posts a post was made from."""

from bot.jobs.context import Bot
from bot.jobs.manners import has_said_stop
from bot.models import Account, Composition, Parent
from bot.settings import NETWORKS
from bot.store.deliveries import Delivery
from bot.store.drafts import Draft, Envelope
from bot.store.sources import Source

_THREAD = "credit:"


def credit_thread(post_id: int) -> str:
    return f"{_THREAD}{post_id}"


def write(bot: Bot, draft: Draft, sent: Delivery) -> Draft | None:
    """None when credits are off, or the originals came from files that name nobody."""
    if not bot.settings.credit:
        return None
    originals = bot.store.originals.behind(draft.pieces).values()
    used = {post.source for post in originals}
    authors = [s for s in bot.store.sources.all() if s.number in used and s.name and _network(s) in NETWORKS]
    if not authors:
        return None
    local = [author for author in authors if _network(author) == sent.target and _may_notify(bot, author.id)]
    notify = Account(local[0].id, local[0].name.removeprefix("@")) if local else None
    names = [
        f"@{notify.handle}" if notify and author.id == notify.id else _silent_name(author, sent.target)
        for author in authors
    ]
    envelope = Envelope(sent.target, Parent(sent.ref), sent.visibility, notify=notify)
    text = Composition(f"Remixed from posts by {' and '.join(names)}", ())
    return bot.store.drafts.add(
        "credit", "ready", text, "", bot.now(), envelope=envelope, thread=credit_thread(draft.id)
    )


def still_holds(bot: Bot, credit: Draft) -> bool:
    """While it waited, its author may have said "stop" or "forget me", which wipes the post's text."""
    post = bot.store.drafts.get(int(credit.thread.removeprefix(_THREAD)))
    notify = credit.envelope and credit.envelope.notify
    return bool(bot.settings.credit and post and post.text and (not notify or _may_notify(bot, notify.id)))


def _may_notify(bot: Bot, account_id: str) -> bool:
    return bot.settings.credit_notify and not has_said_stop(bot, account_id)


def _network(source: Source) -> str:
    return source.id.partition(":")[0]


def _silent_name(source: Source, target: str) -> str:
    """Has no "@", so that nobody is notified."""
    user, _, server = source.name.removeprefix("@").partition("@")
    server = server or source.id.partition("@")[2]
    name = f"{user} at {server}" if server else f"{user} on {NETWORKS[_network(source)].title}"
    # A post with anything that looks like a link costs many times more.
    return name.replace(".", " dot ") if NETWORKS[target].billed else name
