from typing import Literal, NamedTuple

from app.store import UNSEALED, Chained, Seal, index

Target = Literal["change", "thread"]


class RedactedId(NamedTuple):
    """One thing that a redaction erased, so that it can be erased from a restored copy as well."""

    redaction_id: str
    """The id of the redaction's ledger row on the company's chain. Ids sort by time."""
    erased_id: str
    target: Target
    redacted_at: int
    seal: Seal = UNSEALED


REDACTIONS = Chained("redactions", RedactedId, key=("redaction_id", "erased_id"), personal=False)


class ReceiptRow(NamedTuple):
    id: str
    target: str
    tombstone: str | None
    names: str | None
    """The names that it lists, folded, among which a later forget looks for its user's."""
    body: bytes
    seal: Seal = UNSEALED


RECEIPTS = Chained(
    "receipts",
    ReceiptRow,
    index("receipts_by_target", "target", "id"),
    index("receipts_with_names", "id", where="names IS NOT NULL"),
    key=("id",),
    personal=False,
)
