"""The command that runs jobs from PostgreSQL's queue."""

import click

from bot.cli.options import name_option
from bot.cli.service import exit_at_once, stop_signal


@click.command(epilog="\b\nExample:\n  MYNAH_DATABASE_URL=postgresql://mynah@db/mynah mynah worker")
@click.option(
    "--jobs",
    type=click.IntRange(1, 100),
    default=4,
    show_default=True,
    metavar="N",
    help="Run up to N posts or replies at once, and N harvests beside them.",
)
@name_option
def worker(name: str | None, jobs: int) -> None:
    """Run jobs from PostgreSQL's queue, beside `mynah run`.

    A worker serves every bot in its database. If the bots use several, --bot says which is meant.
    """
    stop = stop_signal()
    from bot.app import logs
    from bot.app.fleet import Fleet
    from bot.service.dispatch import group_to_serve, open_queue

    fleet = Fleet()
    logs.start(fleet.host.log_level, is_service=True)
    group = group_to_serve(fleet, name)
    # First, since it explains a missing extra.
    queue = open_queue(group)
    from bot.service.worker import Worker

    if not Worker(fleet, group.url, queue, jobs).run(stop):
        exit_at_once()


COMMANDS = [worker]
