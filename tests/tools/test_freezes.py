import pytest

from tests.support import experiences, samples
from tests.support.api import PRIVATE, SHARED, refused, succeeded
from tests.support.development import cancellation, command, open_request, post_command, report
from tests.support.stored import unchanged

FREEZE = {"target": {"type": "agent", "agent_id": "clerk"}, "mode": "frozen"}
FREEZES = "/company/freezes"


async def post_artifact(client, scope=SHARED, **members):
    return await client.post("/tools/artifacts", scope=scope, artifact=samples.artifact(**members))


@pytest.mark.parametrize("mode", ["frozen", "off"])
async def test_a_new_artifact_is_refused_right_after_the_replay(company, dana, mode):
    first = succeeded(await post_artifact(dana))
    await company.admin.ok(FREEZES, **FREEZE | {"mode": mode})
    async with unchanged(company):
        assert succeeded(await post_artifact(dana)) == first
        refused(await post_artifact(dana, source="pass"), 409, "idempotency_conflict")
        orphan = {"id": "new", "parent_artifact_id": "absent", "repair_evidence_ref": "bug:1"}
        refused(await post_artifact(dana, **orphan), 409, "learning_frozen")
    succeeded(await post_artifact(dana, SHARED | {"agent_id": "another"}))


async def test_a_success_waits_until_the_freeze_is_lifted(company, dana, builder, receipt):
    done = await open_request(dana, "done")
    first = await command(builder, done, report(done, "succeeded"))
    await company.admin.ok(FREEZES, **FREEZE)
    success = report(receipt, "succeeded")
    async with unchanged(company):
        assert await command(builder, done, report(done, "succeeded")) == first
        refused(await post_command(builder, receipt, success), 409, "learning_frozen")
        refused(await post_command(builder, receipt, success, revision=9), 409, "learning_frozen")
    await company.admin.ok(f"{FREEZES}/lift", **FREEZE)
    assert (await command(builder, receipt, success))["record"]["state"] == "succeeded"


async def test_observations_go_on(company, dana, builder, executor):
    artifact = succeeded(await post_artifact(dana))["artifact"]
    await company.admin.ok("/learning/contexts", id="invoices", context=samples.context())
    await company.admin.ok(FREEZES, target={"type": "company"}, mode="off")

    receipt = await open_request(dana)
    await command(builder, receipt, report(receipt))
    await command(dana, receipt, cancellation(), revision=2)
    event = await command(builder, receipt, report(receipt, "cancelled"), revision=3)
    assert event["record"]["state"] == "cancelled"
    await experiences.reported(dana)
    succeeded(await experiences.post_binding(dana, artifact))


async def test_a_learners_freeze_covers_only_their_private_artifacts(company, dana):
    target = {"type": "learner", "project_id": "billing", "agent_id": "clerk", "user_id": "dana"}
    await company.admin.ok(FREEZES, target=target, mode="frozen")
    refused(await post_artifact(dana, PRIVATE), 409, "learning_frozen")
    succeeded(await post_artifact(dana))
    succeeded(await post_artifact(await company.key("erin"), PRIVATE))
