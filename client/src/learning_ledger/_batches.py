"""Splitting a list that is too much for one request."""

from collections.abc import Sequence
from typing import TypeVar

from learning_ledger._route import invalid, json_size

# For the rest of a body: a scope, a user and a few ids, each at its longest and escaped.
_ENVELOPE_BYTES = 16 * 1024

Member = TypeVar("Member")


def split(members: Sequence[Member], *, most: int, most_bytes: int) -> list[list[Member]]:
    """Parts in the same order. It refuses a member that no request could hold."""
    parts: list[list[Member]] = []
    room = 0
    for member in members:
        size = json_size(member) + len(",")
        if size > most_bytes:
            raise invalid(f"an item takes {size:,} bytes as JSON, and the limit is {most_bytes:,}")
        if size > room or len(parts[-1]) == most:
            parts.append([])
            room = most_bytes - _ENVELOPE_BYTES
        parts[-1].append(member)
        room -= size
    return parts
