"""Small exports, built in the shapes that the platforms write."""

import io
import json
import tarfile
import zipfile
from hashlib import sha256
from pathlib import Path

import libipld
from hypothesis import HealthCheck, settings

from bot.archives import ImportOptions, open_export

PUBLIC = "https://www.w3.org/ns/activitystreams#Public"
ACTOR = "https://social.example/users/wren"
DID = "did:plc:wren"

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=30, suppress_health_check=list(HealthCheck)
)


def read(path, **options):
    with open_export(path, ImportOptions(**options)) as export:
        return export, list(export.posts)


def texts(path, **options):
    return [post.text for post in read(path, **options)[1] if post.text]


def write(path: Path, content) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(_bytes(content))
    return path


def folder(path, files):
    for name, content in files.items():
        write(path / name, content)
    return path


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return path


def tarred(path, files):
    with tarfile.open(path, "w:gz", compresslevel=1) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(_bytes(content))
            archive.addfile(entry, io.BytesIO(_bytes(content)))
    return path


def _bytes(content):
    return content.encode() if isinstance(content, str) else content


def script(name, items, part=0):
    return f"window.YTD.{name}.part{part} = {json.dumps(items, indent=2)}"


def tweet(number, text, at="Thu May 14 01:38:56 +0000 2020", **fields):
    return {"tweet": {"id_str": str(number), "full_text": text, "created_at": at, **fields}}


def toot(number, html, to=(PUBLIC,), cc=(), **fields):
    audience = {"to": list(to), "cc": list(cc)}
    note = {"id": f"{ACTOR}/statuses/{number}", "type": "Note", "content": html, **audience, **fields}
    return {"id": f"{note['id']}/activity", "type": "Create", "actor": ACTOR, "object": note, **audience}


def outbox(items):
    return json.dumps({"type": "OrderedCollection", "orderedItems": items})


class Repository:
    """A CAR file's blocks."""

    def __init__(self):
        self.blocks = {}

    def add(self, value):
        data = libipld.encode_dag_cbor(value)
        cid = b"\x01\x71\x12\x20" + sha256(data).digest()
        self.blocks[cid] = data
        return cid

    def tree(self, records):
        if not records:
            return None
        middle = len(records) // 2
        key, record = records[middle]
        entry = {"p": 0, "k": key.encode(), "v": self.add(record), "t": self.tree(records[middle + 1 :])}
        return self.add({"l": self.tree(records[:middle]), "e": [entry]})

    def car(self, root):
        commit = self.add({"did": DID, "version": 3, "data": root or self.add({"l": None, "e": []})})
        header = libipld.encode_dag_cbor({"roots": [commit], "version": 1})
        return b"".join(map(_with_length, [header, *(cid + data for cid, data in self.blocks.items())]))


def car(records, stale=()):
    repository = Repository()
    repository.tree(sorted(dict(stale).items()))
    return repository.car(repository.tree(sorted(records.items())))


def _with_length(data):
    length, prefix = len(data), b""
    while length >= 0x80:
        prefix += bytes([length & 0x7F | 0x80])
        length >>= 7
    return prefix + bytes([length]) + data
