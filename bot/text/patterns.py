"""Regular expressions that cost nothing until they are used, so that every command starts quickly."""

import re
from typing import cast


class _LazyPattern:
    def __init__(self, source: str, flags: int) -> None:
        self._source = source
        self._flags = flags

    def __getattr__(self, name: str) -> object:
        # Kept on the instance, so that later calls go straight to the compiled pattern.
        attribute = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, attribute)
        return attribute


def lazy(source: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`, but compiles on first use."""
    return cast("re.Pattern[str]", _LazyPattern(source, flags))
