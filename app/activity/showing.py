"""Events as they are shown: from their ledger rows, with the names that are still stored."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.activity.actions import ACTIONS, facts_of, target_id
from app.activity.indexing import ROWS_BY_ID
from app.activity.schemas import ActivityActor, ActivityEvent, ActivityTarget
from app.activity.tables import EVENTS, EventRow
from app.catalog.kinds import RESOURCE_KINDS
from app.catalog.schemas import CompanyLearningResource
from app.conversations.tables import MESSAGES
from app.core.scope import parse_space
from app.identity.tables import ACCOUNTS, CREDENTIALS
from app.records.tables import RECORDS
from app.store import COMPANY_CHAIN, LIMIT, OneOf, Reader, Statement, Table, Values
from app.store.ledger.rows import HEADS, LEDGER, LedgerRow, read_body


def _by(table: Table[Any], key: str, *columns: str) -> Statement:
    chosen = (table.c[name] for name in (key, *columns))
    # Said outright, so that an index which leaves nulls out can serve.
    wanted = (table.of_company, table.c[key].is_not(None), OneOf(table.c[key], "keys"))
    return Statement(sa.select(*chosen).where(*wanted))


_SUBJECTS = _by(CREDENTIALS, "id", "subject_id")
_USERNAMES = _by(ACCOUNTS, "id", "username")
_THREADS = _by(MESSAGES, "id", "thread")
_RESOURCES = _by(RECORDS, "stamp", "kind", "id", "namespace")
_OWN_CHAIN = Statement(
    sa.select(EVENTS.c.chain)
    .where(
        EVENTS.of_company,
        EVENTS.c.person == sa.bindparam("person"),
        EVENTS.c.chain != sa.bindparam("company_chain"),
    )
    .order_by(EVENTS.c.position)
    .limit(LIMIT)
)
_PLACES = ("project_id", "agent_id")
_NAMELESS = (None,)


class _Source(NamedTuple):
    event: EventRow
    row: LedgerRow
    facts: dict[str, str]
    account_id: str | None

    @property
    def owner(self) -> str | None:
        return self.row.user_id or self.row.turn_user_id


class _Names(NamedTuple):
    subjects: dict[Any, Values]
    usernames: dict[Any, Values]
    threads: dict[Any, Values]
    resources: dict[Any, Values]
    people: dict[str | None, str | None]


async def shown(reader: Reader, events: Sequence[EventRow]) -> list[ActivityEvent]:
    if not events:
        return []
    found = await reader.rows(LEDGER, ROWS_BY_ID, ids=[event.row_id for event in events])
    rows = {row.id: row for row in found}
    sources = [_source(event, rows[event.row_id]) for event in events if event.row_id in rows]
    of_resources = (each for each in events if ACTIONS[each.action].target in RESOURCE_KINDS)
    unowned = {each.event.person for each in sources if not each.owner}
    names = _Names(
        await _look_up(reader, _SUBJECTS, (each.credential_id for each in events)),
        await _look_up(reader, _USERNAMES, (each.account_id for each in sources)),
        await _look_up(reader, _THREADS, (each.facts.get("message_id") for each in sources)),
        await _look_up(reader, _RESOURCES, (each.target for each in of_resources)),
        {person: await _user_id(reader, person) for person in unowned if person},
    )
    return [
        ActivityEvent(
            id=each.row.id,
            at_millis=each.row.created_at,
            action=each.event.action,
            actor=_actor(each, names),
            target=_target(each, names, reader.company_id),
        )
        for each in sources
    ]


def without_names(event: ActivityEvent) -> ActivityEvent:
    """For a copy that no forget can reach. A person's own things are often named after them."""
    target, resource = event.target, event.target.resource
    is_private = bool(resource and resource.private_subject_id)
    return event.replace(
        actor=event.actor.replace(subject_id=None, username=None),
        target=target.replace(
            id=None if is_private or target.type == "thread" else target.id,
            user_id=None,
            resource=None if is_private else resource,
        ),
    )


def _source(event: EventRow, row: LedgerRow) -> _Source:
    body = read_body(row.body)
    return _Source(event, row, facts_of(body), body.account_id if body else None)


def _actor(source: _Source, names: _Names) -> ActivityActor:
    credential_id = source.event.credential_id
    return ActivityActor(
        credential_id=credential_id,
        subject_id=names.subjects.get(credential_id, _NAMELESS)[0],
        account_id=source.account_id,
        username=names.usernames.get(source.account_id, _NAMELESS)[0],
    )


def _target(source: _Source, names: _Names, company_id: str) -> ActivityTarget:
    event, row, facts, _ = source
    action = ACTIONS[event.action]
    references = {
        name: id for name, id in facts.items() if name.endswith("_id") and name not in _PLACES
    }
    if id := target_id(action, row, facts):
        references[f"{action.target}_id"] = id
    resource = None
    if event.target in names.resources:
        resource = _resource(company_id, *names.resources[event.target])
        id = resource.id
    elif action.target == "thread":
        id = names.threads.get(facts.get("message_id"), _NAMELESS)[0]
    return ActivityTarget(
        type=action.target,
        id=id,
        kind=row.kind if row.candidate_id else facts.get("mode") or facts.get("target"),
        references=references,
        project_id=event.project_id,
        agent_id=event.agent_id,
        user_id=source.owner or names.people.get(event.person),
        resource=resource,
    )


def _resource(company_id: str, kind: str, id: str, space: str | None) -> CompanyLearningResource:
    if space is None:
        return CompanyLearningResource(kind=kind, id=id)
    where = parse_space(space, company_id)
    return CompanyLearningResource(
        kind=kind, id=id, scope=where.scope, private_subject_id=where.owner
    )


async def _look_up(reader: Reader, by_key: Statement, keys: Iterable[Any]) -> dict[Any, Values]:
    wanted = list(set(keys) - {None})
    found = await reader.fetch(by_key, keys=wanted) if wanted else ()
    return {key: rest for key, *rest in found}


async def _user_id(reader: Reader, person: str) -> str | None:
    """Only a chain of their own leads from a person's hash back to their name."""
    wanted = {"person": person, "company_chain": COMPANY_CHAIN.id}
    found = await reader.fetch(_OWN_CHAIN, **wanted, limit=1)
    head = await reader.row(HEADS, *found[0]) if found else None
    return head.user_id if head else None
