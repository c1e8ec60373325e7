"""Receipts, events, exports and bindings each end in a digest of their other fields."""

from typing import TypeVar

from app.core.digest import digest
from app.core.types import Model

M = TypeVar("M", bound=Model)

PENDING = "0" * 64
"""Stands in the last field until `with_digest` fills it."""


def with_digest(record: M) -> M:
    *covered, last = type(record).model_fields
    return record.replace(**{last: digest([getattr(record, name) for name in covered])})
