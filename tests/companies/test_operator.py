"""The operator's routes, and what a suspension does."""

import uuid

import pytest

from app.wiring import ROUTES
from tests.identity import logins
from tests.images.support import dump, restore
from tests.support.api import Client, refused, succeeded
from tests.support.notes import Shelf
from tests.support.operator import operate, set_terms, usage


async def test_a_company_is_created_with_a_first_key_and_only_once(running):
    name = f"a/b ü?%2F-{uuid.uuid4().hex}"

    response = await operate(running.http, tenant_id=name, subject_id="ada")

    assert response.status_code == 201
    admin = Client(running.http, response.json()["secret"])
    credential = succeeded(await admin.get("/identity"))["credential"]
    assert (credential["tenant_id"], credential["spec"]["subject_id"]) == (name, "ada")
    assert credential["spec"]["capabilities"] == ["policy_admin", "credential_admin"]
    assert succeeded(await operate(running.http, name))["company"]["tenant_id"] == name
    refused(await operate(running.http, tenant_id=name, subject_id="eve"), 409, "invalid_state")


async def test_companies_are_listed_by_name_with_their_usage(fresh):
    async with fresh.running() as running, running.company("b") as b:
        for name in ("c", "a"):
            succeeded(await operate(running.http, tenant_id=name, subject_id="ada"))
        await Shelf(await b.key()).save("hours", "Mornings only.")
        await set_terms(b, max_stored_bytes=5)

        first = succeeded(await operate(running.http, query={"limit": 2}))["page"]
        rest = succeeded(await operate(running.http, query={"cursor": first["next_cursor"]}))[
            "page"
        ]

        assert rest["next_cursor"] is None
        assert [
            (
                each["tenant_id"],
                each["stored_bytes"],
                each["max_stored_bytes"],
                each["default_quota"],
            )
            for each in first["items"] + rest["items"]
        ] == [
            ("a", 0, 100 * 2**30, True),
            ("b", (await usage(b))["stored_bytes"], 5, False),
            ("c", 0, 100 * 2**30, True),
        ]


async def test_what_a_change_leaves_out_stays(company):
    await set_terms(company, max_stored_bytes=7)
    suspended = await set_terms(company, suspended=True)
    raised = await set_terms(company, max_stored_bytes=8, suspended=None)

    assert (suspended["max_stored_bytes"], suspended["suspended"]) == (7, True)
    assert raised == suspended | {"max_stored_bytes": 8}
    assert await set_terms(company, suspended=True) == raised


@pytest.mark.parametrize(
    ("members", "naming"),
    [
        ({"max_stored_bytes": -1}, "max_stored_bytes"),
        ({"max_stored_bytes": 2**63}, "max_stored_bytes"),
        ({"max_stored_bytes": 1, "default_quota": True}, "exclude each other"),
        ({"suspended": "yes"}, "suspended"),
    ],
)
async def test_a_bad_change_names_its_fault(running, company, members, naming):
    refused(await operate(running.http, company.id, **members), 400, naming=naming)


async def test_an_unknown_company_is_not_found(running):
    refused(await operate(running.http, "nobody"), 404, "record_not_found")
    refused(await operate(running.http, "nobody", suspended=True), 404, "record_not_found")


async def test_a_suspension_stops_keys_sessions_and_logins_on_every_replica(
    deployment, running, company, other_company, dana
):
    await logins.create_account(company, dana)
    session = await logins.log_in(running.http, company, "dana")

    async with deployment.running() as replica:
        succeeded(await operate(replica.http, company.id, suspended=True))

    for client in (company.admin, dana, session):
        refused(await client.get("/identity"), 403, "company_suspended")
    refused(await logins.attempt(running.http, company.id, "dana"), 403, "company_suspended")
    # Only who could get in is told.
    refused(await logins.attempt(running.http, company.id, "dana", "a guess"), 401)
    refused(await Client(running.http, dana.secret[:-4] + "AAAA").get("/identity"), 401)
    succeeded(await other_company.admin.get("/identity"))

    await set_terms(company, suspended=False)
    for client in (company.admin, dana, session):
        succeeded(await client.get("/identity"))


async def test_without_the_setting_the_routes_are_not_there(deployment):
    async with deployment.configured(operator_token=None).running() as running:
        for route in ROUTES:
            if route.declared.permission.operator:
                path = route.path_format.format(tenant_id="acme")
                for method in (route.method, "DELETE"):
                    refused(await running.http.request(method, path), 404, "not_found")


async def test_an_image_brings_back_the_quota_and_the_suspension(
    running, company, dana, fresh, tmp_path
):
    await Shelf(dana).save("hours", "Mornings only.")
    terms = await set_terms(company, max_stored_bytes=7, suspended=True)
    image = await dump(running, company, tmp_path / "image")

    async with fresh.running() as target:
        restored = await restore(target, company, image)

        assert succeeded(await operate(target.http, company.id))["company"] == terms
        refused(await restored.admin.get("/identity"), 403, "company_suspended")
