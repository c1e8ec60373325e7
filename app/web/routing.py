"""Routes that declare their permission, and run the checks of every request in one order."""

import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypedDict, TypeVar, Unpack, get_args, get_origin

from fastapi import params
from fastapi.routing import APIRoute
from pydantic import ValidationError, create_model
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from app.core.bounds import explain
from app.core.digest import encode
from app.core.errors import ApiError, InvalidRequest, UnsupportedContractVersion
from app.core.types import Generated, Model
from app.web.authentication import Authentication, OperatorAuthentication
from app.web.caller import Caller
from app.web.parsing import parse_query, read_json, require_utf8_path
from app.web.permissions import Permission
from app.web.schemas import CONTRACT_VERSION, ApiQuery, ApiRequest, ScopedRequest
from app.web.service import Service

Endpoint = Callable[..., Awaitable[Model | Response]]
E = TypeVar("E", bound=Endpoint)
M = TypeVar("M", bound=Model)

MAX_BODY_BYTES = 65_536


class _AnyText(PathConvertor):
    """`{id:text}` matches the rest of a path, slashes and line breaks included."""

    regex = r"[\s\S]*"


register_url_convertor("text", _AnyText())


class Call(Request):
    """What every endpoint is given as `call`."""

    @property
    def service(self) -> Service:
        service: Service = self.app.state.service
        return service

    @property
    def caller(self) -> Caller:
        caller: Caller = self.scope["caller"]
        return caller


@dataclass(frozen=True, kw_only=True)
class Declaration:
    permission: Permission
    example: Mapping[str, object] | None = None
    """A valid body, less its `contract_version`. OpenAPI shows it, and tests send it."""
    refusals: Sequence[type[ApiError]] = ()
    """The route's own errors, beyond those that every route like it can give."""
    status: int = 200
    response: Any = None
    """The body's model (of each line, for a stream), if the endpoint returns a raw response."""
    retrieval: bool = False
    """Whether the request has to be admitted to a retrieval slot."""
    max_body_bytes: int = MAX_BODY_BYTES


class Options(TypedDict, total=False):
    example: Mapping[str, object]
    refusals: Sequence[type[ApiError]]
    status: int
    response: Any
    retrieval: bool
    max_body_bytes: int


class Route(APIRoute):
    """FastAPI describes the route; the checks are ours, since the API promises their order.

    An endpoint takes `call`, its path parameters, and either `body` (an `ApiRequest`) or `query`
    (an `ApiQuery` marked with `Query()`). Its name is its operation id.
    """

    def __init__(
        self, method: str, path: str, endpoint: Endpoint, tag: str, declared: Declaration
    ) -> None:
        signature = inspect.signature(endpoint, eval_str=True)
        annotations = {name: each.annotation for name, each in signature.parameters.items()}
        summary, _, details = inspect.cleandoc(endpoint.__doc__ or "").partition("\n")
        super().__init__(
            path,
            endpoint,
            methods=[method],
            tags=[tag],
            operation_id=endpoint.__name__,
            summary=summary.removesuffix("."),
            description=f"{details.strip()}\n\n{declared.permission.describe()}".strip(),
            status_code=declared.status,
            response_model=declared.response or signature.return_annotation,
        )
        self.method = method
        self.declared = declared
        self.returns: type = signature.return_annotation
        self.body_model: type[ApiRequest] | None = annotations.get("body")
        self.query_model: type[ApiQuery] | None = _unmarked(annotations.get("query"))
        self._integer_parameters = {
            name
            for name, field in (self.query_model or ApiQuery).model_fields.items()
            if field.annotation is int
        }
        path_fields: dict[str, Any] = {name: annotations[name] for name in self.param_convertors}
        self._path_model = (
            create_model("Path", __base__=Generated, **path_fields) if path_fields else None
        )
        guard = OperatorAuthentication if declared.permission.operator else Authentication
        self.app = self._serve if declared.permission.public else guard(self._serve)
        assert not declared.permission.scoped or issubclass(annotations["body"], ScopedRequest)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = Call(scope, receive)
        permission = self.declared.permission
        if permission.company_wide:
            call.caller.require(*permission.company_wide)
        arguments = await self._read_arguments(call)
        if permission.scoped:
            call.caller.require(*permission.scoped, scope=arguments["body"].scope)
        if self.declared.retrieval:
            async with call.service.retrieval.slot(call.caller.company.id):
                answer = await self.endpoint(call, **arguments)
        else:
            answer = await self.endpoint(call, **arguments)
        if not isinstance(answer, Response):
            answer = Response(encode(answer), self.declared.status, media_type="application/json")
        await answer(scope, receive, send)

    async def _read_arguments(self, call: Call) -> dict[str, Any]:
        arguments: dict[str, Any] = {}
        versions = []
        if self.body_model is not None:
            timeout = call.service.settings.body_timeout_millis / 1000
            document = await read_json(call, self.declared.max_body_bytes, timeout)
            arguments["body"] = body = _validate(self.body_model, document)
            versions.append(body.contract_version)
        if self._path_model is not None:
            require_utf8_path(call.scope.get("raw_path") or b"")
            arguments.update(_validate(self._path_model, call.path_params))
        if self.query_model is not None or call.scope["query_string"]:
            given = parse_query(call.scope["query_string"], self._integer_parameters)
            query = _validate(self.query_model or ApiQuery, given)
            versions.append(query.contract_version)
            if self.query_model is not None:
                arguments["query"] = query
        if any(version != CONTRACT_VERSION for version in versions):
            raise UnsupportedContractVersion(f"contract_version: must be {CONTRACT_VERSION}")
        return arguments


class Shortcut:
    """Straight to a route whose path is fixed, which needs none of FastAPI's inner layers."""

    def __init__(self, app: ASGIApp, routes: Sequence[Route]) -> None:
        self._app = app
        self._fixed = {(r.method, r.path): r for r in routes if not r.param_convertors}

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        if route := self._fixed.get((scope.get("method", ""), scope.get("path", ""))):
            scope["route"] = route
        return (route.app if route else self._app)(scope, receive, send)


class Router:
    def __init__(self, prefix: str, *, tag: str) -> None:
        self._prefix = prefix
        self._tag = tag
        self.routes: list[Route] = []

    def get(
        self, path: str, permission: Permission, **options: Unpack[Options]
    ) -> Callable[[E], E]:
        return self._add("GET", path, Declaration(permission=permission, **options))

    def post(
        self, path: str, permission: Permission, **options: Unpack[Options]
    ) -> Callable[[E], E]:
        return self._add("POST", path, Declaration(permission=permission, **options))

    def _add(self, method: str, path: str, declared: Declaration) -> Callable[[E], E]:
        def add(endpoint: E) -> E:
            self.routes.append(Route(method, self._prefix + path, endpoint, self._tag, declared))
            return endpoint

        return add


def _unmarked(annotation: Any) -> Any:
    if get_origin(annotation) is Annotated and isinstance(get_args(annotation)[1], params.Query):
        return get_args(annotation)[0]
    return annotation


def _validate(model: type[M], document: object) -> M:
    try:
        return model.model_validate(document)
    except ValidationError as failure:
        raise InvalidRequest(explain(failure)) from None
