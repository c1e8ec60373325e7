"""Turning what came back into a model or an error."""

from collections.abc import Sequence
from typing import Any, TypeVar

import httpx
from pydantic import ValidationError
from pydantic_core import from_json
from socksio import SOCKSError

from learning_ledger import _proxies
from learning_ledger._failures import FAMILY_OF_STATUS
from learning_ledger._model import Model, variant_of
from learning_ledger.errors import (
    ERROR_OF_CODE,
    CutShort,
    LedgerError,
    NotConnected,
    Refused,
    UnexpectedAnswer,
    Unreachable,
)

M = TypeVar("M", bound=Model)

# HTTPX lets the SOCKS library's own errors through.
NO_ANSWER = (httpx.RequestError, SOCKSError)
NEVER_SENT = (
    httpx.ConnectError,
    httpx.ConnectTimeout,
    httpx.PoolTimeout,
    httpx.ProxyError,
    SOCKSError,
)


def read_answer(url: str, response: httpx.Response, model: type[M]) -> M:
    members = _members(response.content)
    if members is None or "contract_version" not in members or not response.is_success:
        raise read_failure(url, response)
    return _validated(url, response, model, members)


def read_failure(url: str, response: httpx.Response) -> LedgerError:
    return _refusal(response, _members(response.content)) or _stranger(url, response)


def lost(url: str, failure: Exception, *, sent_before: bool) -> Unreachable:
    doubt = "the request may or may not have taken effect"
    if not isinstance(failure, NEVER_SENT):
        cause = type(failure).__name__
        return Unreachable(f"the service at {url} stopped answering ({cause}); {doubt}")
    route = f" by way of the proxy in {_proxies.VARIABLES}" if _proxies.may_be_proxied(url) else ""
    message = f"cannot reach the service at {url}{route} ({str(failure) or 'timed out'})"
    return Unreachable(f"{message}; {doubt}") if sent_before else NotConnected(message)


class Lines:
    """Reads one stream. Where its lines are of several models, the last model closes it."""

    def __init__(self, url: str, response: httpx.Response, models: Sequence[type[Model]]) -> None:
        if not response.headers.get("Content-Type", "").startswith("application/x-ndjson"):
            raise _stranger(url, response)
        self._url = url
        self._response = response
        self._models = models
        self._whole = len(models) == 1

    def read(self, line: str) -> Any:
        members = _members(line)
        if members is None:
            raise self.cut_short()
        if refusal := _refusal(self._response, members):
            raise refusal
        model = variant_of(members, self._models)
        self._whole |= model is self._models[-1]
        return _validated(self._url, self._response, model, members)

    def end(self) -> None:
        if not self._whole:
            raise self.cut_short()

    def cut_short(self) -> CutShort:
        return CutShort(f"the answer from {self._url} was cut short, so what came is not all")


def _members(text: str | bytes) -> dict[str, Any] | None:
    try:
        members = from_json(text)
    except ValueError:
        return None
    return members if isinstance(members, dict) else None


def _refusal(response: httpx.Response, members: object) -> Refused | None:
    match members:
        case {"error": {"code": str(code), "message": str(message), **rest}}:
            details = {str(name): value for name, value in rest.items()}
            status, request_id = response.status_code, response.headers.get("X-Request-Id")
            error = ERROR_OF_CODE.get(code) or FAMILY_OF_STATUS.get(status, Refused)
            return error(message, code=code, status=status, details=details, request_id=request_id)
    return None


def _validated(url: str, response: httpx.Response, model: type[M], members: object) -> M:
    try:
        return model.model_validate(members)
    except ValidationError as failure:
        fault = failure.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        raise UnexpectedAnswer(
            f"the answer from {url} is not what this client expects ({place}: {fault['msg']}), "
            "as if from an earlier release",
            status=response.status_code,
        ) from None


def _stranger(url: str, response: httpx.Response) -> UnexpectedAnswer:
    return UnexpectedAnswer(
        f"what answers at {url} (HTTP {response.status_code}) is not Learning Ledger",
        status=response.status_code,
    )
