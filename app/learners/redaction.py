"""Erasing a document for good, with the content of every change to it. The changes stay listed."""

from collections.abc import Sequence
from itertools import groupby

import sqlalchemy as sa

from app.core.digest import encode
from app.learners.changes import record_verdict, require_change
from app.learners.tables import CHANGES, ChangeRow, Content
from app.store import LIMIT, OneOf, Statement, Write
from app.store.documents import DOCUMENTS, document
from app.store.forget import Redacted, Retained

_LEDGER_KIND = "redaction"
_NEVER_APPLIED = ("pending", "rejected")

_TO_DOCUMENT = Statement(
    sa.select(CHANGES.c.id, CHANGES.c.verdict)
    .where(
        CHANGES.of_company,
        CHANGES.c.chain == sa.bindparam("chain"),
        CHANGES.c.kind == sa.bindparam("kind"),
        CHANGES.c.subject == sa.bindparam("subject"),
        CHANGES.c.request_digest.is_not(None),
    )
    .order_by(CHANGES.c.id)
)
_NOT_YET_REDACTED = Statement(
    CHANGES.select()
    .where(OneOf(CHANGES.c.id, "ids"), CHANGES.c.request_digest.is_not(None))
    .order_by(CHANGES.c.id)
    .limit(LIMIT)
)


async def redact_change(write: Write, change_id: str) -> Redacted:
    """Redacts the change's document and all its changes, under the exclusive gate.

    One that was never applied goes alone, since neither the document nor a later change took
    anything from it.
    """
    change = await require_change(write, change_id)
    # A repeat must spare what was written under the name since, and `external` has no document.
    if change.redacted or change.document_key is None:
        return await redact_changes(write, [change_id])
    rows = await write.fetch(
        _TO_DOCUMENT, chain=change.seal.chain, kind=change.kind, subject=change.subject
    )
    if change.verdict not in _NEVER_APPLIED:
        return await redact_changes(write, [id for id, _ in rows])
    redacted = await redact_changes(write, [change_id])
    if applied := [id for id, verdict in rows if verdict not in _NEVER_APPLIED]:
        reason = (
            "The change was never applied, so the document and its other changes stay. If they "
            "hold the same words, redact the change with this id, which takes them all."
        )
        redacted.retained.append(Retained("document_history", reason, 1, applied[-1:]))
    return redacted


async def redact_changes(write: Write, change_ids: Sequence[str]) -> Redacted:
    """Redacts just these changes, and each document that one of them wrote last.

    An id that is unknown or already redacted is passed over, so a restore can repeat a redaction.
    """
    redacted = Redacted()
    for start in range(0, len(change_ids), CHANGES.batch):
        ids = list(change_ids[start : start + CHANGES.batch])
        while page := await write.page(CHANGES, _NOT_YET_REDACTED, ids=ids):
            for _, changes in groupby(page, lambda each: (each.chain_key, each.kind, each.subject)):
                await _redact(write, list(changes), redacted)
    return redacted


async def _redact(write: Write, changes: list[ChangeRow], redacted: Redacted) -> None:
    """The changes are all to one document."""
    ids = [change.id for change in changes]
    edits = []
    for change in changes:
        if change.verdict == "pending":
            await record_verdict(write, _emptied(change), "rejected", None)
        else:
            edits.append(CHANGES.replace(change, _emptied(change)))
    key = changes[0].document_key
    current = await document(write, key) if key else None
    if current and current.change_id in ids:
        edits.append(DOCUMENTS.delete(current))
        redacted.deleted[current.table_name] += 1
    if edits:
        await write.append(changes[0].home, _LEDGER_KIND, *edits)
    redacted.deleted[CHANGES.name] += len(ids)
    redacted.ids.extend(ids)


def _emptied(change: ChangeRow) -> ChangeRow:
    content = change.content
    history = [decision.replace(reason=None) for decision in content.history]
    emptied = Content(history=history, proposed_by_account=content.proposed_by_account)
    return change._replace(request_digest=None, body=encode(emptied))
