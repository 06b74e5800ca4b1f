"""Commands that set a bot up and check it."""

from __future__ import annotations

import sys
from typing import Any

import click

from bot.cli import display
from bot.cli.options import Command, import_options, json_option, name_option, with_import_options
from bot.errors import UsageError

# Each is the setting of the same name.
_SETTING_FLAGS = {
    "mastodon_url": "The server of the bot's Mastodon account.",
    "mastodon_token": "Its access token.",
    "bluesky_handle": "The bot's Bluesky account.",
    "bluesky_password": "Its app password.",
    "bluesky_url": "Its server, if that is not bsky.social.",
    "x_api_key": "The first of X's four keys.",
    "x_api_secret": "The second.",
    "x_access_token": "The third.",
    "x_access_secret": "The fourth.",
    "post_every": "Time between posts, such as 45m or 3h.",
}
_MARKS = {"ok": ("ok", "green"), "warning": ("warning", "yellow"), "failed": ("FAILED", "red")}


def _flag(setting: str) -> str:
    return f"--{setting.replace('_', '-')}"


def _with_setting_flags(command: Command) -> Command:
    for setting, meaning in reversed(_SETTING_FLAGS.items()):
        command = click.option(_flag(setting), help=meaning)(command)
    return command


@click.command(
    epilog="""\b
Examples:
  mynah init
  mynah init --from archive.zip --to console
  MYNAH_MASTODON_TOKEN_FILE=token.txt mynah init --no-ask --bot alice \\
      --from @alice@example.social --mastodon-url example.social --set REPLIES=true"""
)
@name_option
@click.option("--from", "origins", multiple=True, metavar="X", help="An account or export to learn from.")
@click.option("--to", "targets", multiple=True, metavar="NAME", help="mastodon, bluesky, x or console.")
@_with_setting_flags
@click.option("--set", "others", multiple=True, metavar="KEY=VALUE", help="Any other setting.")
@click.option("--mark-bot/--no-mark-bot", default=None, help="Mark the account as a bot, or do not.")
@click.option("--force", is_flag=True, help="Change the bot's file if it exists.")
@click.option("--ask/--no-ask", default=None, help="Ask for what is missing. The default in a terminal.")
@with_import_options
def init(
    name: str | None,
    origins: tuple[str, ...],
    targets: tuple[str, ...],
    others: tuple[str, ...],
    mark_bot: bool | None,
    force: bool,
    ask: bool | None,
    **flags: Any,
) -> None:
    """Set a bot up: whose posts it learns from, and where it posts.

    --bot names the bot and its file.

    Other users of this machine can see flags, so give secrets at the prompts, or in the usual
    MYNAH_ variables and their _FILE forms.
    """
    from bot.app import logs
    from bot.app.setup import Setup
    from bot.cli.interview import Interview
    from bot.cli.prompts import Prompts
    from bot.settings import key_of

    logs.start("warning", is_service=False)
    setup = Setup(import_options(flags))
    for other in others:
        key, equals, text = other.partition("=")
        if not equals:
            raise UsageError("--set takes KEY=VALUE, such as --set REPLIES=true.")
        setup.file.put(key_of(key.strip().upper().removeprefix("MYNAH_")), text, "--set")
    for setting in _SETTING_FLAGS:
        if flags[setting] is not None:
            setup.file.put(key_of(setting), flags[setting], _flag(setting))
    if targets:
        setup.file.put(key_of("targets"), ",".join(targets), "--to")
    prompts = Prompts(can_ask=bool(sys.stdin and sys.stdin.isatty()) if ask is None else ask)
    if not Interview(setup, prompts, force=force).conduct(name, origins, mark_bot):
        sys.exit(1)


@click.command(epilog="\b\nExamples:\n  mynah doctor\n  mynah doctor --bot alice --json")
@json_option
@name_option
def doctor(name: str | None, as_json: bool) -> None:
    """Check each bot's settings, logins, sources and material. Publishes nothing."""
    from bot.app import logs
    from bot.app.doctor import bot_names, examine

    logs.start("error", is_service=False)
    reports: list[dict[str, Any]] = []
    exit_status = 0
    for bot in bot_names(name):
        if not as_json:
            click.secho(logs.safe(bot), bold=True)
        checks = []
        for finding in examine(bot):
            exit_status = max(exit_status, finding.exit_status)
            subject, message = logs.safe(finding.subject), logs.safe(finding.message)
            checks.append({"subject": subject, "result": finding.result, "message": message})
            if not as_json:
                mark, colour = _MARKS[finding.result]
                click.echo(f"  {click.style(f'{mark:7}', fg=colour)} {subject}: {message}")
        reports.append({"name": bot, "checks": checks})
    if as_json:
        display.print_json({"bots": reports})
    else:
        failures = sum(check["result"] == "failed" for report in reports for check in report["checks"])
        print(f"{display.counted(failures, 'check')} failed." if failures else "No check failed.")
    sys.exit(exit_status)


COMMANDS = [init, doctor]
