"""Keeps a recurring duty going through expected failures."""

import logging
from collections.abc import Callable

from bot.errors import MynahError


class Guard:
    def __init__(self) -> None:
        # Why each duty failed at its last turn, by name.
        self.failures: dict[str, str] = {}

    def attempt(self, duty: Callable[[], None]) -> None:
        """A duty that fails is tried again at its next turn, and says why once."""
        try:
            duty()
        except (MynahError, OSError) as error:
            if self.failures.get(duty.__name__) != str(error):
                logging.getLogger("mynah").error("%s", error)
            self.failures[duty.__name__] = str(error)
        else:
            self.failures.pop(duty.__name__, None)
