"""The list of bots, for a process that serves several."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from math import ceil

from flask import Blueprint, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from bot.app.census import Summary, census
from bot.app.status import next_post
from bot.errors import MynahError
from bot.web import current, forms

PER_PAGE = 25
_GROUPS: dict[str, Callable[[Summary], object]] = {
    "all": lambda summary: True,
    "trouble": lambda summary: summary.problems,
    "drafts": lambda summary: summary.drafts_waiting,
    "paused": lambda summary: summary.paused,
}

pages = Blueprint("bots", __name__)


@pages.get("/")
def index() -> ResponseReturnValue:
    fleet = current.fleet()
    if current.is_one_bot():
        return redirect(url_for("overview.show", name=fleet.host.name))
    search, group = forms.text("search", 200), forms.choice("group", list(_GROUPS), "all")
    named = [summary for summary in census(fleet) if search.casefold() in summary.name.casefold()]
    groups = {name: list(filter(belongs, named)) for name, belongs in _GROUPS.items()}
    last_page = max(1, ceil(len(groups[group]) / PER_PAGE))
    page = min(forms.number("page", 1), last_page)
    shown = groups[group][(page - 1) * PER_PAGE : page * PER_PAGE]
    return render_template(
        "bots.html",
        rows=[(summary, _next_post(summary)) for summary in shown],
        sizes={name: len(members) for name, members in groups.items()},
        search=search,
        group=group,
        page=page,
        last_page=last_page,
    )


def _next_post(summary: Summary) -> datetime | None:
    # Its file may have been removed or broken since the census.
    with suppress(MynahError):
        if not (summary.paused or summary.obstacles):
            return next_post(current.fleet().open(summary.name))
    return None
