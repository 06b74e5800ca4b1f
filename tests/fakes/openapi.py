"""Checks requests against an OpenAPI file."""

import json
import re
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path

from openapi_core import Config, OpenAPI
from openapi_core.testing import MockRequest

from tests.fakes.server import Request


@cache
def request_check(file: Path) -> Callable[[Request], None]:
    """The check raises for an unknown path or query parameter, and for a value outside its schema."""
    document = json.loads(file.read_text(encoding="utf-8"))
    api = OpenAPI.from_dict(document, config=Config(spec_validator_cls=None))
    server = document["servers"][0]["url"]

    def check(request: Request) -> None:
        query = {name: values[0] for name, values in request.query.items()}
        mock = MockRequest(
            server,
            request.method,
            request.path,
            args=query,
            headers={"Authorization": request.headers.get("Authorization", "")},
            data=request.body,
            content_type=request.headers.get("Content-Type", ""),
        )
        # It does not know OAuth 1.0a, whose signature the fake checks itself.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            result = api.unmarshal_request(mock)
        result.raise_for_errors()
        unknown = set(query) - set(result.parameters.query)
        assert not unknown, f"{request} has no parameter {unknown}"

    return check


@cache
def mastodon_check(file: Path) -> Callable[[Request], list[str]]:
    """The check raises for an unknown path or field, and returns the scopes of which a token needs one.

    It goes by names alone, since Mastodon's file describes as JSON what the server also takes as a form.
    """
    document = json.loads(file.read_text(encoding="utf-8"))

    def fields(schema: dict) -> set[str]:
        if "$ref" in schema:
            return fields(document["components"]["schemas"][schema["$ref"].rpartition("/")[2]])
        parts = [*schema.get("oneOf", []), *schema.get("allOf", [])]
        return set(schema.get("properties", ())).union(*map(fields, parts))

    def check(request: Request) -> list[str]:
        if request.path == "/.well-known/webfinger":
            return []
        paths = [
            path for path in document["paths"] if re.fullmatch(re.sub("{.*?}", "[^/]+", path), request.path)
        ]
        assert paths, f"there is no {request.path}"
        operation = document["paths"][min(paths, key=lambda path: path.count("{"))][request.method.lower()]
        known = {parameter["name"] for parameter in operation.get("parameters", [])}
        for content in operation.get("requestBody", {}).get("content", {}).values():
            known |= fields(content["schema"])
        unknown = {name.removesuffix("[]") for name in [*request.query, *request.data]} - known
        assert not unknown, f"{request} has no parameter {unknown}"
        return [scope for way in operation.get("security", []) for scope in way.get("OAuth2", [])]

    return check
