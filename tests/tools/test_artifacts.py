from tests.support import samples
from tests.support.api import PRIVATE, SHARED, refused, succeeded
from tests.support.stored import unchanged

REPAIR = {"parent_artifact_id": "parent", "repair_evidence_ref": "ticket:9"}


async def post(client, scope=SHARED, **members):
    return await client.post("/tools/artifacts", scope=scope, artifact=samples.artifact(**members))


async def read(client, artifact_id="csv-fix"):
    found = await client.ok("/tools/artifacts/read", scope=SHARED, artifact_id=artifact_id)
    return found["artifact"]


async def test_an_equal_proposal_replays_for_any_subject(company, dana):
    first = succeeded(await post(dana, input_schema={"a": 1, "b": {"c": 1, "d": 2}}))
    erin = await company.key("erin")
    async with unchanged(company):
        reordered = {"b": {"d": 2, "c": 1}, "a": 1}
        assert succeeded(await post(erin, input_schema=reordered, parent_artifact_id=None)) == first
        for other in ({"a": True}, {"a": 1.0}):
            response = await post(dana, input_schema=reordered | other)
            refused(response, 409, "idempotency_conflict", naming="artifact.id")
        refused(await post(dana, **REPAIR), 409, naming="artifact.id")


async def test_bounds_come_before_the_replay(company, dana):
    succeeded(await post(dana))
    cases = [
        ("artifact.id", {"id": "a\x00"}),
        ("artifact.source", {"source": "\n"}),
        ("artifact.source", {"source": "é" * 12_288 + "x"}),
        ("artifact.dependency_lock", {"dependency_lock": None}),
        ("artifact.dependency_lock", {"dependency_lock": "x" * 8193}),
        ("artifact.runtime_image_digest", {"runtime_image_digest": "python:3"}),
        ("artifact.entrypoint", {"entrypoint": ""}),
        ("artifact.input_schema", {"input_schema": []}),
        ("artifact.input_schema", {"input_schema": {"a": "x" * 8185}}),
        ("artifact.output_schema", {"output_schema": None}),
        ("artifact.source_refs", {"source_refs": []}),
        ("artifact.source_refs", {"source_refs": ["r"] * 33}),
        ("artifact.source_refs[1]", {"source_refs": ["r", " "]}),
        ("together", {"parent_artifact_id": "parent"}),
        ("together", {"repair_evidence_ref": "ticket:9"}),
        ("own id", REPAIR | {"parent_artifact_id": "csv-fix"}),
    ]
    async with unchanged(company):
        for field, members in cases:
            refused(await post(dana, **members), 400, "invalid_request", naming=field)


async def test_values_at_their_limits_are_kept_exactly(dana):
    members = {
        "source": "\x00\r\n\u2028" + "é" * 12_285,
        "dependency_lock": " " * 8192,
        "entrypoint": "run\x00",
        "input_schema": {"a": "x" * 8184},
        "output_schema": {"\x00": [9007199254740993, 2**64 - 1, -(2**63), 1e16, 1e-7]},
        "source_refs": ["r"] * 32,
    }
    succeeded(await post(dana, **members))
    assert (await read(dana))["proposal"].items() >= members.items()


async def test_a_repair_needs_its_parent_in_the_same_scope(company, dana):
    succeeded(await post(dana, PRIVATE, id="parent"))
    async with unchanged(company):
        refused(await post(dana, **REPAIR), 404, naming="artifact.parent_artifact_id")
    succeeded(await post(dana, id="parent"))
    assert succeeded(await post(dana, **REPAIR))["artifact"] == await read(dana)
