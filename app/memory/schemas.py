"""A change, as it is stored and shown."""

from typing import Annotated, Any, Literal

from pydantic import Field

from app.core.marks import Prose, Ref
from app.core.scope import ActingAccount
from app.core.types import Millis, Model

ChangeKind = Literal["trait", "lesson", "skill", "outcome", "external", "note", "value"]


Verdict = Literal["pending", "kept", "rejected", "reverted"]


Shelf = Literal["user", "project"]


ForUser = Annotated[Ref | None, Field(exclude_if=lambda user_id: user_id is None)]


class LearnerDecision(Model):
    verdict: Verdict
    reason: Prose | None
    credential_id: Ref | None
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
    past_retention: Annotated[bool, Field(exclude_if=lambda past: not past)] = False
    """True if it was retention that took its content, and its document may live on. Else absent."""
    if_kept: Annotated[LearnerKeepPreview | None, Field(exclude_if=lambda shown: not shown)] = None
    """Only on a pending change in the company's review queue."""
