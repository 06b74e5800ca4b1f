"""Previews and chat. Nothing here is published, stored or learned."""

from typing import cast, get_args

from flask import Blueprint, render_template, request

from bot.app import tracing, writing
from bot.errors import MynahError
from bot.models import Composition, Style
from bot.web import current, forms

PREVIEWS = 4
MAX_MESSAGE_CHARACTERS = 500
# The conversation travels in the form, so the server keeps none of it.
REMEMBERED_EXCHANGES = 6
_MAX_ANSWER_CHARACTERS = 1000

pages = Blueprint("playground", __name__)


@pages.context_processor
def _limits() -> dict[str, object]:
    return {"longest": MAX_MESSAGE_CHARACTERS}


@pages.get("/playground")
def write() -> str:
    bot, about, order, style = current.bot(), forms.text("about", MAX_MESSAGE_CHARACTERS), _order(), _style()
    written: list[Composition] = []
    problem = ""
    try:
        # One by one, since those that came before an error are still worth showing.
        for composition in writing.generate(bot, PREVIEWS, style=style, order=order, about=about):
            written.append(composition)
    except MynahError as error:
        problem = str(error)
    traces = tracing.trace(bot, written)
    return render_template(
        "playground.html", traces=traces, problem=problem, about=about, order=order, style=style
    )


@pages.route("/chat", methods=["GET", "POST"])
def chat() -> str:
    bot, order, style = current.bot(), _order(), _style()
    earlier, said = _earlier_exchanges(), forms.text("message", MAX_MESSAGE_CHARACTERS)
    answer, problem = None, ""
    if said:
        try:
            conversation = writing.Chat(bot, style=style, order=order)
            for message, _ in earlier:
                conversation.hear(message)
            [answer] = tracing.trace(bot, [conversation.answer(said)])
        except MynahError as error:
            problem = str(error)
    return render_template(
        "chat.html", earlier=earlier, said=said, answer=answer, problem=problem, order=order, style=style
    )


def _earlier_exchanges() -> list[tuple[str, str]]:
    exchanges = zip(request.form.getlist("said"), request.form.getlist("answered"), strict=False)
    return [
        (said[:MAX_MESSAGE_CHARACTERS], answered[:_MAX_ANSWER_CHARACTERS])
        for said, answered in list(exchanges)[-REMEMBERED_EXCHANGES:]
    ]


def _order() -> int:
    return forms.order(current.bot().settings.order)


def _style() -> Style:
    return cast(Style, forms.choice("style", get_args(Style), current.bot().settings.style))
