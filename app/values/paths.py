"""A namespace as bytes that fit an index entry and sort as its labels do. These are stored."""

import hashlib
from collections.abc import Iterable, Sequence

ABOVE_EVERY_LABEL = b"\xff"

_KEPT_BYTES = 96
_HASH_DIGITS = 32
_END = b"\x00"
# UTF-8 has no byte above 0xF4, so all can move up by one, which frees zero to end a label.
_UP = bytes([*range(1, 256), 0])
_DOWN = bytes([255, *range(255)])


def label_codes(labels: Iterable[str]) -> list[bytes]:
    """A long label is cut, and told from others that begin alike by its hash."""
    return [_bounded(label.encode()).translate(_UP) for label in labels]


def labels_of(codes: Sequence[bytes]) -> list[str] | None:
    """None if one was cut."""
    if any(len(code) > _KEPT_BYTES for code in codes):
        return None
    return [code.translate(_DOWN).decode() for code in codes]


def path_of(codes: Iterable[bytes]) -> bytes:
    return b"".join(code + _END for code in codes)


def codes_in(path: bytes) -> list[bytes]:
    return path.split(_END)[:-1]


def _bounded(label: bytes) -> bytes:
    if len(label) <= _KEPT_BYTES:
        return label
    return label[:_KEPT_BYTES] + hashlib.sha256(label).hexdigest()[:_HASH_DIGITS].encode()
