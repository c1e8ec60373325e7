"""What the `history` and `documents` rules do to changes and to documents."""

from collections.abc import Sequence
from itertools import groupby

import sqlalchemy as sa

from app.core.digest import encode
from app.memory.changes import KIND_OF_TABLE, record_verdict
from app.memory.documents import DOCUMENTS, Document
from app.memory.note_steps import step_of
from app.memory.on_behalf import made_for
from app.memory.redaction import emptied, erase_changes
from app.memory.tables import AGED, CHANGES, DECIDED_AND_WHOLE, ChangeRow
from app.store import LIMIT, HoldOn, Learner, Reader, Redacted, Retention, Statement, Write
from app.store.erasure.ageing import AGED_OUT

_TO_DOCUMENT = sa.and_(
    CHANGES.of_company,
    CHANGES.c.chain == sa.bindparam("chain"),
    CHANGES.c.kind == sa.bindparam("kind"),
    CHANGES.c.subject == sa.bindparam("subject"),
)
_HISTORY = (
    CHANGES.select()
    .where(
        _TO_DOCUMENT, CHANGES.c.request_digest.is_not(None), CHANGES.c.id > sa.bindparam("after")
    )
    .order_by(CHANGES.c.id)
)
_ALL_HISTORY = Statement(_HISTORY)
_NEXT_HISTORY = Statement(_HISTORY.limit(LIMIT))
_NEWEST = sa.select(CHANGES.c.created_at).where(_TO_DOCUMENT).order_by(CHANGES.c.id.desc())
_LAST_PROPOSED = Statement(_NEWEST.limit(LIMIT))
# As an expression, so that the document's changes are read and not the review queue.
_LAST_PENDING = Statement(_NEWEST.where(CHANGES.c.verdict + "" == "pending").limit(LIMIT))

_EMPTY = sa.literal_column("''", sa.Text())
_IS_NOTE = CHANGES.c.kind == sa.literal_column("'note'")
# Spelled out, since under row-level security a concatenation would rule out the index.
_ITS_TABLE = sa.case(
    *(
        (CHANGES.c.kind == sa.literal_column(f"'{kind}'"), sa.literal_column(f"'{table}'"))
        for table, kind in KIND_OF_TABLE.items()
    )
)
# A note's owner names no agent, and on a person's shelf no project. See `DocumentKey`.
_ITS_DOCUMENT = (
    sa.select(DOCUMENTS.c.version)
    .where(
        DOCUMENTS.of_company,
        DOCUMENTS.c.table_name == _ITS_TABLE,
        DOCUMENTS.c.namespace
        == sa.case((_IS_NOTE & CHANGES.c.user_id.is_not(None), _EMPTY), else_=CHANGES.c.project_id),
        DOCUMENTS.c.agent_key == sa.case((_IS_NOTE, _EMPTY), else_=CHANGES.c.agent_id),
        DOCUMENTS.c.user_id == sa.func.coalesce(CHANGES.c.user_id, _EMPTY),
        DOCUMENTS.c.id == CHANGES.c.subject,
    )
    .scalar_subquery()
)


async def age_changes(
    write: Write, changes: Sequence[ChangeRow], erased: Redacted, _: HoldOn[ChangeRow]
) -> None:
    """Blanks them and leaves their documents. Only a restore gives it any that are pending."""
    erased.deleted[CHANGES.name] += len(changes)
    for change in changes:
        if change.verdict == "pending":
            await record_verdict(write, change, "rejected", None, altered=_aged(change))
    decided = sorted((each for each in changes if each.verdict != "pending"), key=_chain_key)
    async with write.together():
        for _key, on_chain in groupby(decided, _chain_key):
            edits = [CHANGES.replace(change, _aged(change)) for change in on_chain]
            await write.append(edits[0].old.home, AGED_OUT, *edits)


async def note_writers(reader: Reader, document: Document) -> set[Learner]:
    """A note's own row names neither all the projects that wrote it, nor for whom."""
    writers: set[Learner] = set()
    if document.table_name == "notes":
        async for change in reader.intact(CHANGES, _ALL_HISTORY, **_place(document), after=""):
            writers.update([change.learner, *await made_for(reader, change)])
    return writers


def _chain_key(change: ChangeRow) -> str:
    return change.chain_key


def _aged(change: ChangeRow) -> ChangeRow:
    step = step_of(change)
    body = emptied(change).content.replace(
        for_user_id=change.content.for_user_id, step=step and [each.hex() for each in step]
    )
    return change._replace(request_digest=AGED, body=encode(body))


async def _was_decided_before(_: Reader, change: ChangeRow, cutoff: int) -> bool:
    return change.last_step_at < cutoff


async def _was_deleted_before(reader: Reader, change: ChangeRow, cutoff: int) -> bool:
    place = {"chain": change.anchor.chain, "kind": change.kind, "subject": change.subject}
    ((last_proposed,),) = await reader.fetch(_LAST_PROPOSED, **place, limit=1)
    return bool(max(change.last_step_at, last_proposed) < cutoff)


async def _has_no_new_proposal(reader: Reader, document: Document, cutoff: int) -> bool:
    pending = await reader.fetch(_LAST_PENDING, **_place(document), limit=1)
    return all(created_at < cutoff for (created_at,) in pending)


async def _erase_documents(
    write: Write, documents: Sequence[Document], erased: Redacted, _: HoldOn[Document]
) -> None:
    """Each goes with the change that wrote it last."""
    for document in documents:
        after = ""
        while changes := await write.page(CHANGES, _NEXT_HISTORY, **_place(document), after=after):
            await erase_changes(write, changes, erased)
            after = changes[-1].id


def _place(document: Document) -> dict[str, object]:
    kind = KIND_OF_TABLE[document.table_name]
    return {"chain": document.anchor.chain, "kind": kind, "subject": document.id}


OLD_HISTORY = Retention[ChangeRow](
    "history", among=[sa.text(DECIDED_AND_WHOLE)], is_due=_was_decided_before, erase=age_changes
)
# Or deleting a document would be the way to keep its text for ever.
HISTORY_OF_THE_DELETED = Retention[ChangeRow](
    "documents",
    among=[sa.text(f"{DECIDED_AND_WHOLE} AND kind != 'external'"), _ITS_DOCUMENT.is_(None)],
    is_due=_was_deleted_before,
    erase=age_changes,
    counted_as="history",
)
IDLE_DOCUMENTS = Retention[Document](
    "documents", is_due=_has_no_new_proposal, erase=_erase_documents
)
