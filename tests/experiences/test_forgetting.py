from app.records.tables import RECORDS
from tests.support import development, samples
from tests.support.api import PRIVATE, SHARED, refused, succeeded
from tests.support.experiences import post_binding, post_report, reported, request


async def test_a_forget_takes_a_private_scope_whole_and_leaves_shared_ones(company, dana, event):
    await dana.ok("/tools/executors", profile=samples.profile(subject_id="dana"))
    before = await company.rows(RECORDS)
    asked = await development.open_request(dana, scope=PRIVATE)
    success = development.report(asked, "succeeded")
    await development.command(dana, asked, success, scope=PRIVATE)
    built = await dana.ok("/tools/artifacts/read", scope=PRIVATE, artifact_id="tool-of-build-7")
    receipt = (await reported(dana, scope=PRIVATE))["record"]["receipt"]
    succeeded(await post_binding(dana, built["artifact"], scope=PRIVATE))

    await company.admin.ok("/company/learners/forget", user_id="dana", project_id="billing")

    assert sorted(await company.rows(RECORDS)) == sorted(before)
    for response in (
        await dana.post("/experiences", scope=PRIVATE, request=request()),
        await post_report(dana, receipt, scope=PRIVATE),
        await post_binding(dana, built["artifact"], scope=PRIVATE),
        await dana.post("/tools/artifacts", scope=PRIVATE, artifact=samples.artifact()),
        await dana.post("/tools/development/requests", scope=PRIVATE, request=asked["request"]),
        await development.post_command(dana, asked, success, scope=PRIVATE),
    ):
        refused(response, 410, "user_forgotten")
    shared = await dana.ok("/experiences/read", scope=SHARED, attempt_id="run-9")
    assert shared["experience"] == event["record"]
