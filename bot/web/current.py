"""The fleet, and the bot that the request's address names."""

from pathlib import Path
from typing import Any, cast

from flask import Flask, abort, current_app, g

from bot.app.fleet import Fleet
from bot.app.posting import count_waiting
from bot.app.wiring import Bot


def install(site: Flask, fleet: Fleet, data_dir: Path) -> None:
    """Views get no `name` argument, and links to a bot's pages need none to stay with that bot."""
    site.config.update(FLEET=fleet, DATA_DIR=data_dir)
    site.jinja_env.globals.update(current_bot=bot, is_one_bot=is_one_bot, count_waiting=count_waiting)

    @site.url_value_preprocessor
    def take_name(endpoint: str | None, values: dict[str, Any] | None) -> None:
        if values and "name" in values:
            g.name = values.pop("name")

    @site.url_defaults
    def give_name(endpoint: str, values: dict[str, Any]) -> None:
        if "name" in g and site.url_map.is_endpoint_expecting(endpoint, "name"):
            values.setdefault("name", g.name)


def fleet() -> Fleet:
    return cast(Fleet, current_app.config["FLEET"])


def data_dir() -> Path:
    return cast(Path, current_app.config["DATA_DIR"])


def is_one_bot() -> bool:
    return len(fleet().bots) == 1 and not fleet().broken


def bot() -> Bot:
    if "bot" not in g:
        if g.name not in fleet().bots and g.name not in fleet().broken:
            abort(404)
        g.bot = fleet().open(g.name)
    return cast(Bot, g.bot)
