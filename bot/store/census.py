"""A few facts about every bot of a database, in a number of queries that does not grow with them."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Table, func, or_, select

from bot.store.database import Database
from bot.store.tables import bots, counters, deliveries, drafts, notes, sources


class Facts(NamedTuple):
    posts: int
    drafts_waiting: int
    last_sent_at: datetime | None
    notes: dict[str, Any]
    counters: dict[str, int]


def facts_by_bot(database: Database, note_prefixes: Sequence[str]) -> dict[str, Facts]:
    """Of the notes, only those whose keys start with one of the prefixes."""
    # Subqueries for each bot, since they use the indexes where a GROUP BY would read the whole history.
    posts = select(func.sum(sources.c.posts)).where(sources.c.bot == bots.c.id)
    waiting = select(func.count()).where(drafts.c.bot == bots.c.id, drafts.c.state == "waiting")
    last_sent = (
        select(deliveries.c.tried_at)
        .where(deliveries.c.bot == bots.c.id, deliveries.c.state == "sent")
        .order_by(deliveries.c.draft.desc())
        .limit(1)
    )
    query = select(bots.c.id, bots.c.name, *(part.scalar_subquery() for part in (posts, waiting, last_sent)))
    wanted = or_(*(notes.c.key.startswith(prefix, autoescape=True) for prefix in note_prefixes))
    notes_of, counters_of = _values_by_bot(database, notes, wanted), _values_by_bot(database, counters)
    return {
        name: Facts(int(stored or 0), drafts_waiting, sent_at, notes_of[bot], counters_of[bot])
        for bot, name, stored, drafts_waiting, sent_at in database.rows(query)
    }


def _values_by_bot(database: Database, table: Table, *conditions: Any) -> defaultdict[int, dict[str, Any]]:
    values: defaultdict[int, dict[str, Any]] = defaultdict(dict)
    for bot, key, value in database.rows(select(table).where(*conditions)):
        values[bot][key] = value
    return values
