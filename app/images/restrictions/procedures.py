"""Procedures that are suspended or rejected, which is final."""

from collections.abc import AsyncIterator
from contextlib import suppress

import sqlalchemy as sa

from app.core.errors import StorageInconsistency
from app.core.scope import parse_space
from app.images.restrictions.restriction import Restriction, Sections, unchecked
from app.images.schemas import TombstoneEntries
from app.procedures.kinds import PROCEDURE
from app.procedures.service import STOPPED, stop_hash, suspend
from app.records.tables import RECORD_TERMS, RECORDS
from app.records.terms import status_facet
from app.store import Company, Reader, Statement, Write

_REASON = "Stopped again after a restore: the tombstone file lists it as suspended or rejected."

_WITH_TERM = Statement(
    sa.select(RECORDS.c.key, RECORDS.c.namespace, RECORDS.c.id).where(
        RECORD_TERMS.of_company,
        RECORD_TERMS.c.term == sa.bindparam("term"),
        RECORDS.of_company,
        RECORDS.c.company_id == RECORD_TERMS.c.company_id,
        RECORDS.c.stamp == RECORD_TERMS.c.stamp,
    )
)


async def _gather(reader: Reader) -> Sections:
    return {STOPPED: [hash async for hash, _, _ in _with_status(reader, "suspended", "rejected")]}


async def _stop(write: Write, _: Company, entries: TombstoneEntries) -> dict[str, int]:
    """A candidate is rejected, or it would qualify once more and be served."""
    stopped, count = set(entries.stopped_procedures), 0
    live = _with_status(write, "candidate", "active")
    for _hash, space, id in [each async for each in live if each[0] in stopped]:
        with suppress(StorageInconsistency):  # A damaged procedure is served to nobody.
            address = PROCEDURE.at(parse_space(space, write.company_id), id)
            await suspend(write, address, _REASON)
            count += 1
    return {STOPPED: count}


async def _with_status(reader: Reader, *statuses: str) -> AsyncIterator[tuple[str, str, str]]:
    """Each one's hash, namespace and id."""
    for status in statuses:
        term = status_facet(PROCEDURE.name, status)
        async for key, space, id in unchecked(reader, _WITH_TERM, term=term):
            if isinstance(key, bytes):
                yield stop_hash(reader, key), space, id


STOPS = Restriction(
    gather=_gather,
    reapply=_stop,
    # A candidate that fails its trials was never served, and can wait for the heartbeat.
    changed_by=lambda entry: "stopped" in entry.facts,
    carried=(STOPPED,),
)
