"""Driving the routes of retention and of legal holds."""

from app.store import Statement, Step
from app.store.erasure.holds import HOLDS
from tests.support.api import succeeded


def target_of(user_id=None, project_id=None):
    if user_id:
        return {"type": "user", "user_id": user_id}
    return {"type": "project", "project_id": project_id} if project_id else {"type": "company"}


async def hold(company, reason="Claim 17", **names):
    placed = await company.admin.ok("/company/holds", target=target_of(**names), reason=reason)
    return placed["hold"]


async def release(company, placed):
    return (await company.admin.ok("/company/holds/release", hold_id=placed["id"]))["released"]


async def holds(company):
    return succeeded(await company.admin.get("/company/holds", limit=100))["page"]["items"]


async def drop_company(store, company_id):
    """Clears up after a test, which no hold must prevent."""
    async with (await store.company(company_id)).transaction() as transaction:
        await transaction.apply(Step(Statement(HOLDS.sql.delete().where(HOLDS.of_company)), [{}]))
    await store.delete_company(company_id)


async def stores(company, text):
    return text in repr(await company.dump())


def rule(type, days=30, **place):
    return {"type": type, "days": days, **place}


async def set_rules(company, *rules, **members):
    return await company.admin.ok("/company/retention", rules=rules, **members)


async def run(company, *rules, **members):
    """Sets the rules first, if any are given."""
    if rules:
        await set_rules(company, *rules)
    return await company.admin.ok("/company/retention/run", **members)
