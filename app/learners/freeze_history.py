"""Who set a freeze and why, each time since it was last lifted."""

from typing import NamedTuple

import sqlalchemy as sa

from app.core.marks import ProseBytes, Ref
from app.store import UNANCHORED, Anchor, Chained, Edit, Reader, RecordType, Statement
from app.store.freezes import freeze_members, freeze_owner
from app.store.ledger.rows import LEDGER, read_body
from app.store.tables.own import FREEZES, FreezeMode, FreezeRow

MOST_EARLIER = 20


class EarlierFreeze(NamedTuple):
    """What a freeze said before it was set again. It restricts nothing."""

    scope_key: Ref
    mode: FreezeMode
    created_at: int
    namespace: Ref | None
    agent_key: Ref | None
    user_id: Ref | None
    set_by: Ref
    set_by_account: Ref | None
    reason: ProseBytes | None
    anchor: Anchor = UNANCHORED

    @property
    def as_set(self) -> FreezeRow:
        return FreezeRow._make(getattr(self, name) for name in FreezeRow._fields)


EARLIER_FREEZES = Chained("earlier_freezes", EarlierFreeze, key=("scope_key", "mode", "created_at"))
EARLIER_FREEZE = RecordType(
    EARLIER_FREEZES,
    owner=lambda row: freeze_owner(row.as_set),
    written_at="created_at",
    exported=lambda row: freeze_members(row.as_set),
    labels=[FREEZES.name],
)

_OF_FREEZE = Statement(
    EARLIER_FREEZES.select()
    .where(*(EARLIER_FREEZES.c[part] == sa.bindparam(part) for part in ("scope_key", "mode")))
    .order_by(EARLIER_FREEZES.c.created_at.desc())
)


class FreezeHistory(NamedTuple):
    row: FreezeRow
    set_by_account: str | None
    earlier: list[EarlierFreeze]
    """Newest first."""

    def followed_by(self, row: FreezeRow, account_id: str | None) -> "FreezeHistory":
        last = self.row
        # Whatever the replicas' clocks say, the times put a freeze's settings in order.
        row = row._replace(created_at=max(row.created_at, last.created_at + 1))
        said = {name: getattr(last, name) for name in FreezeRow._fields if name != "anchor"}
        earlier = [EarlierFreeze(**said, set_by_account=self.set_by_account), *self.earlier]
        # A script that repeats itself must not push out what others said.
        new = (row.set_by, account_id, row.reason)
        others = [
            each for each in earlier if (each.set_by, each.set_by_account, each.reason) != new
        ]
        return FreezeHistory(row, account_id, others[:MOST_EARLIER])

    def edits_of_earlier(self, wanted: list[EarlierFreeze]) -> list[Edit]:
        return [
            *(EARLIER_FREEZES.delete(each) for each in self.earlier if each not in wanted),
            *(EARLIER_FREEZES.insert(each) for each in wanted if each not in self.earlier),
        ]


async def history_of(reader: Reader, row: FreezeRow) -> FreezeHistory:
    # The row's columns are fixed by its digest, so only the ledger has the account.
    written = await reader.row(LEDGER, row.anchor.chain, row.anchor.seq)
    body = read_body(written.body) if written else None
    earlier = await reader.rows(EARLIER_FREEZES, _OF_FREEZE, scope_key=row.scope_key, mode=row.mode)
    return FreezeHistory(row, body.account_id if body else None, earlier)
