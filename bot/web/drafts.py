"""Posts and replies that wait for the owner's word."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from bot.app import posting
from bot.errors import MynahError
from bot.web import current, forms
from bot.web.forms import MAX_NUMBER, Done

MORE = 3
# Keeps the page, which lists them all, a size that one can read.
MOST_WAITING = 60
_DRAFT = f"/drafts/<int(max={MAX_NUMBER}):number>"

pages = Blueprint("drafts", __name__)


@pages.get("/drafts")
def index() -> str:
    return _page()


@pages.post("/drafts/more")
@forms.change
def more() -> Done:
    bot = current.bot()
    if posting.count_waiting(bot) >= MOST_WAITING:
        raise MynahError("Enough drafts are waiting. Approve or reject some first.")
    posting.write_drafts(bot, MORE)
    return Done(url_for(".index"), f"Wrote {MORE} more, at the end of the list.")


@pages.post(f"{_DRAFT}/approve")
@forms.change
def approve(number: int) -> Done:
    posting.approve(current.bot(), number)
    return Done(_place_of(number))


@pages.post(f"{_DRAFT}/reject")
@forms.change
def reject(number: int) -> Done:
    posting.reject(current.bot(), number)
    return Done(url_for(".index"), f"Draft {number} is rejected.")


@pages.post(f"{_DRAFT}/edit")
def edit(number: int) -> ResponseReturnValue:
    """Not a `forms.change`: saving twice is harmless, and a refusal must keep what was typed."""
    bot, text = current.bot(), forms.text("text", posting.MAX_EDIT_CHARACTERS)
    try:
        posting.edit(bot, number, text)
        if "approve" in request.form:
            posting.approve(bot, number)
    except MynahError as error:
        return _page(editing=number, typed=text, problem=str(error)), 422
    return forms.finish(Done(_place_of(number)))


def _page(*, editing: int = 0, typed: str = "", problem: str = "") -> str:
    return render_template(
        "drafts.html",
        traces=posting.waiting_drafts(current.bot()),
        editing=editing,
        typed=typed,
        problem=problem,
        more=MORE,
        longest=posting.MAX_EDIT_CHARACTERS,
    )


def _place_of(number: int) -> str:
    return url_for(".index", _anchor=f"draft-{number}")
