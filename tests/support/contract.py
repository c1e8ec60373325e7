"""Holds every response that a test receives against the OpenAPI document."""

import json
from functools import cache

import jsonschema_rs

from app.web.openapi import build_document
from app.web.responses import JSON_LINES
from app.wiring import ROUTES


@cache
def document():
    return build_document(ROUTES)


@cache
def _validator(schema_json):
    return jsonschema_rs.Draft202012Validator(
        json.loads(schema_json) | {"components": document()["components"]}
    )


def validate(value, schema):
    _validator(json.dumps(schema)).validate(value)


async def check_response(response):
    assert response.headers["cache-control"] == "no-store"
    assert response.headers["x-content-type-options"] == "nosniff"
    assert response.headers["x-request-id"]
    assert (response.status_code == 401) == ("www-authenticate" in response.headers)
    assert (response.status_code in (429, 503)) == ("retry-after" in response.headers)

    method, path = response.request.method, response.request.url.path
    route = next((r for r in ROUTES if r.method == method and r.path_regex.match(path)), None)
    if route is None:
        return
    described = document()["paths"][route.path_format][method.lower()]["responses"]
    assert str(response.status_code) in described, f"{route.name} lacks {response.status_code}"
    declared = described[str(response.status_code)]
    media_type = response.headers["content-type"].partition(";")[0]
    schema = declared["content"][media_type][
        "x-item-schema" if media_type == JSON_LINES else "schema"
    ]
    await response.aread()
    for text in response.content.splitlines() if media_type == JSON_LINES else [response.content]:
        body = json.loads(text)
        if media_type != JSON_LINES or "error" not in body:
            validate(body, schema)
    if response.is_error:
        assert body["error"]["code"] in declared["x-error-codes"], f"{route.name}: {body}"
