"""Five wrong passwords in a row lock an account. Callers hold the account's lock."""

from app.identity.tables import LOCKOUTS, LockoutRow
from app.store import Step, Write

MAX_FAILURES = 5
LOCK_MILLIS = 5 * 60_000

_SAVE = LOCKOUTS.inserting(
    lambda insert: insert.on_conflict_do_update(
        index_elements=["company_id", "account_id"],
        set_={name: insert.excluded[name] for name in ("failures", "locked_until")},
    )
)


async def settle(write: Write, account_id: str, *, matched: bool) -> bool:
    """Counts one attempt, and says whether it may log in."""
    before = await write.row(LOCKOUTS, account_id) or LockoutRow(account_id, 0, 0)
    if write.now < before.locked_until:
        return False
    if matched:
        await reset(write, account_id)
        return True
    after = before._replace(failures=before.failures + 1)
    if after.failures >= MAX_FAILURES:
        after = LockoutRow(account_id, 0, write.now + LOCK_MILLIS)
    await write.apply(Step(_SAVE, [LOCKOUTS.params(after)]))
    return False


async def reset(write: Write, account_id: str) -> None:
    await write.apply(LOCKOUTS.deletes([LockoutRow(account_id, 0, 0)]))
