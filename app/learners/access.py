"""Whom a request is about, and which changes lie within its reach."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from app.core.errors import InvalidRequest
from app.learners.schemas import LearnerRequest
from app.learners.sight import sight_of
from app.memory.tables import ChangeRow
from app.store import Learner, Person, Reader
from app.web.caller import Caller


@dataclass(frozen=True)
class Reach:
    learner: Learner
    notes: bool
    """Notes lie outside every mission, so a key that is held to one does not reach them."""

    @classmethod
    def of(cls, caller: Caller, request: LearnerRequest) -> "Reach":
        scope = request.scope
        if scope.visibility == "shared":
            caller.require("learner_host")
        user_id = request.user_id if scope.visibility == "shared" else caller.actor.subject_id
        return cls(
            Learner(scope.project_id, scope.agent_id, user_id),
            notes=caller.covers(scope.replace(mission_id=None)),
        )

    def require_user(self) -> Learner:
        if self.learner.user_id is None:
            raise InvalidRequest("user_id: is required here with a shared scope")
        return self.learner

    def includes(self, change: ChangeRow) -> bool:
        if change.kind == "note" and not self.notes:
            return False
        # The agent itself settles what its visitors left.
        visited_agent = change.learner._replace(user_id=None) if change.home.sort == "t" else None
        return self.learner in (change.learner, visited_agent)


async def shown_to(caller: Caller, reader: Reader, changes: Sequence[ChangeRow]) -> list[ChangeRow]:
    """Leaves out the changes to people's own notes that are closed to the caller."""
    by_learner: defaultdict[Learner, list[ChangeRow]] = defaultdict(list)
    for change in changes:
        if change.shelf == "user":
            by_learner[change.learner].append(change)
    closed: set[str] = set()
    for learner, theirs in by_learner.items():
        assert learner.user_id is not None
        # A user's own shelf outlives a forget in one project, but is closed to that project.
        gone = await caller.company.has_forgotten(
            reader, Person(learner.user_id, learner.project_id)
        )
        sight = await sight_of(reader, caller, learner, [change.subject for change in theirs])
        closed.update(change.id for change in theirs if gone or not sight.shows_change(change))
    return [change for change in changes if change.id not in closed]
