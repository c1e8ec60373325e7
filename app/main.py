"""The application."""

import asyncio
import gc
import signal
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from types import FrameType

from fastapi import FastAPI
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response

from app import wiring
from app.console.routes import console_routes
from app.core.errors import MethodNotAllowed, RouteNotFound
from app.core.logs import log_as_json
from app.core.settings import Settings, load_settings
from app.identity.authentication import authenticate
from app.mcp.route import mcp_route
from app.search.meaning.loading import load_model
from app.store import Store
from app.web.background import running_in_background
from app.web.docs import documentation_routes
from app.web.edge import Cors, Edge
from app.web.errors import ErrorBoundary, ErrorReply
from app.web.metrics import Metrics
from app.web.routing import Shortcut
from app.web.service import Service


def create_app(settings: Settings, store: Store | None = None) -> FastAPI:
    """The application opens a store of its own, unless it is lent an open one."""
    if settings.embedding_model:
        load_model(settings.embedding_model)  # Later it would hold up requests.

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with nullcontext(store) if store else Store(settings, wiring.SCHEMA) as opened:
            app.state.service = service = Service(settings, opened, authenticate)
            async with running_in_background(wiring.BACKGROUND, service):
                yield

    has_operator = settings.operator_token is not None
    served = [
        each for each in wiring.ROUTES if has_operator or not each.declared.permission.operator
    ]
    routes = [*served, mcp_route(), *documentation_routes(wiring.ROUTES), *console_routes()]
    metrics = None
    if settings.metrics_token is not None:
        metrics = Metrics(settings.metrics_token.get_secret_value())
        routes.append(metrics.route)
    cors = [Middleware(Cors, settings.cors_origins)] if settings.cors_origins else []
    return FastAPI(
        routes=routes,
        middleware=[
            Middleware(Edge, metrics),
            *cors,
            Middleware(ErrorBoundary),
            Middleware(Shortcut, served),
        ],
        exception_handlers={HTTPException: _refuse_route},
        lifespan=lifespan,
        openapi_url=None,
        redirect_slashes=False,
        # Its spans would hold paths, which can name a person, and each request would look for it.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )


def create_served_app(store: Store | None = None) -> FastAPI:
    """The application of a server process, which logs and learns when it is asked to stop."""
    settings = load_settings()
    log_as_json(settings.log_level)
    app = create_app(settings, store)
    # A full collection would stall every request to walk the schemas, which live for ever.
    gc.freeze()
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            _announce_stop_on(number, app)
    return app


def _announce_stop_on(number: signal.Signals, app: FastAPI) -> None:
    # Uvicorn ends the lifespan only after the last request, too late for those that wait.
    uvicorn_handler = signal.getsignal(number)
    loop = asyncio.get_running_loop()

    def handle(received: int, frame: FrameType | None) -> None:
        if service := getattr(app.state, "service", None):
            loop.call_soon_threadsafe(service.stopping.set)
        if callable(uvicorn_handler):
            uvicorn_handler(received, frame)

    signal.signal(number, handle)


async def _refuse_route(request: Request, failure: HTTPException) -> Response:
    if failure.status_code != MethodNotAllowed.status:
        return ErrorReply(RouteNotFound("there is no such route; /docs lists them"))
    path = request.scope["path"]
    methods = {route.method for route in wiring.ROUTES if route.path_regex.match(path)} or {"GET"}
    allowed = ", ".join(sorted(methods))
    response = ErrorReply(MethodNotAllowed(f"this route takes only {allowed}"))
    response.headers["Allow"] = allowed
    return response
