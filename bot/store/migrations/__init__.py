"""Brings a database to today's format. Alembic is slow to import, so this loads only when needed."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory

from bot.store.database import Database, StoreError
from bot.store.tables import FORMAT


def configuration() -> Config:
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def upgrade(database: Database) -> None:
    config = configuration()
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    stored = database.stored_format()
    if stored is not None and stored not in known:
        raise StoreError(
            f"The database has format {stored}, from a newer Mynah; this one reads up to format {FORMAT}."
            " It was left untouched. Upgrade Mynah, or restore an older backup."
        )
    with database.lock("upgrade"), database.transaction() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
