"""What a bot knows: importing, harvesting, exporting and forgetting."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bot.app.wiring import Bot, open_bot, scratch_bot, with_ledger
from bot.archives import ImportOptions
from bot.errors import MynahError, UsageError
from bot.jobs import forget as forgetting
from bot.jobs import harvest as harvesting
from bot.jobs import tidy
from bot.jobs.importing import Progress, import_files
from bot.jobs.intake import Tally
from bot.jobs.learn import learn
from bot.models import Address
from bot.settings import NETWORKS, Settings, values
from bot.store import posts_by_bot
from bot.store.originals import Stored
from bot.store.sources import Source
from bot.text import WordList

__all__ = ["ImportOptions", "Tally"]

# How many of an account's posts a preview reads, unless told: where that is free, and where it is billed.
PREVIEW_POSTS = 2000
BILLED_PREVIEW_POSTS = 200
# Up to this many stored posts, rewriting the index and the database is over in a moment.
QUICK_SCRUB_POSTS = 25_000

OnPage = Callable[[Address, Tally], None]


def import_exports(
    bot: Bot, paths: Sequence[Path], options: ImportOptions, progress: Progress | None = None
) -> Tally:
    tally = import_files(bot, paths, options, progress=progress)
    learn(bot)
    return tally


def harvest(bot: Bot, on_page: OnPage) -> dict[Address, tuple[Tally, str]]:
    """For each source, what came in and what went wrong."""
    if not harvesting.addresses(bot):
        raise UsageError(
            f"There is no account to harvest. Set MYNAH_SOURCES in {bot.settings.origin},"
            " such as MYNAH_SOURCES=@alice@example.social."
        )
    tallies = harvesting.harvest_all(bot, on_page)
    bot.store.agenda.note_run("harvest", bot.now())
    learn(bot)
    tidy.scrub_if_owed(bot)
    return {address: (tally, harvesting.problem_of(bot, address)) for address, tally in tallies.items()}


def borrow(
    settings: Settings,
    origins: Sequence[str],
    options: ImportOptions,
    *,
    limit: int | None = None,
    replies: bool = True,
    seed: int | None = None,
    progress: Progress | None = None,
    on_page: OnPage = lambda address, tally: None,
) -> Bot:
    """A scratch bot that has learned from these files and accounts. Only billed reads are recorded."""
    found = [file_or_account(origin) for origin in origins]
    accounts = tuple(origin for origin in found if isinstance(origin, Address))
    bot = scratch_bot(replace(settings, sources=accounts, targets=("console",)), seed=seed)
    files = [origin for origin in found if isinstance(origin, Path)]
    import_files(bot, files, options, progress=progress, limit=limit, replies=replies)
    for address in accounts:
        facts = NETWORKS[address.network]
        if facts.billed:
            if not settings.has_account(address.network):
                raise UsageError(
                    f"{facts.title} bills for reading, and needs keys (docs/{address.network}.md)."
                    " The account's archive needs none: give its file instead."
                )
            bot = with_ledger(bot, open_bot(settings).store)
        most = limit or (BILLED_PREVIEW_POSTS if facts.billed else PREVIEW_POSTS)
        tally = harvesting.harvest_one(bot, address, on_page, limit=most, replies=replies)
        if problem := harvesting.problem_of(bot, address):
            if not tally.added:
                raise MynahError(problem)
            bot.log.warning("Going on with %d posts of %s. %s", tally.added, address, problem)
    if not any(source.posts for source in bot.store.sources.all()):
        raise MynahError(f"There are no public posts to learn from in {', '.join(origins)}.")
    return bot


def file_or_account(text: str) -> Path | Address:
    path = Path("/dev/stdin" if text == "-" else text).expanduser()
    with suppress(OSError):
        if path.exists():
            return path
    try:
        return values.address(text)
    except ValueError as error:
        advice = str(error).partition(" (files")[0]
        raise UsageError(f"{text} is neither a file nor an account. Check the path, or {advice}.") from None


def export(bot: Bot) -> Iterator[dict[str, str]]:
    source_ids = {source.number: source.id for source in bot.store.sources.all()}
    for post in bot.store.originals.all():
        row = {"id": post.id, "source": source_ids.get(post.source, ""), "text": post.text}
        if post.ref or post.url or post.unlisted:
            row |= {"ref": post.ref, "url": post.url, "visibility": "unlisted" if post.unlisted else "public"}
        yield row


def posts_named(bot: Bot, name: str) -> list[Stored]:
    """By id or link."""
    originals = bot.store.originals
    bare = name.partition("?")[0].rstrip("/")
    if posts := list(originals.with_ids([name, bare]).values()):
        return posts
    # A browser may show another form of the link, but it ends in the same id.
    for link in filter(None, [bare, bare.rpartition("/")[2]]):
        if len(posts := originals.at_url(link)) == 1:
            return posts
    raise MynahError(
        f"No stored post has the id or link {name}. `mynah export` lists them; to go by text, use --match."
    )


def post_numbered(bot: Bot, number: int) -> Stored | None:
    return bot.store.originals.numbered([number]).get(number)


def posts_matching(bot: Bot, text: str) -> list[Stored]:
    """Whole words in any case, as in the blocklist."""
    if not text.strip():
        raise UsageError("The text to match is empty.")
    matches = WordList([text]).matches
    return [post for post in bot.store.originals.all() if matches(post.text)]


def forget(bot: Bot, posts: Sequence[Stored]) -> None:
    forgetting.forget(bot, posts)
    learn(bot)


def source_named(bot: Bot, name: str) -> Source:
    address = None
    with suppress(ValueError):
        address = values.address(name)
    sources = bot.store.sources.all()
    for source in sources:
        is_file = source.id in (f"file:{Path(name).name}", f"file:{Path(name).stem}")
        if is_file or name.removeprefix("@") in (source.id, source.name.removeprefix("@")):
            return source
        if address and address == source.address:
            return source
    known = ", ".join(source.id for source in sources if source.posts or source.erased) or "none"
    raise MynahError(f"No source is called {name}. The sources are: {known}.")


def forget_source(bot: Bot, source: Source) -> int:
    # The author's own word outranks the owner's, and must not become something that the owner can undo.
    count = forgetting.erase(bot, source, "withdrawn" if source.erased == "withdrawn" else "forgotten")
    learn(bot)
    return count


def restore_source(bot: Bot, source: Source) -> None:
    if source.erased != "forgotten":
        raise MynahError(
            f"{source.id} opted out by itself, and only it can take that back."
            if source.erased
            else f"{source.id} is not forgotten."
        )
    forgetting.restore(bot, source)


def scrub(bot: Bot, *, however_long: bool) -> bool:
    """Clears forgotten text from the disk if that is quick. False if it is left to the bot's next job."""
    if however_long or sum(posts_by_bot(bot.store.database).values()) <= QUICK_SCRUB_POSTS:
        return tidy.scrub_if_owed(bot)
    return False
