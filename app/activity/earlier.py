"""Finding the resource of each event that 0.1.0 wrote, whose ledger rows name none.

Nothing leads from such a row to its records, so one pass over the records goes the other way.
"""

from collections.abc import Callable, Mapping
from typing import Any

import sqlalchemy as sa

from app.activity.actions import ACTION_OF_KIND, ACTIONS
from app.activity.tables import EVENTS, EventRow
from app.catalog.kinds import RESOURCE_KINDS
from app.core.errors import StorageInconsistency
from app.records.kind import Found, kinds_of
from app.records.reading import stamps_by_key
from app.records.tables import RECORDS, Record
from app.store import COMPANY, LIMIT, Reader, Statement, Step, Write
from app.store.ledger.rows import LEDGER
from app.store.tables.own import LEAVES

_PARENT_OF_EVIDENCE: Mapping[str, Callable[[Any], str]] = {
    "experience_event": lambda event: event.record.id,
    "experience_binding": lambda binding: binding.attempt_id,
    "tool_development_event": lambda event: event.record.id,
    "evaluation_submission": lambda admission: admission.procedure_id,
}

_RECORDS_AFTER = Statement(
    RECORDS.select()
    .where(RECORDS.c.key > sa.bindparam("after"))
    .order_by(RECORDS.c.key)
    .limit(LIMIT)
)
_CHAIN = sa.bindparam("on_chain", type_=LEDGER.c.chain.type)
_ROW_OF_ANCHOR = sa.select(LEDGER.c.id).where(
    LEDGER.of_company, LEDGER.c.chain == _CHAIN, LEDGER.c.seq == sa.bindparam("at_seq")
)
_LAST_WRITE = (
    sa.select(LEAVES.c.position)
    .where(LEAVES.of_company, LEAVES.c.row_id == _ROW_OF_ANCHOR.scalar_subquery())
    .scalar_subquery()
)
_CREATED = EVENTS.sql.alias("created")
# A resource that was revised since no longer points at the row that created it.
_CREATION = (
    sa.select(_CREATED.c.position)
    .where(
        _CREATED.c.company_id == COMPANY,
        _CREATED.c.chain == _CHAIN,
        _CREATED.c.at == sa.bindparam("recorded_at"),
        _CREATED.c.action + "" == sa.bindparam("of_action"),
        _CREATED.c.target.is_(None),
    )
    .order_by((_CREATED.c.position == _LAST_WRITE).desc(), _CREATED.c.position)
    .limit(sa.literal_column("1"))
    .scalar_subquery()
)
_NAME_LAST_WRITE, _NAME_CREATION = (
    Statement(
        sa.update(EVENTS.sql)
        .where(
            EVENTS.of_company,
            EVENTS.c.position == position,
            EVENTS.c.action + "" == sa.bindparam("of_action"),
            EVENTS.c.target.is_(None),
        )
        .values(target=sa.bindparam("resource")),
        bookkeeping=True,
    )
    for position in (_LAST_WRITE, _CREATION)
)


def lacks_its_resource(event: EventRow) -> bool:
    return event.target is None and ACTIONS[event.action].target in RESOURCE_KINDS


async def name_resources(write: Write, after: bytes) -> bytes | None:
    """Goes through the next records after a key. Gives the last one's, or None at the end."""
    found = await write.fetch(_RECORDS_AFTER, after=after, limit=RECORDS.batch)
    records = list(map(RECORDS.load, found))
    resources = [record for record in records if record.kind in RESOURCE_KINDS]
    creations = [_naming(each, ACTION_OF_KIND[each.kind].name, each.stamp) for each in resources]
    last_writes = [
        _naming(each, "procedure.suspend", each.stamp)
        for each in resources
        if each.kind == "procedure"
    ]
    evidence = [(each, key) for each in records if (key := _parent_key(write, each))]
    stamps = await stamps_by_key(write, {key for _, key in evidence})
    for each, key in evidence:
        last_writes.append(_naming(each, ACTION_OF_KIND[each.kind].name, stamps.get(key)))
    await write.apply(Step(_NAME_LAST_WRITE, last_writes), Step(_NAME_CREATION, creations))
    return records[-1].key if records else None


def _parent_key(reader: Reader, record: Record) -> bytes | None:
    if record.kind not in _PARENT_OF_EVIDENCE:
        return None
    evidence = Found(kinds_of(reader.schema)[record.kind], record, reader.company_id)
    parent = RESOURCE_KINDS[ACTION_OF_KIND[record.kind].target]
    try:
        return parent.at(evidence.space, _PARENT_OF_EVIDENCE[record.kind](evidence.value)).key
    except (StorageInconsistency, ValueError):  # Damaged. Its event is listed all the same.
        return None


def _naming(record: Record, action: str, resource: bytes | None) -> dict[str, object]:
    return {
        "on_chain": record.anchor.chain,
        "at_seq": record.anchor.seq,
        "recorded_at": record.recorded_at,
        "of_action": action,
        "resource": resource,
    }
