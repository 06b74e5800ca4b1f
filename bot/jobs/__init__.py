"""The work that a bot does. Each scheduled job is a module whose `run` says when to run it next."""

from datetime import datetime
from importlib import import_module

from bot.errors import MynahError
from bot.jobs import trouble
from bot.jobs.context import Bot

JOBS = ("harvest", "post", "reply", "tidy")


def run_if_due(bot: Bot, job: str) -> None:
    """What the service and the workers call. Running it twice at once does no harm."""
    appointment = bot.store.agenda.all().get(job)
    if appointment is None or not appointment.is_due(bot.now()):
        return
    key = f"job:{job}"
    next_due: datetime | None = None
    with trouble.watch(bot, key):
        try:
            next_due = import_module(f"{__name__}.{job}").run(bot)
        except MynahError:
            raise
        except Exception as error:
            bot.log.exception("The %s job failed unexpectedly.", job)
            raise MynahError(
                f"The {job} job failed unexpectedly ({type(error).__name__}). See the log."
            ) from None
    bot.store.agenda.finish(appointment, bot.now(), next_due or trouble.troubles(bot)[key].retry_at)
