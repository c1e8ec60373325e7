"""Whether the company knows a project, an agent or a user, and which one may have been meant."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from functools import partial
from typing import Annotated, Literal

import sqlalchemy as sa
from pydantic import Field

from app.core.errors import NearMatch
from app.core.spelling import loose_form
from app.identity import credentials
from app.identity.authority import CredentialSelectOnly
from app.identity.schemas import CredentialSpec
from app.identity.tables import CREDENTIALS
from app.memory.tables import CHANGES
from app.store import COMPANY, LIMIT, Company, Person, Reader, Statement
from app.store.ledger.rows import HEADS
from app.store.tables.own import FREEZES

NameField = Literal["project_id", "agent_id", "user_id"]
Sight = Callable[[Reader, NameField, str], Awaitable[bool]]
"""Whether a caller may learn that the company knows this name."""

Exact = Annotated[
    bool, Field(description="Takes the names as they are, even if one is nearly a known name.")
]
Known = Annotated[
    bool, Field(description="False if the company did not know a project, agent or user named.")
]

MOST_MATCHES = 5
_NAMES_AT_ONCE = 1000


class _NameColumn:
    """A column that holds names."""

    def __init__(self, column: sa.Column[str]) -> None:
        names = sa.select(column).where(column.table.c.company_id == COMPANY)
        self._one = Statement(names.where(column == sa.bindparam("name")).limit(LIMIT))
        self._next = Statement(
            names.where(column > sa.bindparam("after")).order_by(column).limit(LIMIT)
        )

    async def holds(self, reader: Reader, name: str) -> bool:
        return bool(await reader.fetch(self._one, name=name, limit=1))

    async def batches(self, reader: Reader) -> AsyncIterator[set[str]]:
        # No DISTINCT, which would read every row: each batch skips the last name's repeats.
        after = ""
        while rows := await reader.fetch(self._next, after=after, limit=_NAMES_AT_ONCE):
            yield {name for (name,) in rows}
            (after,) = rows[-1]


# A learner's freeze lies on the learner's chain, and an account's subject is that of its key.
# A note's chain may name neither the project nor the agent that wrote it, but its changes do.
_COLUMNS: dict[NameField, list[_NameColumn]] = {
    "project_id": [
        _NameColumn(HEADS.c.namespace),
        _NameColumn(CHANGES.c.project_id),
    ],
    "agent_id": [
        _NameColumn(HEADS.c.agent_key),
        _NameColumn(CHANGES.c.agent_id),
        _NameColumn(FREEZES.c.agent_key),
    ],
    "user_id": [
        _NameColumn(HEADS.c.user_id),
        _NameColumn(CREDENTIALS.c.subject_id),
    ],
}


def _in_project(project: sa.ColumnElement[str], column: sa.Column[str]) -> Statement:
    found = sa.select(column).where(
        column.table.c.company_id == COMPANY,
        project == sa.bindparam("project_id"),
        column == sa.bindparam("name"),
    )
    return Statement(found.limit(LIMIT))


_IN_PROJECT = {
    "agent_id": [
        _in_project(HEADS.c.namespace, HEADS.c.agent_key),
        _in_project(CHANGES.c.project_id, CHANGES.c.agent_id),
    ],
    "user_id": [
        _in_project(HEADS.c.namespace, HEADS.c.user_id),
        # As an expression, so that the user's changes are read and not the project's.
        _in_project(CHANGES.c.project_id + "", CHANGES.c.user_id),
    ],
}


async def _sees_all(reader: Reader, field: NameField, name: str) -> bool:
    return True


async def check_names(
    company: Company,
    *,
    project_id: str | None = None,
    agent_id: str | None = None,
    user_id: str | None = None,
    exact: bool,
    sees: Sight = _sees_all,
) -> bool:
    """Whether every name given is known. Unless `exact`, one that is nearly known is refused.

    This opens its own read: call it before a write, so that no writer waits for the search. The
    refusal tells stored names, so for all but administrators say which the caller `sees`.
    """
    given: dict[NameField, str | None] = {
        "project_id": project_id,
        "agent_id": agent_id,
        "user_id": user_id,
    }
    known = True
    matches: list[tuple[str, str]] = []
    async with company.read() as reader:
        if user_id and await company.has_forgotten(reader, Person(user_id, project_id)):
            del given["user_id"]
        for field, name in given.items():
            if name is None:
                continue
            if not (await _is_known(reader, field, name) and await sees(reader, field, name)):
                known, among = False, sees
            elif project_id and not await _is_in(project_id, reader, field, name):
                # Another project's "Omar" must not hide this one's "omar".
                among = partial(_is_seen_in, project_id, sees)
            else:
                continue
            if not exact:
                matches += [(field, near) for near in await _near(reader, field, name, among)]
    if matches:
        raise NearMatch(matches)
    return known


async def _is_known(reader: Reader, field: NameField, name: str) -> bool:
    for column in _COLUMNS[field]:
        if await column.holds(reader, name):
            return True
    return any([name in names async for names in _granted(reader, field)])


async def _is_in(project_id: str, reader: Reader, field: NameField, name: str) -> bool:
    if field == "project_id":
        return True
    for statement in _IN_PROJECT[field]:
        if await reader.fetch(statement, project_id=project_id, name=name, limit=1):
            return True
    return False


async def _is_seen_in(
    project_id: str, sees: Sight, reader: Reader, field: NameField, name: str
) -> bool:
    return await _is_in(project_id, reader, field, name) and await sees(reader, field, name)


async def _near(reader: Reader, field: NameField, name: str, sees: Sight) -> list[str]:
    wanted = loose_form(name)
    found: list[str] = []
    for source in (*(each.batches(reader) for each in _COLUMNS[field]), _granted(reader, field)):
        async for names in source:
            near = [each for each in names if loose_form(each) == wanted]
            seen = [each for each in near if await sees(reader, field, each)]
            found = sorted({*found, *seen})[:MOST_MATCHES]
    return found


async def _granted(reader: Reader, field: NameField) -> AsyncIterator[Collection[str]]:
    """The projects or agents that each key names, which may have stored nothing yet."""
    if field == "user_id":
        return
    yield {
        name async for key in credentials.every(reader, None) for name in _named_by(key.spec, field)
    }


def _named_by(spec: CredentialSpec, field: Literal["project_id", "agent_id"]) -> list[str]:
    if policy := spec.scope_policy:
        selector = policy.projects if field == "project_id" else policy.agents
        return selector.ids if isinstance(selector, CredentialSelectOnly) else []
    return [getattr(grant, field) for grant in spec.grants]
