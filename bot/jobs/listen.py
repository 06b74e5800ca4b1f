"""Reads mentions into the inbox, and obeys the commands among them. Nothing is learned from one."""

from collections.abc import Callable
from functools import cache

from bot.errors import NoSuchAccount
from bot.jobs import outbox, trouble
from bot.jobs.budget import PROFILE_READS, Budget
from bot.jobs.context import Bot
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


def networks(bot: Bot) -> list[str]:
    """With replies off, commands are still heard wherever that is free."""
    facts = {target: NETWORKS[target] for target in bot.settings.targets}
    return [name for name, fact in facts.items() if fact.needs and (bot.settings.replies or not fact.billed)]


def listen(bot: Bot) -> None:
    note_whether_replying(bot)
    for network in networks(bot):
        trouble.attempt(bot, f"mentions:{network}", _poll, network)
    for mention in bot.store.inbox.waiting():
        if mention.command:
            trouble.attempt(bot, f"command:{mention.network}", _obey_delete, mention)


def _poll(bot: Bot, network: str) -> None:
    store, budget = bot.store, Budget(bot, network)
    me = bot.account(network)
    key = f"mentions:{me.id}"
    subjects_of = cache(lambda: Writer(bot, []).composer().subjects)
    for _ in range(PAGES_PER_POLL):
        cursor = store.notes.get(key)
        limit = budget.page_size(BILLED_PAGE_SIZE if budget.is_billed else PAGE_SIZE, budget.spare_reads())
        mentions, next_cursor = bot.publisher(network).mentions(cursor, limit=limit)
        for mention in mentions:
            if mention.sender.id != me.id and not store.inbox.get(network, mention.ref):
                _receive(bot, network, mention, subjects_of)
        # Only now, so that a crash repeats mentions and loses none.
        if next_cursor in (None, cursor):
            return
        store.notes.put(key, next_cursor)


def _receive(
    bot: Bot,
    network: str,
    mention: Mention,
    subjects_of: Callable[[], Callable[[str], list[str]]],
) -> None:
    sender, command = mention.sender, command_in(mention.text)
    is_welcome = not (sender.is_bot or mention.is_blocked or has_said_stop(bot, sender.id))
    # Where every post is public, an answer to a protected account would be more visible than its mention.
    is_hidden = NETWORKS[network].visibility == "public" and mention.visibility != "public"
    deserves_answer = is_welcome and not (command or is_hidden) and is_timely(bot, mention.created_at)
    received = Received(
        network=network,
        ref=mention.ref,
        state="waiting" if deserves_answer or command == "delete" else "obeyed" if command else "ignored",
        sender=sender.id,
        thread=_thread(bot, network, mention),
        command=command,
        parent_ref=mention.parent_ref,
        envelope=Envelope(
            network, Parent(mention.ref, mention.root, sender), mention.visibility, mention.has_warning
        ),
        subjects=subjects_of()(mention.text) if deserves_answer else [],
        created_at=mention.created_at,
    )
    with bot.store.transaction():
        bot.store.inbox.add(received)
        # A backlog may arrive newest first.
        if command in _OPPOSITES and bot.store.inbox.has_later(received, _OPPOSITES[command]):
            return
        if command in ("stop", "start"):
            set_stop(bot, sender.id, command == "stop")
            bot.log.info("%s said %s.", sender.id, command)
        elif command in ("forget me", "remember me"):
            _set_withdrawn(bot, sender.id, command == "forget me")


def _thread(bot: Bot, network: str, mention: Mention) -> str:
    """Mastodon does not name a thread's root, so it is passed down from post to post."""
    store = bot.store
    if not mention.root:
        for delivery in store.deliveries.at(mention.parent_ref):
            draft = store.drafts.get(delivery.draft)
            if delivery.target == network and draft and draft.thread:
                return draft.thread
        if parent := store.inbox.get(network, mention.parent_ref):
            return parent.thread
    return f"{network}:{mention.root or mention.parent_ref or mention.ref}"


def _set_withdrawn(bot: Bot, account_id: str, withdrawn: bool) -> None:
    # Recorded for anyone, since the account may be a source that has not been harvested yet.
    source = bot.store.sources.ensure(account_id)
    if withdrawn:
        count = erase(bot, source, "withdrawn")
        bot.log.info('%s said "forget me". Erased %d posts.', account_id, count)
    elif source.erased == "withdrawn":
        restore(bot, source)


def _obey_delete(bot: Bot, mention: Received) -> None:
    """It waits in the inbox until the owner's account can be looked up, and the post is known."""
    # Read first, since the post job may be recording such a post at this moment.
    is_any_in_doubt = any(
        delivery.target == mention.network and delivery.state in ("unsure", "lapsed")
        for delivery in bot.store.deliveries.open()
    )
    posts = [sent for sent in bot.store.deliveries.at(mention.parent_ref) if sent.target == mention.network]
    if is_any_in_doubt and not posts:
        return
    source = bot.store.sources.get(mention.sender)
    owners = (address for address in bot.settings.owner if address.network == mention.network)
    is_allowed = posts and (
        (source and (source.address or source.name))
        or any(_account_id(bot, address) == mention.sender for address in owners)
    )
    with bot.store.lock("outbox"), bot.store.transaction():
        if is_allowed:
            outbox.recall(bot, posts[0].draft)
        bot.store.inbox.set_state(mention, "obeyed" if is_allowed else "ignored")


def _account_id(bot: Bot, address: Address) -> str | None:
    """Looked up once, so that whoever takes the name over later gains nothing."""
    key = f"owner:{address}"
    if bot.store.notes.get(key) is None:
        try:
            Budget(bot, address.network).require("reads", PROFILE_READS)
            bot.store.notes.put(key, bot.reader(address).profile().account.id)
        except NoSuchAccount as error:
            bot.log.warning("MYNAH_OWNER names no account: %s", error)
            return None
    return str(bot.store.notes.get(key))
