"""Commands that tell the owner how the bots are."""

from __future__ import annotations

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from bot.cli import display
from bot.cli.options import json_option, name_option
from bot.errors import MynahError, UsageError

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from datetime import datetime

    from bot.app.status import Status
    from bot.app.wiring import Bot

# With more bots than this, their indexes are not opened.
_IN_FULL = 20
# Time enough to migrate a database, or to give up connecting to one.
_OPENING_SECONDS = 600


@click.command(epilog="\b\nExamples:\n  mynah status\n  mynah status --bot alice --json")
@json_option
@name_option
def status(name: str | None, as_json: bool) -> None:
    """Show what each bot is doing, and why it is not posting."""
    from bot.app import groups, logs
    from bot.app.fleet import Fleet
    from bot.app.status import status as status_of

    fleet = Fleet(only=name)
    logs.start(fleet.host.log_level, is_service=False)
    answers = groups.ask(fleet.unclaimed, fleet.groups, _OPENING_SECONDS)
    failures = {group: error for group, error in answers.items() if isinstance(error, MynahError)}
    if failures and len(failures) == len(answers):
        raise next(iter(failures.values()))
    stopped = fleet.broken | {bot: str(error) for group, error in failures.items() for bot in group.bots}
    reports = []
    for bot in (fleet.open(bot) for bot in fleet.bots if bot not in stopped):
        report = status_of(bot, with_material=len(fleet.bots) <= _IN_FULL)
        reports.append(asdict(report))
        if not as_json:
            _print_rows(report.name, _rows(bot, report))
    for broken, reason in stopped.items():
        reports.append({"name": broken, "posts": 0, "can_post": False, "why_not_posting": [reason]})
        if not as_json:
            _print_rows(broken, [("Not posting", reason)])
    if as_json:
        display.print_json({"bots": reports})
    for answer in answers.values():
        for unclaimed, posts in ({} if name or isinstance(answer, MynahError) else answer).items():
            display.say(
                f"{display.counted(posts, 'post')} are stored for a bot called {unclaimed}, "
                f"which has no settings. To use them, name its file {unclaimed}.env."
            )


def _print_rows(name: str, rows: Iterable[tuple[str, str]]) -> None:
    from bot.app.logs import safe

    click.secho(safe(name), bold=True)
    for label, text in rows:
        click.echo(f"  {label:12} {safe(text)}")


def _rows(bot: Bot, report: Status) -> Iterator[tuple[str, str]]:
    from bot.app.status import show_time

    def when(moment: datetime | None) -> str:
        return show_time(bot, moment) if moment else "never"

    for reason in report.why_not_posting:
        yield "Not posting", reason
    for problem in report.problems:
        yield "Problem", problem
    yield "Posts to", ", ".join(report.targets)
    yield "Last post", when(report.last_post)
    if report.next_post:
        yield "Next post", when(report.next_post)
    for job, label in {"harvest": "Harvest", "reply": "Mentions"}.items():
        if (run := report.runs.get(job)) and (
            bot.settings.sources if job == "harvest" else bot.settings.replies
        ):
            yield label, f"last {when(run.last)}, next {when(run.next)}"
    for source in report.sources:
        of_all = f" of {source.claimed:,}" if source.claimed else ""
        yield "Source", f"{source.name}: {source.posts:,}{of_all} posts. {source.problem}"
    if (material := report.material) and report.posts:
        left_out = f" (left out: {display.tallied(material.left_out)})" if material.left_out else ""
        days = material.days_left
        span = "over ten years" if days > 3650 else f"about {display.counted(round(days), 'day')}"
        span = "under a day" if days < 1 else span
        yield "Material", f"{material.usable:,} usable posts{left_out}"
        yield (
            "",
            f"enough for roughly {display.counted(material.posts_left, 'more post')}: {span} at this pace",
        )
    if report.drafts_waiting or report.drafts_approved:
        yield "Drafts", f"{report.drafts_waiting} waiting, {report.drafts_approved} approved"
    if report.dropped:
        yield "Dropped", display.tallied(report.dropped)
    for network, use in report.billed.items():
        reads = f"{use.reads:,} of {use.read_cap:,} reads ({use.reads_held_back:,} held back for checks)"
        yield f"Billed by {network.upper()}", f"this month {reads}, {use.posts:,} of {use.post_cap:,} posts"


@click.command(epilog="\b\nExample:\n  mynah health || systemctl restart mynah")
@name_option
def health(name: str | None) -> None:
    """Exit 0 if the service runs and some bot can post, else 1."""
    from bot.app.fleet import host_settings
    from bot.app.health import problem

    try:
        found = problem(host_settings(name).data_dir)
    except UsageError as error:
        # Docker reserves the exit status 2.
        found = str(error)
    if found:
        display.say(found)
        sys.exit(1)
    print("ok")


COMMANDS = [status, health]
