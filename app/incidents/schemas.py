from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from app.catalog.schemas import CompanyLearningResource
from app.conversations.schemas import ConversationMessage
from app.core.bounds import invalid
from app.core.plans import Plan
from app.core.scope import ActingAccount
from app.core.types import U64, Between, Id, Items, Millis, Model
from app.learners.schemas import LearnerSession
from app.memory.schemas import ChangeKind, Verdict
from app.snapshots.schemas import SnapshotDocumentChange
from app.web.schemas import ApiRequest, ApiResponse

MOST_CHANGES = 10_000
MOST_SESSIONS = 100_000


class IncidentRequest(ApiRequest):
    change_id: Id | None = None
    resource: CompanyLearningResource | None = None
    """A procedure or a strategy."""

    @model_validator(mode="after")
    def _names_one_origin(self) -> Self:
        if (self.change_id is None) == (self.resource is None):
            raise invalid("exactly one of change_id and resource must be given")
        return self


class IncidentTraceRequest(IncidentRequest):
    limit: Annotated[int, Between(1, MOST_CHANGES)] = 1000
    """How many sessions, and how many changes, are listed: those nearest to the origin."""


class IncidentContainRequest(IncidentRequest):
    spared: Annotated[list[Id], Items(0, 1000)] = Field(default=[], alias="except")
    """Changes that are innocent. What followed from one is contained unless it is named too."""
    dry_run: bool = False
    plan: Plan | None = None
    """That of a dry run. The call is then 409 if it would do anything that was not shown."""


class IncidentUndoRequest(ApiRequest):
    snapshot_id: Id
    """The containment's `undo_snapshot_id`."""
    dry_run: bool = False
    plan: Plan | None = None
    """That of a dry run. The call is then 409 if it would do anything that was not shown."""


class IncidentSourceRequest(ApiRequest):
    change_id: Id


class TraceActor(Model):
    credential_id: str
    subject_id: str | None
    """Null if the key is no longer stored."""
    account_id: ActingAccount = None
    at_millis: Millis


class TraceOrigin(Model):
    change_id: str | None
    resource: CompanyLearningResource | None
    kind: str
    """The kind of the change, or of the resource."""
    name: str
    project_id: str
    agent_id: str
    user_id: str | None
    session_id: str | None
    status: str
    """The change's verdict, or the procedure's status."""
    key: TraceActor
    """Who proposed it."""
    reviewer: TraceActor | None
    """Who kept it. Null if nobody did, and for a procedure, which its evaluations qualify."""


class TraceSession(Model):
    project_id: str
    agent_id: str
    session_id: str
    user_id: str | None
    shown: str | None
    """The nearest change to the origin that it was shown, or null for the origin's procedure."""
    shown_at_millis: Millis
    depth: int
    """1 if it was shown the origin itself."""


class TraceChange(Model):
    id: str
    depth: int
    """1 if its session was shown the origin itself."""
    followed_from: str | None
    """The change that its session had been shown, or null for the origin's procedure."""
    kind: ChangeKind
    name: str
    """Its document's name. Of a value that is the key, for as long as its content is stored."""
    verdict: Verdict
    project_id: str
    agent_id: str
    session_id: str
    user_id: str | None
    created_at_millis: Millis


class TraceUntracedAgent(Model):
    project_id: str
    agent_id: str
    last_written_at_millis: Millis
    """When it last proposed a change without naming a session."""


class Trace(Model):
    """What could have been influenced, which is not to say that it was."""

    origin: TraceOrigin
    sessions: list[TraceSession]
    """By depth, and then by time."""
    changes: list[TraceChange]
    """By depth, and then by time."""
    session_count: U64
    change_count: U64
    """This and `session_count` include those that were found and are not listed."""
    truncated: bool
    """Whether anything is missing, because of `limit` or because the trace was cut short."""
    untraced_agents: list[TraceUntracedAgent]
    """In the projects that the trace reaches, the agents whose changes it cannot all follow."""


class IncidentTraceResponse(ApiResponse):
    trace: Trace


class ContainedDocument(SnapshotDocumentChange):
    """What a containment does to one document."""

    after: Any
    """Its body before the first affected change, or null if it was absent."""
    changed_by_others: bool
    """A change that is outside the trace, or was excepted, came after that one. It is lost."""
    first_affected: str
    """That change."""


class ContainmentLeftover(Model):
    change_id: str
    reason: Literal["history_erased", "outside_store"]
    """Its document's earlier body is no longer stored, or it wrote to a store outside."""


class Containment(Model):
    dry_run: bool
    restored: U64
    """Documents that got their earlier body back."""
    removed: U64
    """Documents that an affected change had made."""
    changed_by_others: U64
    """How many of both others had edited since."""
    documents: list[ContainedDocument]
    """The first 100, or fewer once their bodies pass 16 MiB. Those that others edited lead."""
    rejected: list[str]
    """The affected changes that were pending."""
    left: list[ContainmentLeftover]
    """Affected changes that you have to see to yourself."""
    still_active: CompanyLearningResource | None
    """The origin, if it is a procedure that agents are given until you suspend it."""
    undo_snapshot_id: str | None
    """What `/contain/undo` takes. Null for a dry run."""


class IncidentContainResponse(ApiResponse):
    containment: Containment
    plan: str | None
    """Only of a dry run: send it with the real call."""


class ChangeSourceThread(Model):
    thread: str
    messages: list[ConversationMessage]
    """Up to eight rows from before the change, and four more. Oldest first."""


class ChangeSource(Model):
    session_id: str | None
    participants: list[LearnerSession]
    """Those who joined the session."""
    threads: list[ChangeSourceThread]
    """Up to five that the session names, or that have its name."""


class IncidentSourceResponse(ApiResponse):
    source: ChangeSource
