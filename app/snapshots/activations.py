"""The procedures that became active after a snapshot, by their place in the ledger."""

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from app.catalog.postings import Terms, newest_with_terms
from app.catalog.schemas import CompanyLearningResource
from app.core.scope import Space, parse_space
from app.procedures.kinds import PAIRED_EVALUATION, PROCEDURE
from app.records.reading import end_of
from app.records.tables import RECORDS
from app.records.terms import status_facet
from app.store import OneOf, Reader, Statement
from app.store.ledger.rows import LEDGER
from app.store.tables.own import LEAVES

BATCH = 200

_ACTIVE = status_facet(PROCEDURE.name, "active")
_ABOVE_EVERY_STAMP = b"\xff"


def _written_since() -> sa.ColumnElement[Any]:
    """The record's last ledger row has no leaf below the size. It may have none yet."""
    return ~sa.exists().where(
        LEDGER.of_company,
        LEDGER.c.chain == RECORDS.c.chain,
        LEDGER.c.seq == RECORDS.c.seq,
        LEAVES.of_company,
        LEAVES.c.row_id == LEDGER.c.id,
        # As a sum, so that SQLite looks the leaf up by its row and does not scan the range.
        LEAVES.c.position + sa.literal_column("0") < sa.bindparam("size"),
    )


_REVISED = Statement(
    sa.select(RECORDS.c.stamp, RECORDS.c.namespace, RECORDS.c.id).where(
        RECORDS.of_company,
        RECORDS.c.stamp.is_not(None),
        OneOf(RECORDS.c.stamp, "stamps"),
        _written_since(),
    )
)
# Monitoring revises an active procedure too. But only a candidate takes Qualification trials,
# and the last of them is written together with its activation.
_QUALIFIED = Statement(
    sa.select(
        sa.exists().where(
            RECORDS.of_company,
            RECORDS.c.key > sa.bindparam("after"),
            RECORDS.c.key < sa.bindparam("before"),
            RECORDS.c.status == "Qualification",
            _written_since(),
        )
    )
)


async def activated_since(
    reader: Reader, size: int, shows: Callable[[Space], bool], *, limit: int
) -> list[CompanyLearningResource]:
    """Those that are still active, the last proposed first."""
    found = []
    before = _ABOVE_EVERY_STAMP
    while stamps := await newest_with_terms(reader, Terms([_ACTIVE]), before, BATCH):
        revised = await reader.fetch(_REVISED, stamps=stamps, size=size)
        for _, place, id in sorted(map(tuple, revised), reverse=True):
            space = parse_space(place, reader.company_id)
            if shows(space) and await _qualified_since(reader, space, id, size):
                found.append(
                    CompanyLearningResource(
                        kind=PROCEDURE.name,
                        id=id,
                        scope=space.scope,
                        private_subject_id=space.owner,
                    )
                )
            if len(found) == limit:
                return found
        before = stamps[-1]
    return found


async def _qualified_since(reader: Reader, space: Space, id: str, size: int) -> bool:
    trials = PAIRED_EVALUATION.prefix(space, id)
    ((qualified,),) = await reader.fetch(_QUALIFIED, after=trials, before=end_of(trials), size=size)
    return bool(qualified)
