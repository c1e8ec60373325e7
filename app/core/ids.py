"""Ids that sort by time: version 7 UUIDs."""

import secrets
import uuid

from app.core.clock import now_millis

_RANDOM_BITS = 74
_TAIL_BITS = 62
_TAIL = (1 << _TAIL_BITS) - 1
_latest = 0


def time_ordered_id(after: str | None = None) -> uuid.UUID:
    """An id above `after` and all that this process made, even if the clock stepped back."""
    global _latest
    floor = max(_latest, _ordinal(after) if after else 0)
    ordinal = now_millis() << _RANDOM_BITS | secrets.randbits(_RANDOM_BITS)
    if ordinal <= floor:
        ordinal = floor + 1 + secrets.randbits(48)
    _latest = ordinal
    millis, middle = divmod(ordinal >> _TAIL_BITS, 1 << 12)
    return uuid.UUID(int=millis << 80 | 7 << 76 | middle << 64 | 2 << 62 | ordinal & _TAIL)


def _ordinal(text: str) -> int:
    """The id without its version and variant bits."""
    value = uuid.UUID(text).int
    return (value >> 80) << _RANDOM_BITS | (value >> 64 & 0xFFF) << _TAIL_BITS | value & _TAIL
