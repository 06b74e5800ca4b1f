"""Keeps recurring duties going through expected failures."""

import logging
import threading
from collections.abc import Callable, Hashable

from bot.errors import MynahError


class Guard:
    def __init__(self) -> None:
        # Why each duty failed at its last turn, by the duty and its arguments.
        self.failures: dict[Hashable, str] = {}
        self._lock = threading.Lock()

    def attempt(self, duty: Callable[..., None], *arguments: Hashable) -> None:
        """A duty that fails is tried again at its next turn."""
        try:
            duty(*arguments)
        except (MynahError, OSError) as error:
            self.note((duty, *arguments), str(error))
        else:
            self.note((duty, *arguments), "")

    def note(self, key: Hashable, failure: str) -> None:
        """Says a failure once, however many duties meet it. An empty one is success."""
        with self._lock:
            if not failure:
                self.failures.pop(key, None)
                return
            if failure not in self.failures.values():
                logging.getLogger("mynah").error("%s", failure)
            self.failures[key] = failure
