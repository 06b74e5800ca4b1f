import logging
import socket
import threading

import pytest
import requests
from click.testing import CliRunner

from bot.app.access import page_url
from bot.cli import cli
from bot.web.server import serving
from tests.servers.local import free_port


def page_command(home):
    return CliRunner().invoke(cli, ["page"], env=home.environ)


def test_the_printed_link_opens_the_page_and_stays_out_of_the_log(home, caplog):
    caplog.set_level(logging.DEBUG, "mynah")
    port = free_port()
    home.add_bot(texts=[], web=f"127.0.0.1:{port}")
    printed = page_command(home)
    assert "mynah run" in printed.stderr
    with serving(home.fleet), requests.Session() as browser:
        response = browser.get(printed.stdout.strip(), timeout=30)
    assert (response.status_code, response.url) == (200, f"http://127.0.0.1:{port}/bots/wren/")
    assert f"The page is at http://127.0.0.1:{port}. Run `mynah page`" in caplog.text
    assert home.secret not in caplog.text
    for thread in threading.enumerate():
        if thread.name == "page":
            thread.join(30)
    socket.create_server(("127.0.0.1", port)).close()


def test_a_taken_port_costs_one_line(home, caplog):
    with socket.create_server(("127.0.0.1", 0)) as other:
        home.add_bot(texts=[], web=f"127.0.0.1:{other.getsockname()[1]}")
        with serving(home.fleet):
            [line] = caplog.messages
    assert "posting goes on" in line
    assert "MYNAH_WEB" in line


def test_the_page_can_be_turned_off(home, caplog):
    caplog.set_level(logging.DEBUG, "mynah")
    home.add_bot(texts=[], web="off")
    with serving(home.fleet):
        assert not caplog.messages
    printed = page_command(home)
    assert (printed.exit_code, printed.stdout) == (2, "")
    assert not (home.data_dir / "page-secret").exists()


@pytest.mark.parametrize(
    ("host", "url"),
    [("0.0.0.0", "http://127.0.0.1:80"), ("::", "http://[::1]:80"), ("localhost", "http://localhost:80")],
)
def test_the_link_names_an_address_that_a_browser_can_open(host, url):
    assert page_url((host, 80)) == url
