"""Commands that keep running."""

import os
import signal
import sys
import threading

import click

from bot.cli.options import name_option


def stop_signal() -> threading.Event:
    """Set by SIGTERM or Ctrl-C."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        # From another thread, since the handler may interrupt this one inside the event's own lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    return stop


def exit_at_once() -> None:
    """For when a thread is still waiting on a server, and would keep the process alive."""
    sys.stdout.flush()
    os._exit(0)


@click.command(epilog="\b\nExamples:\n  mynah run\n  MYNAH_CONFIG_DIR=/etc/mynah mynah run")
@name_option
def run(name: str | None) -> None:
    """Run the service: harvest, learn, post and reply on schedule."""
    stop = stop_signal()
    from bot.app import logs
    from bot.app.fleet import Fleet
    from bot.service.memory import share_one_heap
    from bot.service.scheduler import Scheduler
    from bot.web.server import serving

    share_one_heap()
    fleet = Fleet(only=name)
    logs.start(fleet.host.log_level, is_service=True)
    scheduler = Scheduler(fleet)
    with serving(fleet):
        is_clean = scheduler.run(stop)
    if not is_clean:
        exit_at_once()


@click.command(epilog="\b\nExample:\n  mynah demo -n 10")
@click.option("-n", "count", type=click.IntRange(1, 100), default=5, metavar="N", help="Stop after N posts.")
@click.option("--bot", hidden=True, expose_value=False)
def demo(count: int) -> None:
    """Run the service on sample posts, with no settings or network."""
    stop = stop_signal()
    from bot.app import logs
    from bot.service.demo import run_demo

    logs.start("info", is_service=False)
    run_demo(count, stop)


COMMANDS = [demo, run]
