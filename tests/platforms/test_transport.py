import gzip
import socket
import ssl
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from bot.errors import Unavailable
from bot.platforms import transport
from bot.platforms.transport import ErrorReply, Session, may_refer
from tests.fakes.server import FakeServer, Reply, route

TOKEN = {"Authorization": "Bearer secret"}


class Echo(FakeServer):
    @route("(?:GET|POST) /.*")
    def _echo(self, request):
        return {"path": request.path, "token": request.headers.get("Authorization")}


@pytest.fixture
def server():
    with Echo() as fake:
        yield fake


@pytest.fixture
def other():
    with Echo() as fake:
        yield fake


def redirect(url):
    return Reply({}, 307, {"Location": url})


def serve_once(answer):
    """Hands the first connection to `answer`, and returns the port."""
    listener = socket.create_server(("127.0.0.1", 0))

    def serve():
        with listener, listener.accept()[0] as connection, suppress(OSError):
            answer(connection)

    threading.Thread(target=serve, daemon=True).start()
    return listener.getsockname()[1]


def test_trickling_headers_meet_the_deadline(monkeypatch):
    def trickle(connection):
        connection.sendall(b"HTTP/1.1 200 OK\r\nX-Slow: ")
        while True:
            connection.sendall(b"z")
            time.sleep(0.01)

    monkeypatch.setattr(transport, "DEADLINE", 0.1)
    with pytest.raises(Unavailable, match="did not answer"):
        Session().get(f"http://127.0.0.1:{serve_once(trickle)}")


def test_the_size_cap_counts_unpacked_bytes(server, monkeypatch):
    monkeypatch.setattr(transport, "MAX_BODY", 10_000)
    server.fail_next(Reply(gzip.compress(b" " * 10**6), 200, {"Content-Encoding": "gzip"}))
    with pytest.raises(Unavailable, match="more than"):
        Session().get(server.url)


def test_a_read_follows_a_redirect_on_the_same_server(server):
    server.fail_next(redirect("/moved"))
    assert Session().get(f"{server.url}/a", headers=TOKEN).json() == {
        "path": "/moved",
        "token": "Bearer secret",
    }


def test_a_write_is_never_sent_twice_by_a_redirect(server):
    server.fail_next(redirect("/moved"))
    with pytest.raises(ErrorReply):
        Session().post(f"{server.url}/a")
    assert server.request_count == 1


def test_a_redirect_loop_ends(server):
    server.fail_next(redirect("/again"), times=20)
    with pytest.raises(Unavailable):
        Session().get(server.url)


@pytest.mark.parametrize(
    ("path", "headers"), [("/api", {}), ("/api", TOKEN), ("/.well-known/webfinger", TOKEN)]
)
def test_only_anonymous_discovery_is_redirected_to_another_server(server, other, path, headers):
    server.fail_next(redirect(f"{other.url}/there"), times=2)
    with pytest.raises(ErrorReply):
        Session().get(server.url + path, headers=headers)
    assert other.request_count == 0
    assert Session().get(f"{server.url}/.well-known/webfinger").json()["path"] == "/there"


def test_a_server_on_the_internet_may_refer_only_to_https_on_the_internet():
    assert may_refer("https://a.example", "https://b.example")
    assert not may_refer("https://a.example", "http://b.example")
    assert not may_refer("https://a.example", "https://127.0.0.1:8080")


def test_plain_http_is_only_for_this_machine(server, monkeypatch):
    monkeypatch.setattr(transport, "is_loopback", lambda host: False)
    with pytest.raises(Unavailable, match="plain HTTP"):
        Session().get(server.url, headers=TOKEN)
    assert server.request_count == 0


def test_a_local_request_skips_the_proxy_and_netrc(server, other, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login someone password else\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("http_proxy", other.url)
    monkeypatch.setenv("no_proxy", "elsewhere.invalid")
    assert Session().get(f"{server.url}/a").json()["token"] is None
    assert other.request_count == 0


def self_signed(file, address):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.now(UTC), timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(certificate.public_bytes(pem) + secret)


@pytest.mark.parametrize(
    ("issued_to", "is_trusted", "works"),
    [("127.0.0.1", True, True), ("127.0.0.1", False, False), ("127.0.0.9", True, False)],
)
def test_tls_checks_the_issuer_and_the_name(tmp_path, monkeypatch, issued_to, is_trusted, works):
    self_signed(file := tmp_path / "server.pem", issued_to)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    if is_trusted:
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(file))

    def answer(connection):
        with context.wrap_socket(connection, server_side=True) as secure:
            secure.recv(4096)
            secure.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")

    url = f"https://127.0.0.1:{serve_once(answer)}"
    if works:
        assert Session().get(url).json() == {}
    else:
        with pytest.raises(Unavailable, match="certificate"):
            Session().get(url)
