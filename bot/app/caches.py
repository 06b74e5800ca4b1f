"""On PostgreSQL every machine caches the indexes, and `tidy` clears forgotten text from only one."""

from bot.app.groups import Group
from bot.app.wiring import Bot, index_folder, open_bot
from bot.errors import MynahError
from bot.jobs.learn import learn
from bot.store.journal import latest_changes

SWEEP_SECONDS = 5


class CacheSweeper:
    """Clears it from this machine's. While no bot's posts change, that costs one query."""

    def __init__(self) -> None:
        # By bot: the latest change that has been looked at, and the journal's mark then.
        self._seen: dict[str, tuple[int, str]] = {}

    def sweep(self, group: Group) -> None:
        """A bot that fails holds up no other, and is tried again at the next sweep."""
        bots, failures = group.bots, []
        for name, change in (latest_changes(group.open()) if group.uses_workers else {}).items():
            seen, mark = self._seen.get(name, (None, ""))
            if name in bots and change != seen and index_folder(bots[name]).exists():
                try:
                    self._seen[name] = change, _purge_if_needed(open_bot(bots[name]), mark)
                except MynahError as error:
                    failures.append(error)
        if failures:
            raise failures[0]


def _purge_if_needed(bot: Bot, mark: str) -> str:
    """Returns the mark up to which the index is clean. With none given, anything may have been missed."""
    backlog = bot.store.originals.journal.since(mark) if mark else None
    return backlog.mark if backlog and not backlog.removed else learn(bot, thorough=True).mark
