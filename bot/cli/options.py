"""The options that several commands share, and the bot that they pick."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from bot.errors import UsageError

if TYPE_CHECKING:
    from bot.app.learning import ImportOptions
    from bot.app.wiring import Bot
    from bot.settings import Settings

Command = Callable[..., Any]


def _inherit_name(ctx: click.Context, _: click.Parameter, name: str | None) -> str | None:
    """`mynah --bot NAME post` means the same as `mynah post --bot NAME`."""
    return name or ctx.find_root().params.get("bot")


name_option = click.option(
    "--bot", "name", metavar="NAME", callback=_inherit_name, help="Which bot, when there are several."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
order_option = click.option(
    "--order", type=click.IntRange(1, 5), metavar="K", help="Words of context, 1 to 5."
)
style_option = click.option(
    "--style",
    type=click.Choice(["best", "classic"]),
    help="The best of many walks, or one plain walk of the chain.",
)
seed_option = click.option("--seed", type=int, metavar="N", help="Write the same posts each time.")


def load_settings(name: str | None) -> Settings:
    from bot.app import logs
    from bot.settings import choose_bot

    settings = choose_bot(name)
    logs.hide_secrets(settings)
    logs.start(settings.log_level, is_service=False)
    return settings


def with_bot(command: Command) -> Command:
    """Adds --bot, and passes the bot as the first argument."""

    @name_option
    @wraps(command)
    def wrapper(name: str | None, **arguments: Any) -> Any:
        settings = load_settings(name)
        from bot.app.wiring import open_bot

        return command(open_bot(settings), **arguments)

    return wrapper


def with_import_options(command: Command) -> Command:
    """Adds the flags that say how to read a file. `import_options` turns them into a value."""
    for option in (
        click.option("--format", default="", metavar="NAME", help="The file's format, if it is mistaken."),
        click.option(
            "--encoding", default="", metavar="NAME", help="The file's encoding, if it is mistaken."
        ),
        click.option("--column", default="", metavar="NAME", help="The column that holds the text."),
        click.option("--never-used-circle", is_flag=True, help="The X account never posted to a Circle."),
        click.option("--prose", is_flag=True, help="Split running text, such as a book, into sentences."),
    ):
        command = option(command)
    return command


_IMPORT_FLAGS = ("prose", "never_used_circle", "column", "encoding", "format")


def import_options(flags: dict[str, Any]) -> ImportOptions:
    from bot.app.learning import ImportOptions

    return ImportOptions(**{flag: flags[flag] for flag in _IMPORT_FLAGS})


def with_bot_or_from(command: Command) -> Command:
    """Like `with_bot`, but with --from the bot is a scratch one that has learned only that."""

    @click.option(
        "--from", "origins", multiple=True, metavar="X", help="A file, export or account. Nothing is stored."
    )
    @click.option(
        "--limit", type=click.IntRange(1), metavar="N", help="Learn at most N posts of each --from."
    )
    @click.option("--no-replies", is_flag=True, help="Leave out the replies in each --from.")
    @with_import_options
    @name_option
    @wraps(command)
    def wrapper(
        name: str | None, origins: tuple[str, ...], limit: int | None, no_replies: bool, **arguments: Any
    ) -> Any:
        flags = {flag: arguments.pop(flag) for flag in _IMPORT_FLAGS}
        seed = arguments.pop("seed", None)
        if origins:
            return command(_borrow(name, origins, flags, limit, not no_replies, seed), **arguments)
        if limit or no_replies or any(flags.values()):
            raise UsageError("The flags for reading posts, such as --limit and --prose, go with --from.")
        settings = load_settings(name)
        from bot.app.wiring import open_bot

        return command(open_bot(settings, seed=seed), **arguments)

    return wrapper


def _borrow(
    name: str | None,
    origins: tuple[str, ...],
    flags: dict[str, Any],
    limit: int | None,
    replies: bool,
    seed: int | None,
) -> Bot:
    from bot.app.learning import borrow
    from bot.cli.display import Progress
    from bot.settings import bot_files, load

    # A bot's blocklist and keys apply if it is clear which bot is meant.
    settings = load(None, alone=False) if name is None and len(bot_files()) > 1 else load_settings(name)
    with Progress() as progress:
        return borrow(
            settings,
            origins,
            import_options(flags),
            limit=limit,
            replies=replies,
            seed=seed,
            progress=progress.of_file,
            on_page=progress.of_harvest,
        )
