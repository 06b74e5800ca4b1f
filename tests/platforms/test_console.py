import io
import sys
from datetime import UTC, datetime

from bot.models import Message
from bot.platforms import network
from bot.settings import Settings
from tests.fakes.network import MemoryVault


def send(text):
    publisher = network("console").publisher(Settings(), MemoryVault())
    now = datetime.now(UTC)
    message = Message(text, publisher.new_key(now), now)
    assert publisher.fits(message)
    return publisher.send(message)


def test_each_post_is_printed_without_control_characters(capsys):
    assert send("the kettle \x1b[2Jsings").ref != send("café 🐦").ref
    assert capsys.readouterr().out == "the kettle sings\ncafé 🐦\n"


def test_a_terminal_without_unicode_still_gets_the_post(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(printed := io.BytesIO(), "ascii"))
    send("a bird 🐦")
    assert printed.getvalue() == b"a bird ?\n"
