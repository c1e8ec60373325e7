"""The OpenAPI document: FastAPI's account of the routes, completed from their declarations."""

import json
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter

from fastapi.openapi.utils import get_openapi
from pydantic.json_schema import models_json_schema

from app.core import errors
from app.core.types import MAX_I64, MAX_U64
from app.core.version import VERSION
from app.web.openapi_names import SCHEMAS, Node, name_schemas
from app.web.responses import JSON_LINES, JsonLines
from app.web.routing import Route
from app.web.schemas import CONTRACT_VERSION, VERSION_SCHEMA, ErrorResponse

_DESCRIPTION = """\
The system of record for what a company's AI agents learn.

The company is always that of the credential: only a login or the operator names one. Every JSON
body holds `contract_version: 1`, unknown fields are refused, and every error comes in one envelope.
Lengths are counted in UTF-8 bytes, and integers may need all 64 bits."""
_VERSION_PARAMETER = {
    "name": "contract_version",
    "in": "query",
    "required": False,
    "schema": VERSION_SCHEMA,
}


def build_document(routes: Sequence[Route]) -> Node:
    document = get_openapi(
        title="Learning Ledger",
        version=VERSION,
        openapi_version="3.1.0",
        description=_DESCRIPTION,
        routes=routes,
        servers=[{"url": "."}],  # Relative, so that it holds behind a path prefix.
    )
    for route in routes:
        _complete(document["paths"][route.path_format][route.method.lower()], route)

    _, error_schemas = models_json_schema(
        [(ErrorResponse, "serialization")], ref_template=SCHEMAS + "{model}"
    )
    schemas = document["components"]["schemas"] | error_schemas["$defs"]
    for of_status_422 in ("HTTPValidationError", "ValidationError"):
        schemas.pop(of_status_422, None)
    document["components"] = {
        "schemas": schemas,
        "securitySchemes": {
            "bearer": {
                "type": "http",
                "scheme": "bearer",
                "description": "A key's secret (`llk1_…`), a login's token, or the operator's.",
            }
        },
    }
    _tidy(document)
    name_schemas(document)
    for schema in document["components"]["schemas"].values():
        _describe_defaults(schema)
    return document


def _complete(operation: Node, route: Route) -> None:
    declared = route.declared
    operation["security"] = [] if declared.permission.public else [{"bearer": []}]
    if route.method == "GET" and route.query_model is None:
        operation["parameters"] = [*operation.get("parameters", ()), _VERSION_PARAMETER]
    if declared.example is not None:
        example = {"contract_version": CONTRACT_VERSION, **declared.example}
        operation["requestBody"]["content"]["application/json"]["example"] = example

    success = operation["responses"][str(declared.status)]
    success["description"] = "Success"
    if route.returns is JsonLines:
        # The body is not one JSON value, and a generated client must not parse it as one.
        line = success["content"]["application/json"]["schema"]
        success["description"] = "JSON Lines. `x-item-schema` is the schema of each line."
        success["content"] = {JSON_LINES: {"schema": {"type": "string"}, "x-item-schema": line}}
    status = attrgetter("status")
    operation["responses"] = {str(declared.status): success} | {
        str(code): _error_response(list(refusals))
        for code, refusals in groupby(sorted(_refusals(route), key=status), status)
    }


def _refusals(route: Route) -> Iterable[type[errors.ApiError]]:
    permission = route.declared.permission
    refusals: list[type[errors.ApiError]]
    refusals = [errors.InvalidRequest, errors.UnsupportedContractVersion, errors.InternalError]
    if not permission.public:
        refusals += [errors.Unauthorized, errors.StorageInconsistency, errors.StorageUnavailable]
    if permission.operator:
        refusals.append(errors.RouteNotFound)
    elif not permission.public:
        refusals += [errors.CompanySuspended, errors.RateLimited]
    if permission.company_wide or permission.scoped or permission.by_request:
        refusals.append(errors.Forbidden)
    if route.body_model is not None:
        refusals.append(errors.BodyTooLarge)
    if route.declared.retrieval:
        refusals.append(errors.RetrievalBusy)
    return dict.fromkeys([*refusals, *route.declared.refusals])


def _error_response(refusals: Sequence[type[errors.ApiError]]) -> Node:
    return {
        "description": " ".join(f"`{each.code}`: {each.__doc__}" for each in refusals),
        "content": {"application/json": {"schema": {"$ref": SCHEMAS + "ErrorResponse"}}},
        "x-error-codes": [each.code for each in refusals],
    }


def _describe_defaults(schema: Node) -> None:
    """Some generators, such as openapi-typescript, require every member that has a `default`."""
    for name, member in schema.get("properties", {}).items():
        if "default" in member and name not in schema.get("required", ()):
            member["x-default"] = default = member.pop("default")
            told = f"{member.get('description', '')} The default is `{json.dumps(default)}`."
            member["description"] = told.strip()


def _tidy(node: object) -> None:
    """Restores the integer bounds that FastAPI made floats, and drops titles that repeat a name."""
    if isinstance(node, list):
        for item in node:
            _tidy(item)
    elif isinstance(node, dict):
        if node.get("type") == "integer":
            for keyword in node.keys() & {"minimum", "maximum"}:
                bound = int(node[keyword])
                node[keyword] = {MAX_U64 + 1: MAX_U64, MAX_I64 + 1: MAX_I64}.get(bound, bound)
        for field in node.get("properties", {}).values():
            field.pop("title", None)
        for name, child in node.items():
            if name != "example":
                _tidy(child)
