"""Checks requests against an OpenAPI file."""

import json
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
