from typing import Literal, NamedTuple

from app.store import UNSEALED, Chained, Seal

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
