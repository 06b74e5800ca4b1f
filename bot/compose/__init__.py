"""Turns the chain into posts that have passed every filter. No I/O."""

from bot.compose.composer import Composer
from bot.compose.rules import History, Rules

__all__ = ["Composer", "History", "Rules"]
