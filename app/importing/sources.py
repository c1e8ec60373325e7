"""How each tool's records become values, and whose they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from app.core.errors import InvalidRequest
from app.core.types import require_name
from app.importing.reading import Members
from app.importing.records import Unfit
from learning_ledger.models import ValueWriteDict

_MOST_LABELS = 16

Owned = tuple[str | None, ValueWriteDict]
"""A write with its user, or with None if it is the agent's own."""


class Mem0:
    list_member = "results"
    key_member = "id"

    def convert(self, record: Members) -> Owned:
        _require(record, "mem0", "id", "memory")
        key = _id(record, "id")
        user = None if record.get("user_id") in (None, "") else _user(_id(record, "user_id"))
        namespace = ["mem0"] if user is None else ["mem0", user]
        # A search is for what is remembered, and not for its hash or its dates.
        return user, {"namespace": namespace, "key": key, "value": record, "index": ["memory"]}


@dataclass(frozen=True)
class LangGraph:
    list_member: ClassVar[str] = "items"
    key_member: ClassVar[str] = "key"

    user_label: int | None
    user_prefix: Sequence[str] = ()
    """Only the namespaces that begin with these labels have a user."""

    def convert(self, record: Members) -> Owned:
        _require(record, "LangGraph", "namespace", "key", "value")
        namespace, key, value = record["namespace"], record["key"], record["value"]
        if not _is_namespace(namespace):
            raise Unfit(f"namespace must be a list of 1 to {_MOST_LABELS} strings")
        if not isinstance(key, str):
            raise Unfit("key must be a string")
        if not isinstance(value, dict):
            raise Unfit("value must be a JSON object")
        return self._user_of(namespace), {"namespace": namespace, "key": key, "value": value}

    def _user_of(self, namespace: list[str]) -> str | None:
        if self.user_label is None or namespace[: len(self.user_prefix)] != [*self.user_prefix]:
            return None
        if self.user_label >= len(namespace):
            raise Unfit(
                f"its namespace has no label {self.user_label}, counting from 0; "
                "if only some namespaces have a user, say which with --user-prefix"
            )
        return _user(namespace[self.user_label])


Source = Mem0 | LangGraph


def _require(record: Members, tool: str, *names: str) -> None:
    if missing := [name for name in names if name not in record]:
        raise Unfit(f"it lacks {' and '.join(missing)}, so it is not a record of {tool}")


def _id(record: Members, name: str) -> str:
    given = record[name]
    if type(given) not in (str, int) or given == "":
        raise Unfit(f"{name} must be a string or an integer, and not empty")
    return str(given)


def _user(name: str) -> str:
    try:
        return require_name(name, "its user's name")
    except InvalidRequest as failure:
        raise Unfit(failure.message) from None


def _is_namespace(given: Any) -> bool:
    fits = isinstance(given, list) and 1 <= len(given) <= _MOST_LABELS
    return fits and all(isinstance(label, str) for label in given)
