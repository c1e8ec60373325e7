"""Canonical JSON, and the digest H over it. These bytes are stored: they must never change."""

import hashlib
from decimal import Decimal

import orjson
from pydantic import BaseModel

_SIMPLE = frozenset({str, int, bool, type(None)})


def encode(value: object) -> bytes:
    """Compact UTF-8 JSON, with fields and keys in the order they have.

    Free-form maps are sorted when they are validated, so that they arrive here in order.
    """
    return orjson.dumps(_plain(value))


def digest(value: object) -> str:
    return sha256_hex(encode(value))


def sha256_hex(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def same(first: object, second: object) -> bool:
    """Whether two values are equal as JSON, where `1`, `1.0` and `true` all differ."""
    return encode(first) == encode(second)


def _plain(value: object) -> object:
    # Most values are simple, and testing for that in place saves a call for each.
    if isinstance(value, dict):
        return {key: item if type(item) in _SIMPLE else _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [item if type(item) in _SIMPLE else _plain(item) for item in value]
    if isinstance(value, float):
        return orjson.Fragment(_spell(value))
    if isinstance(value, BaseModel):
        return _plain(value.model_dump())
    return value


def _spell(number: float) -> str:
    # JSON libraries change between versions in how they write exponents, so none is trusted.
    shortest = repr(number)
    digits, _, exponent = shortest.partition("e")
    if not exponent:
        return shortest
    if int(exponent) == -5:
        return format(Decimal(shortest), "f")
    return f"{digits}e{int(exponent)}"
