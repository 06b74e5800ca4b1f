"""The operations that the commands, the owner's page and the service share.

Each takes a `Bot`, which `bot.app.wiring` builds from settings. This file imports nothing, so that
a command loads only the operations that it uses.
"""
