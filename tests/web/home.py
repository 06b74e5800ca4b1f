"""A folder of bots with real stores, and an owner who uses their page as a browser would."""

from itertools import product
from pathlib import Path

from flask.testing import FlaskClient
from jinja2 import FileSystemBytecodeCache
from selectolax.lexbor import LexborHTMLParser, LexborNode
from werkzeug.test import TestResponse

from bot.app import learning
from bot.app.access import page_secret
from bot.app.fleet import Fleet
from bot.app.wiring import Bot
from bot.web.site import create_site

_WHO = ("The heron", "My neighbour", "A tired baker", "Our postman", "That old goat", "The lodger")
_DID = ("sang loudly", "waited all day", "dropped a spoon", "fell asleep", "counted pigeons")
_WHERE = ("kettle", "garden", "harbour", "library", "bakery", "station")
_WHEN = ("before breakfast", "on Tuesday", "after dark", "without warning", "during lunch", "last winter")
# Few of the possible sentences, so that many are left for the bot to find.
TEXTS = [
    f"{who} {did} by the {_WHERE[(n + n // 6) % 6]} {_WHEN[(n * 5 + n // 5) % 6]}."
    for n, (who, did) in enumerate(product(_WHO, _DID))
]


class Home:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.data_dir = folder / "data"
        self.environ = {"MYNAH_CONFIG_DIR": str(folder / "config"), "MYNAH_DATA_DIR": str(self.data_dir)}
        (folder / "config").mkdir()
        self.data_dir.mkdir(mode=0o700)
        self.fleet = Fleet(self.environ)

    def configure(self, name: str, **settings: object) -> Path:
        file = self.folder / "config" / f"{name}.env"
        file.write_text("".join(f"MYNAH_{key.upper()}={value}\n" for key, value in settings.items()))
        return file

    def add_bot(self, name: str = "wren", texts: list[str] = TEXTS, **settings: object) -> Bot:
        self.configure(name, **settings)
        self.fleet.refresh()
        bot = self.fleet.open(name)
        if texts:
            file = self.folder / "posts.txt"
            file.write_text("\n".join(texts))
            learning.import_exports(bot, [file], learning.ImportOptions())
        return bot

    @property
    def secret(self) -> str:
        return page_secret(self.data_dir)

    def visitor(self) -> FlaskClient:
        site = create_site(self.fleet, self.data_dir)
        # Compiling the templates again would be most of each test's time.
        compiled = self.folder.parent / "templates"
        compiled.mkdir(exist_ok=True)
        site.jinja_env.bytecode_cache = FileSystemBytecodeCache(str(compiled))
        return site.test_client()


class Page:
    def __init__(self, client: FlaskClient, response: TestResponse) -> None:
        self.client = client
        self.response = response
        self.status = response.status_code
        self.path = response.request.path
        self.tree = LexborHTMLParser(response.text)

    @property
    def text(self) -> str:
        return " ".join(self.tree.body.text().split())

    def texts(self, selector: str) -> list[str]:
        return [node.text().strip() for node in self.tree.css(selector)]

    def open(self, url: str) -> "Page":
        return Page(self.client, self.client.get(url, follow_redirects=True))

    def follow(self, label: str, within: str = "body") -> "Page":
        return self.open(self._find(f"{within} a", label).attributes["href"])

    def form(self, label: str, within: str = "body") -> tuple[LexborNode, dict[str, list[str]]]:
        """The form of the button, and what pressing that button would send."""
        form = button = self._find(f"{within} button", label)
        while form.tag != "form":
            form = form.parent
        fields: dict[str, list[str]] = {}
        for field in [*form.css("input, textarea"), button]:
            if name := field.attributes.get("name"):
                value = field.text() if field.tag == "textarea" else field.attributes.get("value")
                fields.setdefault(name, []).append(value or "")
        return form, fields

    def press(self, label: str, within: str = "body", **typed: str) -> "Page":
        form, fields = self.form(label, within)
        url = form.attributes.get("action", self.path)
        if form.attributes.get("method") == "post":
            return Page(self.client, self.client.post(url, data=fields | typed, follow_redirects=True))
        return Page(self.client, self.client.get(url, query_string=fields | typed))

    def _find(self, selector: str, label: str) -> LexborNode:
        found = [node for node in self.tree.css(selector) if node.text().strip().startswith(label)]
        assert found, f"No {selector} says {label!r} in: {self.text}"
        return found[0]


def log_in(home: Home) -> Page:
    client = home.visitor()
    return Page(client, client.get(f"/login?secret={home.secret}", follow_redirects=True))
