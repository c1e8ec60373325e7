"""Saving, patching and deleting as changes that ask, and the rule by which they are kept."""

from collections.abc import Callable
from typing import Any

from app.core.digest import digest
from app.core.errors import (
    Forbidden,
    InvalidRequest,
    InvalidState,
    RecordNotFound,
    RevisionConflict,
)
from app.core.ids import time_ordered_id
from app.learners.sight import require_in_sight
from app.memory import changes
from app.memory.documents import Document, DocumentKey, document
from app.memory.on_behalf import point_to
from app.memory.tables import CHANGES, ChangeRow
from app.notes.patching import Patch
from app.notes.recalling import RECALLED_NOTES
from app.notes.schemas import (
    Note,
    NoteBody,
    NoteChangeRequest,
    NoteDecideRequest,
    NoteNameRequest,
    NotePatchRequest,
    NoteReadRequest,
    NoteSaveRequest,
)
from app.notes.shelves import named_shelf, showing_notes
from app.search.reading import Part
from app.search.sources import View
from app.store import Chain, Reader, Write
from app.web.caller import Caller

SHELF_CAPACITY = 10_000


async def save(caller: Caller, request: NoteSaveRequest) -> ChangeRow:
    def saved(old: NoteBody | None) -> NoteBody:
        _require_hash(old, request.if_hash)
        old_meta = old.meta if old else {}
        meta = old_meta if request.meta is None else request.meta
        return NoteBody(content=request.content, meta=meta)

    return await _ask(caller, request, saved)


async def patch(caller: Caller, request: NotePatchRequest) -> ChangeRow:
    edit = Patch(old_text=request.old_text, new_text=request.new_text)

    def patched(old: NoteBody | None) -> NoteBody:
        if old is None:
            raise _no_such_note(request)
        return edit.applied_to(old, unfit=InvalidRequest)

    return await _ask(caller, request, patched, edit)


async def delete(caller: Caller, request: NoteChangeRequest) -> ChangeRow:
    def deleted(old: NoteBody | None) -> None:
        if old is None:
            raise _no_such_note(request)

    return await _ask(caller, request, deleted)


async def decide(caller: Caller, request: NoteDecideRequest) -> ChangeRow:
    shelf = named_shelf(caller, "memory_review", request)

    async def rule(write: Write) -> ChangeRow:
        change = await write.row(CHANGES, request.change_id)
        if change is None or change.home != shelf.chain:
            raise changes.no_such_change()
        await require_in_sight(write, caller, shelf.learner, change, request.verdict)
        if request.verdict == "kept" and change.verdict == "pending":
            await write.refuse_if_frozen()
        return await changes.decide(write, change, request.verdict, request.reason)

    return await shelf.write_by(rule)


async def read(caller: Caller, request: NoteReadRequest) -> Note:
    shelf = named_shelf(caller, "memory_read", request)
    async with showing_notes(caller, request, request.session_id) as shown:
        reader = shown.reader
        row = await document(reader, shelf.key(request.name))
        sight = await shelf.sight(reader, request.name)
        if row is None or not sight.shows_note(row) or not await shelf.is_served(reader):
            raise _no_such_note(request)
        shown.documents([row])
    return shelf.present(row)


async def keep_rule(
    reader: Reader, key: DocumentKey, current: Document | None, after: Any, patch: Any
) -> Any:
    """A patch applies to the note as it now stands, and a new note needs room."""
    if patch is not None:
        if current is None:
            raise RevisionConflict("the note to patch was forgotten meanwhile; reject this change")
        note = NoteBody.from_stored(current.body)
        return Patch.model_validate(patch).applied_to(note, unfit=InvalidState).model_dump()
    if current is None and after is not None:
        _require_room(await _stock(reader, Chain.of_learner(key.owner)))
    return after


async def _ask(
    caller: Caller,
    request: NoteChangeRequest,
    revise: Callable[[NoteBody | None], NoteBody | None],
    edit: Patch | None = None,
) -> ChangeRow:
    """Proposes what `revise` makes of the note, and keeps that if the caller may review."""
    shelf = named_shelf(caller, "memory_write", request)
    request_id = request.request_id or str(time_ordered_id())
    # The three sorts of request differ in their fields, and so in their digests.
    request_digest = digest(request)

    async def rule(write: Write) -> ChangeRow:
        sight, known, current, stock = await write.at_once(
            shelf.sight(write, request.name),
            changes.replayed(write, shelf.chain, request_id, request_digest),
            document(write, shelf.key(request.name)),
            _stock(write, shelf.chain),
        )
        if known:
            # A patch that was kept later shows the note as it stood by then.
            if not sight.shows_change(known):
                raise _out_of_sight(request)
            return known
        await write.refuse_if_frozen()
        if current and not sight.shows_note(current):
            raise _out_of_sight(request)
        after = revise(NoteBody.from_stored(current.body) if current else None)
        if current is None:
            _require_room(stock)
        proposal = changes.Proposal(
            chain=shelf.chain,
            project_id=request.project_id,
            agent_id=request.agent_id,
            request_id=request_id,
            request_digest=request_digest,
            session_id=request.session_id,
            for_user_id=shelf.for_user_id,
            kind="note",
            subject=request.name,
            after=after.model_dump() if after else None,
            patch=edit.model_dump() if edit else None,
        )
        keep = caller.may("memory_review")
        (change,) = await changes.propose_all(write, [(proposal, current)], keep=keep)
        if shelf.for_chain:
            await point_to(write, shelf.for_chain, change)
        if not keep:
            write.refuse_if_full()
        return change

    return await shelf.write_by(rule)


def _require_hash(note: NoteBody | None, expected: str | None) -> None:
    if expected is None or expected == (note.hash if note else ""):
        return
    if note is None:
        raise RevisionConflict("if_hash: there is no such note; pass an empty if_hash to create it")
    fault = "the note has changed since you read it" if expected else "this note already exists"
    raise RevisionConflict(
        f"if_hash: {fault}; find it by search and pass its hash to replace it, "
        "or patch it, or choose another name"
    )


async def _stock(reader: Reader, chain: Chain) -> int:
    return (await Part.open(reader, View(RECALLED_NOTES, chain))).entries


def _require_room(stock: int) -> None:
    if stock >= SHELF_CAPACITY:
        raise InvalidState(
            f"shelf: is full, with {SHELF_CAPACITY} notes; "
            "forget one that is out of date, or add to an existing note"
        )


def _out_of_sight(request: NoteChangeRequest) -> Forbidden | RecordNotFound:
    """Only a save must be told that the name is taken."""
    if not isinstance(request, NoteSaveRequest):
        return _no_such_note(request)
    return Forbidden(
        f"name: this person's note `{request.name}` holds text from a project that this "
        "credential does not cover; choose another name"
    )


def _no_such_note(request: NoteNameRequest) -> RecordNotFound:
    return RecordNotFound(
        f"name: the {request.shelf} shelf has no note `{request.name}`; search for the right name "
        "and shelf. A note that awaits approval does not exist yet"
    )
