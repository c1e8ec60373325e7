"""A value as a document: what names it, what its body holds, and how it is shown.

The body has `namespace`, `key` and `value` and, only where a write set them, `index`, `ttl_millis`,
`created_at_millis` and `updated_at_millis`.
"""

from collections.abc import Sequence
from typing import Any

import orjson

from app.core.digest import digest, same
from app.core.types import canonical_json
from app.memory.documents import Document
from app.values.schemas import ValueWrite

Body = dict[str, Any]

_ID_DIGITS = 32
_SETTINGS = ("index", "ttl_millis")


def value_id(namespace: Sequence[str], key: str) -> str:
    """A hash, so that it fits any index and leaves no text in a change that was erased."""
    return digest([namespace, key])[:_ID_DIGITS]


def dates(row: Document, body: Body) -> tuple[int, int]:
    """When the item was created and updated. The row itself has the true times."""
    return (
        body.get("created_at_millis", row.created_at),
        body.get("updated_at_millis", row.updated_at),
    )


def item(row: Document, body: Body) -> dict[str, Any]:
    """The members of a `ValueItem`."""
    created_at, updated_at = dates(row, body)
    return {
        "namespace": body["namespace"],
        "key": body["key"],
        "value": body["value"],
        "user_id": row.user_id or None,
        "version": row.version,
        "created_at_millis": created_at,
        "updated_at_millis": updated_at,
        "ttl_millis": body.get("ttl_millis"),
    }


def body_after(write: ValueWrite, current: Document | None) -> Body | None:
    if write.value is None:
        return None
    body = dict(write)
    del body["expected_version"]
    if write.created_at_millis is None:
        body["created_at_millis"] = (
            orjson.loads(current.body).get("created_at_millis")
            if current
            else write.updated_at_millis
        )
    return {name: member for name, member in body.items() if member is not None}


def changes_nothing(write: ValueWrite, current: Document | None) -> bool:
    if current is None or write.value is None:
        return current is None and write.value is None
    body = orjson.loads(current.body)
    created_at, updated_at = dates(current, body)
    return (
        all(getattr(write, name) == body.get(name) for name in _SETTINGS)
        and write.created_at_millis in (None, created_at)
        and write.updated_at_millis in (None, updated_at)
        and same(canonical_json(write.value), canonical_json(body["value"]))
    )
