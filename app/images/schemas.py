from typing import Literal

from app.core.types import Model
from app.web.schemas import ApiResponse


class TombstoneEntries(Model):
    """All that a restore must not undo. It names nobody and holds no content."""

    forgotten: list[str]
    """The tombstone of each forget."""
    redacted_changes: list[str]
    redacted_messages: list[str]
    credential_revisions: dict[str, int]
    """The latest revision of each credential that has more than one."""
    account_revisions: dict[str, int]
    ended: list[str]
    """The credentials that are revoked, and the accounts that are disabled."""


class TombstoneFile(ApiResponse):
    format: Literal["learning-ledger tombstones"] = "learning-ledger tombstones"
    company_id: str
    key_id: str
    """Tells this company from any other that has or had its name."""
    tombstones: TombstoneEntries
    signature: str
    """Made with a key of the company, so that an altered file is refused."""
