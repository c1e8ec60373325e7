from urllib.parse import quote

from tests.support import samples
from tests.support.api import refused, succeeded
from tests.support.stored import unchanged


async def post(client, **members):
    return await client.post("/tools/executors", profile=samples.profile(**members))


async def test_an_equal_profile_replays_for_any_subject(company, dana, executor):
    assert executor["profile"] == samples.profile()
    erin = await company.key("erin")
    async with unchanged(company):
        assert succeeded(await post(erin))["executor"] == executor
        refused(
            await post(dana, max_cost_units=1), 409, "idempotency_conflict", naming="profile.id"
        )


async def test_bounds_come_before_the_replay(company, dana, executor):
    cases = [
        ("id", "\x00"),
        ("subject_id", " "),
        ("runtime_image_digest", "a" * 64),
        ("runtime_image_digest", "sha256:" + "a" * 64 + "\n"),
        ("environment_revision", "e" * 513),
        ("permissions_revision", ""),
        ("max_cost_units", 0),
        ("max_latency_ms", 2**64),
    ]
    async with unchanged(company):
        for field, value in cases:
            refused(await post(dana, **{field: value}), 400, naming=f"profile.{field}")


async def test_any_id_can_be_read_by_its_path(dana):
    for id in ("a/b", "a%2Fb", "/a/", "a b?c#d", "line\nbreak", "内部"):
        executor = succeeded(await post(dana, id=id, max_cost_units=2**64 - 1))
        assert succeeded(await dana.get(f"/tools/executors/{quote(id, safe='')}")) == executor
    assert succeeded(await dana.get("/tools/executors/a/b"))["executor"]["profile"]["id"] == "a/b"
    refused(await dana.get("/tools/executors/a"), 404, "record_not_found")
    for path in ("a%00", "%20", "%FF", "a" * 513):
        refused(await dana.get(f"/tools/executors/{path}"), 400, "invalid_request")


async def test_the_first_administrator_has_to_issue_a_key(company):
    refused(await post(company.admin), 403, naming="tool_admin")
    succeeded(await post(await company.key("platform", "tool_admin")))


async def test_another_company_does_not_see_it(other_company, executor):
    stranger = await other_company.key()
    refused(await stranger.get("/tools/executors/sandbox"), 404, "record_not_found")
