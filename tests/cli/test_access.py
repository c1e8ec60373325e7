"""`whoami`, `key` and `account`."""

import pytest

from tests.cli.support import at_terminal, output, rows
from tests.support.api import Client, refused, succeeded
from tests.support.processes import failed, printed
from tests.support.stored import unchanged

PASSWORD = " pale ötter lamp "


async def log_in(company, username, password):
    login = {"tenant_id": company.id, "username": username, "password": password}
    return await company.admin.http.post("/api/v1/login", json={"contract_version": 1, **login})


async def test_any_key_can_ask_whose_it_is(run, company, dana):
    shown = output(await run("whoami", key=dana))
    assert f"company: {company.id}\nkey: {dana.credential['id']}\nsubject_id: dana\n" in shown


async def test_a_key_is_rotated_and_revoked_only_with_a_yes(run, dana):
    id = dana.credential["id"]
    for action in ("rotate", "revoke"):
        failed(await run("key", action, id), "--yes")
    assert [row[:3] for row in rows(await run("key", "list", "--subject", "dana"))] == [
        [id, "dana", "live"]
    ]

    rotated = Client(dana.http, printed(await run("key", "rotate", id, "--yes"))["secret"])
    refused(await dana.get("/identity"), 401)
    succeeded(await rotated.get("/identity"))

    output(await run("key", "revoke", id, "--yes"))
    refused(await rotated.get("/identity"), 401)
    assert rows(await run("key", "list", "--subject", "dana"))[0][2] == "revoked"


async def test_ending_ones_own_key_comes_with_a_warning(run, company):
    assert "LEDGER_TOKEN" in (await run("key", "revoke", company.admin.credential["id"])).stderr


async def test_an_account_is_created_given_a_password_and_disabled(run, company, dana):
    key = dana.credential["id"]
    printed(await run("account", "create", "dana", "--key", key, stdin=f"{PASSWORD}\r\n".encode()))
    session = succeeded(await log_in(company, "dana", PASSWORD))["session"]
    assert session["account"]["credential_id"] == key

    output(await run("account", "password", "dana", stdin=b"another password"))
    succeeded(await log_in(company, "dana", "another password"))

    failed(await run("account", "disable", "dana"), "--yes")
    output(await run("account", "disable", "dana", "--yes"))
    refused(await log_in(company, "dana", "another password"), 401)
    assert rows(await run("account", "list")) == [["dana", "disabled", key]]
    failed(await run("account", "disable", "Dana", "--yes"), "account list", code=5)


@pytest.mark.parametrize(
    ("typed", "naming"),
    [(b"", "standard input"), (b"short", "password"), (b"x" * 9999, "password"), (b"\xff" * 9, "")],
    ids=["none", "short", "long", "not-utf-8"],
)
async def test_a_bad_password_makes_no_account(run, typed, naming):
    failed(await run("account", "create", "dana", "--admin", stdin=typed), naming)
    assert rows(await run("account", "list")) == []


async def test_an_account_must_be_told_what_it_may_do(run, company, dana):
    async with unchanged(company):
        for options in ((), ("--admin", "--key", dana.credential["id"])):
            failed(await run("account", "create", "erin", *options, stdin=b"slow-heron"), "--admin")


async def test_a_taken_username_leaves_no_key(run, company):
    printed(await run("account", "create", "erin", "--admin", stdin=b"slow-heron"))

    async with unchanged(company):
        assert (
            "taken"
            in (await run("account", "create", "erin", "--admin", stdin=b"slow-heron")).stderr
        )


async def test_a_terminal_asks_twice_for_the_password_and_never_shows_it(variables, company):
    with at_terminal(variables, "account", "create", "ops", "--admin") as terminal:
        terminal.answer("Password: ", PASSWORD + "\n")
        terminal.answer("confirmation: ", PASSWORD + "\n")
        assert terminal.finish() == 0
    assert "lamp" not in terminal.screen
    account = succeeded(await log_in(company, "ops", PASSWORD))["session"]["account"]
    key = succeeded(await company.admin.get(f"/credentials/{account['credential_id']}"))
    spec = key["credential"]["spec"]
    assert (spec["subject_id"], spec["capabilities"]) == (
        "ops",
        ["policy_admin", "credential_admin"],
    )
