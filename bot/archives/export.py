"""What an import is told, and what it gets back."""

from collections.abc import Iterator
from dataclasses import dataclass

from bot.errors import UsageError
from bot.models import Post

FORMATS = ("text", "csv", "jsonl")


@dataclass(frozen=True)
class ImportOptions:
    """The owner's answers to what a file cannot tell."""

    prose: bool = False
    never_used_circle: bool = False
    # The column or JSON field with the text: a name, or a column's number from 1.
    column: str = ""
    encoding: str = ""
    format: str = ""

    def __post_init__(self) -> None:
        if self.format and self.format not in FORMATS:
            raise UsageError(f"--format must be one of {', '.join(FORMATS)}, not {self.format!r}.")
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise UsageError(
                f"--encoding {self.encoding!r} is not a known encoding. Try utf-8, utf-16 or cp1252."
            ) from None


@dataclass
class Export:
    # Every item, including those not to be learned. Reading it may raise BadExport.
    posts: Iterator[Post]
    # The account's id, or "file:<name>" when the export does not tell it.
    source: str = ""
    handle: str = ""
    # Set only for a platform's export of a whole history.
    network: str = ""
    # With `network`, once `posts` is exhausted: the ref of the newest item.
    newest: str = ""
