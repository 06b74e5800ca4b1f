"""X's ids and text."""


def post_id(first_version_id: str | int) -> str:
    """Each edit gets a new number on X, so a post is known by its first."""
    return f"x:{first_version_id}"


def account_id(number: str | int) -> str:
    return f"x:{number}"


def post_url(ref: str | int) -> str:
    return f"https://x.com/i/status/{ref}"


def unescape(text: str) -> str:
    """X escapes only these three. `html.unescape` would also spoil "?a=1&copy=2" and "R&not D"."""
    if "&" not in text:
        return text
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
