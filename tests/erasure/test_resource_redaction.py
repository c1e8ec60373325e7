import json

import pytest

from app.catalog.kinds import RESOURCE_KINDS
from app.records.tables import RECORDS
from app.store import COMPANY_CHAIN
from tests.erasure.shared_resources import resource, stock
from tests.erasure.support import (
    REDACT,
    nonzero,
    own_tables_holding,
    read_every_resource,
    redact,
    retained,
)
from tests.support import experiences
from tests.support.api import SHARED, refused

READS = {
    "policy": "/learning/policies/standard",
    "context": "/learning/contexts/invoices",
    "executor": "/tools/executors/sandbox",
    "experience": ("/experiences/read", "attempt_id"),
    "procedure": ("/learning/procedures/read", "procedure_id"),
    "strategy": ("/learning/strategies/read", "strategy_id"),
    "tool_development": ("/tools/development/read", "request_id"),
    "tool_artifact": ("/tools/artifacts/read", "artifact_id"),
}


async def read_as_agent(key, kind):
    if isinstance(route := READS[kind], str):
        return await key.get(route)
    return await key.post(route[0], scope=SHARED, **{route[1]: resource(kind)["id"]})


@pytest.mark.parametrize("kind", RESOURCE_KINDS)
async def test_it_is_blanked_with_its_copies_and_all_still_reads(company, kind):
    lab, target = await stock(company), resource(kind)
    before = await read_every_resource(company)
    assert (await read_as_agent(lab.judge, kind)).status_code == 200
    dry_run = await company.admin.ok(REDACT, resource=target, dry_run=True)
    assert await read_every_resource(company) == before

    receipt = await redact(company, resource=target, plan=dry_run["plan"])

    assert receipt["deleted"] == dry_run["receipt"]["deleted"]
    assert target["id"] in retained(receipt, "digests")["ids"]
    after = await read_every_resource(company)
    assert after.keys() == before.keys()
    twins = [kind, "procedure"] if kind == "strategy" else [kind]
    assert {key for key, each in after.items() if each.get("redacted")} == {
        (each, target["id"]) for each in twins
    }
    blanked = after[kind, target["id"]]
    assert "said-by" not in json.dumps(blanked)
    assert all(each["redacted"] for each in blanked["evidence"])
    assert await own_tables_holding(company, f"said-by-{kind}.") == set()
    shown = json.dumps(list(after.values()))
    assert all(f"said-by-{other}." in shown for other in READS.keys() - {kind, "policy"})
    refused(await read_as_agent(lab.judge, kind), 404, naming="redacted")
    assert await redact(company, resource=target, plan=dry_run["plan"]) == receipt
    assert nonzero((await redact(company, resource=target))["deleted"]) == {}


async def test_no_other_route_serves_it_or_adds_to_it(company):
    lab = await stock(company)
    key = lab.judge
    attempt = (await key.ok("/experiences/read", scope=SHARED, attempt_id="run"))["experience"]
    assert await lab.selected() == "drawn"

    await redact(company, resource=resource("procedure") | {"id": "drawn"})
    assert await lab.selected() == "match"
    refused(await read_as_agent(key, "strategy"), 404)
    refused(await lab.try_submit("late", to="drawn"), 404)

    await redact(company, resource=resource("experience"))
    named = {"scope": SHARED, "attempt_id": "run"}
    refused(await key.post("/experiences/history", **named, query={"limit": 5}), 404)
    event_id = attempt["last_event_id"]
    refused(await key.post("/experiences/events/read", **named, event_id=event_id), 404)
    refused(await experiences.post_report(key, attempt["receipt"], event_id="late"), 404)

    await redact(company, resource=resource("context"))
    refused(await lab.try_select(), 404, naming="redacted")
    served = await company.admin.ok("/company/learning/served", resources=[resource("procedure")])
    assert served["served_ids"] == [None]
    trials = await company.admin.pages("/company/learning/trials", resource=resource("strategy"))
    assert len(trials) == 2


async def test_an_unknown_resource_is_404(company):
    response = await company.admin.post(REDACT, resource=resource("context"))

    refused(response, 404, "record_not_found", naming="resource")


async def test_verify_finds_a_bond_that_a_sound_write_broke(company):
    await stock(company)
    (old,) = [row for row in await company.rows(RECORDS) if row.kind == "executor"]
    new = old._replace(body=old.body.replace(b"said-by", b"other"))
    company.damaged = True
    async with company.store.write_alone(None) as write:
        await write.append(COMPANY_CHAIN, "executor", RECORDS.replace(old, new))

    (problem,) = (await company.verify()).problems

    assert "rests on a record" in problem.reason
    assert 'id "build"' in problem.item
