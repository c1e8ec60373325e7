"""How many bytes a company stores, as totals that the write path keeps."""

from collections.abc import Callable
from operator import length_hint
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.core.errors import StorageInconsistency
from app.store.chains import Learner
from app.store.database.statement import INTEGER
from app.store.tables.declarations import Chained, Feed, Totals

# Stands for a row's anchor, its ledger row and its index entries, so that small rows are not free.
ROW_OVERHEAD = 1024
# One row for each total would make all of a company's writers wait for one another.
_SHARDS = 64


class Share(NamedTuple):
    project_id: str
    """Empty in the rows that count everything, which a write can add up at a fixed cost."""
    agent_id: str
    """Empty for what belongs to a project and to none of its agents."""
    shard: int
    total: int


STORED_BYTES = Totals("stored_bytes", Share)

BYTES_SUM = sa.cast(sa.func.coalesce(sa.func.sum(STORED_BYTES.c.total), 0), INTEGER)
OF_EVERYTHING = sa.and_(
    STORED_BYTES.of_company, STORED_BYTES.c.project_id == "", STORED_BYTES.c.agent_id == ""
)


def metering(table: Chained[Any], owner_of: Callable[[Any], Learner | None]) -> Feed:
    def shares(row: Any) -> list[list[Share]]:
        # A number or a null has no length, and a text counts by its characters.
        size = ROW_OVERHEAD + sum(map(length_hint, row[:-1]))
        try:
            shard, owner = row.anchor.chain[0] % _SHARDS, owner_of(row)
        except (StorageInconsistency, TypeError, LookupError):
            return [[]]  # Damage must not stand in the way of an erasure.
        everything = Share("", "", shard, size)
        if owner and owner.project_id:
            return [[everything, Share(owner.project_id, owner.agent_id, shard, size)]]
        return [[everything]]

    return Feed(table, [STORED_BYTES], shares)
