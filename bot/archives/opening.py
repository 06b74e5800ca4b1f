"""Picks the reader for a download, and applies the rules that hold for every format."""

from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath

from bot.archives import limits
from bot.archives.export import Export, ImportOptions
from bot.archives.files import File, list_files, neighbours
from bot.archives.progress import Meter
from bot.archives.signatures import X_POSTS, X_PREFIX
from bot.errors import BadExport
from bot.models import Post

_OTHER_FORMATS = "Save a spreadsheet as CSV and a document as plain text, and unpack any inner archive."


@contextmanager
def open_export(
    path: Path, options: ImportOptions, progress: Callable[[int, int], None] | None = None
) -> Iterator[Export]:
    """`progress` gets bytes done and bytes in all. For a tar it runs twice: to search, then to read."""
    meter = Meter(progress)
    with ExitStack() as stack:
        with _as_bad_export(path):
            export = _read(path, list_files(path, meter, stack), options, meter, stack)
        export.source = export.source or f"file:{path.name or path.resolve().name}"
        export.posts = posts = _screened(export.posts, export, path, options, meter)
        stack.callback(posts.close)
        yield export


def _read(path: Path, files: list[File], options: ImportOptions, meter: Meter, stack: ExitStack) -> Export:
    def having(*signatures: str) -> list[File]:
        return [file for file in files if file.signature.startswith(signatures)]

    def beside(suffix: str) -> list[File]:
        """A file picked out of an unpacked archive is explained by those around it."""
        return neighbours(path, suffix, meter) if files[0].path == path else []

    scripts = having(X_PREFIX)
    _require_one_export(having("outbox", "car", "sqlite") + _one_per_folder(scripts))
    if scripts:
        from bot.archives import x_archive

        return x_archive.read(files, beside(".js"), options, meter)
    if having("outbox", "collection", "actor"):
        from bot.archives import mastodon_archive

        return mastodon_archive.read(files, beside("actor.json"), meter)
    if repositories := having("car"):
        from bot.archives import bluesky_repo

        return bluesky_repo.read(repositories[0], meter, stack)
    if databases := having("sqlite"):
        from bot.archives import ebooks_db

        return ebooks_db.read(databases[0], meter, stack)
    if texts := having("text"):
        from bot.archives import text_files

        return text_files.read(texts, options, meter)
    raise BadExport(f"it holds no posts in a format that Mynah reads. {_OTHER_FORMATS}")


def _one_per_folder(files: list[File]) -> list[File]:
    posts = (file for file in files if file.signature in X_POSTS)
    return list({PurePosixPath(file.name).parent: file for file in posts}.values())


def _require_one_export(exports: list[File]) -> None:
    if len(exports) > 1:
        names = ", ".join(file.name for file in exports[:3])
        raise BadExport(f"it holds several exports ({names}). Name each one's own file or folder.")


def _screened(
    posts: Iterator[Post], export: Export, path: Path, options: ImportOptions, meter: Meter
) -> Generator[Post, None, None]:
    longest = limits.POST_CHARACTERS
    newest = ""
    with _as_bad_export(path):
        for post in posts:
            if post.withheld or post.visibility in ("private", "direct"):
                post = post._replace(text="")
            elif len(post.text) > longest:
                post = post._replace(text="", withheld="too_long")
            elif options.encoding and "\ufffd" in post.text:
                post = post._replace(text="", withheld="garbled")
            # On all three platforms, refs sort by length and then as text.
            if export.network and (len(post.ref), post.ref) > (len(newest), newest):
                newest = post.ref
            yield post
    export.newest = newest
    meter.finish()


@contextmanager
def _as_bad_export(path: Path) -> Iterator[None]:
    try:
        yield
    except BadExport as error:
        raise BadExport(f"Cannot import {path}: {error}") from None
    except (FileNotFoundError, PermissionError) as error:
        raise BadExport(f"Cannot import {path}: {error.strerror}.") from None
    except Exception as error:
        # Damage surfaces as almost any exception: from zip, tar, gzip, SQLite and the parsers, or as a
        # field of the wrong type. Their messages can quote a private post, so only the type is shown.
        raise BadExport(
            f"Cannot import {path}: it is damaged or cut short ({type(error).__name__}). "
            "Download or copy it again."
        ) from error
