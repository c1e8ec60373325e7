"""`changes` holds what was proposed, and what became of it."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

import orjson
from pydantic import Field

from app.core.digest import digest
from app.core.marks import AnyContent, Holds, Prose, Ref
from app.core.scope import ActingAccount
from app.core.types import Model
from app.memory.documents import DocumentKey, DocumentTable
from app.memory.schemas import ChangeKind, ForUser, LearnerChange, LearnerDecision, Shelf, Verdict
from app.store import UNANCHORED, Anchor, Chain, Chained, Derived, Learner, index

TABLE_OF_KIND: dict[ChangeKind, DocumentTable] = {
    "trait": "traits",
    "lesson": "lessons",
    "skill": "skills",
    "outcome": "outcomes",
    "note": "notes",
    "value": "values",
}


AGED = "aged"
"""Stands for the request's digest in a change that retention has blanked."""


class ChangeBody(Model):
    """A change's body. A redaction leaves only who acted and when."""

    before: AnyContent = None
    after: AnyContent = None
    patch: AnyContent = None
    """If set, the table's keep rule applies it to the document as that stands when it is kept."""
    evidence: AnyContent = None
    reason: Prose | None = None
    history: list[LearnerDecision]
    proposed_by_account: ActingAccount = None
    for_user_id: ForUser = None
    step: Annotated[list[Ref] | None, Field(exclude_if=lambda step: step is None)] = None
    """What retention leaves of a change to a person's note: the fingerprints of its two texts."""


class ChangeRow(NamedTuple):
    id: Ref
    """Also the id of its candidate row in the ledger, which its verdicts name."""
    chain_key: Ref
    """Where it lies, together with its document."""
    request_id: Ref
    request_digest: Ref | None
    """What a replay must match. A redaction erases it, since content could be guessed from it."""
    project_id: Ref
    agent_id: Ref
    """The project and agent that proposed it. A note's chain names neither or only the first."""
    user_id: Ref | None
    """The owner of its chain, as a learner or as a visitor."""
    session_id: Ref | None
    kind: ChangeKind
    subject: Ref
    base_version: int
    verdict: Verdict
    proposed_by: Ref
    created_at: int
    body: Annotated[bytes, Holds(ChangeBody)]
    anchor: Anchor = UNANCHORED

    @property
    def content(self) -> ChangeBody:
        return ChangeBody.from_stored(self.body)

    @property
    def redacted(self) -> bool:
        return self.request_digest is None

    @property
    def restores(self) -> bool:
        return is_restoring(self.request_id, self.request_digest)

    @property
    def aged(self) -> bool:
        """Retention took its content. Unlike a redaction, that leaves its document as it is."""
        return self.request_digest == AGED

    @property
    def blank(self) -> bool:
        return self.redacted or self.aged

    @property
    def last_step_at(self) -> int:
        """When it was last given a verdict, or else proposed."""
        return max([self.created_at, *(decision.at_millis for decision in self.content.history)])

    @property
    def home(self) -> Chain:
        return Chain.from_key(self.chain_key)

    @property
    def learner(self) -> Learner:
        """Whose freezes cover it."""
        return Learner(self.project_id, self.agent_id, self.user_id)

    @property
    def document_key(self) -> DocumentKey | None:
        return document_key(self.home, self.kind, self.subject)

    @property
    def shelf(self) -> Shelf | None:
        if self.kind != "note":
            return None
        return "project" if self.user_id is None else "user"


def is_restoring(request_id: str, request_digest: str | None) -> bool:
    """Whether `changes.move` made the change, for which there is no request to digest."""
    return request_digest == digest(request_id)


def document_key(chain: Chain, kind: ChangeKind, subject: str) -> DocumentKey | None:
    """An `external` change has no document here."""
    return None if kind == "external" else DocumentKey(chain.learner, TABLE_OF_KIND[kind], subject)


def present(row: ChangeRow) -> LearnerChange:
    content = row.content
    visiting = row.home.sort == "t"
    return LearnerChange(
        id=row.id,
        request_id=row.request_id,
        project_id=row.project_id,
        agent_id=row.agent_id,
        user_id=None if visiting else row.user_id,
        turn_user_id=row.user_id if visiting else None,
        for_user_id=content.for_user_id,
        session_id=row.session_id,
        kind=row.kind,
        shelf=row.shelf,
        subject=row.subject,
        before=content.before,
        after=content.after,
        evidence=content.evidence,
        reason=content.reason,
        base_version=row.base_version,
        verdict=row.verdict,
        proposed_by=row.proposed_by,
        proposed_by_account=content.proposed_by_account,
        created_at_millis=row.created_at,
        history=content.history,
        redacted=row.blank,
        past_retention=row.aged,
    )


# Each ends with the verdict and the time, so one index serves a filter with any verdict or none.
_QUEUE = ("verdict", "created_at", "id")

KEPT_NOTES = "kind = 'note' AND verdict = 'kept' AND request_digest IS NOT NULL"
LEFT_PENDING = "kind = 'external' AND verdict = 'pending' AND chain_key < 'u'"
"""On the chain of an agent or a visitor."""
WHOLE_VALUE_CHANGES = "kind = 'value' AND request_digest IS NOT NULL"
DECIDED_AND_WHOLE = f"verdict != 'pending' AND request_digest != '{AGED}'"
_BY_NOTE = ("kind", "verdict", "chain_key", "subject")

CHANGES = Chained(
    "changes",
    ChangeRow,
    index("changes_by_request", "chain", "request_id", unique=True),
    index("changes_by_verdict", *_QUEUE),
    index("changes_by_user", "user_id", *_QUEUE),
    index("changes_by_proposer", "proposed_by", *_QUEUE),
    index("changes_by_project_and_agent", "project_id", "agent_id", *_QUEUE),
    index("changes_by_project", "project_id", *_QUEUE),
    index("changes_by_agent", "agent_id", *_QUEUE),
    index("changes_by_kind", "kind", *_QUEUE),
    index("changes_by_session", "session_id", "project_id", "agent_id", "id"),
    index("changes_by_document", "chain", "kind", "subject", "id"),
    index(
        "changes_left_pending",
        *("project_id", "agent_id", "kind", "verdict", "user_id", "id"),
        where=LEFT_PENDING,
    ),
    index("changes_to_notes_by_project", "project_id", *_BY_NOTE, where=KEPT_NOTES),
    index("changes_to_notes_by_agent", "agent_id", *_BY_NOTE, where=KEPT_NOTES),
    index("changes_to_values", "chain", "subject", "id", where=WHOLE_VALUE_CHANGES),
    index("changes_by_age", "created_at", where=DECIDED_AND_WHOLE),
    key=("id",),
)


class LateVerdict(NamedTuple):
    """When a change was last decided. One that was kept as it was proposed has no such row."""

    decided_at: int
    created_at: int
    change_id: str


def _late_verdicts(change: ChangeRow) -> Iterator[LateVerdict]:
    if change.verdict == "pending":
        return
    try:
        decided_at = max(int(each["at_millis"]) for each in orjson.loads(change.body)["history"])
        is_late = decided_at > change.created_at
    except (ValueError, LookupError, TypeError):
        return  # Damage must not stand in the way of an erasure.
    if is_late:
        yield LateVerdict(decided_at, change.created_at, change.id)


LATE_VERDICTS = Derived(
    "late_verdicts", LateVerdict, key=LateVerdict._fields, source=CHANGES, derive=_late_verdicts
)
