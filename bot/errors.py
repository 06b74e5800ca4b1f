"""Every error that Mynah expects. A message names the cause and the fix, never a secret."""

from datetime import datetime


class MynahError(Exception):
    """The job failed, or nothing could be written."""

    exit_status = 1


class UsageError(MynahError):
    """A bad argument or setting."""

    exit_status = 2


class BadExport(MynahError):
    """A file that cannot be imported as it is."""


class DamagedIndex(MynahError):
    """The chain's files are unreadable or of another format, and must be rebuilt from the store."""


class PlatformError(MynahError):
    """A platform did not do what was asked. Adapters raise only the subclasses."""


class Unavailable(PlatformError):
    """A timeout, 5xx or garbled reply. Worth retrying; a send may or may not have gone through."""


class RateLimited(PlatformError):
    """Nothing was done. Ask again at `until`."""

    def __init__(self, message: str, until: datetime) -> None:
        super().__init__(message)
        self.until = until


class Refused(PlatformError):
    """Nothing was done, and nothing will be until the owner acts: a revoked token, spent credits."""


class Rejected(PlatformError):
    """The platform will never take this one message: a duplicate, or a reply to a vanished post."""


class NoSuchAccount(PlatformError):
    """The address names no account that can be read."""
