"""The operator's view of the API."""

from urllib.parse import quote

from tests.support.api import succeeded
from tests.support.deployment import OPERATOR_TOKEN

COMPANIES = "/operator/v1/companies"


async def operate(http, tenant_id=None, /, *, token=OPERATOR_TOKEN, query=None, **members):
    """A POST if there are members, and otherwise a GET."""
    return await http.request(
        "POST" if members else "GET",
        COMPANIES if tenant_id is None else f"{COMPANIES}/{quote(tenant_id, safe='')}",
        params=query,
        json={"contract_version": 1, **members} if members else None,
        headers={"Authorization": f"Bearer {token}"},
    )


async def set_terms(company, **members):
    return succeeded(await operate(company.admin.http, company.id, **members))["company"]


async def usage(company, **parameters):
    return succeeded(await company.admin.get("/company/usage", **parameters))


async def fill_quota(company):
    """Sets the quota to what the company stores now."""
    await set_terms(company, max_stored_bytes=(await usage(company))["stored_bytes"])
