"""The record by which a restore erases again what retention erased.

It lists no records. A run is told by its terms and its time, and a later run on the same terms
takes in all that an earlier one did. So it grows only when rules or holds are changed.
"""

from typing import NamedTuple, Self

import sqlalchemy as sa

from app.retention import rules
from app.retention.tables import CUTOFFS, CutoffRow
from app.store import COMPANY_CHAIN, Reader, Statement, Write
from app.store.erasure.holds import HOLDS

CUT_OFF = "retention_cutoff"

# Each on its own, so that it is read from the end of its index.
_LAST_OF_HOLDS = Statement(
    sa.select(
        *(
            sa.select(sa.func.max(id)).where(HOLDS.of_company, id.is_not(None)).scalar_subquery()
            for id in (HOLDS.c.id, HOLDS.c.release_id)
        )
    )
)


class Terms(NamedTuple):
    revision: str
    holds_as_of: str
    """The id of the last hold or release, or empty."""
    finished: bool = False
    """Or else the run erased only some of what was due, and any later hold may cover the rest."""

    @property
    def key(self) -> str:
        return f"{self.revision}/{self.holds_as_of}/{'finished' if self.finished else 'begun'}"

    @classmethod
    def from_key(cls, key: str) -> Self:
        revision, holds_as_of, state = key.split("/")
        return cls(revision, holds_as_of, state == "finished")

    def is_bound_by(self, hold_id: str, release_id: str | None) -> bool:
        if release_id and release_id <= self.holds_as_of:
            return False
        return hold_id <= self.holds_as_of or not self.finished


async def terms_now(reader: Reader) -> Terms:
    (ids,) = await reader.fetch(_LAST_OF_HOLDS)
    return Terms(rules.revision_of(await rules.in_force(reader)), max(id or "" for id in ids))


async def record(write: Write, terms: Terms, ran_at: int) -> None:
    old, new = await write.row(CUTOFFS, terms.key), CutoffRow(terms.key, ran_at)
    if old is None or old.ran_at < ran_at:
        edit = CUTOFFS.replace(old, new) if old else CUTOFFS.insert(new)
        await write.append(COMPANY_CHAIN, CUT_OFF, edit, facts={"ran_at": ran_at})
