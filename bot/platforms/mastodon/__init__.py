"""Mastodon, and the servers that share its API: GoToSocial, Akkoma, Pleroma and snac."""

from bot.models import Address
from bot.platforms.mastodon.login import begin_login
from bot.platforms.mastodon.publishing import MastodonPublisher
from bot.platforms.mastodon.reading import MastodonReader
from bot.platforms.protocol import Publisher, Reader, Vault
from bot.settings import Settings

__all__ = ["begin_login", "publisher", "reader"]


def reader(address: Address, settings: Settings, vault: Vault) -> Reader:
    return MastodonReader(address, settings, vault)


def publisher(settings: Settings, vault: Vault) -> Publisher:
    return MastodonPublisher(settings, vault)
