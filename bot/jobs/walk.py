"""Reads a source's history without gaps, whatever interrupts it.

Pages come newest first. So what is still unread is a list of gaps, each running from a page token
down to a post already stored, or to the beginning. A page and the gaps it leaves are saved together.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import timedelta

from bot.errors import Refused
from bot.jobs.budget import SMALLEST_READ, Budget
from bot.jobs.context import Bot
from bot.jobs.intake import Intake, hand_over, sources_holding
from bot.models import Address, Page
from bot.store.sources import Source

PAGE_SIZE = 100
# An empty or repeated page may be the end or a hiccup. This many harvests must agree on it.
DOUBTS_TO_CLOSE = 6
# Where reading is free, the whole history is read again this often, for posts that arrive backdated.
REWALK_AFTER = timedelta(days=30)
# Fresh tokens that keep bringing nothing new are a loop.
_FRUITLESS_PAGES = 5


@dataclass(eq=False)
class Gap:
    token: str | None
    # The ref that it runs down to; None for the beginning.
    floor: str | None
    # Of a walk to the beginning: the posts listed so far, and whether it looks below an export too.
    listed: int = 0
    is_rewalk: bool = False
    doubts: int = 0


def newest_read(source: Source) -> str | None:
    """The ref from which its next harvest goes on."""
    return source.cursor["newest"] if source.cursor else None


def skip_to(bot: Bot, source: Source, ref: str) -> None:
    """All up to that post has come another way. Older gaps are still read."""
    bot.store.sources.update(source, cursor=source.cursor | {"newest": ref})


class Walk:
    def __init__(self, bot: Bot, source: Source, address: Address, intake: Intake) -> None:
        self._bot = bot
        self._source = source
        self._network = address.network
        self._reader = bot.reader(address)
        self._budget = Budget(bot, address.network)
        self._intake = intake
        self._seen: set[str] = set()
        cursor = source.cursor or {}
        self._newest = newest_read(source)
        self._gaps = [Gap(**gap) for gap in cursor.get("gaps", [])]
        self._walked_at: float = cursor.get("walked_at", bot.now().timestamp())

    def advance(self, is_enough: Callable[[], bool], page_size: int = PAGE_SIZE) -> bool:
        """Reads what is new and then the gaps, asking `is_enough` after each page. True if it said so."""
        if self._is_rewalk_due():
            self._gaps.append(Gap(None, None, is_rewalk=True))
            self._walked_at = self._bot.now().timestamp()
        head = Gap(None, self._newest)
        self._gaps.insert(0, head)
        for gap in list(self._gaps):
            tokens, fruitless = {gap.token}, 0
            self._seen.clear()
            while gap in self._gaps:
                page = self._fetch(gap, page_size)
                fresh = {post.id for post in page.posts} - self._seen
                self._seen |= fresh
                fruitless = 0 if fresh else fruitless + 1
                is_stuck = page.token is None or page.token in tokens or fruitless >= _FRUITLESS_PAGES
                tokens.add(page.token)
                self._save(
                    gap, page, len(fresh), is_head=gap is head and gap.token is None, is_stuck=is_stuck
                )
                if is_enough():
                    return True
                if is_stuck:
                    break
        return False

    def _is_rewalk_due(self) -> bool:
        age = self._bot.now().timestamp() - self._walked_at
        is_walking = any(gap.floor is None for gap in self._gaps)
        return not self._budget.is_billed and not is_walking and age > REWALK_AFTER.total_seconds()

    def _floor(self, gap: Gap) -> str | None:
        return gap.floor or (None if gap.is_rewalk else self._source.export_newest) or None

    def _fetch(self, gap: Gap, page_size: int) -> Page:
        # A small first page finds out cheaply whether an unnamed export is this account's.
        is_probe = gap.token is None and self._floor(gap) is None and self._unclaimed_exports()
        limit = self._budget.page_size(SMALLEST_READ if is_probe else page_size, self._budget.harvest_reads())
        ref = self._source.profile_ref
        return self._reader.page(ref, newer_than=self._floor(gap), token=gap.token, limit=limit)

    def _save(self, gap: Gap, page: Page, fresh: int, *, is_head: bool, is_stuck: bool) -> None:
        store = self._bot.store
        with store.transaction():
            # It may have said "forget me" while the page was on its way.
            if (current := store.sources.get(self._source.id)) is None or current.erased:
                raise Refused(f"{self._source.address} was erased during its harvest.")
            if self._floor(gap) is None:
                self._claim_export(page)
            self._intake.refresh(page.posts)
            self._intake.add(self._source, page.posts)
            if is_head and page.posts:
                self._newest = page.posts[0].ref
            gap.listed += 0 if is_stuck and gap.doubts else fresh
            gap.doubts = gap.doubts + 1 if is_stuck else 0
            gap.token = gap.token if is_stuck else page.token
            if page.is_last or gap.doubts >= DOUBTS_TO_CLOSE or (is_head and not page.posts and is_stuck):
                self._gaps.remove(gap)
            if (page.is_last or is_stuck) and self._floor(gap) is None:
                store.sources.update(self._source, listed=gap.listed)
            cursor = {
                "newest": self._newest,
                "gaps": list(map(asdict, self._gaps)),
                "walked_at": self._walked_at,
            }
            store.sources.update(self._source, cursor=cursor)

    def _unclaimed_exports(self) -> list[Source]:
        return [
            source
            for source in self._bot.store.sources.all()
            if source.export_network == self._network and source.export_newest and source.address is None
        ]

    def _claim_export(self, page: Page) -> None:
        """An export that holds one of this account's posts is this account's, whatever it called itself."""
        for export in self._unclaimed_exports():
            if export.number in sources_holding(self._bot, page.posts):
                self._source = hand_over(self._bot, export, self._source)
