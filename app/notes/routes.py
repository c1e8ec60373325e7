from app.core.errors import (
    IdempotencyConflict,
    InvalidState,
    LearningFrozen,
    QuotaExceeded,
    RecordNotFound,
    RevisionConflict,
    UserForgotten,
)
from app.learners.routes import CHANGE_ID_EXAMPLE, DECIDING_REFUSALS
from app.memory.tables import present
from app.notes import service
from app.notes.prompt import packed_block
from app.notes.recalling import search
from app.notes.schemas import (
    NoteBlockRequest,
    NoteBlockResponse,
    NoteChangeRequest,
    NoteChangeResponse,
    NoteDecideRequest,
    NotePatchRequest,
    NoteReadRequest,
    NoteResponse,
    NoteSaveRequest,
    NoteSearchRequest,
    NoteSearchResponse,
)
from app.notes.shelves import SHELF_NAMES, reachable_shelves, showing_notes
from app.search.query import asked
from app.web.examples import SCOPE
from app.web.permissions import endpoint_requires
from app.web.routing import Call, Router

router = Router("/api/v1/notes", tag="Notes")

_PLACE = {"project_id": SCOPE["project_id"], "agent_id": SCOPE["agent_id"]}
_NOTE = {**_PLACE, "shelf": "project", "name": "month-end"}
_ASKING_REFUSALS = [IdempotencyConflict, LearningFrozen, UserForgotten, QuotaExceeded]


@router.post(
    "/save",
    endpoint_requires("memory_write"),
    refusals=[*_ASKING_REFUSALS, InvalidState, RevisionConflict],
    example={
        **_NOTE,
        "content": "Close the books on the third working day.",
        "meta": {"description": "When a month is closed"},
    },
)
async def note_save(call: Call, body: NoteSaveRequest) -> NoteChangeResponse:
    """Ask to create or replace a note.

    The change stays pending until it is kept; with `memory_review` it is kept at once. On every
    note route, the `user` shelf needs the private scope of the project and agent, and the
    `project` shelf the shared one. Naming a `user_id` needs `learner_host` and the shared scope.
    Such a host sees only the notes that were written from projects which its key covers, and
    saving over another is 403.
    """
    return NoteChangeResponse(change=present(await service.save(call.caller, body)))


@router.post(
    "/patch",
    endpoint_requires("memory_write"),
    refusals=[*_ASKING_REFUSALS, RecordNotFound, InvalidState],
    example={**_NOTE, "old_text": "third", "new_text": "second"},
)
async def note_patch(call: Call, body: NotePatchRequest) -> NoteChangeResponse:
    """Ask to replace one passage of a note.

    Keeping applies the patch to the note as it then stands, so patches of different passages all
    survive.
    """
    return NoteChangeResponse(change=present(await service.patch(call.caller, body)))


@router.post(
    "/forget",
    endpoint_requires("memory_write"),
    refusals=[*_ASKING_REFUSALS, RecordNotFound],
    example=_NOTE,
)
async def note_forget(call: Call, body: NoteChangeRequest) -> NoteChangeResponse:
    """Ask to delete a note.

    Its history stays, and the change can be reverted. Only a redaction erases the text.
    """
    return NoteChangeResponse(change=present(await service.delete(call.caller, body)))


@router.post(
    "/decide",
    endpoint_requires("memory_review"),
    refusals=DECIDING_REFUSALS,
    example={**_PLACE, "shelf": "project", "change_id": CHANGE_ID_EXAMPLE, "verdict": "kept"},
)
async def note_decide(call: Call, body: NoteDecideRequest) -> NoteChangeResponse:
    """Keep, reject or revert a change to a note on this shelf."""
    return NoteChangeResponse(change=present(await service.decide(call.caller, body)))


@router.post("/read", endpoint_requires("memory_read"), refusals=[RecordNotFound], example=_NOTE)
async def note_read(call: Call, body: NoteReadRequest) -> NoteResponse:
    """Read a note."""
    return NoteResponse(note=await service.read(call.caller, body))


@router.post(
    "/search",
    endpoint_requires("memory_read"),
    example={**_PLACE, "query": "When do we close the books?"},
)
async def note_search(call: Call, body: NoteSearchRequest) -> NoteSearchResponse:
    """Search the shelves that the caller may read.

    Notes are ranked as by `/recall`, and ties by shelf and name.
    """
    shelves = reachable_shelves(call.caller, "memory_read", body, body.shelves or SHELF_NAMES)
    query = await asked(call.service, call.caller, body.query, any_beginning=True)
    async with showing_notes(call.caller, body, body.session_id, keyed=True) as shown:
        notes, more = await search(shown, shelves, query, body.limit)
    return NoteSearchResponse(notes=notes, more=more)


@router.post("/block", endpoint_requires("memory_read"), example=_PLACE)
async def note_block(call: Call, body: NoteBlockRequest) -> NoteBlockResponse:
    """Render the shelves that the caller may read as Markdown for a system prompt.

    A note that does not fit in the budget is left out whole.
    """
    shelves = reachable_shelves(call.caller, "memory_read", body, SHELF_NAMES)
    async with showing_notes(call.caller, body, body.session_id) as shown:
        return NoteBlockResponse(block=await packed_block(shown, shelves, body.budget_bytes))
