"""What the bot has published, and the three remedies: take it down, forget an original, ban a word."""

from flask import Blueprint, abort, render_template, url_for

from bot.app import learning, posting, tracing
from bot.app.tracing import Trace
from bot.web import current, forms
from bot.web.forms import MAX_NUMBER, Done

PER_PAGE = 20
_POST = f"/posts/<int(max={MAX_NUMBER}):number>"
_ORIGINAL = f"/originals/<int(max={MAX_NUMBER}):number>"

pages = Blueprint("posts", __name__)


@pages.get("/posts")
def index() -> str:
    traces = tracing.recent(current.bot(), PER_PAGE + 1, before=forms.number("before", MAX_NUMBER))
    return render_template("posts.html", traces=traces[:PER_PAGE], has_older=len(traces) > PER_PAGE)


@pages.get(_POST)
def show(number: int) -> str:
    return render_template("post.html", trace=_published(number))


@pages.get(f"{_POST}/take-down")
def confirm_take_down(number: int) -> str:
    return render_template("take_down.html", trace=_published(number), back=forms.back())


@pages.post(f"{_POST}/take-down")
@forms.change
def take_down(number: int) -> Done:
    draft = _published(number).draft
    assert draft
    if problems := posting.take_down(current.bot(), draft):
        return Done(forms.back(), problems=["It is not down yet. The service keeps trying.", *problems])
    return Done(forms.back(), f"Post {number} is taken down.")


@pages.get(f"{_ORIGINAL}/forget")
def confirm_forget(number: int) -> str:
    original = learning.post_numbered(current.bot(), number) or abort(404)
    return render_template("forget.html", original=original, back=forms.back())


@pages.post(f"{_ORIGINAL}/forget")
@forms.change
def forget(number: int) -> Done:
    if (original := learning.post_numbered(current.bot(), number)) is None:
        return Done(forms.back(), problems=["That original is no longer stored."])
    learning.forget(current.bot(), [original])
    return Done(forms.back(), "Forgotten. No harvest or import will bring it back.")


@pages.get("/words")
def words() -> str:
    return render_template("words.html", banned=sorted(posting.banned_words(current.bot())))


@pages.post("/words/ban")
@forms.change
def ban() -> Done:
    phrase = forms.text("phrase", 1000)
    posting.set_banned(current.bot(), phrase, True)
    return Done(forms.back(), f"The bot will never say “{phrase}”. You can undo that under Words.")


@pages.post("/words/allow")
@forms.change
def allow() -> Done:
    phrase = forms.text("phrase", 1000)
    posting.set_banned(current.bot(), phrase, False)
    return Done(url_for(".words"), f"The ban on “{phrase}” is lifted.")


def _published(number: int) -> Trace:
    trace = tracing.numbered(current.bot(), number)
    return trace if trace and trace.draft and trace.draft.state == "released" else abort(404)
