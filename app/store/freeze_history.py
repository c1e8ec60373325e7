"""Who set a freeze and why, each time since it was last lifted."""

from typing import NamedTuple

import sqlalchemy as sa

from app.store.database.statement import Statement
from app.store.declarations import UNSEALED, Chained, Edit, Seal
from app.store.ledger import LEDGER, read_body
from app.store.tables import FREEZES, FreezeMode, FreezeRow
from app.store.transaction import Reader

MOST_EARLIER = 20


class EarlierFreeze(NamedTuple):
    """What a freeze said before it was set again. It restricts nothing."""

    scope_key: str
    mode: FreezeMode
    created_at: int
    namespace: str | None
    agent_key: str | None
    user_id: str | None
    set_by: str
    set_by_account: str | None
    reason: bytes | None
    seal: Seal = UNSEALED


def _exported(row: EarlierFreeze) -> object:
    target = (row.namespace, row.agent_key, row.user_id)
    as_set = FreezeRow(row.scope_key, row.mode, *target, row.set_by, row.reason, row.created_at)
    return FREEZES.exported(as_set)


EARLIER_FREEZES = Chained(
    "earlier_freezes",
    EarlierFreeze,
    key=("scope_key", "mode", "created_at"),
    labels=["freezes"],
    label_of=lambda _: "freezes",
    exported=_exported,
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
        said = {name: getattr(last, name) for name in FreezeRow._fields if name != "seal"}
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
    written = await reader.row(LEDGER, row.seal.chain, row.seal.seq)
    body = read_body(written.body) if written else None
    earlier = await reader.rows(EARLIER_FREEZES, _OF_FREEZE, scope_key=row.scope_key, mode=row.mode)
    return FreezeHistory(row, body.account_id if body else None, earlier)
