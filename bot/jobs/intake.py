"""Decides which posts are stored. Harvests and imports both come through here."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from bot.jobs.context import Bot
from bot.jobs.forget import unlearn
from bot.models import Post
from bot.store.sources import Source
from bot.text import fingerprint, sanitise

MAX_POST_CHARACTERS = 100_000


@dataclass
class Tally:
    read: int = 0
    added: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    # Stored posts that turned out to be edited, and gone or no longer public.
    updated: int = 0
    removed: int = 0


def sources_holding(bot: Bot, posts: Sequence[Post]) -> set[int]:
    return {post.source for post in bot.store.originals.with_ids([post.id for post in posts]).values()}


def hand_over(bot: Bot, export: Source, account: Source) -> Source:
    """Gives the posts of an export that named no owner to their account, and so under its consent."""
    bot.store.originals.move(export.number, account.number)
    bot.store.sources.update(export, export_newest="")
    return bot.store.sources.update(account, export_newest=export.export_newest)


class Intake:
    def __init__(self, bot: Bot, *, replies: bool = True) -> None:
        self._bot = bot
        self._replies = replies
        names = [known["account"]["handle"] for known in bot.store.notes.under("account:").values()]
        self._mention = re.compile(rf"(?i)@({'|'.join(map(re.escape, names))})\b") if names else None
        self.tally = Tally()

    def add(self, source: Source, posts: Sequence[Post]) -> None:
        """Stores the new posts, and leaves those already stored as they are."""
        self.tally.read += len(posts)
        outcomes = self._bot.store.originals.add(source.number, self._keep(posts, self.tally.skipped))
        self.tally.added += outcomes.pop("added")
        self.tally.skipped += outcomes

    def refresh(self, posts: Sequence[Post]) -> bool:
        """Brings stored posts in line with what the platform shows now. True if any differed."""
        store = self._bot.store
        stored = store.originals.with_ids([post.id for post in posts])
        current = {post.id: post for post in self._keep((p for p in posts if p.id in stored), Counter())}
        outdated = [
            old
            for old in stored.values()
            if (new := current.get(old.id)) is None
            or (new.text, new.visibility == "unlisted") != (old.text, old.unlisted)
        ]
        for post in current.values():
            if post.ref != stored[post.id].ref:
                store.originals.set_ref(stored[post.id], post.ref)
        if not outdated:
            return False
        with store.transaction():
            unlearn(self._bot, outdated)
            # Else an older export would bring back what has since been hidden.
            store.originals.bar([old.id for old in outdated if old.id not in current])
            for old in outdated:
                if old.id in current:
                    store.originals.add(old.source, [current[old.id]])
        edited = sum(old.id in current for old in outdated)
        self.tally.updated += edited
        self.tally.removed += len(outdated) - edited
        return True

    def _keep(self, posts: Iterable[Post], skipped: Counter[str]) -> list[Post]:
        kept = []
        for post in posts:
            text = sanitise(post.text)
            if reason := self._reason_to_skip(post, text):
                skipped[reason] += 1
            else:
                kept.append(post if text == post.text else post._replace(text=text))
        return self._without_own(kept, skipped)

    def _without_own(self, posts: list[Post], skipped: Counter[str]) -> list[Post]:
        drafts = self._bot.store.drafts
        if not posts or drafts.is_empty():
            return posts
        fingerprints = [fingerprint(post.text) for post in posts]
        own = drafts.published_among(fingerprints)
        skipped.update("own_post" for digest in fingerprints if digest in own)
        return [post for post, digest in zip(posts, fingerprints, strict=True) if digest not in own]

    def _reason_to_skip(self, post: Post, text: str) -> str:
        if post.visibility not in ("public", "unlisted"):
            return "not_public"
        if post.is_repost:
            return "repost"
        if post.withheld:
            return post.withheld
        if post.has_warning:
            return "content_warning"
        if post.is_reply and not self._replies:
            return "reply"
        if not text:
            return "empty"
        if len(text) > MAX_POST_CHARACTERS:
            return "too_long"
        if self._mention and self._mention.search(text):
            return "mention"
        exclude = self._bot.settings.exclude
        return "excluded" if exclude and exclude.search(text) else ""
