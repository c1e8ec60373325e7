"""No role leads to more than it holds. The matrix tries each role on each route."""

import pytest

from app.core.capabilities import OVERSIGHT, ROLES, role_of
from tests.support.api import EVERY_SCOPE, SHARED, refused, succeeded
from tests.support.notes import Shelf

ONE_PROJECT = EVERY_SCOPE | {"projects": {"mode": "only", "ids": ["billing"]}}


async def test_all_four_capabilities_together_give_nobody_anything(company):
    key = await company.key("dana", *OVERSIGHT)
    own = f"/credentials/{key.credential['id']}"
    spec = {"subject_id": "dana", "capabilities": ["company_audit"], "grants": []}
    account = {"username": "dana", "password": "pale-otter-lamp"}
    before = await company.dump()

    for response in [
        await key.post("/credentials", spec=spec),
        await key.post(f"{own}/rotate", expected_revision=1),
        await key.post(
            f"{own}/scope-authority", expected_revision=1, authority={"grants": [SHARED]}
        ),
        await key.post("/login-accounts", **account, spec=spec),
        await key.post("/login-accounts", **account, credential_id=company.admin.credential["id"]),
    ]:
        refused(response, 403, "forbidden", naming="credential_admin")

    after = await company.dump()
    assert [after[each] == before[each] for each in ("credentials", "login_accounts")] == [True] * 2


async def test_an_administrator_has_the_four_without_being_given_them(company):
    admin = await company.key("ada", "credential_admin")

    assert succeeded(await admin.get("/identity"))["credential"]["spec"]["capabilities"] == [
        "credential_admin"
    ]
    succeeded(await admin.get("/company/usage"))


async def test_a_reviewer_decides_in_their_own_name(company):
    change = await Shelf(await company.key("dana", "memory_write")).save("hours", "Mornings.")
    reviewer = await company.role("reviewer")

    decided = await reviewer.ok("/company/changes/decide", change_id=change["id"], verdict="kept")

    assert decided["change"]["history"][0]["credential_id"] == reviewer.credential["id"]


@pytest.mark.parametrize("capability", sorted(OVERSIGHT))
async def test_a_policy_that_would_seem_to_limit_a_role_is_refused(company, capability):
    key = await company.key("dana", capability, "memory_read", scope_policy=EVERY_SCOPE)
    narrowed = {"grants": [], "scope_policy": ONE_PROJECT}
    path = f"/credentials/{key.credential['id']}/scope-authority"

    for response in [
        await company.admin.post("/credentials", spec=key.credential["spec"] | narrowed),
        await company.admin.post(path, expected_revision=1, authority=narrowed),
    ]:
        refused(response, 400, naming=f"{capability} holds in the whole company")


def test_a_role_is_known_by_its_capabilities():
    assert [role_of(each[::-1]) for each in ROLES.values()] == list(ROLES)
    assert role_of(["company_read", "memory_read"]) is None
