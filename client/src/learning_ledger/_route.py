"""A route as the generated methods describe it, and the request that their arguments make."""

import json
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from string import Formatter
from typing import Any, Literal
from urllib.parse import quote, urlencode

from learning_ledger._model import Model
from learning_ledger._omit import OMIT
from learning_ledger._version import CONTRACT_VERSION
from learning_ledger.errors import InvalidRequest

Arguments = Mapping[str, Any]
"""A generated method's `locals()`."""


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    """The path and the query, percent-encoded."""
    body: bytes | None
    public: bool
    repeatable: bool


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    members_in: Literal["body", "url"] = "body"
    public: bool = False
    repeatable: bool = False
    """Whether sending a request twice does no more than sending it once."""
    request_id: Sequence[str] = ()
    """The way to the member that makes a write repeatable, which is filled in if it is absent."""
    query: Sequence[str] = ()
    """The arguments that go inside the body's `query`."""

    def request(self, arguments: Arguments) -> Request:
        members = {
            name.removesuffix("_"): value
            for name, value in arguments.items()
            if name != "self" and value is not OMIT
        }
        repeatable = self.repeatable or members.get("dry_run") is True
        with _encoding():
            target, body = self._encode(members)
        return Request(self.method, target, body, self.public, repeatable)

    def _encode(self, members: dict[str, Any]) -> tuple[str, bytes | None]:
        in_path = [name for _, name, _, _ in Formatter().parse(self.path) if name]
        path = self.path.format_map({name: _segment(members.pop(name)) for name in in_path})
        if self.members_in == "url":
            query = urlencode(
                {
                    name: json.dumps(value) if isinstance(value, bool) else value
                    for name, value in members.items()
                    if value is not None
                },
                doseq=True,
            )
            return f"{path}?{query}" if query else path, None
        if self.query:
            members["query"] = {name: members.pop(name) for name in self.query if name in members}
        body = {"contract_version": CONTRACT_VERSION, **members}
        text = _ENCODER.encode(_with_id(body, self.request_id) if self.request_id else body)
        return path, text.encode()


def _segment(id: object) -> str:
    # A bare `.` or `..` would be taken for a step along the path.
    return quote(str(id), safe="").replace(".", "%2E")


def _with_id(holder: object, way: Sequence[str]) -> object:
    """A copy, since a caller who uses one dict twice means two requests."""
    members = holder.to_dict() if isinstance(holder, Model) else holder
    if not isinstance(members, Mapping):
        return holder  # The service says what is wrong with it.
    name, *rest = way
    if rest:
        return {**members, name: _with_id(members.get(name), rest)}
    return {**members, name: str(uuid.uuid4())} if members.get(name) is None else members


def _plain(value: object) -> object:
    if isinstance(value, Model):
        return value.to_dict()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence) and not isinstance(value, bytes | bytearray | memoryview):
        return list(value)
    raise TypeError(f"it has no form for the type {type(value).__name__}")


_ENCODER = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain
)


def json_size(value: object) -> int:
    """The bytes that it takes in a body."""
    with _encoding():
        return len(_ENCODER.encode(value).encode())


@contextmanager
def _encoding() -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise invalid("text must be valid Unicode") from None
    except (TypeError, ValueError, RecursionError) as failure:
        raise invalid(f"the arguments cannot be written as JSON: {failure}") from None


def invalid(message: str) -> InvalidRequest:
    return InvalidRequest(message, code="invalid_request", status=400)
