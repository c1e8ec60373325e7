"""Which shelves a request reaches."""

from collections.abc import Awaitable, Callable, Collection
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar, get_args

from app.core.capabilities import Capability
from app.core.errors import Forbidden
from app.core.scope import Scope, Visibility
from app.exposures.showing import Showing, showing
from app.learners.sight import Sight, sight_of
from app.memory.documents import Document, DocumentKey
from app.memory.schemas import Shelf as ShelfName
from app.notes import queries
from app.notes.schemas import Note, NoteBody, NoteRequest, NoteShelfRequest
from app.store import Chain, Learner, Person, Reader, Write
from app.store.freezes import mode_of
from app.web.caller import Caller

T = TypeVar("T")

SHELF_NAMES: tuple[ShelfName, ...] = get_args(ShelfName)


@dataclass(frozen=True)
class Shelf:
    caller: Caller = field(compare=False)
    name: ShelfName
    learner: Learner
    """Whose freezes cover it: the request's project and agent, with the shelf's user."""
    for_user_id: str | None
    """For whom a host uses a project's shelf."""

    @cached_property
    def chain(self) -> Chain:
        project_id, _, user_id = self.learner
        return Chain.of_learner(Learner("" if user_id else project_id, "", user_id))

    @property
    def for_chain(self) -> Chain | None:
        user_id = self.for_user_id
        return Chain.of_learner(self.learner._replace(user_id=user_id)) if user_id else None

    def key(self, name: str) -> DocumentKey:
        return DocumentKey(self.chain.learner, "notes", name)

    def write_by(self, rule: Callable[[Write], Awaitable[T]]) -> Awaitable[T]:
        """It is refused if the person whose shelf it is, or for whom it is used, was forgotten."""
        caller, chains = self.caller, filter(None, [self.chain, self.for_chain])
        return caller.company.write_by(
            rule, caller.actor.credential_id, *chains, learner=self.learner
        )

    async def is_served(self, reader: Reader) -> bool:
        is_closed, mode = await reader.at_once(
            self._is_closed(reader), mode_of(reader, self.learner)
        )
        return not is_closed and mode != "off"

    async def _is_closed(self, reader: Reader) -> bool:
        """A user's own shelf outlives a forget in one project, but is closed to that project."""
        project_id, _, user_id = self.learner
        if user_id is None:
            return False
        return await self.caller.company.has_forgotten(reader, Person(user_id, project_id))

    async def sight(self, reader: Reader, name: str) -> Sight:
        return await sight_of(reader, self.caller, self.learner, [name])

    async def hidden_notes(self, reader: Reader) -> set[str]:
        """The names of those that the caller does not see."""
        sight = await sight_of(reader, self.caller, self.learner)
        if not sight.written_elsewhere:
            return set()
        notes = await queries.fingerprints(reader, self.chain)
        return {name for name, text in notes if sight.hides(name, text)}

    def present(self, row: Document) -> Note:
        body = NoteBody.from_stored(row.body)
        return Note(
            shelf=self.name,
            name=row.id,
            content=body.content,
            meta=body.meta,
            hash=body.hash,
            updated_at_millis=row.updated_at,
        )


def showing_notes(
    caller: Caller, request: NoteRequest, session_id: str | None, *, keyed: bool = False
) -> AbstractAsyncContextManager[Showing]:
    learner = Learner(request.project_id, request.agent_id, request.user_id)
    return showing(caller, learner, session_id, keyed=keyed)


def named_shelf(caller: Caller, capability: Capability, request: NoteShelfRequest) -> Shelf:
    return reachable_shelves(caller, capability, request, [request.shelf])[0]


def reachable_shelves(
    caller: Caller, capability: Capability, request: NoteRequest, wanted: Collection[ShelfName]
) -> list[Shelf]:
    """Those of the `wanted` that the caller's scopes allow, the user's first. Never none."""
    caller.require(capability)
    hosted = request.user_id is not None
    if hosted:
        caller.require("learner_host")
    owners = {"user": request.user_id or caller.actor.subject_id, "project": None}
    for_users = {"user": None, "project": request.user_id}
    needed: dict[ShelfName, Visibility] = {
        name: "private" if name == "user" and not hosted else "shared"
        for name in SHELF_NAMES
        if name in wanted
    }
    project_id, agent_id = request.project_id, request.agent_id
    shelves = [
        Shelf(caller, name, Learner(project_id, agent_id, owners[name]), for_users[name])
        for name, visibility in needed.items()
        if caller.covers(Scope(project_id=project_id, agent_id=agent_id, visibility=visibility))
    ]
    if not shelves:
        needs = " and ".join(
            f"the {name} shelf needs the {each} scope" for name, each in needed.items()
        )
        raise Forbidden(
            "scope: no grant or scope policy of this credential allows it; "
            f"{needs} of this project and agent, with no mission"
        )
    return shelves
