import asyncio
import re

import pytest

from app.core.clock import now_millis
from app.identity.tables import CREDENTIALS
from tests.identity.logins import works
from tests.support.api import EVERY_SCOPE, PRIVATE, SHARED, Client, refused, succeeded

SPEC = {"subject_id": "dana", "capabilities": ["tool_read"], "grants": []}
CHANGES = {"rotate": {}, "revoke": {}, "scope-authority": {"authority": {"grants": []}}}


async def change(admin, key, verb, revision, **members):
    path = f"/credentials/{key.credential['id']}/{verb}"
    return await admin.post(path, expected_revision=revision, **CHANGES[verb] | members)


async def reaches(key, scope):
    response = await key.post("/tools/artifacts/read", scope=scope, artifact_id="absent")
    assert response.status_code in (403, 404), response.text
    return response.status_code == 404


def only(*ids):
    return {"mode": "only", "ids": list(ids)}


async def test_the_first_key_administers_and_is_its_own_actor(company):
    credential = succeeded(await company.admin.get("/identity"))["credential"]

    assert credential["spec"] == {
        "subject_id": "admin",
        "capabilities": ["policy_admin", "credential_admin"],
        "grants": [],
        "expires_at_millis": None,
    }
    (event,) = credential["history"]
    assert (event["action"], event["actor_id"]) == ("bootstrapped", credential["id"])


async def test_an_issued_key_is_echoed_in_one_form_and_its_secret_is_not_stored(company):
    grant = {"project_id": "billing", "agent_id": "clerk", "visibility": "shared"}
    capabilities = ["tool_admin", "tool_read", "memory_read", "tool_read"]
    spec = SPEC | {"capabilities": capabilities, "grants": [grant], "scope_policy": None}

    response = await company.admin.post("/credentials", spec=spec)

    assert response.status_code == 201
    credential, secret = response.json()["credential"], response.json()["secret"]
    assert credential == {
        "id": credential["id"],
        "tenant_id": company.id,
        "spec": {
            "subject_id": "dana",
            "capabilities": ["memory_read", "tool_read", "tool_admin"],
            "grants": [SHARED],
            "expires_at_millis": None,
        },
        "revision": 1,
        "revoked_at_millis": None,
        "history": [
            {
                "revision": 1,
                "action": "issued",
                "actor_id": company.admin.credential["id"],
                "at_millis": pytest.approx(now_millis(), abs=600_000),
            }
        ],
    }
    assert re.fullmatch(rf"llk1_{credential['id'].replace('-', '')}_[\w-]{{43}}", secret)
    assert secret[-43:] not in repr(await company.dump())


@pytest.mark.parametrize(
    ("members", "naming"),
    [
        ({"subject_id": " "}, "spec.subject_id"),
        ({"subject_id": "a\x00"}, "spec.subject_id"),
        ({"subject_id": "é" * 129}, "spec.subject_id"),
        ({"capabilities": []}, "spec.capabilities"),
        ({"capabilities": ["root"]}, "spec.capabilities[0]"),
        ({"grants": None}, "spec.grants"),
        ({"expires_at_millis": 1}, "spec.expires_at_millis"),
        ({"expires_at_millis": 2**63}, "spec.expires_at_millis"),
        ({"tenant_id": "other"}, "spec.tenant_id"),
        ({"grants": [SHARED], "scope_policy": EVERY_SCOPE}, "grants must be empty"),
        ({"capabilities": ["credential_admin"], "scope_policy": EVERY_SCOPE}, "credential_admin"),
        ({"scope_policy": EVERY_SCOPE | {"visibilities": []}}, "visibilities"),
        ({"scope_policy": EVERY_SCOPE | {"visibilities": ["shared"] * 2}}, "visibilities"),
        ({"scope_policy": EVERY_SCOPE | {"agents": only("a", "a")}}, "agents.ids"),
        ({"scope_policy": EVERY_SCOPE | {"agents": only(*map(str, range(257)))}}, "agents.ids"),
        ({"scope_policy": EVERY_SCOPE | {"agents": {"mode": "all", "ids": []}}}, "agents.ids"),
    ],
)
async def test_a_bad_spec_is_refused_by_name(company, members, naming):
    response = await company.admin.post("/credentials", spec=SPEC | members)

    refused(response, 400, "invalid_request", naming=naming)
    assert len(await company.rows(CREDENTIALS)) == 1


async def test_a_grant_is_exact_and_a_null_mission_is_no_wildcard(company):
    key = await company.key("dana", "tool_read", grants=[SHARED])
    no_mission = {name: value for name, value in SHARED.items() if name != "mission_id"}

    assert await reaches(key, SHARED)
    assert await reaches(key, no_mission)
    for scope in (PRIVATE, SHARED | {"mission_id": "null"}, SHARED | {"agent_id": "Clerk"}):
        assert not await reaches(key, scope)
    assert not await reaches(await company.key("dana", "tool_read", grants=[]), SHARED)


@pytest.mark.parametrize(
    ("policy", "scope", "allowed"),
    [
        ({"projects": only("billing"), "agents": only("x", "clerk")}, SHARED, True),
        ({"projects": only()}, SHARED, False),
        ({"agents": only("other")}, SHARED, False),
        ({"visibilities": ["shared"]}, PRIVATE, False),
        ({"missions": only()}, SHARED, True),
        ({"allow_unassigned_mission": False}, SHARED, False),
        ({"missions": only("m")}, SHARED | {"mission_id": "n"}, False),
        ({"allow_unassigned_mission": False}, SHARED | {"mission_id": "m"}, True),
    ],
)
async def test_a_policy_allows_what_it_selects(company, policy, scope, allowed):
    key = await company.key("dana", "tool_read", scope_policy=EVERY_SCOPE | policy)

    assert await reaches(key, scope) == allowed


async def test_a_key_fails_from_the_millisecond_of_its_expiry(company, monkeypatch):
    expiry = now_millis() + 3_600_000
    key = await company.key(expires_at_millis=expiry)

    for now, expected in ((expiry - 1, True), (expiry, False)):
        monkeypatch.setattr("app.identity.authentication.now_millis", lambda now=now: now)
        assert await works(key) == expected


async def test_keys_are_listed_newest_first_and_by_status(company, monkeypatch):
    start = now_millis()
    ids = []
    for nth in range(1, 7):
        # Two of them share a millisecond with another.
        monkeypatch.setattr("app.store.write.now_millis", lambda nth=nth: start + 1 + nth // 2)
        key = await company.key(f"user-{nth % 2}", expires_at_millis=start + nth * 3_600_000)
        ids.append((nth // 2, key.credential["id"]))
    first, second, third = (key_id for _, key_id in ids[:3])
    for key_id in (first, third):
        await company.admin.ok(f"/credentials/{key_id}/revoke", expected_revision=1)
    monkeypatch.setattr("app.identity.key_listing.now_millis", lambda: start + 2 * 3_600_000)

    async def listed(**filters):
        found, cursor = [], {}
        while True:
            reply = await company.admin.get("/credentials", limit=1, **filters, **cursor)
            page = succeeded(reply)["page"]
            found += [key["id"] for key in page["items"]]
            if page["next_cursor"] is None:
                return found
            cursor = {"cursor": page["next_cursor"]}

    newest = [key_id for _, key_id in sorted(ids, reverse=True)] + [company.admin.credential["id"]]
    assert await listed(order="newest") == newest
    assert await listed(order="newest", status="active") == [
        key_id for key_id in newest if key_id not in (first, second, third)
    ]
    assert await listed(status="expired") == [second]
    assert await listed(status="revoked") == sorted([first, third])
    assert await listed(order="newest", status="revoked", subject_id="user-1") == [third, first]
    assert await listed(status="revoked", subject_id="user-0") == []
    refused(await company.admin.get("/credentials", status="dead"), 400, naming="status")


async def test_rotation_keeps_the_id_and_the_spec_and_ends_the_old_secret(company, dana):
    rotated = succeeded(await change(company.admin, dana, "rotate", 1))

    credential = rotated["credential"]
    assert (credential["id"], credential["spec"]) == (
        dana.credential["id"],
        dana.credential["spec"],
    )
    assert [event["action"] for event in credential["history"]] == ["issued", "rotated"]
    assert not await works(dana)
    assert await works(Client(dana.http, rotated["secret"]))


async def test_an_administrator_may_revoke_itself_and_its_keys_live_on(company, dana):
    revoked = succeeded(await change(company.admin, company.admin, "revoke", 1))["credential"]

    assert revoked["revoked_at_millis"] == revoked["history"][1]["at_millis"]
    assert [await works(company.admin), await works(dana)] == [False, True]


async def test_a_change_of_authority_holds_at_once_and_records_both_sides(company, dana):
    changed = await change(
        company.admin, dana, "scope-authority", 1, authority={"grants": [SHARED]}
    )

    credential = succeeded(changed)["credential"]
    assert "scope_policy" not in credential["spec"]
    assert credential["history"][1]["scope_authority_change"] == {
        "previous": {"grants": [], "scope_policy": EVERY_SCOPE},
        "current": {"grants": [SHARED]},
    }
    assert [await reaches(dana, SHARED), await reaches(dana, PRIVATE)] == [True, False]


async def test_an_administrator_cannot_be_given_a_policy_later(company):
    authority = {"grants": [], "scope_policy": EVERY_SCOPE}

    response = await change(company.admin, company.admin, "scope-authority", 1, authority=authority)

    refused(response, 400, naming="credential_admin")


@pytest.mark.parametrize(
    ("verb", "stale_and_revoked"), [("rotate", 409), ("revoke", 409), ("scope-authority", 403)]
)
async def test_changes_check_id_revision_and_revocation_in_order(
    company, other_company, dana, verb, stale_and_revoked
):
    refused(await change(other_company.admin, dana, verb, 7), 403, "forbidden")
    refused(await change(company.admin, dana, verb, 2**64 - 1), 409, "revision_conflict")
    refused(await change(company.admin, dana, verb, 0), 400 if verb == "scope-authority" else 409)
    succeeded(await change(company.admin, dana, "revoke", 1))

    refused(await change(company.admin, dana, verb, 1), stale_and_revoked)
    refused(await change(company.admin, dana, verb, 2), 403, naming="revoked")


async def test_concurrent_rotations_have_one_winner(company, dana):
    responses = await asyncio.gather(*(change(company.admin, dana, "rotate", 1) for _ in range(6)))

    assert sorted(response.status_code for response in responses) == [200] + [409] * 5


async def test_the_listing_pages_by_id_and_filters_by_exact_subject(company, other_company):
    keys = [await company.key(subject) for subject in ("a_b", "a-b", "%", "a_b", "a_b")]
    succeeded(await change(company.admin, keys[0], "revoke", 1))

    first = succeeded(await company.admin.get("/credentials", subject_id="a_b", limit=2))["page"]
    rest = {"subject_id": "a_b", "cursor": first["next_cursor"]}
    second = succeeded(await company.admin.get("/credentials", **rest))["page"]

    expected = sorted(keys[index].credential["id"] for index in (0, 3, 4))
    assert [item["id"] for item in first["items"] + second["items"]] == expected
    assert second["next_cursor"] is None
    refused(await company.admin.get("/credentials", **rest | {"subject_id": "%"}), 400)
    refused(await company.admin.get("/login-accounts", **rest), 400, naming="cursor")
    refused(await other_company.admin.get("/credentials", **rest), 400, naming="cursor")
    refused(await company.admin.get("/credentials", limit=101), 400, naming="limit")
    refused(await company.admin.get("/credentials", offset=1), 400, naming="offset")


async def test_only_one_bearer_header_with_the_right_secret_is_accepted(company, dana):
    async def status(*values):
        headers = [("Authorization", value) for value in values]
        return (await dana.http.get("/api/v1/identity", headers=headers)).status_code

    right = f"Bearer {dana.secret}"
    assert await status(f"bEaReR {dana.secret}") == 200
    assert await status(right, right) == 401
    another_secret = right[:-43] + company.admin.secret[-43:]
    for wrong in (dana.secret, f"Basic {dana.secret}", "Bearer", right + "A", another_secret):
        assert await status(wrong) == 401


async def test_a_key_widened_in_the_database_does_not_work(company, dana):
    (row,) = [row for row in await company.rows(CREDENTIALS) if row.subject_id == "dana"]
    await company.alter(
        CREDENTIALS, row, body=row.body.replace(b"policy_admin", b"credential_admin")
    )

    refused(await dana.get("/credentials"), 500, "storage_inconsistency")
    assert not await works(Client(dana.http, dana.secret[:-43] + "A" * 43))
