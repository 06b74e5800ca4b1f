"""Settings, read from env files and validated once."""

from bot.settings.files import bot_files, choose_bot, config_dir, key_of, load, secrets_of, without_secrets
from bot.settings.networks import NETWORKS
from bot.settings.schema import Settings

__all__ = [
    "NETWORKS",
    "Settings",
    "bot_files",
    "choose_bot",
    "config_dir",
    "key_of",
    "load",
    "secrets_of",
    "without_secrets",
]
