"""Splitting a list that is too much for one request, so that no later part is refused."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from learning_ledger._route import invalid, json_size

# For the rest of a body: a scope, a user and a few ids, each at its longest and escaped.
_ENVELOPE_BYTES = 16 * 1024
_INTEGERS = range(-(2**63), 2**64)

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


def check_limits(value: object, most_levels: int, *, _level: int = 1) -> None:
    """Raises `ValueError` for JSON that Python writes and the service refuses."""
    if isinstance(value, int) and int(value) not in _INTEGERS:
        raise ValueError("an integer must be from -2^63 to 2^64-1")
    if isinstance(value, Mapping | list | tuple):
        if _level > most_levels:
            raise ValueError(f"it must nest at most {most_levels} levels deep")
        for inner in value.values() if isinstance(value, Mapping) else value:
            check_limits(inner, most_levels, _level=_level + 1)
