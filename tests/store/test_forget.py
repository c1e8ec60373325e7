from app.store import Person
from app.store.forget import forget
from tests.support import samples
from tests.support.api import PRIVATE, SHARED, refused


async def test_forgetting_erases_a_private_record_and_keeps_a_shared_one(company, dana):
    await company.admin.ok("/learning/contexts", id="c", context=samples.context())
    for scope in (PRIVATE, SHARED):
        await dana.ok("/tools/artifacts", scope=scope, artifact=samples.artifact())

    forgotten = await forget(company.store, None, Person("dana", "billing"))

    assert forgotten.deleted["resources"] == forgotten.deleted["ledger"] == 1
    page = (await company.admin.ok("/company/learning/query", query={"kind": "tool_artifact"}))[
        "page"
    ]
    (entry,) = page["entries"]
    assert entry["resource"]["scope"] == SHARED
    read = await company.admin.ok("/company/learning/read", resource=entry["resource"])
    assert read["details"]["record"]["proposal"]["id"] == "csv-fix"
    late = await dana.post("/tools/artifacts", scope=PRIVATE, artifact=samples.artifact())
    refused(late, 410, "user_forgotten")
