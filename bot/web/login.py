"""Who may come in, and the proof that a form came from this page."""

import hmac
import secrets
from datetime import timedelta

from flask import Blueprint, Flask, abort, current_app, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

LOGIN_LASTS = timedelta(days=30)
# All else needs a login, addresses that do not exist included.
_OPEN = {"monitoring.healthz", "login.log_in", "static"}
_CHALLENGE = {"WWW-Authenticate": "Bearer"}

pages = Blueprint("login", __name__)


def install(site: Flask, secret: str) -> None:
    site.config.update(
        PAGE_SECRET=secret,
        SECRET_KEY=_derive(secret, "cookie key"),
        # Browsers share cookies between all ports of a host, where a second Mynah may be listening.
        SESSION_COOKIE_NAME=f"mynah-{_derive(secret, 'cookie name')[:8]}",
        SESSION_COOKIE_HTTPONLY=True,
        # "Strict" would lose the login when the link is clicked in another site, such as a web terminal.
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=LOGIN_LASTS,
    )
    site.before_request(_guard)
    site.register_blueprint(pages)


@pages.route("/login", methods=["GET", "POST"])
def log_in() -> ResponseReturnValue:
    """Any secret, right or wrong, is answered with a redirect, which takes it out of the address bar."""
    offered = request.values.get("secret")
    if offered is None:
        return redirect(url_for("bots.index"), 303) if "csrf" in session else _ask_for_login()
    # The form takes the whole link too.
    if not _is_secret(offered.rpartition("?secret=")[2].strip()):
        return redirect(url_for(".log_in", wrong=1), 303)
    session.permanent = True
    # Kept if there is one, so that opening the link again spoils no form in another tab.
    session.setdefault("csrf", secrets.token_urlsafe(24))
    return redirect(url_for("bots.index"), 303)


@pages.post("/logout")
def log_out() -> ResponseReturnValue:
    session.clear()
    return redirect(url_for(".log_in"), 303)


def _guard() -> ResponseReturnValue | None:
    if request.endpoint in _OPEN:
        return None
    if request.endpoint == "monitoring.metrics" and _has_bearer_token():
        return None
    if "csrf" not in session:
        return _ask_for_login()
    if request.method not in ("GET", "HEAD") and not _same(request.form.get("csrf", ""), session["csrf"]):
        abort(403, "Nothing was changed. Go back, reload the page, and try again.")
    return None


def _ask_for_login() -> ResponseReturnValue:
    return render_template("login.html", is_wrong="wrong" in request.args), 401, _CHALLENGE


def _has_bearer_token() -> bool:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return scheme.lower() == "bearer" and _is_secret(token.strip())


def _is_secret(offered: str) -> bool:
    return _same(offered, current_app.config["PAGE_SECRET"])


def _same(offered: str, expected: str) -> bool:
    return hmac.compare_digest(offered.encode(), expected.encode())


def _derive(secret: str, purpose: str) -> str:
    return hmac.new(secret.encode(), purpose.encode(), "sha256").hexdigest()
