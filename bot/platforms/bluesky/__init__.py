"""Bluesky, through atproto."""

from bot.models import Address
from bot.platforms.bluesky.publishing import BlueskyPublisher
from bot.platforms.bluesky.reading import BlueskyReader
from bot.platforms.protocol import Publisher, Reader, Vault
from bot.settings import Settings


def reader(address: Address, settings: Settings, vault: Vault) -> Reader:
    return BlueskyReader(address, settings, vault)


def publisher(settings: Settings, vault: Vault) -> Publisher:
    return BlueskyPublisher(settings, vault)
