"""Commands that write and publish nothing."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from bot.cli import display
from bot.cli.options import json_option, order_option, seed_option, style_option, with_bot, with_bot_or_from
from bot.errors import MynahError

if TYPE_CHECKING:
    from bot.app.wiring import Bot
    from bot.models import Style

_TABLE_ROWS = 30


@click.command(
    epilog="""\b
Examples:
  mynah generate -n 5 --about coffee
  mynah generate --from twitter-archive.zip --json"""
)
@click.option(
    "-n", "count", type=click.IntRange(1, 1_000_000), default=1, metavar="N", help="How many posts."
)
@click.option("--about", default="", metavar="WORDS", help="A subject to write on.")
@order_option
@style_option
@seed_option
@json_option
@with_bot_or_from
def generate(bot: Bot, count: int, about: str, order: int | None, style: Style | None, as_json: bool) -> None:
    """Print posts, one a line, and publish nothing."""
    from bot.app import tracing, writing
    from bot.text import flatten

    for composition in writing.generate(bot, count, style=style, order=order, about=about):
        if as_json:
            display.print_json(tracing.trace(bot, [composition])[0].to_json())
        else:
            print(flatten(composition.text))


@click.command(
    epilog="""\b
Examples:
  mynah chain                      how posts open
  mynah chain we --order 1 --json"""
)
@click.argument("words", nargs=-1)
@order_option
@json_option
@with_bot_or_from
def chain(bot: Bot, words: tuple[str, ...], order: int | None, as_json: bool) -> None:
    """Show what follows these words, with probabilities."""
    from bot.app.writing import following

    table = following(bot, " ".join(words), order)
    if as_json:
        display.print_json(table)
    else:
        for word, probability in list(table.items())[:_TABLE_ROWS]:
            shown = {"": "(end of post)", "\n": "(line break)"}.get(word, word)
            print(f"{probability:7.1%}  {'█' * round(probability * 20):20}  {shown}")
        if len(table) > _TABLE_ROWS:
            display.say(f"… and {len(table) - _TABLE_ROWS:,} more; --json lists them all.")
    if not table:
        raise MynahError(
            "No learned post has these words. Try fewer, or a lower --order."
            if words
            else "Nothing has been learned yet. Run `mynah import FILE` or `mynah harvest`."
        )


@click.command(
    epilog="""\b
Examples:
  mynah chat --from outbox.json
  echo "any news of the kettle?" | mynah chat"""
)
@order_option
@style_option
@seed_option
@with_bot_or_from
def chat(bot: Bot, order: int | None, style: Style | None) -> None:
    """Talk to the bot, one answer to a line."""
    from bot.app.writing import Chat
    from bot.text import flatten

    conversation = Chat(bot, style=style, order=order)
    for message in _typed_lines() if sys.stdin.isatty() else click.open_file("-", errors="replace"):
        if message.strip():
            print(flatten(conversation.answer(message).text), flush=True)


def _typed_lines() -> Iterator[str]:
    display.say("Say something. Ctrl-D ends the chat.")
    while True:
        try:
            yield click.prompt(">", prompt_suffix=" ", err=True)
        except click.Abort:
            click.echo(err=True)
            return


@click.command(
    epilog="""\b
Examples:
  mynah explain                    the latest post
  mynah explain https://example.social/@bot/1130"""
)
@click.argument("post", nargs=-1)
@json_option
@with_bot
def explain(bot: Bot, post: tuple[str, ...], as_json: bool) -> None:
    """Show which originals a published post was made from.

    POST is its number, its link or its text.
    """
    from bot.app import tracing
    from bot.text import sanitise

    [trace] = tracing.trace_drafts(bot, [tracing.find_draft(bot, " ".join(post))])
    if as_json:
        display.print_json(trace.to_json())
        return
    display.print_trace(trace)
    for delivery in trace.deliveries:
        print(sanitise(f"Post {delivery.draft} on {delivery.target}: {delivery.state} {delivery.url}"))


COMMANDS = [generate, chain, chat, explain]
