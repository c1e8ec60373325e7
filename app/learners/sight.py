"""What a host sees of a person's notes: the texts that its own projects wrote.

Each change that took effect is a step from one text of a note to the next. A host sees a text if
steps from projects that its key covers lead to it from nothing. So one edit from elsewhere hides a
note, undoing that edit shows it again, and a name that was deleted starts afresh. A rollback takes
no step: it only returns to a text, and must not lend it to the project that asked.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from app.core.errors import Forbidden
from app.core.scope import Scope
from app.memory.changes import no_such_change
from app.memory.documents import Document, document
from app.memory.note_steps import NOTHING, fingerprint, step_of
from app.memory.schemas import Verdict
from app.memory.tables import CHANGES, ChangeRow
from app.store import COMPANY, Chain, Derived, Learner, OneOf, Reader, Statement, Totals, Values
from app.web.caller import Caller


class NoteStep(NamedTuple):
    shelf: bytes
    project_id: str
    name: str
    change_id: str
    old_text: bytes
    new_text: bytes
    """Both are fingerprints."""


class NoteProject(NamedTuple):
    """How many steps a project has taken on a person's shelf."""

    shelf: bytes
    project_id: str
    total: int


def _steps(change: ChangeRow) -> Iterator[NoteStep]:
    if step := step_of(change):
        yield NoteStep(change.anchor.chain, change.project_id, change.subject, change.id, *step)


def _projects(change: ChangeRow) -> Iterator[NoteProject]:
    return (NoteProject(step.shelf, step.project_id, 1) for step in _steps(change))


NOTE_STEPS = Derived(
    "note_steps",
    NoteStep,
    key=("shelf", "project_id", "name", "change_id"),
    source=CHANGES,
    derive=_steps,
)
NOTE_PROJECTS = Totals("note_projects", NoteProject, source=CHANGES, derive=_projects)

_SHELF = sa.bindparam("shelf", type_=NOTE_STEPS.c.shelf.type)
_PROJECTS = Statement(
    sa.select(NOTE_PROJECTS.c.project_id).where(
        NOTE_PROJECTS.of_company, NOTE_PROJECTS.c.shelf == _SHELF
    )
)


@dataclass(frozen=True)
class Sight:
    """One caller's view of a shelf. By default, it shows everything."""

    covers: Callable[[str], bool] = lambda project_id: True
    written_elsewhere: Set[str] = frozenset()
    """The names under which a project that the key does not cover has ever written."""
    known_texts: Set[bytes] = frozenset()
    """Of those names, the texts that it sees all the same."""

    def hides(self, name: str, text: bytes) -> bool:
        return name in self.written_elsewhere and text not in self.known_texts

    def shows(self, name: str, *bodies: Any) -> bool:
        return not any(self.hides(name, fingerprint(name, body)) for body in bodies)

    def shows_note(self, note: Document) -> bool:
        return note.id not in self.written_elsewhere or self.shows(note.id, orjson.loads(note.body))

    def shows_change(self, change: ChangeRow) -> bool:
        content = change.content
        borrowed = [content.before, content.after] if change.restores else [content.before]
        return self.covers(change.project_id) and self.shows(change.subject, *borrowed)


async def sight_of(
    reader: Reader, caller: Caller, learner: Learner, names: Sequence[str] | None = None
) -> Sight:
    """Of the learner's `user` shelf, from their project and agent. It may be held to `names`."""
    project_id, agent_id, user_id = learner
    private = Scope(project_id=project_id, agent_id=agent_id, visibility="private")
    if user_id is None or (user_id == caller.actor.subject_id and caller.covers(private)):
        return Sight()
    shelf = Chain.of_learner(Learner("", "", user_id)).id
    projects = {project for (project,) in await reader.fetch(_PROJECTS, shelf=shelf)}
    covered = set(filter(caller.covers_project, projects))
    if covered == projects:
        return Sight(caller.covers_project)
    select_names, select_steps = _statements(of_some_names=names is not None)
    params = {
        "shelf": shelf,
        "covered": list(covered),
        "others": list(projects - covered),
        "names": list(names or ()),
    }
    written_elsewhere = {name for (name,) in await reader.fetch(select_names, **params)}
    steps = await reader.fetch(select_steps, **params) if covered and written_elsewhere else ()
    return Sight(caller.covers_project, written_elsewhere, _reached(steps))


async def require_in_sight(
    reader: Reader, caller: Caller, learner: Learner, change: ChangeRow, verdict: Verdict
) -> None:
    """Refuses a verdict on a hidden change, and one that would move a hidden note."""
    if change.shelf != "user":
        return
    sight = await sight_of(reader, caller, learner, [change.subject])
    if not sight.shows_change(change):
        raise no_such_change()
    if verdict not in ("rejected", change.verdict) and (key := change.document_key):
        note = await document(reader, key)
        if note and not sight.shows_note(note):
            raise Forbidden(
                "change_id: the note now holds text from a project that this credential does not "
                "cover; the person or an administrator can decide this change"
            )


@cache
def _statements(*, of_some_names: bool) -> tuple[Statement, Statement]:
    """The names that the `others` wrote under, and the steps that the `covered` took on those."""
    theirs, ours = NOTE_STEPS.sql.alias("theirs").c, NOTE_STEPS.c
    names = sa.select(theirs.name).where(
        theirs.company_id == COMPANY, theirs.shelf == _SHELF, OneOf(theirs.project_id, "others")
    )
    steps = sa.select(ours.old_text, ours.new_text).where(
        NOTE_STEPS.of_company, ours.shelf == _SHELF, OneOf(ours.project_id, "covered")
    )
    if of_some_names:
        names = names.where(OneOf(theirs.name, "names"))
    steps = steps.where(OneOf(ours.name, "names") if of_some_names else ours.name.in_(names))
    return Statement(names.distinct()), Statement(steps)


def _reached(steps: Iterable[Values]) -> set[bytes]:
    following = defaultdict(list)
    for old, new in steps:
        following[old].append(new)
    reached, waiting = set(), [NOTHING]
    while waiting:
        reached.add(text := waiting.pop())
        waiting += following.pop(text, ())
    return reached
