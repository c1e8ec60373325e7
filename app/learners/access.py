"""Whom a request is about, and which changes lie within its reach."""

from dataclasses import dataclass

from app.core.errors import InvalidRequest
from app.learners.schemas import LearnerRequest
from app.learners.tables import ChangeRow
from app.store import Learner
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
