from typing import Any, Self

from pydantic import model_validator

from app.core.bounds import invalid
from app.core.types import U64, Digest, Id, Millis, Model, Name
from app.store import Person
from app.web.schemas import ApiRequest, ApiResponse


class ErasureExportRequest(ApiRequest):
    user_id: Name
    project_id: Name | None
    """Must be given. Null means every project, with the user's own notes, keys and accounts."""

    @property
    def person(self) -> Person:
        return Person(self.user_id, self.project_id)


class ErasureForgetRequest(ErasureExportRequest):
    dry_run: bool = False


class ErasureThread(Model):
    project_id: Name
    agent_id: Name
    thread: Id


class ErasureRedactRequest(ApiRequest):
    change_id: Id | None = None
    thread: ErasureThread | None = None
    dry_run: bool = False

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if (self.change_id is None) == (self.thread is None):
            raise invalid("exactly one of change_id and thread must be given")
        return self


class ErasureRetained(Model):
    what: str
    """Stable, for programs to act on."""
    count: U64 | None
    """Null where the service cannot count."""
    ids: list[str]
    reason: str


class ErasureReceipt(Model):
    tombstone: Digest | None
    """A keyed hash of the project and the user. Null for a redaction."""
    dry_run: bool
    deleted: dict[str, U64]
    """Rows by table, zeros included."""
    ledger_row_id: str | None
    """The fact on the company's chain that records this erasure. Null for a dry run."""
    forgotten_at_millis: Millis | None
    """When the user was first forgotten, or the time of the redaction. Null for a dry run."""
    retained: list[ErasureRetained]


class ErasureResponse(ApiResponse):
    receipt: ErasureReceipt


class ErasureExportRow(Model):
    table: str
    row: Any


class ErasureExportCounts(Model):
    """The last line of a whole export."""

    counts: dict[str, U64]
    """What a forget would delete, as in its receipt."""
