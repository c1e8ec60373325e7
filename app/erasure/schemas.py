from typing import Annotated, Any, Literal, Self

from pydantic import model_validator

from app.catalog.schemas import CompanyLearningResource
from app.core.bounds import invalid
from app.core.marks import Ref
from app.core.plans import Plan
from app.core.sought import MASK, caseless
from app.core.types import MAX_I64, U64, Between, Digest, Id, Millis, Model, Name
from app.erasure.find_schemas import LiteralText, OwnerFilters
from app.learners.names import Exact, Known
from app.store import Person
from app.web.paging import Paged, Paging
from app.web.schemas import ApiRequest, ApiResponse

ReceiptType = Literal["forget", "redaction", "retention"]


class ErasureExportRequest(ApiRequest):
    user_id: Name
    project_id: Name | None
    """Must be given. Null means every project, with the user's own notes, keys and accounts."""
    exact: Exact = False

    @property
    def person(self) -> Person:
        return Person(self.user_id, self.project_id)


class ErasureForgetRequest(ErasureExportRequest):
    dry_run: bool = False
    plan: Plan | None = None
    """That of a dry run. The call is refused if it would now reach more than that showed."""


class ErasureThread(Model):
    project_id: Name
    agent_id: Name
    thread: Id


class ErasureMessage(ErasureThread):
    seq: Annotated[int, Between(1, MAX_I64)]


class ErasureRedactRequest(OwnerFilters, ApiRequest):
    """Names exactly one target. `project_id`, `agent_id` and `user_id` go only with `text`."""

    change_id: Id | None = None
    thread: ErasureThread | None = None
    message: ErasureMessage | None = None
    resource: CompanyLearningResource | None = None
    text: LiteralText | None = None
    dry_run: bool = False
    plan: Plan | None = None
    """That of a dry run. The call is refused if it would now reach more than that showed."""

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        targets = [self.change_id, self.thread, self.message, self.resource, self.text]
        if sum(each is not None for each in targets) != 1:
            raise invalid(
                "exactly one of change_id, thread, message, resource and text must be given"
            )
        if self.text is None and any(self.owners):
            raise invalid("project_id, agent_id and user_id limit a text, and no other target")
        if self.text and caseless(self.text) == MASK:
            raise invalid(f"text must not be {MASK}, which is what a redaction leaves")
        return self

    @property
    def target(self) -> tuple[str, object]:
        """Its sort and what names it. Of a text only the filters, since this gets hashed."""
        named = {
            "change": self.change_id,
            "thread": self.thread,
            "message": self.message,
            "resource": self.resource,
        }
        return next((each for each in named.items() if each[1]), ("text", self.owners))


class ErasureRetained(Model):
    what: Ref
    """Stable, for programs to act on."""
    count: U64 | None
    """Null where the service cannot count."""
    ids: list[Ref]
    """In a kept receipt, `[forgotten]` stands for a forgotten person's name within an id."""
    reason: Ref


class ErasureActor(Model):
    """Who erased, by ids alone: they may be forgotten themselves."""

    credential_id: Ref | None
    """Null if the heartbeat applied the retention rules."""
    account_id: Ref | None
    """The account, if they had signed in."""


# The signature covers every member, so one that is added later must be absent when it is unset.
class ErasureReceipt(Model):
    id: Ref | None
    """Null for a dry run."""
    type: ReceiptType
    company_id: Ref
    actor: ErasureActor
    created_at_millis: Millis
    target: Digest
    """A keyed hash of the user, or of what was redacted; zeros for a run of retention."""
    tombstone: Digest | None
    """A keyed hash of the project and the user. Null unless it is a forget."""
    dry_run: bool
    deleted: dict[Ref, U64]
    """Rows by table, zeros included."""
    ledger_row_id: Ref | None
    """The fact on the company's chain that records this erasure. Null for a dry run."""
    forgotten_at_millis: Millis | None
    """When the user was first forgotten, or the time of the erasure. Null for a dry run."""
    retained: list[ErasureRetained]
    signature: Ref | None
    """By the key of the company's checkpoints, over the other members. Null for a dry run."""


class ErasureResponse(ApiResponse):
    receipt: ErasureReceipt
    plan: str | None
    """Of a dry run, to send with the real call. Otherwise null."""


class ErasureForgetResponse(ErasureResponse):
    known: Known
    already_forgotten: bool
    """Whether an earlier call forgot this user, with the same `project_id`."""


class ErasureReceiptsRequest(ApiRequest, Paging):
    user_id: Name | None = None
    """Only the forgets of this user, in any project."""


class ErasureReceiptPage(Paged[ErasureReceipt]):
    pass


class ErasureReceiptsResponse(ApiResponse):
    page: ErasureReceiptPage


class ErasureExportRow(Model):
    table: str
    row: Any


class ErasureExportCounts(Model):
    """The last line of a whole export."""

    counts: dict[str, U64]
    """What a forget would delete, as in its receipt."""
    known: Known
