"""The one place where a user's file becomes text."""


def decode(data: bytes) -> str:
    """Reads UTF-8, UTF-16 or Windows-1252, without any byte order mark. Raises ValueError for the rest."""
    from charset_normalizer import from_bytes

    best = from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0, preemptive_behaviour=False
    ).best()
    if best is None or "\0" in str(best):
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252")
    return str(best)
