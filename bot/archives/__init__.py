"""Export file → posts. `open_export` recognises the format and streams every item in it."""

from bot.archives.export import FORMATS, Export, ImportOptions
from bot.archives.opening import open_export

__all__ = ["FORMATS", "Export", "ImportOptions", "open_export"]
