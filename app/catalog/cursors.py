"""The cursor of a scan: the last key scanned, signed for one company and one filter."""

from typing import Annotated

from app.core.digest import digest
from app.core.signing import PositionSigner, invalid_cursor
from app.core.types import Between, Digest, Matching, Model

_FIELD = "query.cursor"


class CompanyLearningCursor(Model):
    """Pass it back unchanged, with the same kind and filter. The limits may change."""

    version: Annotated[int, Between(1, 1)]
    company_id: str
    filter_digest: Digest
    position: Annotated[
        str, Matching("([0-9a-f]{2}){1,6000}", "an even number of lowercase hex digits, 2 to 12000")
    ]


class ScanCursors:
    def __init__(self, key: bytes, company_id: str, selection: object) -> None:
        self._company_id = company_id
        self._filter_digest = digest(selection)
        self._signer = PositionSigner(key, company_id, self._filter_digest)

    def position(self, cursor: CompanyLearningCursor | None) -> bytes:
        if cursor is None:
            return b""
        if (cursor.company_id, cursor.filter_digest) != (self._company_id, self._filter_digest):
            raise invalid_cursor(_FIELD)
        return self._signer.open(bytes.fromhex(cursor.position), field=_FIELD)

    def at(self, position: bytes) -> dict[str, str | int]:
        return {
            "version": 1,
            "company_id": self._company_id,
            "filter_digest": self._filter_digest,
            "position": self._signer.sign(position).hex(),
        }
