"""The one place where a user's file becomes text."""

import math

# In order of preference: nearly any bytes are valid Windows-1252, but few are valid UTF-8 by accident.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def decode(data: bytes) -> str:
    """Reads UTF-8, UTF-16 or Windows-1252, without any byte order mark. Raises ValueError for the rest."""
    from charset_normalizer import from_bytes

    # No threshold: posts are full of emoticons and mixed scripts that would be taken for garbage.
    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    best = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=None)
    if best is None or "\0" in str(best):
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252")
    return str(best)
