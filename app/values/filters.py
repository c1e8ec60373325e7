"""A search's `filter`, which means what it does in LangGraph."""

import operator
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from app.core.bounds import field_path, invalid

MOST_CONDITIONS = 1000

_ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "$gt": operator.gt,
    "$gte": operator.ge,
    "$lt": operator.lt,
    "$lte": operator.le,
}
_EQUALITIES: dict[str, Callable[[Any, Any], bool]] = {"$eq": operator.eq, "$ne": operator.ne}


def checked_filter(wanted: dict[str, Any]) -> dict[str, Any]:
    count = sum(_count_checked(condition, (name,)) for name, condition in wanted.items())
    if count > MOST_CONDITIONS:
        raise invalid(f"must have at most {MOST_CONDITIONS} conditions, not {count}")
    return wanted


def passes(value: dict[str, Any], wanted: dict[str, Any]) -> bool:
    """A member that is missing counts as null."""
    return all(_meets(value.get(name), condition) for name, condition in wanted.items())


def _has_operators(condition: dict[str, Any]) -> bool:
    return any(name.startswith("$") for name in condition)


def _count_checked(condition: Any, path: tuple[str | int, ...]) -> int:
    if isinstance(condition, dict) and _has_operators(condition):
        for name, operand in condition.items():
            place = field_path((*path, name))
            if name not in _ORDERS | _EQUALITIES:
                raise invalid(f"{place} must be one of {', '.join(_EQUALITIES | _ORDERS)}")
            if name in _ORDERS and not isinstance(operand, int | float | str):
                raise invalid(f"{place} must be given a number or a string")
        return len(condition)
    if isinstance(condition, dict | list):
        parts = condition.items() if isinstance(condition, dict) else enumerate(condition)
        return 1 + sum(_count_checked(part, (*path, step)) for step, part in parts)
    return 1


def _meets(found: Any, condition: Any) -> bool:
    if isinstance(condition, list):
        return (
            isinstance(found, list)
            and len(found) == len(condition)
            and all(map(_meets, found, condition))
        )
    if not isinstance(condition, dict):
        return bool(found == condition)
    if _has_operators(condition):
        return all(_compares(found, name, operand) for name, operand in condition.items())
    return isinstance(found, dict) and passes(found, condition)


def _compares(found: Any, name: str, operand: Any) -> bool:
    if name in _EQUALITIES:
        return _EQUALITIES[name](found, operand)
    if (bound := _number(operand)) is None:
        return isinstance(found, str) and _ORDERS[name](found, operand)
    number = _number(found)
    return number is not None and _ORDERS[name](number, bound)


def _number(value: Any) -> float | None:
    if isinstance(value, int | float):
        return value
    with suppress(TypeError, ValueError):
        return float(value)
    return None
