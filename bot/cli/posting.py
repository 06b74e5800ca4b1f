"""Commands that publish, and that decide what is published."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from bot.cli import display
from bot.cli.options import json_option, with_bot
from bot.errors import UsageError

if TYPE_CHECKING:
    from bot.app.posting import Outcome
    from bot.app.wiring import Bot
    from bot.models import Composition

_MOST_OFFERS = 1000


@click.command(epilog="\b\nExamples:\n  mynah post --dry-run\n  mynah post --confirm")
@click.option("--dry-run", is_flag=True, help="Print a post, and neither record nor send it.")
@click.option("--confirm", is_flag=True, help="Show each post first, and ask: post, another, quit.")
@click.option("--force", is_flag=True, help="Post even in quiet hours, or while paused.")
@with_bot
def post(bot: Bot, dry_run: bool, confirm: bool, force: bool) -> None:
    """Publish one post now."""
    from bot.app import posting, writing

    if dry_run:
        print(next(writing.generate(bot, 1)).text)
    elif confirm:
        if chosen := _choose(bot):
            _report(posting.post_now(bot, chosen))
    elif not force and (reason := posting.reason_to_hold(bot)):
        display.say(f"Nothing was posted. {reason} To post anyway, add --force.")
    else:
        _report(posting.post_now(bot))


def _choose(bot: Bot) -> Composition | None:
    from bot.app.writing import generate

    for composition in generate(bot, _MOST_OFFERS):
        display.say(composition.text)
        choices = click.Choice(["post", "another", "quit", "p", "a", "q"], case_sensitive=False)
        answer = click.prompt("[p]ost, [a]nother or [q]uit?", "a", type=choices, show_choices=False, err=True)
        if answer[0] != "a":
            return composition if answer[0] == "p" else None
    return None


@click.command(epilog="\b\nExample:\n  mynah reply --bot alice")
@with_bot
def reply(bot: Bot) -> None:
    """Read mentions, obey their commands, and answer them."""
    from bot.app import posting

    outcome = posting.reply_now(bot)
    if bot.settings.replies:
        waiting = len(bot.store.inbox.waiting())
        display.say(f"Answered {display.counted(len(outcome.sent), 'mention')}; {waiting:,} waiting.")
    else:
        display.say("Only commands were read. Set MYNAH_REPLIES=true to answer mentions.")
    _report(outcome)


def _report(outcome: Outcome) -> None:
    from bot.text import sanitise

    for delivery in outcome.sent:
        if delivery.url:
            print(sanitise(delivery.url))
    for problem in outcome.problems:
        display.say(f"Error: {problem}")
    if outcome.problems:
        sys.exit(1)


@click.command(
    epilog="""\b
Examples:
  mynah drafts --more 3
  mynah drafts --approve 12 --reject 13
  mynah drafts --edit 14 "a better ending\""""
)
@click.option("--approve", type=int, multiple=True, metavar="N", help="Let draft N go out at its turn.")
@click.option("--reject", type=int, multiple=True, metavar="N", help="Throw draft N away.")
@click.option("--edit", type=(int, str), metavar="N TEXT", help="Change the text of draft N.")
@click.option("--more", type=click.IntRange(1, 50), metavar="N", help="Write N more.")
@json_option
@with_bot
def drafts(
    bot: Bot,
    approve: tuple[int, ...],
    reject: tuple[int, ...],
    edit: tuple[int, str] | None,
    more: int | None,
    as_json: bool,
) -> None:
    """List the drafts that wait, and approve, edit or reject them."""
    from bot.app import posting

    if edit:
        posting.edit(bot, *edit)
    for number in approve:
        posting.approve(bot, number)
    for number in reject:
        posting.reject(bot, number)
    if more:
        posting.write_drafts(bot, more)
    traces = posting.waiting_drafts(bot)
    for trace in traces:
        assert trace.draft
        if as_json:
            display.print_json(trace.to_json() | {"approved": trace.draft.approved})
        else:
            state = "approved" if trace.draft.approved else "waiting"
            click.secho(f"Draft {trace.draft.id} ({trace.draft.kind}, {state})", bold=True)
            display.print_trace(trace)
    if not traces:
        display.say("No draft is waiting. `mynah drafts --more 3` writes some.")


@click.command(epilog="\b\nExample:\n  mynah delete https://example.social/@bot/1130")
@click.argument("post")
@with_bot
def delete(bot: Bot, post: str) -> None:
    """Take one of the bot's posts down, on every target.

    POST is its number, its link or its text.
    """
    from bot.app import posting, tracing

    if not post.strip():
        raise UsageError("Give the post's number, link or text.")
    draft = tracing.find_draft(bot, post)
    _report(posting.Outcome([], posting.take_down(bot, draft)))


@click.command(epilog="\b\nExample:\n  mynah pause")
@with_bot
def pause(bot: Bot) -> None:
    """Stop posting and replying, and go on learning."""
    from bot.app.posting import set_paused

    set_paused(bot, True)
    print(f"{bot.settings.name} is paused.")


@click.command(epilog="\b\nExample:\n  mynah resume")
@with_bot
def resume(bot: Bot) -> None:
    """Post again after a pause."""
    from bot.app.posting import set_paused

    set_paused(bot, False)
    print(f"{bot.settings.name} will post again.")


@click.command(
    epilog="""\b
Examples:
  mynah words --ban turnip
  mynah words --sensitive > config/sensitive.txt"""
)
@click.option("--ban", multiple=True, metavar="PHRASE", help="Never say this.")
@click.option("--allow", multiple=True, metavar="PHRASE", help="Take a ban back.")
@click.option("--sensitive", is_flag=True, help="Print the subjects that are not remixed.")
@with_bot
def words(bot: Bot, ban: tuple[str, ...], allow: tuple[str, ...], sensitive: bool) -> None:
    """Show and change the words that the bot avoids."""
    from bot.app import posting
    from bot.text import built_in_sensitive, load_sensitive

    for phrase in (*ban, *allow):
        posting.set_banned(bot, phrase, phrase in ban)
    if sensitive:
        own = bot.settings.sensitive
        print("\n".join(load_sensitive(own).entries) if own else built_in_sensitive().rstrip())
    elif banned := posting.banned_words(bot):
        print("\n".join(banned))
    else:
        display.say("Nothing is banned here. The built-in list and MYNAH_BLOCKLIST apply as well.")


COMMANDS = [post, reply, drafts, delete, pause, resume, words]
