"""A change to a person's note as a step between two texts, each known by its fingerprint."""

import hashlib
from typing import Any

import orjson

from app.core.digest import encode
from app.memory.tables import ChangeRow

NOTHING = b""


def fingerprint(name: str, body: Any) -> bytes:
    return NOTHING if body is None else hashlib.sha256(encode([name, body])).digest()


def step_of(change: ChangeRow) -> tuple[bytes, bytes] | None:
    if change.shelf != "user" or change.verdict not in ("kept", "reverted") or change.restores:
        return None
    try:
        content = orjson.loads(change.body)
        if change.aged:
            old, new = map(bytes.fromhex, content["step"])
        else:
            old, new = (fingerprint(change.subject, content[each]) for each in ("before", "after"))
    except (ValueError, LookupError, TypeError):
        return None  # Damage must not stand in the way of an erasure.
    return None if new == NOTHING else (old, new)
