"""Entries of a tombstone file about things that a restore did not bring back.

With them the restored company's own file is whole, and so still holds for a later image.
"""

from collections.abc import Iterable
from typing import NamedTuple

import sqlalchemy as sa

from app.core.marks import Ref
from app.store.chains import COMPANY_CHAIN
from app.store.database.statement import LIMIT, Statement
from app.store.erasure.redact import append_all
from app.store.tables.declarations import UNANCHORED, Anchor, Chained
from app.store.transaction import Reader
from app.store.write import Write


class Carried(NamedTuple):
    section: Ref
    entry: Ref
    """A keyed hash or an opaque id."""
    number: int
    """What the section gives for the entry, or 0 if it is a plain list."""
    anchor: Anchor = UNANCHORED


CARRIED = Chained("carried_tombstones", Carried, key=("section", "entry", "number"), personal=False)

_ANY = Statement(
    sa.select(CARRIED.c.number)
    .where(
        CARRIED.of_company,
        CARRIED.c.section == sa.bindparam("section"),
        CARRIED.c.entry == sa.bindparam("entry"),
    )
    .limit(LIMIT)
)


async def carry(write: Write, rows: Iterable[Carried]) -> None:
    await append_all(write, COMPANY_CHAIN, "tombstones_carried", list(map(CARRIED.insert, rows)))


async def is_carried(reader: Reader, section: str, entry: str) -> bool:
    # Unchecked: a damaged entry still forbids.
    return bool(await reader.fetch(_ANY, section=section, entry=entry, limit=1))
