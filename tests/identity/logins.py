"""Accounts and logins for the tests of this folder."""

from tests.support.api import Client, succeeded

PASSWORD = "pale-otter-lamp"


async def create_account(company, key, username="dana", password=PASSWORD):
    created = await company.admin.ok(
        "/login-accounts", username=username, password=password, credential_id=key.credential["id"]
    )
    return created["account"]


async def attempt(http, company_id, username="dana", password=PASSWORD, **options):
    body = {"tenant_id": company_id, "username": username, "password": password}
    return await http.post("/api/v1/login", json={"contract_version": 1, **body}, **options)


async def log_in(http, company, username="dana", password=PASSWORD):
    session = succeeded(await attempt(http, company.id, username, password))["session"]
    return Client(http, session["token"])


async def works(client):
    status = (await client.get("/identity")).status_code
    assert status in (200, 401)
    return status == 200
