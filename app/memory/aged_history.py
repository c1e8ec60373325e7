"""What redacting a text must also do where retention has blanked a document's older changes."""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from app.core.digest import encode
from app.memory.changes import KIND_OF_TABLE
from app.memory.documents import DOCUMENTS, Document
from app.memory.note_steps import fingerprint
from app.memory.tables import AGED, CHANGES, ChangeBody, ChangeRow
from app.store import TEXT, Alter, Chained, Place, Reader, RecordType, Retained, Statement

_APPLIED = ("kept", "reverted")
_IS_AGED = CHANGES.c.request_digest == sa.literal_column(f"'{AGED}'")
# As an expression, so that a document's changes are read and not the review queue.
_WAS_APPLIED = sa.text("verdict || '' IN ('kept', 'reverted')")
_OF_DOCUMENT = sa.and_(
    CHANGES.of_company,
    *(CHANGES.c[name] == sa.bindparam(name) for name in ("chain", "kind", "subject")),
    _WAS_APPLIED,
)
_AGED_BODIES = Statement(sa.select(CHANGES.c.id, CHANGES.c.body).where(_OF_DOCUMENT, _IS_AGED))
_PROPOSED = Statement(sa.select(CHANGES.c.created_at, CHANGES.c.id).where(_OF_DOCUMENT))
_WITH_DIGESTS = Statement(
    sa.select(sa.func.count()).where(
        CHANGES.of_company,
        CHANGES.c.kind == sa.literal_column("'note'"),
        CHANGES.c.user_id == sa.func.coalesce(sa.bindparam("of", type_=TEXT), CHANGES.c.user_id),
        _WAS_APPLIED,
        _IS_AGED,
    )
)


class _Move(NamedTuple):
    """A change moved its document at this time. If it is not aged, no earlier than that."""

    at: int
    change_id: str
    is_aged: bool


async def note_digests(reader: Reader, user_id: str | None = None) -> Retained:
    reason = (
        "So many changes to people's own notes lost their content to retention, and keep unsalted "
        "digests of the note's earlier texts, which decide what a host sees. Whoever can guess all "
        "of such a text can check that guess. They go when the note is redacted by a change's id."
    )
    ((count,),) = await reader.fetch(_WITH_DIGESTS, of=user_id)
    return Retained("note_digests", reason, count)


async def steps_to_document(
    reader: Reader, old: Document, new: Document
) -> AsyncIterator[tuple[Sequence[Place], Alter]]:
    if old.table_name == "notes" and old.user_id:
        bodies = [(orjson.loads(old.body), orjson.loads(new.body))]
        yield await _steps(reader, old.anchor.chain, old.id, bodies)


async def steps_to_change(
    reader: Reader, old: ChangeRow, new: ChangeRow
) -> AsyncIterator[tuple[Sequence[Place], Alter]]:
    if old.shelf == "user" and not old.blank:
        was, now = orjson.loads(old.body), orjson.loads(new.body)
        bodies = [(was[each], now[each]) for each in ("before", "after")]
        yield await _steps(reader, old.anchor.chain, old.subject, bodies)


async def _steps(
    reader: Reader, chain: bytes, name: str, bodies: Sequence[tuple[Any, Any]]
) -> tuple[Sequence[Place], Alter]:
    """The aged changes that know a rewritten text by its fingerprint, which must follow."""
    renamed = {
        fingerprint(name, old).hex(): fingerprint(name, new).hex()
        for old, new in bodies
        if old != new
    }

    def alter(record_type: RecordType[Any], row: Any) -> Any:
        if record_type.table is not CHANGES or not (step := row.content.step):
            return row
        step = [renamed.get(each, each) for each in step]
        return row._replace(body=encode(row.content.replace(step=step)))

    aged = await reader.fetch(_AGED_BODIES, chain=chain, kind="note", subject=name)
    ids = [id for id, body in aged if any(each.encode() in body for each in renamed)]
    return [Place(CHANGES, (id,)) for id in ids], alter


async def replaced_documents(
    reader: Reader, changes: Sequence[ChangeRow]
) -> AsyncIterator[tuple[Chained[Any], Any]]:
    """Each document as a change found it, if the change that had written it is aged.

    An image from between the two has that text in the document alone.
    """
    for key in dict.fromkeys(filter(None, (change.document_key for change in changes))):
        own = [change for change in changes if change.document_key == key]
        place = {"chain": own[0].anchor.chain, "kind": KIND_OF_TABLE[key.table], "subject": key.id}
        if not (aged := await reader.fetch(_AGED_BODIES, **place)):
            continue
        moves = [_Move(at, id, False) for at, id in await reader.fetch(_PROPOSED, **place)]
        moves += (move for id, body in aged for move in _moves(id, body))
        for change in own:
            if (before := change.content.before) is None:
                continue
            found_at = (_found_at(change), change.id)
            earlier = (each for each in moves if each[:2] < found_at and each[1] != change.id)
            if (last := max(earlier, default=None)) and last.is_aged:
                written = (change.base_version, last.at, last.at, last.change_id)
                yield DOCUMENTS, Document(*key.columns, *written, None, encode(before))


def _moves(change_id: str, body: bytes) -> Iterator[_Move]:
    with suppress(ValueError):  # Damage must not stand in the way of an erasure.
        for decision in ChangeBody.from_stored(body).history:
            if decision.verdict in _APPLIED:
                yield _Move(decision.at_millis, change_id, True)


def _found_at(change: ChangeRow) -> int:
    """Keeping a patch writes its `before` anew."""
    content = change.content
    kept = [each.at_millis for each in content.history if each.verdict == "kept"]
    return kept[0] if kept and content.patch is not None else change.created_at
