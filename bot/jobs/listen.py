"""Reads mentions into the inbox, and obeys the commands among them. Nothing is learned from one."""

from collections.abc import Callable
from functools import cache

from bot.errors import NoSuchAccount
from bot.jobs import outbox, trouble
from bot.jobs.budget import PROFILE_READS, Budget
from bot.jobs.context import Context
from bot.jobs.forget import erase, restore
from bot.jobs.manners import command_in, has_said_stop, is_timely, note_whether_replying, set_stop
from bot.jobs.write import Writer
from bot.models import Address, Mention, Parent
from bot.settings import NETWORKS
from bot.store.drafts import Envelope
from bot.store.inbox import Received

PAGE_SIZE = 80
BILLED_PAGE_SIZE = 10
PAGES_PER_POLL = 10
_OPPOSITES = {"stop": "start", "start": "stop", "forget me": "remember me", "remember me": "forget me"}


def networks(ctx: Context) -> list[str]:
    """With replies off, commands are still heard wherever that is free."""
    facts = {target: NETWORKS[target] for target in ctx.settings.targets}
    return [name for name, fact in facts.items() if fact.needs and (ctx.settings.replies or not fact.billed)]


def listen(ctx: Context) -> None:
    note_whether_replying(ctx)
    for network in networks(ctx):
        trouble.attempt(ctx, f"mentions:{network}", _poll, network)
    for mention in ctx.store.inbox.waiting():
        if mention.command:
            trouble.attempt(ctx, f"command:{mention.network}", _obey_delete, mention)


def _poll(ctx: Context, network: str) -> None:
    store, budget = ctx.store, Budget(ctx, network)
    me = ctx.account(network)
    key = f"mentions:{me.id}"
    subjects_of = cache(lambda: Writer(ctx, []).composer().subjects)
    for _ in range(PAGES_PER_POLL):
        cursor = store.notes.get(key)
        limit = budget.page_size(BILLED_PAGE_SIZE if budget.is_billed else PAGE_SIZE, budget.spare_reads())
        mentions, next_cursor = ctx.publisher(network).mentions(cursor, limit=limit)
        for mention in mentions:
            if mention.sender.id != me.id and not store.inbox.get(network, mention.ref):
                _receive(ctx, network, mention, subjects_of)
        # Only now, so that a crash repeats mentions and loses none.
        if next_cursor in (None, cursor):
            return
        store.notes.put(key, next_cursor)


def _receive(
    ctx: Context,
    network: str,
    mention: Mention,
    subjects_of: Callable[[], Callable[[str], list[str]]],
) -> None:
    sender, command = mention.sender, command_in(mention.text)
    is_welcome = not (sender.is_bot or mention.is_blocked or has_said_stop(ctx, sender.id))
    # Where every post is public, an answer to a protected account would be more visible than its mention.
    is_hidden = NETWORKS[network].visibility == "public" and mention.visibility != "public"
    deserves_answer = is_welcome and not (command or is_hidden) and is_timely(ctx, mention.created_at)
    received = Received(
        network=network,
        ref=mention.ref,
        state="waiting" if deserves_answer or command == "delete" else "obeyed" if command else "ignored",
        sender=sender.id,
        thread=_thread(ctx, network, mention),
        command=command,
        parent_ref=mention.parent_ref,
        envelope=Envelope(
            network, Parent(mention.ref, mention.root, sender), mention.visibility, mention.has_warning
        ),
        subjects=subjects_of()(mention.text) if deserves_answer else [],
        created_at=mention.created_at,
    )
    with ctx.store.transaction():
        ctx.store.inbox.add(received)
        # A backlog may arrive newest first.
        if command in _OPPOSITES and ctx.store.inbox.has_later(received, _OPPOSITES[command]):
            return
        if command in ("stop", "start"):
            set_stop(ctx, sender.id, command == "stop")
            ctx.log.info("%s said %s.", sender.id, command)
        elif command in ("forget me", "remember me"):
            _set_withdrawn(ctx, sender.id, command == "forget me")


def _thread(ctx: Context, network: str, mention: Mention) -> str:
    """Mastodon does not name a thread's root, so it is passed down from post to post."""
    store = ctx.store
    if not mention.root:
        for delivery in store.deliveries.at(mention.parent_ref):
            draft = store.drafts.get(delivery.draft)
            if delivery.target == network and draft and draft.thread:
                return draft.thread
        if parent := store.inbox.get(network, mention.parent_ref):
            return parent.thread
    return f"{network}:{mention.root or mention.parent_ref or mention.ref}"


def _set_withdrawn(ctx: Context, account_id: str, withdrawn: bool) -> None:
    # Recorded for anyone, since the account may be a source that has not been harvested yet.
    source = ctx.store.sources.ensure(account_id)
    if withdrawn:
        count = erase(ctx, source, "withdrawn")
        ctx.log.info('%s said "forget me". Erased %d posts.', account_id, count)
    elif source.erased == "withdrawn":
        restore(ctx, source)


def _obey_delete(ctx: Context, mention: Received) -> None:
    """It waits in the inbox until the owner's account can be looked up, and the post is known."""
    # Read first, since the post job may be recording such a post at this moment.
    is_any_in_doubt = any(
        delivery.target == mention.network and delivery.state in ("unsure", "lapsed")
        for delivery in ctx.store.deliveries.open()
    )
    posts = [sent for sent in ctx.store.deliveries.at(mention.parent_ref) if sent.target == mention.network]
    if is_any_in_doubt and not posts:
        return
    source = ctx.store.sources.get(mention.sender)
    owners = (address for address in ctx.settings.owner if address.network == mention.network)
    is_allowed = posts and (
        (source and (source.address or source.name))
        or any(_account_id(ctx, address) == mention.sender for address in owners)
    )
    with ctx.store.lock("outbox"), ctx.store.transaction():
        if is_allowed:
            outbox.recall(ctx, posts[0].draft)
        ctx.store.inbox.set_state(mention, "obeyed" if is_allowed else "ignored")


def _account_id(ctx: Context, address: Address) -> str | None:
    """Looked up once, so that whoever takes the name over later gains nothing."""
    key = f"owner:{address}"
    if ctx.store.notes.get(key) is None:
        try:
            Budget(ctx, address.network).require("reads", PROFILE_READS)
            ctx.store.notes.put(key, ctx.reader(address).profile().account.id)
        except NoSuchAccount as error:
            ctx.log.warning("MYNAH_OWNER names no account: %s", error)
            return None
    return str(ctx.store.notes.get(key))
