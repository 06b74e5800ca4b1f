"""Values to store, and a bot with rows in every table."""

from datetime import UTC, datetime, timedelta

from bot.models import Account, Address, Composition, Parent, Piece, Post
from bot.store import Store, tables
from bot.store.database import Database
from bot.store.deliveries import Delivery
from bot.store.drafts import Draft, Envelope
from bot.store.inbox import Received

NOW = datetime(2026, 3, 1, 12, 0, 0, 250_000, UTC)
MINUTE = timedelta(minutes=1)
ADDRESS = Address("mastodon", "alice", "https://example.social")
ENVELOPE = Envelope("mastodon", Parent("7", "5", Account("mastodon:pat@example.social", "pat")), "unlisted")
KETTLE = "my old kettle sings at dawn"
HERON = "the grey heron sings at dusk, 夕方に 🐦"


def add_posts(store: Store, *texts: str, source: str = "file:notes"):
    """Each text is its own id."""
    return store.originals.add(store.sources.ensure(source).number, [Post(text, text) for text in texts])


def texts(store: Store) -> list[str]:
    return [post.text for post in store.originals.all()]


def add_draft(store: Store, text="a draft", *, kind="post", state="ready", originals=(), **details) -> Draft:
    pieces = tuple(Piece(number, at, at + 1) for at, number in enumerate(originals))
    return store.drafts.add(kind, state, Composition(text, pieces), f"print of {text}", NOW, **details)


def delivery(draft: int = 1, target: str = "mastodon", state: str = "queued", **details) -> Delivery:
    return Delivery(draft, target, state, f"key-{draft}", "unlisted", "", NOW, **details)


def mention(ref: str = "7", **details) -> Received:
    usual = Received("mastodon", ref, "waiting", "pat", "5", "", "", ENVELOPE, ["kettle"], NOW)
    return usual._replace(**details)


def fill(store: Store) -> None:
    source = store.sources.ensure("mastodon:alice@example.social", "alice")
    store.sources.update(source, address=ADDRESS, cursor={"newest": "2", "gaps": []}, profiled_at=NOW)
    posts = [Post("one", KETTLE, "1"), Post("two", HERON, "2", visibility="unlisted")]
    store.originals.add(source.number, posts)
    store.originals.bar(["three"])
    draft = add_draft(store, "my old kettle sings at dusk", state="released", originals=[1, 2])
    add_draft(store, "the heron sings at dawn", kind="reply", envelope=ENVELOPE, thread="5")
    store.deliveries.add(delivery(draft.id, state="sent", tried_at=NOW, ref="9"))
    store.inbox.add(mention())
    store.notes.put("banned", ["turnip"])
    store.counters.add({"sent:post:mastodon": 1})
    store.agenda.wake(["post"], NOW)


def rows_of(database: Database, name: str) -> dict[str, list]:
    """Everything that is stored for the named bot, by table."""
    [(bot, _)] = database.rows(tables.bots.select().where(tables.bots.c.name == name))
    return {
        table.name: database.rows(table.select().where(table.c.bot == bot).order_by(*table.primary_key))
        for table in tables.metadata.sorted_tables
        if table is not tables.bots
    }
