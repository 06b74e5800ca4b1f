"""Commands that set a bot up and check it."""

from __future__ import annotations

import sys
from functools import cache
from typing import Any

import click

from bot.cli import display
from bot.cli.options import import_options, json_option, name_option, with_import_options
from bot.errors import UsageError

_MARKS = {"ok": ("ok", "green"), "warning": ("warning", "yellow"), "failed": ("FAILED", "red")}


def flag_of(setting: str) -> str:
    return f"--{setting.replace('_', '-')}"


@cache
def _setting_flags() -> dict[str, click.Option]:
    """By the setting that each gives."""
    from bot.settings import NETWORKS

    meanings = {"post_every": "Time between posts, such as 45m or 3h."}
    for facts in NETWORKS.values():
        for setting in filter(None, [*facts.needs, facts.server]):
            meanings[setting] = f"{facts.title}: {facts.needs.get(setting, 'Its server, if not the usual')}."
    return {setting: click.Option([flag_of(setting)], help=text) for setting, text in meanings.items()}


class _Init(click.Command):
    """Has a flag for each network's login. They are made late, so that no other command waits for them."""

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        params = super().get_params(ctx)
        place = [param.name for param in params].index("others")
        return [*params[:place], *_setting_flags().values(), *params[place:]]


@click.command(
    cls=_Init,
    epilog="""\b
Examples:
  mynah init
  mynah init --from archive.zip --to console
  MYNAH_MASTODON_TOKEN_FILE=token.txt mynah init --no-ask --bot alice \\
      --from @alice@example.social --mastodon-url example.social --set REPLIES=true""",
)
@name_option
@click.option("--from", "origins", multiple=True, metavar="X", help="An account or export to learn from.")
@click.option("--to", "targets", multiple=True, metavar="NAME", help="A network to post to, or console.")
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
    for setting in _setting_flags():
        if flags[setting] is not None:
            setup.file.put(key_of(setting), flags[setting], flag_of(setting))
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
