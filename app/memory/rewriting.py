"""Redacting a text within documents and changes.

A verdict compares a change's `before` and `after` with its document, so a document and all the
changes to it are rewritten together.
"""

import secrets
from collections.abc import Sequence
from typing import Any

import orjson
import sqlalchemy as sa

from app.core.digest import digest, encode
from app.core.marks import AnyContent, Prose, Ref
from app.core.types import Model
from app.memory.aged_history import replaced_documents, steps_to_change, steps_to_document
from app.memory.changes import KIND_OF_TABLE
from app.memory.documents import DOCUMENTS, Document, DocumentKey
from app.memory.tables import AGED, CHANGES, ChangeBody, ChangeRow
from app.store import Chain, Learner, Place, Reader, Rewriting, Rewritten, Statement

_TO_DOCUMENT = Statement(
    sa.select(CHANGES.c.id).where(
        CHANGES.of_company,
        *(CHANGES.c[name] == sa.bindparam(name) for name in ("chain", "kind", "subject")),
    )
)


# These models only carry marks. In any other document, all is content.
class _Note(Model):
    content: Prose
    meta: dict[Prose, Prose]


class _Patch(Model):
    old_text: Prose
    new_text: Prose


class _Value(Model):
    namespace: list[Ref]
    key: Ref
    value: AnyContent
    index: list[Prose]
    ttl_millis: int
    created_at_millis: int
    updated_at_millis: int


class _NoteChange(ChangeBody):
    before: _Note | None = None
    after: _Note | None = None
    patch: _Patch | None = None


class _ValueChange(ChangeBody):
    before: _Value | None = None
    after: _Value | None = None


_DOCUMENT_MODELS: dict[str, object] = {"notes": _Note, "values": _Value}
_CHANGE_MODELS: dict[str, object] = {"note": _NoteChange, "value": _ValueChange}


async def _kin_of_documents(reader: Reader, rows: Sequence[Document]) -> list[Place]:
    keys = (
        DocumentKey(
            Learner(row.namespace, row.agent_key, row.user_id or None), row.table_name, row.id
        )
        for row in rows
    )
    return await _versions(reader, list(keys))


async def _kin_of_changes(reader: Reader, rows: Sequence[ChangeRow]) -> list[Place]:
    return await _versions(reader, [key for row in rows if (key := row.document_key)])


async def _versions(reader: Reader, keys: Sequence[DocumentKey]) -> list[Place]:
    places = [Place(DOCUMENTS, key.columns) for key in keys]
    for owner, table, id in dict.fromkeys(keys):
        chain, kind = Chain.of_learner(owner).id, KIND_OF_TABLE[table]
        found = await reader.fetch(_TO_DOCUMENT, chain=chain, kind=kind, subject=id)
        places += (Place(CHANGES, (change_id,)) for (change_id,) in found)
    return places


def _mended_change(old: ChangeRow, new: ChangeRow, _: Rewritten) -> ChangeRow:
    # The content could be guessed from the request's digest, and a retry must not match it.
    if old.request_digest not in (None, AGED, digest(old.request_id)):
        new = new._replace(request_digest=secrets.token_hex(32))
    if new.verdict == "pending" and not _patch_holds(orjson.loads(new.body)):
        new = new._replace(body=encode(new.content.replace(patch=None)))
    return new


def _patch_holds(body: dict[str, Any]) -> bool:
    """One that cut into the text, or completed it, no longer leads to its `after`."""
    if (patch := body.get("patch")) is None:
        return True
    around = body["before"]["content"].split(patch["old_text"])
    return len(around) == 2 and bool(patch["new_text"].join(around) == body["after"]["content"])


DOCUMENT_REWRITING = Rewriting[Document](
    holds=lambda row: _DOCUMENT_MODELS.get(row.table_name, AnyContent),
    mended=lambda old, new, _: new._replace(terms=None),
    kin=_kin_of_documents,
    copies=steps_to_document,
    edition=lambda row, _: row.version,
)
CHANGE_REWRITING = Rewriting[ChangeRow](
    holds=lambda row: _CHANGE_MODELS.get(row.kind, ChangeBody),
    mended=_mended_change,
    kin=_kin_of_changes,
    copies=steps_to_change,
    former=replaced_documents,
    # Keeping a patch writes these anew if the note has moved on.
    edition=lambda row, member: row.base_version if member in ("before", "after") else 0,
)
