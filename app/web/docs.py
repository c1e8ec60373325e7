"""`/openapi.json` and `/docs`, which need no network and work behind a path prefix."""

import asyncio
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import orjson
from fastapi.openapi.docs import get_swagger_ui_html
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount
from starlette.routing import Route as PlainRoute
from starlette.staticfiles import StaticFiles

from app.web.openapi import build_document
from app.web.routing import Route


def documentation_routes(routes: Sequence[Route]) -> list[BaseRoute]:
    building = asyncio.Lock()

    @cache
    def document() -> bytes:
        return orjson.dumps(build_document(routes))

    async def openapi(_: Request) -> Response:
        # The first call takes seconds, in which other requests must go on.
        async with building:
            return Response(await asyncio.to_thread(document), media_type="application/json")

    async def docs(_: Request) -> Response:
        return get_swagger_ui_html(
            title="Learning Ledger API",
            openapi_url="openapi.json",
            swagger_js_url="docs/assets/swagger-ui-bundle.js",
            swagger_css_url="docs/assets/swagger-ui.css",
            swagger_favicon_url="docs/assets/favicon.png",
            swagger_ui_parameters={"validatorUrl": None},
        )

    assets = StaticFiles(directory=str(files("fastapi_offline") / "static"))
    return [
        PlainRoute("/openapi.json", openapi),
        PlainRoute("/docs", docs),
        Mount("/docs/assets", assets),
    ]
