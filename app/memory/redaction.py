"""Erasing a document for good, with the content of every change to it. The changes stay listed."""

from collections.abc import Sequence
from itertools import groupby

import sqlalchemy as sa

from app.core.digest import encode
from app.memory.changes import record_verdict, require_change
from app.memory.documents import DOCUMENTS, document
from app.memory.tables import CHANGES, ChangeBody, ChangeRow
from app.store import Reader, Redacted, Retained, Statement, Write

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


_LISTINGS = Retained(
    "change_listings",
    "The changes stay listed without content: with their ids, the document's name, their owner, "
    "their session and their verdicts.",
)


async def change_reach(reader: Reader, change_id: str) -> tuple[list[str], list[Retained]]:
    """The ids that a redaction of this change takes, all those to its document, and what it leaves.

    One that was never applied goes alone, since neither the document nor a later change took
    anything from it.
    """
    change = await require_change(reader, change_id)
    # A repeat must spare what was written under the name since, and `external` has no document.
    if change.redacted or change.document_key is None:
        return [change_id], [_LISTINGS]
    rows = await reader.fetch(
        _TO_DOCUMENT, chain=change.anchor.chain, kind=change.kind, subject=change.subject
    )
    if change.verdict not in _NEVER_APPLIED:
        return [id for id, _ in rows], [_LISTINGS]
    if applied := [id for id, verdict in rows if verdict not in _NEVER_APPLIED]:
        reason = (
            "The change was never applied, so the document and its other changes stay. If they "
            "hold the same words, redact the change with this id, which takes them all."
        )
        return [change_id], [Retained("document_history", reason, 1, applied[-1:]), _LISTINGS]
    return [change_id], [_LISTINGS]


async def erase_changes(write: Write, rows: Sequence[ChangeRow], redacted: Redacted) -> None:
    """Blanks those that are still whole, and deletes each document that one of them wrote last."""
    # Anchored anew, a row that was altered would pass `verify`.
    whole = [
        CHANGES.load_intact(write.company_id, CHANGES.values(row))
        for row in rows
        if not row.redacted
    ]
    for _, changes in groupby(whole, lambda each: (each.chain_key, each.kind, each.subject)):
        await _redact(write, list(changes), redacted)


async def _redact(write: Write, changes: list[ChangeRow], redacted: Redacted) -> None:
    """The changes are all to one document."""
    ids = [change.id for change in changes]
    edits = []
    for change in changes:
        if change.verdict == "pending":
            await record_verdict(write, change, "rejected", None, altered=emptied(change))
        else:
            edits.append(CHANGES.replace(change, emptied(change)))
    key = changes[0].document_key
    current = await document(write, key) if key else None
    if current and current.change_id in ids:
        edits.append(DOCUMENTS.delete(current))
        redacted.deleted[current.table_name] += 1
    if edits:
        await write.append(changes[0].home, _LEDGER_KIND, *edits)
    redacted.deleted[CHANGES.name] += len(ids)
    redacted.ids.extend(ids)


def emptied(change: ChangeRow) -> ChangeRow:
    content = change.content
    history = [decision.replace(reason=None) for decision in content.history]
    emptied = ChangeBody(history=history, proposed_by_account=content.proposed_by_account)
    return change._replace(request_digest=None, body=encode(emptied))
