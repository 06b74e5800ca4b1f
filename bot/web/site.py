"""Puts the page together: its parts, its headers, and what is shown when something goes wrong."""

from pathlib import Path

from flask import Flask, Response, render_template, request
from flask.logging import default_handler
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException

from bot.app.access import page_secret
from bot.app.fleet import Fleet
from bot.errors import MynahError
from bot.web import (
    bots,
    current,
    drafts,
    explorer,
    forms,
    login,
    monitoring,
    overview,
    playground,
    posts,
    wording,
)

# The longest edit of a draft, in characters that take twelve bytes each in a form.
MAX_REQUEST_BYTES = 200_000

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self';"
        " base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_TITLES = {
    400: "That request makes no sense",
    403: "That form is out of date",
    404: "Nothing perches here",
    405: "That needs a button",
    413: "That is too much",
    500: "Something went wrong",
}
_EXPLANATIONS = {
    404: "There is no such page. The bot or the post may be gone.",
    405: "This address does not work that way. Go back, and use the page's own buttons.",
    413: "The form was larger than any that this page takes. Nothing was changed.",
    500: "This is a fault in Mynah. The service's log has the details.",
}


def create_site(fleet: Fleet, data_dir: Path) -> Flask:
    site = Flask(__name__)
    site.logger.removeHandler(default_handler)
    site.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES, MAX_FORM_PARTS=100)
    site.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    login.install(site, page_secret(data_dir))
    current.install(site, fleet, data_dir)
    forms.install(site)
    wording.install(site)
    for part in (bots, monitoring):
        site.register_blueprint(part.pages)
    for part in (overview, posts, drafts, playground, explorer):
        site.register_blueprint(part.pages, url_prefix="/bots/<name>")
    site.after_request(_add_headers)
    site.register_error_handler(HTTPException, _show_http_error)
    site.register_error_handler(MynahError, _show_expected_error)
    return site


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if request.endpoint != "static":
        # Forgotten text must not live on in the browser's cache.
        response.headers["Cache-Control"] = "no-store"
    return response


def _show_http_error(error: HTTPException) -> ResponseReturnValue:
    code = error.code or 500
    page = render_template(
        "error.html", title=_TITLES.get(code, error.name), message=_EXPLANATIONS.get(code, error.description)
    )
    return page, code, error.get_headers()


def _show_expected_error(error: MynahError) -> ResponseReturnValue:
    return render_template("error.html", title="That does not work just now", message=str(error)), 503
