"""Reads what a request asks for, within bounds, and carries each change out once."""

import secrets
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import wraps
from hashlib import sha256
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlencode

from flask import Flask, abort, current_app, flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from bot.app.logs import safe
from bot.errors import MynahError

# Far above any number in the store, and within what both databases take for an integer.
MAX_NUMBER = 2_000_000_000
ORDERS = range(1, 6)
_REMEMBERED_CHANGES = 200
_MAX_URL_CHARACTERS = 8000
# Messages travel in the cookie, which browsers limit to 4 kB.
_MAX_MESSAGES, _MAX_MESSAGE_CHARACTERS = 3, 400


class Done(NamedTuple):
    """How a change ended: where to go next, and what to say there."""

    url: str
    message: str = ""
    problems: Sequence[str] = ()


class Changes:
    """The latest changes, finished or not, so that a form which arrives twice takes effect once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._results: dict[bytes, Future[Done]] = {}

    def once(self, key: bytes, work: Callable[[], Done]) -> Done:
        """A repeat waits for the first one's result, since the repeat's answer is what the browser shows."""
        mine: Future[Done] = Future()
        with self._lock:
            result = self._results.setdefault(key, mine)
            if len(self._results) > _REMEMBERED_CHANGES:
                del self._results[next(iter(self._results))]
        if result is mine:
            try:
                mine.set_result(work())
            except Exception as error:
                mine.set_exception(error)
        return result.result()


def install(site: Flask) -> None:
    site.extensions["changes"] = Changes()
    site.jinja_env.globals.update(orders=ORDERS, here=here)
    # Each form that is shown gets its own, which tells a second click from a second wish.
    site.jinja_env.globals["new_ticket"] = lambda: secrets.token_urlsafe(9)


def change(view: Callable[..., Done]) -> Callable[..., ResponseReturnValue]:
    """For views that change something. An expected error becomes a message on the page of the form."""

    @wraps(view)
    def wrapper(**arguments: Any) -> ResponseReturnValue:
        def work() -> Done:
            try:
                return view(**arguments)
            except MynahError as error:
                return Done(back(), problems=[str(error)])

        if "ticket" not in request.form:
            return finish(work())
        key = sha256(repr((request.path, list(request.form.lists()))).encode()).digest()
        return finish(current_app.extensions["changes"].once(key, work))

    return wrapper


def finish(done: Done) -> ResponseReturnValue:
    messages = [("done", done.message), *(("problem", problem) for problem in done.problems)]
    for category, message in [pair for pair in messages if pair[1]][:_MAX_MESSAGES]:
        flash(safe(message)[:_MAX_MESSAGE_CHARACTERS], category)
    return redirect(done.url, 303)


def here() -> str:
    """This page's address, for a form to come back to."""
    return quote(request.path) + (f"?{urlencode(request.args)}" if request.args else "")


def back() -> str:
    """The page that the owner came from. Only this bot's own pages count."""
    home, wanted = url_for("overview.show"), request.values.get("back", "")[:_MAX_URL_CHARACTERS]
    is_own = wanted.startswith("/bots/") and unquote(wanted).startswith(unquote(home))
    return wanted if is_own and wanted.isprintable() else home


def text(field: str, longest: int) -> str:
    value = request.values.get(field, "").replace("\r\n", "\n").strip()
    if len(value) > longest:
        abort(400, f"“{field}” takes at most {longest:,} characters.")
    return value


def number(field: str, default: int, *, most: int = MAX_NUMBER) -> int:
    value = text(field, 20)
    if value and not (value.isdecimal() and 1 <= int(value) <= most):
        abort(400, f"“{field}” takes a whole number from 1 to {most:,}.")
    return int(value or default)


def choice(field: str, choices: Sequence[str], default: str) -> str:
    value = text(field, 100) or default
    if value not in choices:
        abort(400, f"“{field}” takes one of: {', '.join(choices)}.")
    return value


def order(default: int) -> int:
    return number("order", default, most=ORDERS[-1])
