"""`Ledger` and `AsyncLedger`."""

from typing import Any

import httpx
from typing_extensions import Self

from learning_ledger import _proxies
from learning_ledger._api._areas import Areas, AsyncAreas
from learning_ledger._connection import AsyncConnection, Connection, Http
from learning_ledger._endpoint import Endpoint, checked_token, read_token, read_url
from learning_ledger.errors import SetupError

DEFAULT_RETRIES = 4
# A forget or a rollback may take long, but a service that is up accepts a connection at once.
DEFAULT_TIMEOUT = httpx.Timeout(600, connect=5)


class Ledger(Areas):
    """A client of one service, which threads may share. Close it, or use it in `with`.

    Args:
        url: The service's address, with any path prefix. By default the `base_url` of
            `http_client`, or LEDGER_URL, or http://127.0.0.1:8000.
        token: A key, or a login session's token. By default LEDGER_TOKEN.
        timeout: Seconds, for each attempt. By default that of `http_client`, or else 5 to connect
            and 600 for an answer.
        retries: How often a request may be sent again, where that is safe.
        http_client: Your own, for its proxy, certificates or hooks. It is yours to close.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        timeout: float | httpx.Timeout | None = None,
        retries: int = DEFAULT_RETRIES,
        http_client: httpx.Client | None = None,
    ) -> None:
        endpoint = _endpoint(url, token, http_client)
        http = _http(httpx.Client, http_client, endpoint.url)
        super().__init__(Connection(endpoint, http, _timeout(timeout, http), retries))
        self._owns_http = http_client is None

    @property
    def url(self) -> str:
        return self._connection.endpoint.url

    def with_token(self, token: str) -> Self:
        """A client for another key. It uses this one's connections, and needs no closing."""
        checked_token(token)
        own = self._connection
        return type(self)(
            self.url, token, timeout=own.timeout, retries=own.retries, http_client=own.http
        )

    def close(self) -> None:
        if self._owns_http:
            self._connection.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.url!r})"


class AsyncLedger(AsyncAreas):
    """`Ledger` for one asyncio event loop. Close it, or use it in `async with`."""

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        timeout: float | httpx.Timeout | None = None,
        retries: int = DEFAULT_RETRIES,
        http_client: httpx.AsyncClient | None = None,
    ) -> None:
        endpoint = _endpoint(url, token, http_client)
        http = _http(httpx.AsyncClient, http_client, endpoint.url)
        super().__init__(AsyncConnection(endpoint, http, _timeout(timeout, http), retries))
        self._owns_http = http_client is None

    @property
    def url(self) -> str:
        return self._connection.endpoint.url

    def with_token(self, token: str) -> Self:
        """A client for another key. It uses this one's connections, and needs no closing."""
        checked_token(token)
        own = self._connection
        return type(self)(
            self.url, token, timeout=own.timeout, retries=own.retries, http_client=own.http
        )

    async def aclose(self) -> None:
        if self._owns_http:
            await self._connection.http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.url!r})"


def _endpoint(url: str | None, token: str | None, http: Http | None) -> Endpoint:
    if url is None and http is not None:
        url = str(http.base_url) or None
    return Endpoint(read_url(url), read_token(token))


def _http(kind: type[Http], given: Http | None, url: str) -> Http:
    if given is not None:
        if not isinstance(given, kind):
            raise SetupError(f"http_client must be an httpx.{kind.__name__}")
        return given
    # Unlike `trust_env=False`, a transport shuts out the proxies and still heeds SSL_CERT_FILE.
    direct: Any = httpx.HTTPTransport if kind is httpx.Client else httpx.AsyncHTTPTransport
    try:
        return kind(timeout=DEFAULT_TIMEOUT, transport=direct() if _proxies.is_local(url) else None)
    except (ValueError, httpx.InvalidURL):
        # HTTPX's message repeats the address, which may hold a password.
        raise SetupError(
            f"{_proxies.VARIABLES} must be an http://, https://, socks5:// or socks5h:// "
            "address, and NO_PROXY a list of hosts"
        ) from None


def _timeout(given: float | httpx.Timeout | None, http: Http) -> httpx.Timeout:
    return http.timeout if given is None else httpx.Timeout(given)
