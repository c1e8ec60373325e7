"""Digests that a client can compute in advance, and damage that a read finds."""

import pytest

from tests.support import samples
from tests.support.api import SHARED, refused
from tests.support.development import command, open_request, post_command, report
from tests.support.digests import h, sha256
from tests.support.stored import damage, put_back, stored

IMAGE = "sha256:" + "a" * 64
REQUEST = {"scope": SHARED, "request_id": "build-7"}


def assert_inconsistent(response):
    refused(response, 500, "storage_inconsistency")


async def post_read_event(client):
    return await client.post("/tools/development/events/read", **REQUEST, event_id="event-1")


async def test_digest_vectors(dana):
    profile = {
        "id": "x",
        "subject_id": "w",
        "runtime_image_digest": IMAGE,
        "environment_revision": "e",
        "permissions_revision": "r",
        "max_cost_units": 100,
        "max_latency_ms": 60000,
    }
    proposal = {
        "id": "t",
        "source": "pass",
        "dependency_lock": "",
        "runtime_image_digest": IMAGE,
        "entrypoint": "run",
        "input_schema": True,
        "output_schema": True,
        "source_refs": ["s"],
    }
    executor = (await dana.ok("/tools/executors", profile=profile))["executor"]
    artifact = (await dana.ok("/tools/artifacts", scope=SHARED, artifact=proposal))["artifact"]
    receipt = await open_request(dana, "d", executor_id="x", objective="o")
    assert [executor["profile_digest"], artifact["artifact_digest"], receipt["request_digest"]] == [
        "2855be93ca5a6d3a802d9b4d354f6896da0244713f0f03d33737b28734927ba0",
        "a0323405ad8a44e00ee8a5007c62cded719252b9a71103bf0ff5ede57535f533",
        "633ebd64915a7ae5bdb5da0bdfaffb755b76fe0bfacc3fe0e1d66e6844435e5e",
    ]


async def test_an_artifacts_digests_can_be_recomputed(dana):
    source, lock = 'print("привіт 😀")\r\n\x00', "rich==13\n"
    schema = {"é": 1, "b": {"z": 2**64 - 1, "A": None}}
    proposal = samples.artifact(source=source, dependency_lock=lock, input_schema=schema)
    artifact = (await dana.ok("/tools/artifacts", scope=SHARED, artifact=proposal))["artifact"]
    assert artifact["source_digest"] == sha256(source)
    assert artifact["dependency_digest"] == sha256(lock)
    in_order = {"input_schema": {"b": {"A": None, "z": 2**64 - 1}, "é": 1}}
    nulls = {"parent_artifact_id": None, "repair_evidence_ref": None}
    assert artifact["artifact_digest"] == h(proposal | in_order | nulls)


async def test_an_altered_executor_or_artifact_is_not_served(company, dana, executor):
    await dana.ok("/tools/artifacts", scope=SHARED, artifact=samples.artifact())
    await damage(company, "altered", "executor", "sandbox")
    await damage(company, "altered", "tool_artifact", "csv-fix")
    assert_inconsistent(await dana.get("/tools/executors/sandbox"))
    assert_inconsistent(
        await dana.post("/tools/artifacts/read", scope=SHARED, artifact_id="csv-fix")
    )


@pytest.mark.parametrize(
    ("how", "kind", "id"),
    [
        ("altered", "tool_development", "build-7"),
        ("altered", "tool_development_event", "event-2"),
        ("removed", "tool_development_event", "event-2"),
        ("altered", "executor", "sandbox"),
        ("removed", "executor", "sandbox"),
        ("altered", "tool_artifact", "tool-of-build-7"),
        ("removed", "tool_artifact", "tool-of-build-7"),
    ],
)
async def test_damage_fails_every_use_of_the_request(company, builder, receipt, how, kind, id):
    await command(builder, receipt, report(receipt))
    await command(builder, receipt, report(receipt, "succeeded"), revision=2)
    await damage(company, how, kind, id)
    assert_inconsistent(await builder.post("/tools/development/read", **REQUEST))
    assert_inconsistent(await post_read_event(builder))
    assert_inconsistent(await post_command(builder, receipt, report(receipt)))
    if kind in ("tool_development", "executor"):
        assert_inconsistent(await builder.post("/tools/development/query", scope=SHARED))


async def test_a_success_fails_when_another_artifact_took_its_id(company, dana, builder, receipt):
    await command(builder, receipt, report(receipt, "succeeded"))
    await damage(company, "removed", "tool_artifact", "tool-of-build-7")
    await dana.ok("/tools/artifacts", scope=SHARED, artifact=samples.artifact(id="tool-of-build-7"))
    assert_inconsistent(await dana.post("/tools/development/read", **REQUEST))


async def test_an_event_fails_when_its_request_is_put_back(company, builder, receipt):
    requested = await stored(company, "tool_development", "build-7")
    await command(builder, receipt, report(receipt))
    await put_back(company, requested)
    assert_inconsistent(await post_read_event(builder))
