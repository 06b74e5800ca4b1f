"""The chain explorer: what follows some words, as a table and as a graph."""

from collections.abc import Sequence
from itertools import islice

from flask import Blueprint, render_template, url_for

from bot.app import writing
from bot.web import current, forms, graph
from bot.web.graph import Branch

MAX_CHARACTERS = 500
TABLE_ROWS = 22
# How many words the graph shows after the given ones, and after each of those.
FAN = (7, 3)
_MARKS = {"": "end of post", "\n": "line break", "\n\n": "line break"}

pages = Blueprint("explorer", __name__)


@pages.get("/chain")
def show() -> str:
    bot = current.bot()
    words, order = forms.text("words", MAX_CHARACTERS).split(), forms.order(bot.settings.order)
    table = writing.following(bot, " ".join(words), order, TABLE_ROWS)
    branches = _branches(table, words, order, FAN)
    context = " ".join(words[-order:])
    return render_template(
        "chain.html",
        words=" ".join(words),
        order=order,
        context=context,
        trail=[(word, _link(words[: at + 1], order)) for at, word in enumerate(words)],
        rows=_branches(table, words, order, [TABLE_ROWS]),
        rest=round(1 - sum(table.values()), 9),
        graphs={"wide": graph.lay_out(context, branches, 2), "narrow": graph.lay_out(context, branches, 1)},
        longest=MAX_CHARACTERS,
    )


def _branches(table: dict[str, float], words: list[str], order: int, fan: Sequence[int]) -> list[Branch]:
    branches = []
    for word, probability in islice(table.items(), fan[0]):
        if word in _MARKS:
            branches.append(Branch(_MARKS[word], probability))
            continue
        path, onward = [*words, word], []
        if fan[1:]:
            further = writing.following(current.bot(), " ".join(path), order, fan[1])
            onward = _branches(further, path, order, fan[1:])
        branches.append(Branch(word, probability, _link(path, order), onward))
    return branches


def _link(words: list[str], order: int) -> str:
    # A long walk loses its first words, on which nothing depends any more.
    while len(" ".join(words)) > MAX_CHARACTERS:
        words = words[1:]
    return url_for(".show", words=" ".join(words), order=order)
