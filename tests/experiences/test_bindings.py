from tests.support import samples
from tests.support.api import PRIVATE, SHARED, refused, succeeded
from tests.support.experiences import link, post_binding, reported
from tests.support.stored import unchanged

ATTEMPT = {"scope": SHARED, "attempt_id": "run-9"}


async def test_a_binding_copies_digests_and_leaves_the_attempt(dana, event, artifact, binding):
    assert binding["request"] == link(artifact)
    assert binding["receipt_digest"] == event["record"]["receipt"]["receipt_digest"]
    assert binding["event_digest"] == event["event_digest"]
    assert binding["source_digest"] == artifact["source_digest"]
    assert binding["dependency_digest"] == artifact["dependency_digest"]

    read = await dana.ok("/experiences/artifacts/read", **ATTEMPT, binding_id="used-csv-fix")
    assert read["binding"] == binding
    assert (await dana.ok("/experiences/read", **ATTEMPT))["experience"] == event["record"]


async def test_an_equal_link_replays(company, artifact, binding):
    second_key = await company.key("dana")
    async with unchanged(company):
        assert succeeded(await post_binding(second_key, artifact))["binding"] == binding


async def test_each_attempt_has_binding_ids_of_its_own(dana, artifact, binding):
    await reported(dana, "run-10")
    ids = {"attempt_id": "run-10", "binding_id": "used-csv-fix"}
    refused(await dana.post("/experiences/artifacts/read", scope=SHARED, **ids), 404)
    other = succeeded(await post_binding(dana, artifact, "run-10", role="output"))["binding"]
    assert other["attempt_id"] == "run-10"


async def test_each_refusal_wins_over_all_later_ones(company, dana, artifact, binding):
    await dana.ok("/tools/artifacts", scope=PRIVATE, artifact=samples.artifact(id="elsewhere"))
    faults = [
        ({"role": "helper"}, 400, "binding.role"),
        ({"event_id": "absent"}, 404, "binding.event_id"),
        ({"client": await company.key("erin")}, 403, "reporter_subject_id"),
        ({"id": "used-csv-fix"}, 409, "binding.id"),
        ({"artifact_id": "elsewhere"}, 404, "binding.artifact_id"),
        ({"artifact_digest": "0" * 64}, 409, "binding.artifact_digest"),
    ]
    faulty = {"client": dana, "artifact": artifact, "id": "another"}
    async with unchanged(company):
        for fault, status, field in reversed(faults):
            faulty |= fault
            refused(await post_binding(**faulty), status, naming=field)


async def test_the_catalog_does_not_show_bindings(company, binding):
    asked = {"resource": {"kind": "experience", "id": "run-9", "scope": SHARED}}
    path = "/company/learning/evidence/query"
    page = (await company.admin.ok(path, query=asked | {"kind": "experience_event"}))["page"]
    assert [entry["evidence"]["id"] for entry in page["entries"]] == ["finished"]
    refused(await company.admin.post(path, query=asked | {"kind": "experience_binding"}), 400)
