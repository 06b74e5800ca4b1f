"""Work on several databases side by side, so that one which is down or hangs holds up only its own bots."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from bot.errors import MynahError
from bot.settings import Settings
from bot.store.database import Database, StoreError
from bot.store.opening import is_postgresql, open_database

# Half of what Prometheus waits for a scrape.
PATIENCE_SECONDS = 5

_Answer = TypeVar("_Answer")


@dataclass(frozen=True)
class Group:
    """The bots that share a database. It is the same group whichever bots come and go."""

    url: str = field(repr=False)
    data_dir: Path
    bots: dict[str, Settings] = field(default_factory=dict, compare=False, repr=False)

    @property
    def uses_workers(self) -> bool:
        return is_postgresql(self.url)

    def open(self) -> Database:
        return open_database(self.url, self.data_dir)


class _Call(NamedTuple):
    result: Future[Any]
    since: float


_calls: dict[tuple[object, Group], _Call] = {}
_lock = threading.Lock()


def start(work: Callable[[Group], _Answer], group: Group) -> Future[_Answer]:
    """On a thread of its own. While the last such call is still going, it is that one."""
    with _lock:
        if (work, group) not in _calls:
            # A daemon, since a process must be able to end while a database hangs.
            threading.Thread(target=_call, args=(work, group), daemon=True).start()
            _calls[work, group] = _Call(Future(), time.monotonic())
        return _calls[work, group].result


def ask(
    work: Callable[[Group], _Answer], groups: Iterable[Group], seconds: float = PATIENCE_SECONDS
) -> dict[Group, _Answer | MynahError]:
    """Each group's answer, or why it gave none."""
    results = {group: start(work, group) for group in groups}
    answers: dict[Group, _Answer | MynahError] = {}
    for group, result in results.items():
        try:
            answers[group] = result.result(max(0, seconds - seconds_taken(work, group)))
        except TimeoutError:
            answers[group] = no_answer(group)
        except MynahError as error:
            answers[group] = error
    return answers


def seconds_taken(work: Callable[[Group], object], group: Group) -> float:
    """So far, by a call that is still going."""
    call = _calls.get((work, group))
    return time.monotonic() - call.since if call else 0


def no_answer(group: Group) -> StoreError:
    return StoreError(
        f"The database of {next(iter(group.bots))} does not answer."
        " Check its server or disk, and restart the service if they are well."
    )


def finish(seconds: float) -> None:
    with _lock:
        results = [call.result for call in _calls.values()]
    wait(results, seconds)


def _call(work: Callable[[Group], object], group: Group) -> None:
    answer, failure = None, None
    try:
        answer = work(group)
    except MynahError as error:
        failure = error
    except Exception as error:
        logging.getLogger("mynah").exception("Work on a database failed unexpectedly.")
        failure = MynahError(f"Work on a database failed unexpectedly ({type(error).__name__}). See the log.")
    with _lock:
        result = _calls.pop((work, group)).result
    if failure:
        result.set_exception(failure)
    else:
        result.set_result(answer)
