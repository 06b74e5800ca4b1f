"""X, through its API v2. Every post read or written is billed."""

from bot.models import Address
from bot.platforms.protocol import Publisher, Reader, Vault
from bot.platforms.x.client import Client
from bot.platforms.x.publishing import XPublisher
from bot.platforms.x.reading import XReader
from bot.settings import Settings


def reader(address: Address, settings: Settings, vault: Vault) -> Reader:
    return XReader(address, Client(settings, vault))


def publisher(settings: Settings, vault: Vault) -> Publisher:
    return XPublisher(Client(settings, vault))
