"""Questions that are asked again after a mistake, or not at all when nobody is there to answer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import click

from bot.cli.display import say
from bot.errors import MynahError

T = TypeVar("T")


@dataclass(frozen=True)
class Prompts:
    can_ask: bool

    def ask(
        self, question: str, take: Callable[[str], T], default: str | None = None, *, hidden: bool = False
    ) -> T:
        """What `take` makes of the first answer that it accepts. With nobody to ask, that is the default."""
        if not self.can_ask:
            return take(default or "")
        while True:
            label = f"{question} (hidden)" if hidden else question
            answer = click.prompt(label, default, hide_input=hidden, show_default=bool(default), err=True)
            try:
                return take(answer.strip())
            except MynahError as error:
                complain(error)

    def confirm(self, question: str, *, default: bool, unasked: bool = False) -> bool:
        return click.confirm(question, default, err=True) if self.can_ask else unasked

    def explain(self, text: str) -> None:
        """Introduces a question."""
        if self.can_ask:
            click.echo(err=True)
            say(text)


def complain(error: MynahError) -> None:
    """Without an adapter's advice on which setting to change, since the next question changes it."""
    cause, _, advice = str(error).partition("; ")
    say(f"{cause}." if "MYNAH_" in advice else str(error))
