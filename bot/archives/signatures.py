"""Tells what a file is from its first bytes."""

import re

HEAD_BYTES = 65_536
# Followed by the name that the archive gives its data: "x:tweets", "x:account".
X_PREFIX = "x:"
X_POSTS = ("x:tweets", "x:tweet")

_BINARY = {
    "zip": re.compile(rb"PK(\x03\x04|\x05\x06)"),
    "gzip": re.compile(rb"\x1f\x8b"),
    "tar": re.compile(rb".{257}ustar(\x00|  \x00)", re.DOTALL),
    "sqlite": re.compile(rb"SQLite format 3\x00"),
    "car": re.compile(rb".{1,2}\xa2(eroots|gversion)", re.DOTALL),
    "foreign": re.compile(
        rb"%PDF-|\x89PNG|\xff\xd8\xff|GIF8[79]a|\xd0\xcf\x11\xe0|7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d1AY"
        rb"|\x28\xb5\x2f\xfd|\{\\rtf|(?i:(\xef\xbb\xbf)?\s*<(!doctype html|html|\?xml))"
    ),
}
_X_SCRIPT = re.compile(
    rb"window\.YTD\.(\w+)\.part\d+\s*=|Grailbird\.data\.(tweets)_\w+\s*="
    rb"|window\.__(THAR_CONFIG)\s*=|var (user_details|tweet_index|payload_details)\s*="
)
# likes.json and bookmarks.json are collections too, but of strings.
_OUTBOX = re.compile(rb'"orderedItems"\s*:\s*\[\s*\{')


def signature(head: bytes) -> str:
    for name, pattern in _BINARY.items():
        if pattern.match(head):
            return name
    # An export holds private posts, so it must not pass for plain text even if saved again as UTF-16.
    start = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if script := _X_SCRIPT.match(start):
        return X_PREFIX + b"".join(filter(None, script.groups())).decode()
    if start.startswith(b"{"):
        if _OUTBOX.search(start):
            return "outbox"
        if b'"orderedItems"' in start:
            return "collection"
        if b'"preferredUsername"' in start:
            return "actor"
    return "text"
