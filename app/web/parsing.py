"""From the bytes of a request to plain JSON values, refusing whatever is ambiguous."""

import asyncio
import json
import re
from collections import Counter
from collections.abc import Container
from email.message import Message
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, unquote_to_bytes

from starlette.requests import Request

from app.core.bounds import field_path
from app.core.errors import BodyTooLarge, InvalidRequest
from app.core.text import printable

MAX_DEPTH = 64
_LONGEST_CONTENT_TYPE = 200

_SURROGATE = re.compile("[\ud800-\udfff]")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_INTEGER = re.compile(r"(-?[0-9]{1,30})(\.0+)?")


class BodyTooSlow(InvalidRequest):
    """The client stopped sending."""


async def read_json(request: Request, max_bytes: int, timeout_seconds: float) -> Any:
    body = await _read_body(request, max_bytes, timeout_seconds)
    _require_json_type(request.headers.get("content-type", "")[:_LONGEST_CONTENT_TYPE])
    return parse_json(body)


def parse_json(body: bytes) -> Any:
    try:
        text = body.decode("utf-8-sig")
        value = _DECODER.decode(text)
    except UnicodeDecodeError as failure:
        raise InvalidRequest(
            f"body: must be UTF-8, and byte {failure.start} is not; "
            "it may be UTF-16, Windows-1252 or compressed"
        ) from None
    except json.JSONDecodeError as failure:
        raise InvalidRequest(
            f"body: is not valid JSON in UTF-8: {failure.msg}: "
            f"line {failure.lineno}, column {failure.colno}"
        ) from None
    except RecursionError:
        raise _too_deep() from None
    except ValueError:
        raise InvalidRequest("body: holds an integer with too many digits") from None
    if text.count("[") + text.count("{") > MAX_DEPTH or _SURROGATE_ESCAPE.search(text):
        _inspect(value, ())
    return value


def parse_query(query: bytes, integers: Container[str]) -> dict[str, object]:
    try:
        pairs = parse_qsl(query.decode(), keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise InvalidRequest("query: is not valid percent-encoded UTF-8") from None
    return {
        name: int(whole[1]) if name in integers and (whole := _INTEGER.fullmatch(value)) else value
        for name, value in _without_repeats(pairs).items()
    }


def require_utf8_path(raw_path: bytes) -> None:
    # The server decodes leniently, which would make two different ids one.
    try:
        unquote_to_bytes(raw_path).decode()
    except UnicodeDecodeError:
        raise InvalidRequest("path: is not valid percent-encoded UTF-8") from None


async def _read_body(request: Request, max_bytes: int, timeout_seconds: float) -> bytes:
    declared = _INTEGER.fullmatch(request.headers.get("content-length", ""))
    too_large = declared is not None and int(declared[1]) > max_bytes
    body = bytearray()
    try:
        async with asyncio.timeout(timeout_seconds):
            if not too_large:
                async for chunk in request.stream():
                    body += chunk
                    if too_large := len(body) > max_bytes:
                        break
    except TimeoutError:
        raise BodyTooSlow(f"body: did not arrive within {timeout_seconds:g} seconds") from None
    if too_large:
        raise BodyTooLarge(f"body: must be at most {max_bytes} bytes")
    return bytes(body)


@lru_cache(maxsize=64)
def _require_json_type(content_type: str) -> None:
    header = Message()
    header["Content-Type"] = content_type
    if header.get_content_type() != "application/json":
        given = f"not {printable(content_type)}" if content_type else "and is missing"
        raise InvalidRequest(f"Content-Type: must be application/json, {given}")
    if header.get_content_charset("utf-8") not in ("utf-8", "utf8"):
        raise InvalidRequest(
            f"Content-Type: charset must be UTF-8, not as in {printable(content_type)}"
        )


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        ((name, _),) = Counter(name for name, _ in pairs).most_common(1)
        raise InvalidRequest(f"{field_path([name])}: is given more than once")
    return members


def _inspect(value: object, path: tuple[str | int, ...]) -> None:
    if isinstance(value, str):
        if _SURROGATE.search(value):
            raise InvalidRequest(f"{field_path(path)}: holds half of a surrogate pair")
    elif isinstance(value, dict | list):
        if len(path) >= MAX_DEPTH:
            raise _too_deep()
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            _inspect(step, (*path, step))
            _inspect(item, (*path, step))


def _too_deep() -> InvalidRequest:
    return InvalidRequest(f"body: must nest at most {MAX_DEPTH} levels deep")


# The standard parser, because faster ones round integers past 64 bits without a word.
_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)
