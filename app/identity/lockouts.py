"""Wrong passwords lock an account against their source alone. Callers hold the account's lock."""

import hmac

import sqlalchemy as sa

from app.core.digest import encode
from app.identity.sources import Source
from app.identity.tables import LOCKOUTS, LockoutRow
from app.store import Company, Statement, Step, Write

MAX_FAILURES = 5
LOCK_MILLIS = 5 * 60_000
MEMORY_MILLIS = 60 * 60_000

_OF_ACCOUNT = sa.and_(LOCKOUTS.of_company, LOCKOUTS.c.account_id == sa.bindparam("account_id"))
_SOURCES = Statement(sa.select(sa.func.count()).where(_OF_ACCOUNT))
_DROP = Statement(sa.delete(LOCKOUTS.sql).where(_OF_ACCOUNT))
_DROP_OLD = Statement(
    sa.delete(LOCKOUTS.sql).where(_OF_ACCOUNT, LOCKOUTS.c.failed_at <= sa.bindparam("before"))
)
_SAVE = LOCKOUTS.inserting(
    lambda insert: insert.on_conflict_do_update(
        index_elements=["company_id", *LOCKOUTS.key],
        set_={name: insert.excluded[name] for name in ("failures", "failed_at", "locked_until")},
    )
)


async def settle(
    write: Write, company: Company, account_id: str, source: Source, *, matched: bool
) -> bool:
    """Counts one attempt, and says whether it may log in."""
    forgiven = {"account_id": account_id, "before": write.now - MEMORY_MILLIS}
    await write.apply(Step(_DROP_OLD, [forgiven]))
    # An address can tell who someone is, so it is stored only as a keyed hash.
    source_hash = hmac.digest(company.derive_key("login-sources"), encode(source), "sha256")
    before = await write.row(LOCKOUTS, account_id, source_hash)
    if before and write.now < before.locked_until:
        return False
    if matched:
        if before:
            await write.apply(LOCKOUTS.deletes([before]))
        return True
    failures = before.failures + 1 if before else 1
    ((sources,),) = await write.fetch(_SOURCES, account_id=account_id)
    lock = _lock_millis(failures, sources if before else sources + 1, source)
    after = LockoutRow(account_id, source_hash, failures, failed_at=write.now, locked_until=0)
    if lock:
        after = after._replace(failures=0, locked_until=write.now + lock)
    await write.apply(Step(_SAVE, [LOCKOUTS.params(after)]))
    return False


async def reset(write: Write, account_id: str) -> None:
    await write.apply(Step(_DROP, [{"account_id": account_id}]))


def _lock_millis(failures: int, failing_sources: int, source: Source) -> int:
    """Many sources share the guesses that one would have, but none loses its first try."""
    if failing_sources > MAX_FAILURES and not source.known:
        return min(failing_sources * LOCK_MILLIS // MAX_FAILURES, MEMORY_MILLIS)
    return LOCK_MILLIS if failures >= MAX_FAILURES else 0
