"""Writes settings so that python-dotenv and Compose read the same values."""

import re
from collections.abc import Mapping
from pathlib import Path


def quote(value: str) -> str | None:
    """None for the few values that no spelling gives to both: those with `$name` and certain backslashes."""
    if re.fullmatch(r"[\w@%+=:,./~-]*", value, re.ASCII):
        return value
    # Inside double quotes both know the same escapes, but Compose expands variables.
    if not re.search(r"\$[\w${]", value):
        return '"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", value).replace("\n", r"\n").replace("\r", r"\r"))
    # Inside single quotes, only python-dotenv takes two backslashes for one.
    if not re.search(r"\\([\\']|\Z)|\r", value):
        return "'{}'".format(value.replace("'", r"\'"))
    return None


def env_file(quoted: Mapping[str, str]) -> str:
    """The commented example, with these settings in the places of their defaults."""

    def fill(line: re.Match[str]) -> str:
        keys = [key for key in (line[1], f"{line[1]}_FILE") if key in quoted]
        return "\n".join(f"{key}={quoted[key]}" for key in keys) or line[0]

    example = Path(__file__).with_name("example.txt").read_text(encoding="utf-8")
    return re.sub(r"(?m)^#(MYNAH_\w+)=.*$", fill, example)
