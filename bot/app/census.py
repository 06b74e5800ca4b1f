"""Every bot at a glance. Unlike `status`, it stays cheap with a thousand bots."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TypeVar

from bot.app import groups
from bot.app.fleet import Fleet
from bot.app.status import obstacles_among
from bot.errors import MynahError
from bot.jobs import manners, trouble
from bot.settings import Settings
from bot.store.census import Facts, facts_by_bot

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Summary:
    name: str
    # What keeps it from posting anywhere, broken settings included.
    obstacles: list[str]
    # All that is failing, whether or not it stops the posts.
    problems: list[str] = field(default_factory=list)
    paused: bool = False
    posts: int = 0
    drafts_waiting: int = 0
    last_post: datetime | None = None
    # As in `Status`.
    sent: dict[str, int] = field(default_factory=dict)
    dropped: dict[str, int] = field(default_factory=dict)


def census(fleet: Fleet) -> list[Summary]:
    """In order of name."""
    summaries = {name: Summary(name, [reason], [reason]) for name, reason in fleet.broken.items()}
    now = datetime.now(UTC)
    for group, facts in groups.ask(_facts, fleet.groups).items():
        for name, settings in group.bots.items():
            if isinstance(facts, MynahError):
                summaries[name] = Summary(name, [str(facts)], [str(facts)])
            else:
                summaries[name] = _summary(settings, facts[name], now) if name in facts else Summary(name, [])
    return [summaries[name] for name in sorted(summaries, key=str.casefold)]


def _facts(group: groups.Group) -> dict[str, Facts]:
    return facts_by_bot(group.open(), [manners.PAUSED, trouble.PREFIX])


def _summary(settings: Settings, facts: Facts, now: datetime) -> Summary:
    troubles = trouble.from_notes(_under(trouble.PREFIX, facts.notes))
    return Summary(
        name=settings.name,
        obstacles=obstacles_among(troubles, settings.targets, now),
        problems=list(dict.fromkeys(found.message for found in troubles.values())),
        paused=bool(facts.notes.get(manners.PAUSED)),
        posts=facts.posts,
        drafts_waiting=facts.drafts_waiting,
        last_post=facts.last_sent_at,
        sent=_under("sent:", facts.counters),
        dropped=_under("dropped:", facts.counters),
    )


def _under(prefix: str, values: Mapping[str, _Value]) -> dict[str, _Value]:
    return {key.removeprefix(prefix): value for key, value in values.items() if key.startswith(prefix)}
