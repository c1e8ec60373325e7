"""What the operator sees of companies and sets for them, over HTTP or with the command."""

import sqlalchemy as sa

from app.companies.schemas import OperatorChangeRequest, OperatorCompany
from app.companies.usage import stored_bytes
from app.core.errors import RecordNotFound, Unauthorized
from app.store import COMPANY_CHAIN, LIMIT, Statement, Step, Store, Values
from app.store.tables.own import COMPANIES, TERMS, Terms

_COMPANIES = sa.select(
    COMPANIES.c.company_id, COMPANIES.c.created_at, TERMS.c.max_stored_bytes, TERMS.c.suspended_at
).outerjoin_from(COMPANIES.sql, TERMS.sql, TERMS.c.company_id == COMPANIES.c.company_id)
_NAMED = Statement(_COMPANIES.where(COMPANIES.c.company_id == sa.bindparam("name")))
_AFTER = Statement(
    _COMPANIES.where(COMPANIES.c.company_id > sa.bindparam("after"))
    .order_by(COMPANIES.c.company_id)
    .limit(LIMIT)
)
_SAVE = TERMS.inserting(
    lambda insert: insert.on_conflict_do_update(
        index_elements=["company_id"], set_={name: insert.excluded[name] for name in TERMS.columns}
    )
)


async def page(store: Store, *, after: str, limit: int) -> list[OperatorCompany]:
    found = await store.look_up(_AFTER, after=after, limit=limit)
    return [await _shown(store, values) for values in found]


async def read(store: Store, company_id: str) -> OperatorCompany:
    for values in await store.look_up(_NAMED, name=company_id):
        return await _shown(store, values)
    raise _no_such_company(company_id)


async def change(store: Store, company_id: str, request: OperatorChangeRequest) -> OperatorCompany:
    """Each setting that changes leaves a row in the company's ledger, and so in its activity."""
    company = await store.company(company_id)
    try:
        async with company.write(None, COMPANY_CHAIN) as write:
            old = await write.row(TERMS) or Terms()
            new = _changed(old, request, write.now)
            if new.max_stored_bytes != old.max_stored_bytes:
                facts = {"max_stored_bytes": new.max_stored_bytes}
                await write.append(COMPANY_CHAIN, "company.quota", facts=facts)
            if new.suspended_at != old.suspended_at:
                kind = "company.suspend" if request.suspended else "company.resume"
                await write.append(COMPANY_CHAIN, kind)
            await write.apply(Step(_SAVE, [TERMS.params(new)]))
    except Unauthorized:  # It was deleted meanwhile.
        raise _no_such_company(company_id) from None
    return await read(store, company_id)


def _changed(terms: Terms, request: OperatorChangeRequest, now: int) -> Terms:
    if request.default_quota or request.max_stored_bytes is not None:
        terms = terms._replace(max_stored_bytes=request.max_stored_bytes)
    if request.suspended is not None:
        terms = terms._replace(
            suspended_at=(terms.suspended_at or now) if request.suspended else None
        )
    return terms


async def _shown(store: Store, values: Values) -> OperatorCompany:
    company_id, created_at, quota, suspended_at = values
    async with store.without_key(company_id).read() as reader:
        stored = await stored_bytes(reader)
    return OperatorCompany(
        tenant_id=company_id,
        created_at_millis=created_at,
        stored_bytes=stored,
        max_stored_bytes=store.settings.company_quota_bytes if quota is None else quota,
        default_quota=quota is None,
        suspended=suspended_at is not None,
        suspended_at_millis=suspended_at,
    )


def _no_such_company(company_id: str) -> RecordNotFound:
    return RecordNotFound(f"there is no company {company_id!r}")
