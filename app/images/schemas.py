from typing import Literal

from pydantic import Field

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
    """Revoked credentials, disabled accounts, past sign-on settings and deleted webhooks."""
    # A file from before a section was added lacks it, so each later one has a default.
    freezes: list[str] = Field(default_factory=list)
    """Each freeze that is set: its mode, a colon, and a keyed hash of its target."""
    stopped_procedures: list[str] = Field(default_factory=list)
    """A keyed hash of each procedure that is suspended or rejected."""
    receipts: dict[str, str] = Field(default_factory=dict)
    """Each receipt by its id, as JSON, without its signature and without any name."""
    holds: dict[str, str] = Field(default_factory=dict)
    """Each legal hold ever placed, by its id: its type, a colon, and a keyed hash of its target."""
    released_holds: dict[str, str] = Field(default_factory=dict)
    """The id of each one's release."""
    redacted_texts: list[str] = Field(default_factory=list)
    """Where each text lay: its redaction's id, a keyed hash of the row, the field and the span."""
    redacted_resources: list[str] = Field(default_factory=list)
    """The redaction's id, and a keyed hash of the resource or of a piece of its evidence."""
    retention_rules: dict[str, str] = Field(default_factory=dict)
    """Each revision of the retention rules, encrypted."""
    retention_runs: dict[str, int] = Field(default_factory=dict)
    """When retention last erased something, for each revision and each state of the holds."""
    undecided_changes: list[str] = Field(default_factory=list)
    """The changes that are old enough for the `history` rule, and still wait for a verdict."""

    @property
    def erasures(self) -> int:
        erased = [self.forgotten, self.redacted_changes, self.redacted_messages]
        return sum(map(len, [*erased, self.redacted_texts, self.redacted_resources]))


class TombstoneFile(ApiResponse):
    format: Literal["learning-ledger tombstones"] = "learning-ledger tombstones"
    format_version: int
    """Says what the signature covers."""
    company_id: str
    key_id: str
    """Tells this company from any other that has or had its name."""
    tombstones: TombstoneEntries
    signature: str
    """Made with a key of the company, so that an altered file is refused."""
