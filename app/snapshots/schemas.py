from typing import Any, Literal, Self

from pydantic import model_validator

from app.catalog.schemas import CompanyLearningResource
from app.core.bounds import invalid
from app.core.plans import Plan
from app.core.types import U64, Id, Millis, Model, Name, Text
from app.learners.names import Exact, Known
from app.learners.schemas import LearnerRequest
from app.memory.documents import DocumentKey, DocumentTable
from app.snapshots.tables import Origin, SnapshotRow
from app.store import Learner
from app.store.tree.checkpoints import to_base64
from app.web.paging import Paged, Paging
from app.web.schemas import ApiQuery, ApiRequest, ApiResponse, ScopedRequest

MOST_LISTED = 100


class Snapshot(Model):
    """A sealed position in the company's ledger."""

    id: str
    label: str | None
    size: U64
    """How many ledger rows lie inside it."""
    root: str
    """The root of the Merkle tree at that size, in base64."""
    origin: Origin
    created_at_millis: Millis

    @classmethod
    def of(cls, row: SnapshotRow) -> Self:
        return cls(
            id=row.id,
            label=row.label.decode() if row.label else None,
            size=row.size,
            root=to_base64(row.root),
            origin=row.origin,
            created_at_millis=row.created_at,
        )


class SnapshotTakeRequest(ApiRequest):
    label: Text | None = None
    """It outlives a forget, so it should name nobody."""
    persist: bool = False
    """Also writes the company's image. 409 unless the service has an image directory."""


class SnapshotAgentTakeRequest(SnapshotTakeRequest, ScopedRequest):
    pass


class SnapshotResponse(ApiResponse):
    snapshot: Snapshot


class SnapshotQuery(Paging, ApiQuery):
    pass


class SnapshotPage(Paged[Snapshot]):
    pass


class SnapshotPageResponse(ApiResponse):
    page: SnapshotPage


class SnapshotChoice(ApiRequest):
    snapshot_id: Id | None = None
    index: U64 | None = None
    """0 is the newest snapshot. Undo snapshots are not counted."""
    dry_run: bool = False
    plan: Plan | None = None
    """That of a dry run. The rollback is then 409 if it would do anything that was not shown."""
    exact: Exact = False

    @model_validator(mode="after")
    def _names_one_snapshot(self) -> Self:
        if (self.snapshot_id is None) == (self.index is None):
            raise invalid("exactly one of snapshot_id and index must be given")
        return self


class SnapshotRollbackRequest(SnapshotChoice):
    project_id: Name | None = None
    """Only documents that were changed in this project."""
    agent_id: Name | None = None
    """Only documents that this agent changed."""
    user_id: Name | None = None
    """Only this user's documents."""


class SnapshotAgentRollbackRequest(SnapshotChoice, LearnerRequest):
    pass


class SnapshotDocumentChange(Model):
    """What a rollback does to one document."""

    action: Literal["restored", "removed"]
    table: DocumentTable
    id: str
    project_id: str
    agent_id: str
    """The project and agent that changed it, under which the rollback's change is recorded."""
    user_id: str | None
    """Null for a note on the project's shelf."""
    before: Any
    """Its body before the rollback, or null if it was absent."""
    after: Any
    """Its body at the snapshot, or null if it was absent."""
    changed_by_others: bool
    """A project or agent outside the part named changed this note too, and loses that change."""
    change_id: str | None
    """The kept change that moved it. Null for a dry run."""


class SnapshotDocument(Model):
    """A document, with the project and agent that changed it."""

    table: DocumentTable
    id: str
    project_id: str
    agent_id: str
    user_id: str | None

    @classmethod
    def of(cls, key: DocumentKey, changed_by: Learner) -> Self:
        return cls(table=key.table, id=key.id, **changed_by._asdict())


class SnapshotRollback(Model):
    snapshot: Snapshot
    dry_run: bool
    restored: U64
    """Documents that got their earlier body back."""
    removed: U64
    """Documents that did not exist at the snapshot."""
    changes: list[SnapshotDocumentChange]
    """The first 100 documents, or fewer once their bodies pass 16 MiB."""
    left_alone: U64
    """Documents that stay as they are, since retention has taken the body that they had."""
    past_retention: list[SnapshotDocument]
    """The first 100 of those."""
    undo_snapshot_id: str | None
    """Roll the same part back to this snapshot to undo. Null for a dry run."""
    activated_since: list[CompanyLearningResource]
    """Active procedures that became so after the snapshot: the newest 100. They stay active."""
    more_activated: bool
    """Whether `activated_since` was cut short."""


class SnapshotRollbackResponse(ApiResponse):
    rollback: SnapshotRollback
    plan: str | None
    """Only of a dry run: send it with the real call."""
    known: Known
