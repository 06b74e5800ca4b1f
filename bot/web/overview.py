"""How one bot is doing, and its main switches."""

from flask import Blueprint, render_template, request, url_for

from bot.app import posting, tracing
from bot.app.status import status
from bot.web import current, forms
from bot.web.forms import Done

RECENT_POSTS = 3

pages = Blueprint("overview", __name__)


@pages.get("/")
def show() -> str:
    bot = current.bot()
    return render_template(
        "overview.html",
        # Without opening the index, so that it answers even while a large import is being learned.
        status=status(bot, with_material=False),
        is_held=bool(posting.reason_to_hold(bot)),
        traces=tracing.recent(bot, RECENT_POSTS),
    )


@pages.post("/pause")
@forms.change
def pause() -> Done:
    posting.set_paused(current.bot(), True)
    return Done(forms.back(), "Paused. The bot goes on learning, but neither posts nor replies.")


@pages.post("/resume")
@forms.change
def resume() -> Done:
    posting.set_paused(current.bot(), False)
    return Done(forms.back(), "The bot will post again.")


@pages.post("/post")
@forms.change
def post_now() -> Done:
    bot = current.bot()
    if "anyway" not in request.form and (reason := posting.reason_to_hold(bot)):
        return Done(forms.back(), problems=[f"Nothing was posted. {reason}"])
    outcome = posting.post_now(bot)
    if not outcome.sent:
        return Done(forms.back(), problems=outcome.problems)
    # To another page, so that the late half of a double click finds no fresh button under the pointer.
    return Done(url_for("posts.show", number=outcome.sent[0].draft), "Posted.", outcome.problems)
