"""LangGraph's operations in the terms of the `/values` routes, and their items back again."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta, timezone
from itertools import zip_longest
from typing import Any

from langgraph.config import get_config
from langgraph.store.base import Item, ListNamespacesOp, PutOp, SearchItem, SearchOp

from learning_ledger._batches import check_limits
from learning_ledger._models.values import ValueItem, ValueWriteDict
from learning_ledger._route import invalid
from learning_ledger.langgraph._owners import ANY_LABEL, Namespace

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_MINUTE_MILLIS = 60_000

# The service's limits.
_MOST_QUERY_BYTES = 8192
_MOST_LABELS = 16
_MOST_LEVELS = 61
_MOST_TTL_MINUTES = 100 * 366 * 24 * 60


def current_thread() -> str | None:
    try:
        thread = get_config().get("configurable", {}).get("thread_id")
    except RuntimeError:  # No graph is running.
        return None
    return None if thread is None else str(thread) or None


def checked(namespace: Sequence[str]) -> Namespace:
    if isinstance(namespace, str):
        raise invalid(f"a namespace is a tuple of labels: write ({namespace!r},), with the comma")
    for label in namespace:
        if not isinstance(label, str):
            raise invalid(f"a namespace's labels must be strings, not {type(label).__name__}")
    return tuple(namespace)


def write_of(put: PutOp, default_index: list[str] | None) -> ValueWriteDict:
    if not 1 <= len(put.namespace) <= _MOST_LABELS:
        raise invalid(f"a namespace has 1 to {_MOST_LABELS} labels, not {len(put.namespace)}")
    if not isinstance(put.key, str):
        raise invalid(f"a key must be a string, not {type(put.key).__name__}")
    write: ValueWriteDict = {"namespace": put.namespace, "key": put.key, "value": put.value}
    if put.value is None:
        return write
    if not isinstance(put.value, Mapping):
        raise invalid(f"a value must be a dict, not {type(put.value).__name__}")
    try:
        check_limits(put.value, _MOST_LEVELS)
    except ValueError as cause:
        raise invalid(f"a value cannot be kept: {cause}") from None
    if put.index and not isinstance(put.index, list | tuple):
        raise invalid(f"index must be a list of paths, False or None, not {put.index!r}")
    if put.ttl is not None:
        if not 0 <= put.ttl <= _MOST_TTL_MINUTES:
            raise invalid(f"ttl must be in minutes, from 0 to 100 years, or None, not {put.ttl}")
        write["ttl_millis"] = max(1, round(put.ttl * _MINUTE_MILLIS))
    write["index"] = default_index if put.index is None else put.index or []
    return write


def query_of(op: SearchOp) -> str:
    """Graphs search for a user's whole message, and a long one must not fail the turn."""
    query = (op.query or "").strip()
    return query.encode(errors="replace")[:_MOST_QUERY_BYTES].decode(errors="ignore")


def window(op: SearchOp | ListNamespacesOp) -> tuple[int, int]:
    """Where the wanted results start and stop among all of them."""
    if op.offset < 0 or op.limit < 0:
        raise invalid("offset and limit must not be negative")
    return op.offset, op.offset + op.limit


def depth_of(op: ListNamespacesOp) -> int | None:
    """A depth that no namespace reaches cuts none."""
    return None if op.max_depth is None else min(op.max_depth, _MOST_LABELS)


def patterns(op: ListNamespacesOp) -> tuple[Namespace, Namespace] | None:
    """One prefix and one suffix that say what all the conditions do. None if nothing can match."""
    paths: dict[str, list[Namespace]] = {"prefix": [], "suffix": []}
    for condition in op.match_conditions or ():
        if condition.match_type not in paths:
            raise invalid(f"match_type must be prefix or suffix, not {condition.match_type!r}")
        paths[condition.match_type].append(checked(condition.path))
    prefix = _overlaid(paths["prefix"])
    backwards = _overlaid([path[::-1] for path in paths["suffix"]])
    return None if prefix is None or backwards is None else (prefix, backwards[::-1])


def _overlaid(paths: list[Namespace]) -> Namespace | None:
    places = [set(labels) - {ANY_LABEL} for labels in zip_longest(*paths, fillvalue=ANY_LABEL)]
    if any(len(labels) > 1 for labels in places):
        return None
    return tuple(next(iter(labels), ANY_LABEL) for labels in places)


def item_of(stored: ValueItem) -> Item:
    return Item(**_members(stored))


def search_item_of(stored: ValueItem) -> SearchItem:
    return SearchItem(**_members(stored), score=stored.score)


def _members(stored: ValueItem) -> dict[str, Any]:
    return {
        "namespace": tuple(stored.namespace),
        "key": stored.key,
        "value": stored.value,
        "created_at": _EPOCH + timedelta(milliseconds=stored.created_at_millis),
        "updated_at": _EPOCH + timedelta(milliseconds=stored.updated_at_millis),
    }
