"""The life of a change to any document, within a write that holds the change's chain."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import orjson
import sqlalchemy as sa

from app.core.digest import digest, encode, same
from app.core.errors import (
    IdempotencyConflict,
    InvalidState,
    RecordNotFound,
    RevisionConflict,
    StorageInconsistency,
)
from app.core.ids import time_ordered_id
from app.memory import expiry
from app.memory.documents import (
    DOCUMENTS,
    Document,
    DocumentKey,
    KeepRule,
    document,
    insert_document,
    update_document,
)
from app.memory.schemas import ChangeKind, LearnerDecision, Verdict
from app.memory.tables import CHANGES, TABLE_OF_KIND, ChangeBody, ChangeRow, document_key
from app.store import Chain, Edit, Reader, Statement, Write
from app.store.ledger.reads import candidate_rows

_STEPS = {("pending", "kept"), ("pending", "rejected"), ("kept", "reverted")}
KIND_OF_TABLE = {table: kind for kind, table in TABLE_OF_KIND.items()}

_BY_REQUEST = Statement(
    CHANGES.select().where(
        CHANGES.c.chain == sa.bindparam("chain"),
        CHANGES.c.request_id == sa.bindparam("request_id"),
    )
)


@dataclass(frozen=True, kw_only=True)
class Proposal:
    chain: Chain
    """Where the change and its document lie."""
    project_id: str
    agent_id: str
    request_id: str
    request_digest: str
    kind: ChangeKind
    subject: str
    after: Any
    patch: Any = None
    expected_version: int | None = None
    session_id: str | None = None
    for_user_id: str | None = None
    evidence: Any = None
    reason: str | None = None


def no_such_change() -> RecordNotFound:
    return RecordNotFound("change_id: there is no such change")


async def require_change(reader: Reader, change_id: str) -> ChangeRow:
    if change := await reader.row(CHANGES, change_id):
        return change
    raise no_such_change()


async def check_against_ledger(reader: Reader, change: ChangeRow) -> None:
    """Its digest cannot show that a row is an older version put back. The verdicts can."""
    recorded = [row.verdict for row in await candidate_rows(reader, change.id)]
    if recorded != [None, *(decision.verdict for decision in change.content.history)]:
        raise StorageInconsistency("the change disagrees with its rows in the ledger; run `verify`")


async def replayed(
    reader: Reader, chain: Chain, request_id: str, request_digest: str
) -> ChangeRow | None:
    """The change that an equal request made under this id, as it now stands."""
    for known in await reader.rows(CHANGES, _BY_REQUEST, chain=chain.id, request_id=request_id):
        if known.request_digest == request_digest:
            return known
        spent_on = "a change that was redacted" if known.blank else "a different change"
        raise IdempotencyConflict(f"request_id: this id already names {spent_on}; choose another")
    return None


async def propose(write: Write, proposal: Proposal) -> ChangeRow:
    """Records a pending change. The caller has answered a replay."""
    key = document_key(proposal.chain, proposal.kind, proposal.subject)
    current = await document(write, key) if key else None
    return await _record_proposal(write, proposal, current, kept=False)


async def propose_all(
    write: Write, proposals: Sequence[tuple[Proposal, Document | None]], *, keep: bool
) -> list[ChangeRow]:
    """Records changes to different documents, each given as it stands, with no trip for each.

    No keep rule is asked, and the caller sees to their expiry.
    """
    rows = []
    async with write.together():
        for proposal, current in proposals:
            rows.append(row := await _record_proposal(write, proposal, current, kept=keep))
            if keep and (key := row.document_key):
                edits = _applying(write, row, key, current, proposal.after)
                await _append_verdict(write, row, "kept", *edits)
    return rows


async def _record_proposal(
    write: Write, proposal: Proposal, current: Document | None, *, kept: bool
) -> ChangeRow:
    """One that is `kept` is stored so at once, and the ledger row of its verdict must follow."""
    assert write.credential_id is not None, "a change has a proposer"
    chain = proposal.chain
    version = current.version if current else 0
    if proposal.expected_version not in (None, version):
        raise RevisionConflict(f"change.expected_version: the document is at version {version}")
    content = ChangeBody(
        before=body_of(current),
        after=proposal.after,
        patch=proposal.patch,
        evidence=proposal.evidence,
        reason=proposal.reason,
        history=[_decision(write, "kept", None)] if kept else [],
        proposed_by_account=write.account_id,
        for_user_id=proposal.for_user_id,
    )
    row = ChangeRow(
        id=await write.next_id(chain),
        chain_key=chain.key,
        request_id=proposal.request_id,
        request_digest=proposal.request_digest,
        project_id=proposal.project_id,
        agent_id=proposal.agent_id,
        user_id=chain.user_id,
        session_id=proposal.session_id,
        kind=proposal.kind,
        subject=proposal.subject,
        base_version=version,
        verdict="kept" if kept else "pending",
        proposed_by=write.credential_id,
        created_at=write.now,
        body=encode(content),
    )
    edit = CHANGES.insert(row)
    appended = await write.append(
        chain, row.kind, edit, row_type="candidate", row_id=row.id, candidate_id=row.id
    )
    stored: ChangeRow = appended.rows[0]
    return stored


async def decide(
    write: Write, change: ChangeRow, verdict: Verdict, reason: str | None = None
) -> ChangeRow:
    """Gives a change, read within this write, its next verdict, and moves its document."""
    if change.redacted:
        raise InvalidState("change_id: this change was redacted, and takes no further verdict")
    if verdict == change.verdict:
        return change
    if change.aged:
        raise InvalidState("change_id: retention took its content, so it takes no further verdict")
    key = change.document_key
    if key and verdict == "kept":
        await write.refuse_if_frozen(change.learner)
    if (change.verdict, verdict) not in _STEPS:
        raise InvalidState(f"verdict: a change that is {change.verdict} cannot become {verdict}")
    if key is None or verdict == "rejected":
        return await record_verdict(write, change, verdict, reason)
    if verdict == "kept":
        return await _keep(write, change, key, reason)
    return await _revert(write, change, key, reason)


async def move(
    write: Write, key: DocumentKey, body: Any, *, project_id: str, agent_id: str, reason: str
) -> ChangeRow:
    """Gives a document this body, or with None deletes it, as a change that is kept at once.

    It restores what was once kept, so neither a freeze nor the table's keep rule is asked.
    """
    request_id = str(time_ordered_id())
    proposal = Proposal(
        chain=Chain.of_learner(key.owner),
        project_id=project_id,
        agent_id=agent_id,
        request_id=request_id,
        request_digest=digest(request_id),
        kind=KIND_OF_TABLE[key.table],
        subject=key.id,
        after=body,
        reason=reason,
    )
    change = await propose(write, proposal)
    edits = await _moving(write, change, key, await document(write, key), body)
    return await record_verdict(write, change, "kept", None, *edits)


async def record_verdict(
    write: Write,
    change: ChangeRow,
    verdict: Verdict,
    reason: str | None,
    *edits: Edit,
    altered: ChangeRow | None = None,
) -> ChangeRow:
    """Appends the verdict with these edits. `change` is as stored, and `altered` as it shall be."""
    altered = altered or change
    content = altered.content
    body = encode(content.replace(history=[*content.history, _decision(write, verdict, reason)]))
    decided = CHANGES.replace(change, altered._replace(verdict=verdict, body=body))
    stored: ChangeRow = (await _append_verdict(write, change, verdict, decided, *edits))[0]
    return stored


def _decision(write: Write, verdict: Verdict, reason: str | None) -> LearnerDecision:
    return LearnerDecision(
        verdict=verdict,
        reason=reason,
        credential_id=write.credential_id,
        account_id=write.account_id,
        at_millis=write.now,
    )


async def _append_verdict(
    write: Write, change: ChangeRow, verdict: Verdict, *edits: Edit
) -> list[Any]:
    appended = await write.append(
        change.home,
        change.kind,
        *edits,
        row_type="verdict",
        candidate_id=change.id,
        verdict=verdict,
    )
    return appended.rows


async def body_if_kept(
    reader: Reader, change: ChangeRow, key: DocumentKey, current: Document | None
) -> Any:
    """What a pending change makes of the `current` document. Raises if it no longer fits."""
    await expiry.refuse_if_expired(reader, change)
    content = change.content
    if content.patch is None and not same(body_of(current), content.before):
        raise RevisionConflict(
            "the document has changed since this was proposed; reject it and propose again"
        )
    return await _by_rule(reader, key, current, content.after, content.patch)


async def _keep(write: Write, change: ChangeRow, key: DocumentKey, reason: str | None) -> ChangeRow:
    content = change.content
    current = await document(write, key)
    after = await body_if_kept(write, change, key, current)
    altered = None
    if content.patch is not None:
        # A revert goes by these, so they must say what the patch did in the end.
        altered = change._replace(
            base_version=current.version if current else 0,
            body=encode(content.replace(before=body_of(current), after=after)),
        )
    edits = await _moving(write, change, key, current, after)
    return await record_verdict(write, change, "kept", reason, *edits, altered=altered)


async def _revert(
    write: Write, change: ChangeRow, key: DocumentKey, reason: str | None
) -> ChangeRow:
    await expiry.refuse_if_expired(write, change)
    content = change.content
    current = await document(write, key)
    if not same(body_of(current), content.after):
        raise RevisionConflict(
            "the document has changed since this was kept; revert the later changes first"
        )
    await _by_rule(write, key, current, content.before, None)
    edits = await _moving(write, change, key, current, content.before)
    return await record_verdict(write, change, "reverted", reason, *edits)


async def _moving(
    write: Write, change: ChangeRow, key: DocumentKey, current: Document | None, body: Any
) -> list[Edit]:
    """The edits that give a document this body, from which a value's time to live starts afresh."""
    if key.table == "values":
        await expiry.restart(write, change.home, {key.id: body})
    return _applying(write, change, key, current, body)


def _applying(
    write: Write, change: ChangeRow, key: DocumentKey, current: Document | None, body: Any
) -> list[Edit]:
    if body is None:
        return [DOCUMENTS.delete(current)] if current else []
    if current is None:
        return [insert_document(key, body, change.id, write.now)]
    return [update_document(current, key, body, change.id, write.now)]


def body_of(current: Document | None) -> Any:
    return orjson.loads(current.body) if current else None


async def _by_rule(
    reader: Reader, key: DocumentKey, current: Document | None, after: Any, patch: Any
) -> Any:
    for rule in reader.schema.declared(KeepRule):
        if rule.table == key.table:
            return await rule.apply(reader, key, current, after, patch)
    return after
