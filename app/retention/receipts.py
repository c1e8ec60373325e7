"""Counting what retention erases, transaction by transaction, until a receipt tells it."""

from collections import Counter
from collections.abc import Mapping

import orjson

from app.core.digest import encode
from app.erasure import receipts
from app.erasure.retained import beyond_retention
from app.erasure.schemas import ErasureReceipt
from app.retention.tables import TALLY, Tally
from app.store import COMPANY_CHAIN, Company, Retained, Store, Write
from app.store.erasure.user_rows import zero_counts

RAN = "retention_run"

_LEASE_MILLIS = 10_000


async def count(write: Write, deleted: Mapping[str, int], *, runner: str = "") -> None:
    """A `runner` also tells the heartbeats of other processes that it is at work."""
    total = Counter(deleted)
    if old := await write.row(TALLY):
        total.update(orjson.loads(old.deleted))
        await write.apply(TALLY.deletes([old]))
    busy_until = write.now + _LEASE_MILLIS if runner else 0
    await write.apply(TALLY.inserts([Tally(runner, busy_until, encode(total))]))


async def settle(
    write: Write, store: Store, company: Company, held: int, digests: Retained
) -> ErasureReceipt | None:
    """Keeps the receipt of all that was counted, unless another run came first."""
    if (tally := await write.row(TALLY)) is None:
        return None
    await write.apply(TALLY.deletes([tally]))
    deleted: dict[str, int] = orjson.loads(tally.deleted)
    fact = await write.append(COMPANY_CHAIN, RAN, facts={"erased": sum(deleted.values())})
    receipt = receipts.draft(
        write,
        "retention",
        receipts.NO_TARGET,
        {**zero_counts(write.schema), **deleted},
        beyond_retention(store, held, digests),
    ).replace(dry_run=False, ledger_row_id=fact.id, forgotten_at_millis=write.now)
    return await receipts.keep(write, company, receipt, None)
