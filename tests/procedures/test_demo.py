import pytest

from app.demo import development, experiences, procedures, registry

pytestmark = pytest.mark.anyio


async def test_the_demo_reaches_every_state(company):
    for part in (registry, development, experiences, procedures):
        await part.fill(company.admin.ledger)

    for kind, statuses in [
        ("procedure", ["active", "candidate", "rejected", "suspended"]),
        ("strategy", ["active"]),
    ]:
        page = (await company.admin.ok("/company/learning/query", query={"kind": kind}))["page"]
        assert sorted(entry["status"] for entry in page["entries"]) == statuses
