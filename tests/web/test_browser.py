"""Real Chromium against a real `mynah run`, which posts to a fake Mastodon."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from typing import NamedTuple

import pytest

from bot.app import posting, tracing
from bot.app.wiring import Bot
from tests.servers.local import free_port, program, running

pytestmark = pytest.mark.browser

MYNAH = [sys.executable, "-m", "bot"]
PATIENCE_MS = 60_000
PATHS = ("", "posts", "drafts", "playground", "chat", "chain?words=by+the", "words", "posts/1/take-down")


class Service(NamedTuple):
    bot: Bot
    url: str
    link: str


@pytest.fixture(scope="module")
def browser():
    # Imported here, since the default suite runs without it.
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = program("chromium", fix="install Debian's package chromium")
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE_MS)
    return expect


@contextmanager
def mynah_run(home, is_ready):
    environ = {key: value for key, value in os.environ.items() if not key.startswith("MYNAH_")} | home.environ
    log = home.folder / "log"
    with running([*MYNAH, "run"], log, lambda: is_ready(log.read_text()), env=environ):
        yield subprocess.run([*MYNAH, "page"], env=environ, capture_output=True, text=True, check=True).stdout
    assert "Traceback" not in log.read_text()
    assert home.secret not in log.read_text()


@pytest.fixture
def service(home, mastodon):
    """Its first post is out, so the schedule adds none while a test runs."""
    port = free_port()
    bot = home.add_bot(targets="mastodon", web=f"127.0.0.1:{port}", **mastodon.settings)
    with mynah_run(home, lambda log: "Sent post 1" in log) as link:
        yield Service(bot, f"http://127.0.0.1:{port}/bots/wren/", link.strip())


@pytest.fixture
def visit(browser, service):
    """Opens the login link in a fresh profile. Any breach of the content security policy fails the test."""
    contexts, complaints = [], []

    def open_link(**options):
        contexts.append(context := browser.new_context(**options))
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("console", lambda line: complaints.append(line.text))
        page.goto(service.link)
        return page

    yield open_link
    for context in contexts:
        context.close()
    assert not [line for line in complaints if "Content Security Policy" in line]


def test_the_secret_reaches_no_address_bar_referer_or_script(service, visit, home):
    page = visit()
    requests = []
    page.on("request", lambda request: requests.append(request))
    page.goto(service.link)
    assert page.url == service.url
    assert page.evaluate("[document.cookie, document.referrer]") == ["", ""]
    assert len(requests) > 3
    # The first visit's last request may still come before the link's.
    [opening] = [request for request in requests if request.url == service.link]
    requests.remove(opening)
    for request in requests:
        assert home.secret not in f"{request.url} {request.headers}"
        assert request.url.startswith(service.url.removesuffix("bots/wren/"))


def test_an_owners_round_works_without_javascript(service, visit, mastodon, expect):
    page = visit(java_script_enabled=False)
    page.get_by_role("link", name="Drafts").click()
    page.get_by_role("button", name="Write 3 more").click()
    draft = page.locator("#draft-3")
    draft.get_by_text("Edit…").click()
    draft.get_by_label("Text").fill("Seventeen otters have opinions about marmalade.")
    draft.get_by_role("button", name="Save and approve").click()
    expect(draft.locator(".badge")).to_have_text("Approved")

    page.get_by_role("link", name="Overview").click()
    page.get_by_role("button", name="Post now").click()
    expect(page.get_by_role("status")).to_have_text("Posted.")
    assert "Seventeen otters" in mastodon.published()[-1].text

    page.get_by_text("Never say a word…").click()
    page.get_by_label("Word or phrase").fill("otters")
    page.get_by_role("button", name="Never say this").click()
    expect(page.get_by_role("status")).to_contain_text("never say “otters”")
    page.get_by_role("link", name="Take down…").click()
    page.get_by_role("button", name="Take it down").click()
    expect(page.get_by_text("Taken down from Mastodon")).to_be_visible()
    assert len(mastodon.published()) == 1
    page.get_by_role("link", name="Forget original 1").click()
    page.get_by_role("button", name="Forget it").click()
    expect(page.get_by_text("The text was erased")).to_be_visible()


def test_a_double_click_posts_once(service, visit, mastodon, expect):
    page = visit()
    button = page.get_by_role("button", name="Post now").bounding_box()
    # The page waits for this lock, so both clicks land before the first is answered.
    with service.bot.store.lock("outbox"):
        for _ in range(2):
            with page.expect_request("**/post"):
                page.mouse.click(button["x"] + 10, button["y"] + 10)
    expect(page.get_by_role("status")).to_have_text("Posted.")
    assert len(mastodon.published()) == len(tracing.recent(service.bot, 5)) == 2


def tab_to(page, target):
    """Presses Tab until the target has the focus. Every stop on the way must show that it has it."""
    shows_focus = """() => {
        const focused = document.activeElement, box = focused.querySelector(":scope > rect");
        return box ? getComputedStyle(box).strokeWidth == "3px"
                   : getComputedStyle(focused).outlineStyle == "solid";
    }"""
    page.wait_for_load_state()
    for _ in range(60):
        page.keyboard.press("Tab")
        assert page.evaluate(shows_focus), page.evaluate("document.activeElement.outerHTML")
        if target.evaluate("element => element == document.activeElement"):
            return
    pytest.fail(f"The keyboard does not reach {target}")


def test_the_keyboard_alone_pauses_walks_the_graph_and_chats(service, visit, expect):
    page = visit()
    tab_to(page, page.get_by_role("button", name="Pause"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()

    page.goto(f"{service.url}chain")
    tab_to(page, page.locator(".graph.wide a", has_text="neighbour"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="After “My neighbour”")).to_be_visible()

    page.goto(f"{service.url}chat")
    tab_to(page, page.get_by_label("Message"))
    page.keyboard.type("any news of the library?\n")
    expect(page.locator(".written")).to_contain_text("library")
    expect(page.get_by_label("Message")).to_be_focused()


def test_every_page_fits_a_phone_and_follows_its_colour_scheme(service, visit):
    posting.write_drafts(service.bot, 1)
    posting.set_banned(service.bot, "w" * 200, True)
    brightness = "getComputedStyle(document.body).backgroundColor.match(/\\d+/g).map(Number)[0]"
    for scheme in ("light", "dark"):
        page = visit(viewport={"width": 320, "height": 640}, color_scheme=scheme)
        for path in PATHS:
            assert page.goto(service.url + path).ok
            assert page.evaluate("document.documentElement.scrollWidth") <= 320, path
            assert (page.evaluate(brightness) > 128) == (scheme == "light"), path


def test_the_service_posts_although_its_port_is_taken(home, mastodon):
    with socket.create_server(("127.0.0.1", 0)) as other:
        home.add_bot(targets="mastodon", web=f"127.0.0.1:{other.getsockname()[1]}", **mastodon.settings)
        with mynah_run(home, lambda log: "Sent post 1" in log):
            assert len(mastodon.published()) == 1
    assert (home.folder / "log").read_text().count("posting goes on") == 1
