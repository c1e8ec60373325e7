from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from app.core.bounds import invalid
from app.core.types import U64, Id, Items, Json, Millis, Model, Name, Text2048
from app.exposures.showing import ShownIn
from app.memory.joining import MOST_SESSION_IDS
from app.memory.schemas import LearnerChange, Verdict
from app.memory.sessions import SessionKind
from app.store.freezes import Mode
from app.web.paging import Paged, Paging
from app.web.schemas import ApiResponse, ScopedRequest

ListedTable = Literal["lessons", "skills", "outcomes"]
SessionIds = Annotated[list[Id], Items(0, MOST_SESSION_IDS)]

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


class LearnerStateRequest(LearnerRequest):
    session_id: ShownIn = None


class LearnerDocsRequest(Paging, LearnerRequest):
    table: ListedTable
    session_id: ShownIn = None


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
