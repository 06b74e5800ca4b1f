"""What the text of a profile says to bots."""

import re

NOBOT = "#nobot in its profile"
_NOBOT = re.compile(r"#nobots?\b", re.IGNORECASE)


def says_nobot(text: str) -> bool:
    return bool(_NOBOT.search(text))


def names(text: str, *forms: str) -> bool:
    """Whether one of these handles or URLs stands in the text whole, and not as part of a longer one."""
    return any(
        re.search(rf"(?<![\w.-]){re.escape(form)}(?![\w@/]|[.:-]\w)", text, re.IGNORECASE)
        for form in forms
        if form
    )
