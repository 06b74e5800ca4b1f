"""The `mynah` command. Each command imports what it needs when it runs, so that all start quickly."""

import gc
import os
import sys
from typing import Any

import click

from bot.cli import learning, owner, page, posting, service, setup, worker, writing
from bot.cli.display import say
from bot.errors import MynahError


class _Mynah(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except MynahError as error:
            say(f"Error: {error}")
            ctx.exit(error.exit_status)
        except OSError as error:
            say(f"Error: {error}. Check that the disk has space, and that this user may use the path.")
            ctx.exit(1)


@click.group(
    cls=_Mynah,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="""\b
Examples:
  mynah demo                                     see it work, with no set-up
  mynah generate --from @alice@example.social    try it on an account or an export
  mynah init && mynah run                        go live""",
)
@click.version_option(package_name="mynah-bot", prog_name="mynah")
@click.option("--bot", metavar="NAME", hidden=True)
def cli(bot: str | None) -> None:
    """Mynah learns how someone writes, and posts in their voice."""


for _module in (setup, service, writing, learning, posting, owner, page, worker):
    for _command in _module.COMMANDS:
        cli.add_command(_command)


def main() -> None:
    # The matrices are small: a pool of BLAS threads only costs start-up time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and bulk work make millions of objects, and hardly a cycle among them.
    gc.set_threshold(100_000)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        cli(prog_name="mynah")
    finally:
        # Spares the interpreter a last walk through every object on its way out.
        gc.freeze()
