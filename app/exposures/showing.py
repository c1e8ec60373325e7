"""A read that gives memory to an agent, and records what its session was shown."""

from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Annotated

import sqlalchemy as sa
from pydantic import Field

from app.core.digest import encode
from app.core.errors import UserForgotten
from app.core.types import Id
from app.exposures.tables import EXPOSURES, Exposure, Version
from app.memory.documents import Document
from app.memory.sessions import session_rows_in
from app.memory.tables import CHANGES
from app.records.tables import Record
from app.store import Chain, Learner, OneOf, Reader, Statement
from app.store.batching import in_batches
from app.web.caller import Caller

EXPOSED = "exposure"

ShownIn = Annotated[
    Id | None,
    Field(description="The agent's session. What it is shown is recorded, so it can be traced."),
]

_SESSION_DIGITS = 24

_RECORDED = Statement(
    sa.select(EXPOSURES.c.id).where(EXPOSURES.of_company, OneOf(EXPOSURES.c.id, "ids"))
)
_LAST_CHANGE = Statement(
    sa.select(sa.func.max(CHANGES.c.id)).where(
        CHANGES.of_company,
        *(CHANGES.c[name] == sa.bindparam(name) for name in ("project_id", "agent_id")),
        CHANGES.c.session_id == sa.bindparam("session_id"),
    )
)


@dataclass
class Showing:
    reader: Reader
    versions: list[Iterable[Version]] = field(default_factory=list)
    """They are worked out only if a session was named."""

    def documents(self, rows: Iterable[Document]) -> None:
        self.versions.append(Version("change", row.change_id, row.anchor.seq) for row in rows)

    def procedure(self, record: Record) -> None:
        self.versions.append([Version("procedure", procedure_ref(record), 0)])


def procedure_ref(record: Record) -> str:
    assert record.stamp is not None, "a resource has a stamp"
    return record.stamp.hex()


@asynccontextmanager
async def showing(
    caller: Caller, learner: Learner, session_id: str | None, *, keyed: bool = False
) -> AsyncIterator[Showing]:
    """A read for this project, agent and, if the request names one, user.

    What is new to the session is committed before the block ends, and so before the reply.
    """
    if learner.user_id is None and not caller.may("learner_host"):
        learner = learner._replace(user_id=caller.actor.subject_id)
    async with caller.company.read(keyed=keyed) as reader:
        shown = Showing(reader)
        yield shown
        if session_id is None:
            return
        session = reader.pseudonym(encode([*learner, session_id]))[:_SESSION_DIGITS]
        by_id = {
            f"{session}/{version.ref}/{version.position}": version
            for versions in shown.versions
            for version in versions
        }
        if not (new := await _unrecorded(reader, by_id)):
            return
        owner = learner if learner.user_id else await _learner_of(reader, learner, session_id)
    with suppress(UserForgotten):  # Nothing about them may be stored, and the read stands.
        await _record(caller, owner, session_id, new, lock=f"exposures {session}")


async def _unrecorded(reader: Reader, by_id: Mapping[str, Version]) -> dict[str, Version]:
    new = dict(by_id)
    for ids in in_batches(list(by_id)):
        for (id,) in await reader.fetch(_RECORDED, ids=ids):
            del new[id]
    return new


async def _learner_of(reader: Reader, agent: Learner, session_id: str) -> Learner:
    """The user who joined the session first, or else the agent itself."""
    rows = await session_rows_in(reader, agent.project_id, agent.agent_id, session_id)
    return agent._replace(
        user_id=next((row.user_id for row in rows if row.kind == "learner"), None)
    )


async def _record(
    caller: Caller, owner: Learner, session_id: str, by_id: Mapping[str, Version], *, lock: str
) -> None:
    project_id, agent_id, user_id = owner
    chain = Chain.of_learner(owner)
    # The chain's lock is not enough: a user may join the session between two such reads.
    async with caller.company.write(caller.actor.credential_id, chain, locks=[lock]) as write:
        ((last_change,),) = await write.fetch(
            _LAST_CHANGE, project_id=project_id, agent_id=agent_id, session_id=session_id
        )
        whose = (project_id, agent_id, session_id, user_id)
        edits = [
            EXPOSURES.insert(Exposure(id, *whose, *version, last_change or "", write.now))
            for id, version in (await _unrecorded(write, by_id)).items()
        ]
        for batch in in_batches(edits):
            await write.append(chain, EXPOSED, *batch)
