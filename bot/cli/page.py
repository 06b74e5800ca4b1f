"""The way in to the owner's page."""

import click

from bot.cli import display
from bot.cli.options import name_option


@click.command(epilog="\b\nExamples:\n  mynah page\n  docker compose exec bot mynah page")
@name_option
def page(name: str | None) -> None:
    """Print the login link of the owner's page.

    Whoever has the link can post as the bot, so keep it to yourself.
    """
    from bot.app import access, health
    from bot.app.fleet import host_settings

    settings = host_settings(name)
    print(access.login_link(settings))
    if not health.is_running(settings.data_dir):
        display.say("The link works once the service is running. Start it with `mynah run`.")


COMMANDS = [page]
