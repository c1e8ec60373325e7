"""`/console` and its files. Every address is relative, so it works behind a path prefix."""

import os
from pathlib import Path
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

_FOLDER = Path(__file__).parent

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # The browser then refuses to turn any string into markup or code.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
}
# A host's own table of types can be wrong, and browsers run no module of another type.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_FROM_PROVIDER = ("state", "code", "iss", "error")


class _Assets(StaticFiles):
    def file_response(
        self,
        full_path: str | os.PathLike[str],
        stat_result: os.stat_result,
        scope: Scope,
        status_code: int = 200,
    ) -> Response:
        # Whole files only: a `Range` that does not fit would be refused outside the API's format.
        path = Path(full_path)
        media_type = _MEDIA_TYPES.get(path.suffix)
        return Response(path.read_bytes(), status_code, _HEADERS, media_type)


def console_routes() -> list[BaseRoute]:
    markup = (_FOLDER / "index.html").read_bytes()

    async def page(_: Request) -> Response:
        return Response(markup, headers=_HEADERS, media_type="text/html")

    async def from_root(_: Request) -> Response:
        return RedirectResponse("console")

    async def from_folder(_: Request) -> Response:
        return RedirectResponse("../console")

    async def from_provider(request: Request) -> Response:
        """The console finishes a sign-on, and so can show its failure like any other."""
        sent = {name: request.query_params.get(name, "") for name in _FROM_PROVIDER}
        answer = urlencode(sent | {"callback": request.path_params["callback"]})
        return RedirectResponse(f"../../console#/signing-in?{answer}", 303, _HEADERS)

    return [
        Route("/", from_root),
        Route("/console", page),
        Route("/console/", from_folder),
        Route("/console/sso/{callback}", from_provider),
        Mount("/console/static", _Assets(directory=_FOLDER / "static")),
    ]
