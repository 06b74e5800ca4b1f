"""The owner's page. It renders on the server, runs no script, and calls only `bot.app`."""
