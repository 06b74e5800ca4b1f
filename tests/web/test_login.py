import re
import stat

import pytest

from bot.app import health, posting
from bot.app.logs import safe
from bot.web.site import MAX_REQUEST_BYTES
from tests.web.home import Home, Page, log_in


def addresses(client, method):
    rules = [rule.rule for rule in client.application.url_map.iter_rules() if method in rule.methods]
    return {re.sub(r"<int.*?number>", "1", rule).replace("<name>", "wren") for rule in rules}


def test_only_the_health_check_and_the_login_page_are_open(home):
    home.add_bot()
    health.beat(home.data_dir, "")
    client = home.visitor()
    for method in ("GET", "POST"):
        for url in addresses(client, method) - {"/healthz", "/static/<path:filename>"} | {"/nowhere"}:
            response = client.open(url, method=method)
            assert response.status_code == 401, url
            assert "wren" not in response.text
            assert home.secret not in response.text
    assert client.get("/healthz").text == "ok\n"


def test_the_link_logs_in_and_its_secret_goes_no_further(home):
    home.add_bot()
    client = home.visitor()
    response = client.get(f"/login?secret={home.secret}")
    assert (response.status_code, response.location) == (303, "/")
    assert home.secret not in f"{response.headers}{response.text}"
    assert response.headers["Referrer-Policy"] == "no-referrer"
    assert "HttpOnly" in response.headers["Set-Cookie"]
    assert "SameSite=Lax" in response.headers["Set-Cookie"]
    assert client.get("/bots/wren/").status_code == 200
    assert safe(f"it is {home.secret}") == "it is [secret]"
    assert stat.S_IMODE((home.data_dir / "page-secret").stat().st_mode) == 0o600


def test_a_wrong_secret_also_leaves_the_address_bar(home):
    client = home.visitor()
    for wrong in ("", "guess", "é", home.secret[:-1]):
        response = client.get("/login", query_string={"secret": wrong}, follow_redirects=True)
        assert (response.status_code, response.request.full_path) == (401, "/login?wrong=1")
        assert "That secret is wrong" in response.text


def test_the_form_takes_the_whole_link_and_logging_out_ends_the_login(home):
    home.add_bot()
    client = home.visitor()
    page = Page(client, client.get("/")).press(
        "Log in", secret=f"http://127.0.0.1/login?secret={home.secret}"
    )
    assert page.path == "/bots/wren/"
    assert page.press("Log out").open("/bots/wren/").status == 401


def test_a_login_outlives_a_restart_but_not_a_new_secret(home):
    home.add_bot()
    first = log_in(home).client
    name = first.application.config["SESSION_COOKIE_NAME"]

    def status_after_restart():
        client = home.visitor()
        client.set_cookie(client.application.config["SESSION_COOKIE_NAME"], first.get_cookie(name).value)
        return client.get("/bots/wren/").status_code

    assert status_after_restart() == 200
    (home.data_dir / "page-secret").unlink()
    assert status_after_restart() == 401


def test_two_installations_on_one_host_use_different_cookies(home, tmp_path_factory):
    homes = home, Home(tmp_path_factory.mktemp("other"))
    assert len({each.visitor().application.config["SESSION_COOKIE_NAME"] for each in homes}) == 2


def test_an_emptied_secret_file_is_replaced(home):
    (home.data_dir / "page-secret").write_text("\n")
    assert len(home.secret) >= 32
    assert home.visitor().get("/metrics", headers={"Authorization": "Bearer "}).status_code == 401


def test_every_change_needs_the_token_of_this_login(home):
    bot = home.add_bot()
    client = log_in(home).client
    _, of_another_login = log_in(home).form("Pause")
    for url in addresses(client, "POST") - {"/login"}:
        for form in ({}, {"csrf": "é"}, of_another_login):
            assert client.post(url, data=form).status_code == 403, url
    assert not posting.reason_to_hold(bot)


def test_the_bearer_token_opens_the_metrics_alone(home):
    home.add_bot()
    client, bearer = home.visitor(), {"Authorization": f"Bearer {home.secret}"}
    assert client.get("/metrics", headers=bearer).status_code == 200
    assert client.get("/metrics", headers={"Authorization": "Bearer guess"}).status_code == 401
    assert client.get("/bots/wren/", headers=bearer).status_code == 401


def test_no_page_needs_more_than_the_policy_allows(home):
    bot = home.add_bot()
    posting.post_now(bot)
    posting.write_drafts(bot, 1)
    start = log_in(home)
    for url in addresses(start.client, "GET") - {"/static/<path:filename>", "/healthz", "/metrics"}:
        page = start.open(url)
        assert page.status == 200, url
        assert not page.tree.css("script, style, [style], [src*='//'], link[href*='//']"), url
        policy = page.response.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        assert page.response.headers["Cache-Control"] == "no-store"


def test_bad_requests_get_a_page_that_says_so(home):
    home.add_bot()
    start = log_in(home)
    for url, status in {
        "playground?order=6": 400,
        "playground?order=²": 400,
        "playground?style=loud": 400,
        f"playground?about={'a' * 501}": 400,
        "chain?order=-1": 400,
        f"posts?before={10**19}": 400,
        f"posts/{10**30}": 404,
        f"posts/{'9' * 5000}": 404,
        "posts/7": 404,
        "originals/9999/forget": 404,
        "pause": 405,
    }.items():
        page = start.open(f"/bots/wren/{url}")
        assert (page.status, "Back to the start" in page.text) == (status, True), url[:40]
    assert start.open("/bots/nobody/").status == 404
    assert start.press("Pause", padding="a" * MAX_REQUEST_BYTES).status == 413


@pytest.mark.parametrize("back", ["https://example.org/", "//example.org/bots/wren/", "/bots/wren/\r\nX: y"])
def test_a_form_returns_only_to_the_bots_own_pages(home, back):
    home.add_bot()
    page = log_in(home)
    _, fields = page.form("Pause")
    assert page.client.post("/bots/wren/pause", data=fields | {"back": back}).location == "/bots/wren/"


def test_an_unexpected_error_shows_no_details(home, monkeypatch):
    home.add_bot()
    page = log_in(home)
    monkeypatch.setattr(posting, "set_paused", lambda *_: 1 / 0)
    page = page.press("Pause")
    assert page.status == 500
    assert "fault in Mynah" in page.text
    assert "division" not in page.text
