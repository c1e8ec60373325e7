"""The part of a company's memory that a rollback is about, and what may stand in its way."""

from dataclasses import dataclass
from typing import ClassVar

from app.core.errors import LearningFrozen, UserForgotten
from app.core.scope import Space
from app.learners.names import NameField, check_names
from app.learners.queries import ChangeFilter, review_queue
from app.learners.schemas import LearnerRequest
from app.learners.sight import sight_of
from app.memory.tables import ChangeRow
from app.snapshots.history import Drift
from app.store import Company, Learner, Person, Reader
from app.store.freezes import mode_of
from app.web.caller import Caller


@dataclass(frozen=True)
class Part:
    """What an administrator names. A member that is None matches everything."""

    within_quota: ClassVar[bool] = False

    company: Company
    project_id: str | None
    agent_id: str | None
    user_id: str | None

    def selects(self, change: ChangeRow) -> bool:
        return self._matches(*change.learner)

    def shows(self, space: Space) -> bool:
        """Whether the answer may list a procedure that lies there."""
        scope = space.scope
        return self._matches(scope.project_id, scope.agent_id, space.owner)

    async def check_names(self, *, exact: bool) -> bool:
        """Whether all its names are known. Call this outside any transaction."""
        return await check_names(
            self.company,
            project_id=self.project_id,
            agent_id=self.agent_id,
            user_id=self.user_id,
            exact=exact,
            sees=self._sees,
        )

    async def require_open(self, reader: Reader) -> None:
        if self.user_id and await self._forgotten(reader, self.user_id):
            raise UserForgotten("this user was forgotten, and nothing about them is stored")

    async def admits(self, reader: Reader, learner: Learner, drift: Drift) -> bool:
        """Whether this learner's document moves. Raises to refuse the whole rollback."""
        return True

    async def _sees(self, reader: Reader, field: NameField, name: str) -> bool:
        return True

    def _matches(self, project_id: str, agent_id: str, user_id: str | None) -> bool:
        return (
            self.project_id in (None, project_id)
            and self.agent_id in (None, agent_id)
            and self.user_id in (None, user_id)
        )

    async def _forgotten(self, reader: Reader, user_id: str) -> bool:
        return await self.company.has_forgotten(reader, Person(user_id, self.project_id))


@dataclass(frozen=True)
class AgentPart(Part):
    """What one project and agent changed, as far as the caller may review it."""

    # Each rollback stores two bodies of every document that it moves, as often as it is asked.
    within_quota: ClassVar[bool] = True

    caller: Caller
    request: LearnerRequest

    @classmethod
    def of(cls, caller: Caller, request: LearnerRequest) -> "AgentPart":
        scope = request.scope
        if request.user_id is not None:
            caller.require("learner_host")
        return cls(
            caller.company, scope.project_id, scope.agent_id, request.user_id, caller, request
        )

    def selects(self, change: ChangeRow) -> bool:
        if not super().selects(change):
            return False
        scope = self.request.scope
        if change.kind == "note":  # Notes lie outside every mission.
            scope = scope.replace(mission_id=None)
        hosting = scope.visibility == "shared" and self.caller.may("learner_host")
        if change.user_id is None or hosting:
            return self.caller.covers(scope.replace(visibility="shared"))
        is_own = change.user_id == self.caller.actor.subject_id
        return is_own and self.caller.covers(scope.replace(visibility="private"))

    def shows(self, space: Space) -> bool:
        reachable = space.owner in (None, self.caller.actor.subject_id)
        return reachable and self.caller.covers(space.scope) and super().shows(space)

    async def require_open(self, reader: Reader) -> None:
        scope = self.request.scope
        user_id = self.user_id if scope.visibility == "shared" else self.caller.actor.subject_id
        await Part(self.company, scope.project_id, scope.agent_id, user_id).require_open(reader)
        await _refuse_if_frozen(reader, Learner(scope.project_id, scope.agent_id, user_id))

    async def admits(self, reader: Reader, learner: Learner, drift: Drift) -> bool:
        # A user's own shelf outlives a forget in one project, but is closed to that project.
        if learner.user_id and await self._forgotten(reader, learner.user_id):
            return False
        if drift.key.table == "notes":
            sight = await sight_of(reader, self.caller, learner, [drift.key.id])
            if not sight.shows(drift.key.id, drift.original, drift.current):
                return False
        await _refuse_if_frozen(reader, learner)
        return True

    async def _sees(self, reader: Reader, field: NameField, name: str) -> bool:
        """Only a name under which this caller could have asked, and would have found changes."""
        scope = self.request.scope
        if field != "user_id":
            scope = scope.replace(**{field: name})
        if not self.caller.covers(scope):
            return False
        if field == "user_id" and await self._forgotten(reader, name):
            return False
        wanted = ChangeFilter(
            project_id=scope.project_id,
            agent_id=None if field == "project_id" else scope.agent_id,
            user_id=name if field == "user_id" else None,
        )
        return bool(await review_queue(reader, wanted, after=None, limit=1))


async def _refuse_if_frozen(reader: Reader, learner: Learner) -> None:
    if (mode := await mode_of(reader, learner)) != "on":
        raise LearningFrozen(
            f"learning is {mode} for this company, this agent or a user whom the rollback "
            "concerns; an administrator can lift the freeze, or roll back under /company"
        )
