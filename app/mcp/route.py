"""`/mcp`: the checks that come before the protocol. The SDK is imported by the first to pass."""

import asyncio
from importlib import import_module
from importlib.util import find_spec

from pydantic import ValidationError
from starlette.responses import Response
from starlette.routing import Route as PlainRoute
from starlette.types import Receive, Scope, Send

from app.core.bounds import explain
from app.core.errors import ApiError, Forbidden, InvalidRequest, MethodNotAllowed, RouteNotFound
from app.core.types import Model, Name
from app.web.authentication import admit, bearer_token
from app.web.errors import ErrorReply, as_api_error
from app.web.parsing import parse_query, read_json
from app.web.routing import MAX_BODY_BYTES, Call

_INVALID_REQUEST, _INTERNAL_ERROR = -32600, -32603


class _Place(Model):
    project: Name
    agent: Name


class _Refusal(ErrorReply):
    """As a JSON-RPC error, the only sort whose message an MCP client shows."""

    @staticmethod
    def content_of(error: ApiError) -> object:
        number = _INVALID_REQUEST if error.status < 500 else _INTERNAL_ERROR
        detail = {"code": number, "message": error.message, "data": {"code": error.code}}
        return {"jsonrpc": "2.0", "id": None, "error": detail}


class _Endpoint:
    def __init__(self) -> None:
        self._imported = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = Call(scope, receive)
        try:
            _require_post(call)
            _require_known_origin(call)
            token = bearer_token(scope)
            await admit(scope)
            place = _read_place(call)
            timeout = call.service.settings.body_timeout_millis / 1000
            message = await read_json(call, MAX_BODY_BYTES, timeout)
            await self._import_sdk()
        except Exception as failure:
            await _refusal(as_api_error(failure))(scope, receive, send)
            return

        from app.mcp.http import answer

        await answer(call, send, message, token, place.project, place.agent)

    async def _import_sdk(self) -> None:
        if self._imported:
            return
        if find_spec("mcp") is None:
            raise RouteNotFound(
                "this service was installed without the extra `mcp`; in the project's folder, "
                "run `scripts/setup mcp` or `pip install '.[mcp]'`, and start it again"
            )
        # It takes about a second, in which other requests must go on.
        await asyncio.to_thread(import_module, "app.mcp.http")
        self._imported = True


def mcp_route() -> PlainRoute:
    return PlainRoute("/mcp", _Endpoint())


def _require_post(call: Call) -> None:
    if call.method != "POST":
        raise MethodNotAllowed(
            "this route takes only POST: it speaks Streamable HTTP, with no event stream"
        )


def _require_known_origin(call: Call) -> None:
    """The protocol demands this of every server."""
    allowed = call.service.settings.cors_origins
    if "*" not in allowed and not set(call.headers.getlist("origin")).issubset(allowed):
        raise Forbidden("Origin: is not among those in LEDGER_CORS_ORIGINS")


def _read_place(call: Call) -> _Place:
    try:
        return _Place.model_validate(parse_query(call.scope["query_string"], ()))
    except ValidationError as failure:
        raise InvalidRequest(f"{explain(failure)}; the address is /mcp?project=P&agent=A") from None


def _refusal(error: ApiError) -> Response:
    response = _Refusal(error)
    if isinstance(error, MethodNotAllowed):
        response.headers["Allow"] = "POST"
    return response
