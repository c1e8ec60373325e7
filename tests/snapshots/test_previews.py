"""A rollback does what its dry run showed, to the part that was meant."""

import pytest

from tests.support.api import SHARED, refused, succeeded
from tests.support.learners import Learning
from tests.support.snapshots import memory, take


@pytest.fixture(params=["administrator", "agent"])
async def roll_back(request, company, ana):
    snapshot = await take(company)

    async def roll_back(**members):
        members = {"snapshot_id": snapshot["id"]} | members
        if request.param == "agent":
            return await ana.about(None).post("/snapshots/rollback", **members)
        return await company.admin.post("/company/snapshots/rollback", **members)

    return roll_back


@pytest.mark.parametrize("subject", ["shown", "unseen"])
async def test_a_rollback_that_would_now_do_more_is_refused(company, ana, roll_back, subject):
    await ana.kept(subject="shown", after=1)
    plan = succeeded(await roll_back(dry_run=True))["plan"]
    await ana.kept(subject=subject, after=2)
    before = await company.dump()

    refused(await roll_back(plan=plan), 409, "revision_conflict", naming="plan")

    assert await company.dump() == before
    done = succeeded(await roll_back(plan=succeeded(await roll_back(dry_run=True))["plan"]))
    assert (done["plan"], await memory(company)) == (None, {})


async def test_a_plan_holds_through_other_writes_and_for_less(company, ana, roll_back):
    undone = await ana.kept(subject="undone")
    await ana.kept(subject="shown")
    plan = succeeded(await roll_back(dry_run=True, user_id="ana"))["plan"]
    await ana.decided(undone, "reverted")
    await ana.pending(subject="pending")
    await ana.about("ben").kept()

    done = succeeded(await roll_back(plan=plan, user_id="ana"))

    assert [change["id"] for change in done["rollback"]["changes"]] == ["shown"]


async def test_a_plan_is_for_one_snapshot_and_one_part(company, ana, roll_back):
    await ana.kept()
    newest = {"snapshot_id": None, "index": 0}
    plan = succeeded(await roll_back(**newest, dry_run=True))["plan"]

    refused(await roll_back(plan=plan, user_id="ana"), 409, "revision_conflict")
    await take(company)
    refused(await roll_back(**newest, plan=plan), 409, "revision_conflict")


@pytest.mark.parametrize("dry_run", [False, True])
async def test_a_mistyped_person_is_no_success(company, ana, roll_back, dry_run):
    await ana.kept()
    before = await company.dump()

    error = refused(await roll_back(user_id="Ana ", dry_run=dry_run), 409, "near_match")

    assert error["near_matches"] == [{"field": "user_id", "name": "ana"}]
    assert await company.dump() == before
    for members in ({"user_id": "Ana ", "exact": True}, {"user_id": "nobody"}):
        answer = succeeded(await roll_back(**members, dry_run=dry_run))
        assert (answer["known"], answer["rollback"]["removed"]) == (False, 0)
    assert succeeded(await roll_back(user_id="ana", dry_run=dry_run))["known"]


@pytest.mark.parametrize("field", ["project_id", "agent_id"])
async def test_a_mistyped_project_or_agent_is_no_success(company, ana, field):
    await take(company)
    await ana.kept()
    typed = {field: SHARED[field].title()}

    for answer in (
        await company.admin.post("/company/snapshots/rollback", index=0, **typed),
        await ana.about(None, **typed).post("/snapshots/rollback", index=0),
    ):
        refused(answer, 409, "near_match", naming=f'{field} "{SHARED[field]}"')


async def test_a_host_learns_no_name_from_outside_its_grant(company, ana):
    await take(company)
    await ana.kept()
    await ana.about("ben", project_id="support").kept()

    for project_id, user_id in [("support", "ana"), ("support", "Ana"), ("Billing", None)]:
        scope = SHARED | {"project_id": project_id}
        host = Learning(await company.key("host", grants=[scope]), scope, user_id)
        assert not succeeded(await host.post("/snapshots/rollback", index=0))["known"]
