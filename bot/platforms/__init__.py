"""One module per network, imported only when a bot uses it."""

from importlib import import_module
from typing import cast

from bot.platforms.protocol import Network


def network(name: str) -> Network:
    return cast(Network, import_module(f"{__name__}.{name}"))
