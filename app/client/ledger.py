"""A client of a running service, for the command and the MCP server. It imports no server code."""

import ipaddress
import os
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any, Self
from urllib.request import getproxies

import httpx
import orjson
from socksio import SOCKSError

from app.client.errors import Mistyped, Refused, Unreachable
from app.core.errors import InvalidRequest, SetupError

DEFAULT_URL = "http://127.0.0.1:8000"

# A forget or a rollback may take long, but a service that is up accepts a connection at once.
_TIMEOUT = httpx.Timeout(600, connect=5)
_PROXY_VARIABLES = "ALL_PROXY, HTTPS_PROXY or HTTP_PROXY"


class Ledger:
    """Paths are under `/api/v1`. Use it with `async with`."""

    def __init__(self, url: str, token: str) -> None:
        address = _address(url)
        if not re.fullmatch("[!-~]+", token):
            raise SetupError("LEDGER_TOKEN is not a key: it holds spaces or other stray characters")
        self.url = str(address).rstrip("/")
        # A proxy would look for this machine's service on its own, and hand the key to that.
        direct = _is_loopback(address.host)
        self._may_use_proxy = not direct and bool(getproxies().keys() & {"all", address.scheme})
        try:
            self._http = httpx.AsyncClient(
                base_url=f"{self.url}/api/v1",
                headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
                timeout=_TIMEOUT,
                transport=httpx.AsyncHTTPTransport() if direct else None,
            )
        except (ValueError, httpx.InvalidURL):
            raise SetupError(
                f"{_PROXY_VARIABLES} must be an http://, https://, socks5:// or socks5h:// "
                "address, and NO_PROXY a list of hosts"
            ) from None

    @classmethod
    def from_environment(cls) -> Self:
        if not (token := os.environ.get("LEDGER_TOKEN", "").strip()):
            raise SetupError(
                "LEDGER_TOKEN is not set; set it to a key from `learning-ledger key issue` or "
                "`learning-ledger company create`"
            )
        return cls(os.environ.get("LEDGER_URL", DEFAULT_URL).strip(), token)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()

    async def get(self, path: str, /, **parameters: str | int | None) -> Any:
        given = {name: value for name, value in parameters.items() if value is not None}
        with self._reaching():
            return self._answer(await self._http.get(path, params=given))

    async def post(self, path: str, /, **members: object) -> Any:
        with self._reaching():
            return self._answer(await self._http.post(path, content=_body(members)))

    async def lines(self, path: str, /, **members: object) -> AsyncIterator[Any]:
        """Posts to a route that streams JSON Lines. A line that tells of a failure is raised."""
        with self._reaching():
            async with self._http.stream("POST", path, content=_body(members)) as response:
                if not response.is_success:
                    await response.aread()
                    self._answer(response)
                async for line in response.aiter_lines():
                    yield self._parsed(line, response.status_code)

    def _answer(self, response: httpx.Response) -> Any:
        answer = self._parsed(response.content, response.status_code)
        if not response.is_success or "contract_version" not in answer:
            raise self._stranger(response.status_code)
        return answer

    def _parsed(self, text: str | bytes, status: int) -> Any:
        try:
            answer = orjson.loads(text)
        except orjson.JSONDecodeError:
            raise self._stranger(status) from None
        match answer:
            case {"error": {"code": "unauthorized"}}:
                message = f"{self.url} refused LEDGER_TOKEN: the key is wrong, expired or revoked"
                raise Refused(status, "unauthorized", message)
            case {"error": {"code": "near_match", "near_matches": list(matches)}}:
                raise Mistyped(matches)
            case {"error": {"code": str(code), "message": str(message)}}:
                raise Refused(status, code, message)
            case dict():
                return answer
        raise self._stranger(status)

    def _stranger(self, status: int) -> Unreachable:
        return Unreachable(
            f"what answers at {self.url} (HTTP {status}) is not Learning Ledger; "
            "check LEDGER_URL, and that the service is running"
        )

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, SOCKSError) as failure:
            proxy = f", or check the proxy in {_PROXY_VARIABLES}" if self._may_use_proxy else ""
            raise Unreachable(
                f"cannot reach the service at {self.url} ({str(failure) or 'timed out'}); "
                f"start it with `learning-ledger serve`, or set LEDGER_URL{proxy}"
            ) from None
        except httpx.RequestError as failure:
            raise Unreachable(
                f"the service at {self.url} stopped answering ({type(failure).__name__}); "
                "the request may or may not have taken effect"
            ) from None


def _address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url)
    except (httpx.InvalidURL, UnicodeError):
        pass
    else:
        plain = not (address.userinfo or address.query or address.fragment)
        port_fits = (address.port or 0) < 2**16
        if address.scheme in ("http", "https") and address.host and plain and port_fits:
            return address
    raise SetupError(f"LEDGER_URL must be the service's address, such as {DEFAULT_URL}")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _body(members: dict[str, object]) -> bytes:
    try:
        return orjson.dumps({"contract_version": 1, **members})
    except orjson.JSONEncodeError:
        raise InvalidRequest("text must be valid Unicode, and integers fit in 64 bits") from None
