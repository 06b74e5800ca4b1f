"""A network is one module, its settings and one line of registration, as docs/architecture.md says."""

import shutil
from collections import defaultdict
from pathlib import Path
from subprocess import PIPE

import bot
from tests import corpus
from tests.deployment import PATIENCE, Deployment
from tests.fakes.server import FakeServer, Reply, route

TOKEN = "coo-coo-0123456789"
REGISTRATION = """
    "pigeon": NetworkFacts("Pigeon", {"pigeon_name": "Loft", "pigeon_token": "Ring number"}, "pigeon_url"),"""
SETTINGS = """
    pigeon_name: str = _setting("", own=True)
    pigeon_token: str = _setting("", values.token, own=True, secret=True)
    pigeon_url: str = _setting("{url}", values.server_url, own=True)"""
EXAMPLE = "\n#MYNAH_PIGEON_NAME=\n#MYNAH_PIGEON_TOKEN=\n#MYNAH_PIGEON_URL={url}"


class FakePigeon(FakeServer):
    def __init__(self):
        self.lofts = defaultdict(dict)
        super().__init__()

    @route(r"(GET|PUT) /lofts/(\w+)")
    def _loft(self, request, method, name):
        if method == "PUT" and request.headers["Authorization"] != TOKEN:
            return Reply({}, 401)
        self.lofts[name] |= request.data
        return self.lofts[name]


def add_pigeon(package, url):
    def insert(name, after, text):
        before = (package / name).read_text(encoding="utf-8")
        assert before.count(after) == 1
        (package / name).write_text(before.replace(after, after + text), encoding="utf-8")

    shutil.copy(Path(__file__).with_name("pigeon.py"), package / "platforms")
    insert("settings/schema.py", "    file: Path | None = None", SETTINGS.format(url=url))
    insert("settings/example.txt", "## Accounts", EXAMPLE.format(url=url))
    insert("settings/networks.py", '"x": _X,', REGISTRATION)


def test_a_fourth_network_goes_from_init_to_a_post(tmp_path):
    home = Deployment(tmp_path)
    # `python -m bot` prefers the package in its working directory.
    package = shutil.copytree(Path(bot.__file__).parent, tmp_path / "bot")

    def mynah(*arguments, answers=()):
        process = home.start(*arguments, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True)
        said = "".join(process.communicate("".join(f"{line}\n" for line in answers), timeout=PATIENCE))
        assert process.returncode == 0, said
        return said

    with FakePigeon() as server:
        server.lofts["alice"] = {str(number): text for number, text in enumerate(corpus.posts(40))}
        add_pigeon(package, server.url)

        login = ["echo", "", "wrong-token", "", "", TOKEN]
        said = mynah("init", "--ask", answers=["pigeon:Alice", "", *login, ""])
        assert all(part in said for part in ("pigeon:alice)", "Ring number", "Logged in to Pigeon as @echo"))
        assert TOKEN not in said
        assert "--pigeon-token" in mynah("init", "--help")
        assert "Pigeon login: @echo" in mynah("doctor")
        mynah("harvest")
        mynah("post")
        [text] = server.lofts["echo"].values()
        assert corpus.markers_in(text)
