"""Settings, read from env files and validated once."""

from bot.settings.schema import NETWORKS, Settings

__all__ = ["NETWORKS", "Settings"]
