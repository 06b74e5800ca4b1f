"""Checks all that a bot depends on. It publishes nothing, and stores and erases no post."""

import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from bot.app import health, logs, status
from bot.app.logins import networks_with_login, try_login
from bot.app.wiring import Bot, open_bot, scratch_bot
from bot.errors import MynahError, Unavailable
from bot.jobs import manners
from bot.jobs.budget import Budget
from bot.jobs.consent import vet
from bot.jobs.harvest import harvest_one
from bot.jobs.timetable import Timetable
from bot.models import Address
from bot.settings import NETWORKS, Settings, bot_files, choose_bot
from bot.store import posts_by_bot
from bot.text import load_blocklist, load_sensitive

LOW_DISK_BYTES = 100_000_000
# With less to say than this, the owner is warned.
FEW_DAYS = 30
# How many of an account's posts stand in for a first harvest.
TRIAL_POSTS = 400

# What a check has to say. One that fails raises instead.
Remark = tuple[Literal["ok", "warning"], str]


@dataclass(frozen=True)
class Finding:
    subject: str
    result: Literal["ok", "warning", "failed"]
    # With the fix, unless all is well.
    message: str
    exit_status: int = 0


def bot_names(name: str | None) -> list[str]:
    return [name] if name else list(bot_files()) or [Settings().name]


def examine(name: str) -> Iterator[Finding]:
    """One failure hides no other, unless the rest cannot be checked without what failed."""
    try:
        settings = choose_bot(name)
        logs.hide_secrets(settings)
        Timetable(settings).check()
    except MynahError as error:
        yield _failure("Settings", error)
        return
    yield Finding("Settings", "ok", f"read from {settings.origin}")
    lists = list(_attempt("Word lists", _word_lists(settings)))
    yield from lists
    try:
        bot = open_bot(settings)
    except MynahError as error:
        yield _failure("Storage", error)
        # Nothing that is billed may be asked for while it cannot be counted.
        yield from _accounts(scratch_bot(settings), skip_billed=True)
        return
    yield from _attempt("Storage", _storage(bot))
    yield from _accounts(bot)
    if all(finding.result == "ok" for finding in lists):
        yield from _attempt("Material", _material(bot))
    yield from _attempt("Service", _service(bot))


def _failure(subject: str, error: MynahError) -> Finding:
    return Finding(subject, "failed", str(error), error.exit_status)


def _attempt(subject: str, check: Iterator[Remark]) -> Iterator[Finding]:
    try:
        for result, message in check:
            yield Finding(subject, result, message)
    except Unavailable as error:
        yield _failure(
            subject, Unavailable(f"{error}. Check its address and this machine's network, or try later.")
        )
    except MynahError as error:
        yield _failure(subject, error)


def _word_lists(settings: Settings) -> Iterator[Remark]:
    load_blocklist(settings.blocklist)
    load_sensitive(settings.sensitive)
    own = [str(path) for path in (settings.blocklist, settings.sensitive) if path]
    yield "ok", f"read {' and '.join(own)}" if own else "the built-in ones"


def _storage(bot: Bot) -> Iterator[Remark]:
    folder, database = bot.settings.data_dir, bot.store.database
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise MynahError(
            f"Cannot write in {folder}: {error.strerror}. Check who owns it, or change MYNAH_DATA_DIR."
        ) from None
    database.check()
    yield "ok", f"{folder} can be written, and {'SQLite' if database.is_sqlite else 'PostgreSQL'} answers"
    if folder.stat().st_mode & 0o077:
        yield "warning", f"Other users can look into {folder}. Give Mynah a folder of its own, with mode 700."
    if (free := shutil.disk_usage(folder).free) < LOW_DISK_BYTES:
        yield "warning", f"Only {free // 10**6} MB are free in {folder}. Make room."
    configured = bot_names(None)
    for name, posts in posts_by_bot(database).items():
        if bot.settings.name == configured[0] and name not in configured:
            yield (
                "warning",
                f"{posts:,} posts are stored for {name}, which has no settings."
                f" To use them, run `mynah init --bot {name}`.",
            )


def _accounts(bot: Bot, *, skip_billed: bool = False) -> Iterator[Finding]:
    settings = bot.settings
    wanted = [name for name, facts in NETWORKS.items() if not (skip_billed and facts.billed)]
    # A free account that is no target still serves for reading.
    spare = [name for name, facts in NETWORKS.items() if facts.needs and not facts.billed]
    for network in dict.fromkeys([*networks_with_login(settings), *filter(settings.has_account, spare)]):
        if network in wanted:
            yield from _attempt(f"{NETWORKS[network].title} login", _login(bot, network))
    if settings.targets == ("console",):
        advice = "The bot only prints. To publish, name a network in MYNAH_TARGETS, or run `mynah init`."
        yield Finding("Targets", "warning", advice)
    for address in settings.sources:
        if address.network in wanted:
            yield from _attempt(f"Source {address}", _source(bot, address))


def _login(bot: Bot, network: str) -> Iterator[Remark]:
    login = try_login(bot, network)
    if login.shortcomings:
        raise MynahError(f"@{login.account.handle}: {'. Also, '.join(login.shortcomings)}")
    yield "ok", f"@{login.account.handle}"
    if network in bot.settings.targets and not login.account.is_bot and not NETWORKS[network].manual_label:
        yield (
            "warning",
            "The account is not marked as a bot, as most servers require. Do that in its profile.",
        )
    if network in bot.settings.targets:
        Budget(bot, network).require("posts", 1)


def _source(bot: Bot, address: Address) -> Iterator[Remark]:
    profile = vet(bot, address)
    count = "" if profile.post_count is None else f", and has {profile.post_count:,} posts"
    yield "ok", f"it can be read and does not object{count}"
    if profile.partial:
        yield "warning", profile.partial


def _material(bot: Bot) -> Iterator[Remark]:
    settings, basis, is_all = bot.settings, "stored", True
    if settings.sources and not any(source.posts for source in bot.store.sources.all()):
        if any(NETWORKS[address.network].billed for address in settings.sources):
            yield (
                "warning",
                "Nothing is stored yet, and reading is billed. Check again after `mynah harvest`.",
            )
            return
        # A source that fails here has been reported already.
        erased = {source.address for source in bot.store.sources.all() if source.erased}
        bot, basis = scratch_bot(settings), "read as a trial, since none are harvested yet"
        for address in set(settings.sources) - erased:
            is_all &= harvest_one(bot, address, lambda *_: None, limit=TRIAL_POSTS).added < TRIAL_POSTS
        if not any(source.posts for source in bot.store.sources.all()):
            raise MynahError(
                "No source gave a public post. Correct MYNAH_SOURCES, or use `mynah import FILE`."
            )
    material, obstacle = status.material_of(bot)
    if obstacle or material is None:
        raise MynahError(obstacle)
    summary = f"{material.usable:,} usable posts ({basis}) give roughly {material.posts_left:,} new ones"
    if material.days_left >= FEW_DAYS or not is_all:
        yield "ok", summary
    else:
        yield (
            "warning",
            f"{summary}, which last under {FEW_DAYS} days at this pace."
            " Add posts with `mynah import`, or post less often.",
        )


def _service(bot: Bot) -> Iterator[Remark]:
    folder = bot.settings.data_dir
    if manners.is_paused(bot):
        yield "warning", "The bot is paused. `mynah resume` lets it post again."
    if not health.is_running(folder):
        workers = "" if bot.store.database.is_sqlite else ", with at least one `mynah worker`"
        yield "ok", f"not running here; `mynah run` starts it{workers}"
    elif problem := health.problem(folder):
        raise MynahError(problem)
    else:
        yield "ok", "running"
