"""Signed positions: a cursor holds only for the listing that it was made for."""

import hmac

from app.core.digest import encode
from app.core.errors import InvalidRequest

_SIGNATURE_BYTES = 16


class PositionSigner:
    def __init__(self, key: bytes, *listing: object) -> None:
        self._key = key
        self._listing = encode(listing)

    def sign(self, position: bytes) -> bytes:
        signature = hmac.digest(self._key, self._listing + position, "sha256")
        return position + signature[:_SIGNATURE_BYTES]

    def open(self, signed: bytes, *, field: str) -> bytes:
        position = signed[:-_SIGNATURE_BYTES]
        if not hmac.compare_digest(self.sign(position), signed):
            raise invalid_cursor(field)
        return position


def invalid_cursor(field: str) -> InvalidRequest:
    return InvalidRequest(
        f"{field}: was altered, or made for another company, listing or filter; "
        "start again without it"
    )
