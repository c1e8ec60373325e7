"""Which service is called, and with which token."""

import os
import re
from dataclasses import dataclass

import httpx
from pydantic import SecretStr

from learning_ledger._route import Request
from learning_ledger._version import __version__
from learning_ledger.errors import SetupError

DEFAULT_URL = "http://127.0.0.1:8000"


@dataclass(frozen=True)
class Endpoint:
    url: str
    token: SecretStr | None

    def headers(self, request: Request) -> httpx.Headers:
        headers = httpx.Headers({"User-Agent": f"learning-ledger-client/{__version__}"})
        if request.body is not None:
            headers["Content-Type"] = "application/json"
        if not request.public:
            if self.token is None:
                raise SetupError(
                    "there is no token; pass one, or set LEDGER_TOKEN to a key from "
                    "`learning-ledger key issue`"
                )
            headers["Authorization"] = f"Bearer {self.token.get_secret_value()}"
        return headers


def read_url(url: str | None) -> str:
    """No message repeats a bad address, which may hold a password or be the token by mistake."""
    source = "url"
    if url is None:
        source, url = "LEDGER_URL", os.environ.get("LEDGER_URL", DEFAULT_URL)
    try:
        address = httpx.URL(url.strip())
    except (httpx.InvalidURL, UnicodeError):
        pass
    else:
        plain = not (address.userinfo or address.query or address.fragment)
        port_fits = 0 <= (address.port or 0) < 2**16
        if address.scheme in ("http", "https") and address.host and plain and port_fits:
            return str(address.copy_with(query=None, fragment=None)).rstrip("/")
    raise SetupError(f"{source} must be the service's address, such as {DEFAULT_URL}")


def read_token(token: str | None) -> SecretStr | None:
    """An empty token that was passed is an error, and never stands for the environment's."""
    if token is not None:
        return checked_token(token)
    token = os.environ.get("LEDGER_TOKEN", "")
    return checked_token(token, "LEDGER_TOKEN") if token.strip() else None


def checked_token(token: str, source: str = "token") -> SecretStr:
    if not (token := token.strip()):
        raise SetupError(f"{source} is empty")
    if not re.fullmatch("[!-~]+", token):
        raise SetupError(f"{source} is not a key: it holds spaces or other stray characters")
    return SecretStr(token)
