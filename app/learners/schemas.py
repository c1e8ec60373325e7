from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from app.core.bounds import invalid
from app.core.scope import ActingAccount
from app.core.types import U64, Id, Items, Json, Millis, Model, Name, Text2048
from app.store.freezes import Mode
from app.store.joining import MOST_SESSION_IDS
from app.store.sessions import SessionKind
from app.web.paging import Paged, Paging
from app.web.schemas import ApiResponse, ScopedRequest

ChangeKind = Literal["trait", "lesson", "skill", "outcome", "external", "note"]
Verdict = Literal["pending", "kept", "rejected", "reverted"]
Shelf = Literal["user", "project"]
ListedTable = Literal["lessons", "skills", "outcomes"]
SessionIds = Annotated[list[Id], Items(0, MOST_SESSION_IDS)]
ForUser = Annotated[str | None, Field(exclude_if=lambda user_id: user_id is None)]

TRAITS_SUBJECT = "traits"


class LearnerSession(Model):
    """One user's part in a session."""

    project_id: str
    agent_id: str
    session_id: str
    user_id: str
    kind: SessionKind
    """The first user to join is the session's learner, and every other a visitor."""
    persona_id: str | None
    conversation_ids: list[str]
    brain_ids: list[str]
    """The outside memory stores that were used."""
    started_at_millis: Millis
    version: int


class LearnerProposal(Model):
    request_id: Id
    """Repeating an equal change under this id returns that change as it now stands."""
    kind: Literal["trait", "lesson", "skill", "outcome", "external"]
    """`external` records a write to an outside memory store, and applies nothing here."""
    subject: Id
    """The document's id. A learner's one traits document is `traits`."""
    after: Json = None
    """The document's whole new body. Null deletes it."""
    expected_version: U64 | None = None
    """Refuses the change unless the document has this version; 0 means that it is absent."""
    evidence: Json = None
    reason: Text2048 | None = None

    @field_validator("subject")
    @classmethod
    def _one_traits_document(cls, subject: str, info: ValidationInfo) -> str:
        if info.data.get("kind") == "trait" and subject != TRAITS_SUBJECT:
            raise invalid(f"must be `{TRAITS_SUBJECT}` for a change of kind `trait`")
        return subject


class LearnerDecision(Model):
    verdict: Verdict
    reason: str | None
    credential_id: str | None
    """Null only where a restore repeated a redaction."""
    account_id: ActingAccount = None
    at_millis: Millis


class LearnerKeepRefusal(Model):
    code: str
    """`learning_frozen` lasts until a lift. With any other, the change no longer fits."""
    message: str


class LearnerKeepPreview(Model):
    """What keeping a pending change would do now."""

    before: Any
    """The document as it stands, or null if it is absent."""
    after: Any
    """What would be stored, where null deletes. If the change no longer fits, what it proposed."""
    refusal: LearnerKeepRefusal | None
    """The error that a keep would get."""
    plan: str
    """Send this with the verdict, to keep only what is shown here."""


class LearnerChange(Model):
    """A proposed change to one document. A redacted one has no bodies, evidence or reasons."""

    id: str
    request_id: str
    project_id: str
    agent_id: str
    user_id: str | None
    turn_user_id: str | None
    """The visitor whose change this is."""
    for_user_id: ForUser = None
    """For whom a host changed a project's note, until they are forgotten. Otherwise absent."""
    session_id: str | None
    kind: ChangeKind
    shelf: Shelf | None
    """Where a note lies."""
    subject: str
    before: Any
    after: Any
    evidence: Any
    reason: str | None
    base_version: int
    """The document's version when the change was proposed, or 0 if it was absent."""
    verdict: Verdict
    proposed_by: str
    """A credential's id."""
    proposed_by_account: ActingAccount = None
    created_at_millis: Millis
    history: list[LearnerDecision]
    redacted: bool
    if_kept: Annotated[LearnerKeepPreview | None, Field(exclude_if=lambda shown: not shown)] = None
    """Only on a pending change in the company's review queue."""


class LearnerDoc(Model):
    id: str
    body: Any
    version: int
    created_at_millis: Millis
    updated_at_millis: Millis


class LearnerChangePage(Paged[LearnerChange]):
    pass


class LearnerDocPage(Paged[LearnerDoc]):
    pass


class LearnerState(Model):
    mode: Mode
    """Under `off`, everything else reads as empty."""
    traits: LearnerDoc | None
    lessons: LearnerDocPage
    skills: LearnerDocPage
    outcomes: LearnerDocPage


class LearnerRequest(ScopedRequest):
    user_id: Name | None = None
    """With a shared scope, the learner, or null for the agent itself. Null with a private one."""

    @field_validator("user_id")
    @classmethod
    def _only_with_shared_scope(cls, user_id: str | None, info: ValidationInfo) -> str | None:
        scope = info.data.get("scope")
        if user_id is not None and scope and scope.visibility == "private":
            raise invalid("must be null with a private scope, whose learner is the caller")
        return user_id


class LearnerJoinRequest(LearnerRequest):
    session_id: Id
    persona_id: Id | None = None
    """Replaces the one recorded. Null leaves it."""
    conversation_ids: SessionIds = Field(default=[])
    brain_ids: SessionIds = Field(default=[])


class LearnerProposeRequest(LearnerRequest):
    session_id: Id | None = None
    change: LearnerProposal
    keep: bool = False
    """Keeps the change at once."""


class LearnerChangeRequest(LearnerRequest):
    change_id: Id


class LearnerDecideRequest(LearnerChangeRequest):
    verdict: Verdict
    reason: Text2048 | None = None


class LearnerChangeQueryRequest(Paging, LearnerRequest):
    verdict: Verdict | None = None


class LearnerPendingRequest(Paging, LearnerRequest):
    created_before_millis: Millis
    """Changes made at this very time are included."""

    @model_validator(mode="after")
    def _about_the_agent(self) -> Self:
        if self.scope.visibility != "shared" or self.user_id is not None:
            raise invalid("scope.visibility must be `shared`, and user_id null")
        return self


class LearnerDocsRequest(Paging, LearnerRequest):
    table: ListedTable


class LearnerSessionResponse(ApiResponse):
    session: LearnerSession


class LearnerChangeResponse(ApiResponse):
    change: LearnerChange


class LearnerChangePageResponse(ApiResponse):
    page: LearnerChangePage


class LearnerStateResponse(ApiResponse):
    state: LearnerState


class LearnerDocPageResponse(ApiResponse):
    page: LearnerDocPage
