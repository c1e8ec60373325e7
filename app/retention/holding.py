"""Placing and releasing legal holds.

Both take the exclusive gate: an erasure that is under way ends first, and each later one sees them.
"""

import sqlalchemy as sa

from app.core.errors import RecordNotFound, UserForgotten
from app.store import COMPANY_CHAIN, LIMIT, Company, Person, Reader, Statement, Write
from app.store.erasure.holds import HOLDS, IS_IN_FORCE, HoldRow, HoldType, hold_target

PLACED = "hold_placed"
RELEASED = "hold_released"

_AFTER_EVERY_ID = "g"

_NEWEST = Statement(
    HOLDS.select()
    .where(IS_IN_FORCE, HOLDS.c.id < sa.bindparam("before"))
    .order_by(HOLDS.c.id.desc())
    .limit(LIMIT)
)
_SAME = Statement(
    HOLDS.select().where(
        IS_IN_FORCE,
        HOLDS.c.target == sa.bindparam("target"),
        HOLDS.c.reason == sa.bindparam("reason"),
    )
)


async def newest_holds(reader: Reader, *, before: str | None, limit: int) -> list[HoldRow]:
    return await reader.rows(HOLDS, _NEWEST, before=before or _AFTER_EVERY_ID, limit=limit)


async def place(
    company: Company, credential_id: str, type: HoldType, name: str | None, reason: str
) -> HoldRow:
    """A hold that stands on the same target for the same reason is given again."""
    async with company.write_alone(credential_id) as write:
        if type == "user" and await company.has_forgotten(write, Person(str(name))):
            raise UserForgotten("target.user_id: this user was forgotten, and nothing is left")
        target = hold_target(write, type, name)
        if same := await write.rows(HOLDS, _SAME, target=target, reason=reason.encode()):
            return same[0]
        id = await write.next_id(COMPANY_CHAIN)
        by = (credential_id, write.account_id)
        row = HoldRow(id, type, target, name, *by, write.now, None, reason.encode())
        await insert_hold(write, row)
        return row


async def release(company: Company, credential_id: str, hold_id: str) -> bool:
    """Whether it was still in force."""
    async with company.write_alone(credential_id) as write:
        row = await write.row(HOLDS, hold_id)
        if row is None:
            raise RecordNotFound("hold_id: there is no such hold")
        if row.release_id is None:
            await mark_released(write, row, await write.next_id(COMPANY_CHAIN))
        return row.release_id is None


async def insert_hold(write: Write, row: HoldRow) -> None:
    await write.append(COMPANY_CHAIN, PLACED, HOLDS.insert(row), facts={"hold_id": row.id})


async def mark_released(write: Write, row: HoldRow, release_id: str) -> None:
    """Its name and reason go, since the person whom they tell of can now be forgotten."""
    released = HOLDS.replace(row, row._replace(name=None, reason=None, release_id=release_id))
    await write.append(COMPANY_CHAIN, RELEASED, released, facts={"hold_id": row.id})
