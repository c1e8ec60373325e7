from app.snapshots import activations, rollback
from tests.support.api import PRIVATE, SHARED
from tests.support.procedures import Lab
from tests.support.snapshots import roll_back, take


async def test_only_procedures_that_became_active_afterwards_are_listed(company):
    lab = await Lab.open(company)
    await lab.procedure("monitored", "Active")
    await lab.procedure("halfway")
    await lab.submit("case-1", to="halfway")
    snapshot = await take(company)
    await lab.submit("case-3", to="monitored", phase="Monitoring")
    await lab.submit("case-2", to="halfway")
    for state in ("Candidate", "Active", "Rejected", "Suspended"):
        await lab.procedure(state, state)

    for dry_run in (True, False):
        done = await roll_back(company, snapshot, dry_run=dry_run)
        assert done["activated_since"] == [lab.resource("Active"), lab.resource("halfway")]
        assert not done["more_activated"]
    assert (await lab.read("Active"))["record"]["state"] == "Active"
    assert (await roll_back(company, snapshot, agent_id="other"))["activated_since"] == []


async def test_the_list_is_bounded_and_says_so(company, monkeypatch):
    monkeypatch.setattr(rollback, "MOST_LISTED", 2)
    monkeypatch.setattr(activations, "BATCH", 1)
    lab, snapshot = await Lab.open(company), await take(company)
    for id in "abc":
        await lab.procedure(id, "Active")
    done = await roll_back(company, snapshot)
    assert [each["id"] for each in done["activated_since"]] == ["c", "b"]
    assert done["more_activated"]


async def test_an_agent_hears_only_of_procedures_within_its_reach(company, dana):
    lab = await Lab.open(company)
    await take(company)
    for scope in (SHARED, PRIVATE, SHARED | {"project_id": "other"}):
        await lab.within(scope).procedure(state="Active")
    done = await dana.ok("/learners/snapshots/rollback", scope=SHARED, index=0)
    assert done["rollback"]["activated_since"] == [lab.resource()]
