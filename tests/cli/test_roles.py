"""Roles, one's own password, usage, and the operator's commands."""

import pytest

from app.core.capabilities import ROLES
from tests.cli.support import output, rows
from tests.identity.logins import PASSWORD, attempt, log_in
from tests.support.api import Client, refused, succeeded
from tests.support.notes import Shelf
from tests.support.processes import failed, printed

ISSUE = ("key", "issue", "--subject", "ines")


@pytest.mark.parametrize("role", ROLES)
async def test_a_key_and_an_account_get_a_role(run, company, role):
    issued = printed(await run(*ISSUE, "--role", role))
    printed(await run("account", "create", "dana", "--role", role, stdin=PASSWORD.encode()))

    for key in (Client(None, issued["secret"]), await log_in(company.admin.http, company)):
        spec = printed(await run("whoami", "--json", key=key))["credential"]["spec"]
        assert (tuple(spec["capabilities"]), spec["grants"]) == (ROLES[role], [])
    assert role in output(await run("whoami", key=key)).split()


async def test_each_role_can_run_its_own_commands(run, company, dana):
    change = await Shelf(await company.key("asks", "memory_write"), "user").save("tea", "Green.")
    auditor, viewer, reviewer, privacy = [await company.role(each) for each in list(ROLES)[:4]]

    for key, commands in [
        (auditor, ["checkpoint", "receipt list", "usage"]),
        (viewer, ["summary", "people", "agents", "change list --diff", "freeze list"]),
        (reviewer, [f"change keep {change['id']}", "snapshot take", "freeze set --company"]),
        (reviewer, ["freeze lift --company"]),
        (privacy, ["export asks", f"change redact {change['id']} --yes", "forget asks --yes"]),
    ]:
        for command in commands:
            output(await run(*command.split(), key=key))
    failed(await run("change", "list", key=auditor), "company_read", code=4)
    failed(await run("snapshot", "take", key=viewer), "company_review", code=4)
    failed(await run("forget", "dana", "--yes", key=reviewer), "company_erase", code=4)
    failed(await run(*ISSUE, "--role", "viewer", key=privacy), "credential_admin", code=4)


async def test_a_role_cannot_seem_to_be_held_to_one_project(run):
    scope = ("--project", "billing", "--agent", "clerk")

    failed(await run(*ISSUE, "--role", "viewer", *scope), "whole company")
    assert (await run(*ISSUE, "--role", "owner")).returncode == 2


async def test_a_key_past_its_rate_is_told_to_try_again(run):
    issued = printed(await run(*ISSUE, "--role", "viewer", "--requests-per-minute", 1))
    key = Client(None, issued["secret"])

    output(await run("whoami", key=key))
    failed(await run("whoami", key=key), "requests_per_minute of 1", code=3)


async def test_ones_own_password_is_changed_with_no_key(run, company):
    printed(await run("account", "create", "dana", "--role", "viewer", stdin=PASSWORD.encode()))
    command = ("account", "own-password", company.id, "dana")

    failed(await run(*command, stdin=b"a guess\nslow-heron\n", LEDGER_TOKEN=""), "wrong", code=4)
    output(await run(*command, stdin=f"{PASSWORD}\nslow-heron\n".encode(), LEDGER_TOKEN=""))

    succeeded(await attempt(company.admin.http, company.id, "dana", "slow-heron"))


async def test_the_operator_sets_a_quota_that_the_company_sees(run, served, company, dana):
    await Shelf(dana).save("hours", "Mornings only.")

    for size, expected in [
        ("1.5KiB", 1536),
        ("2 MB", 2_000_000),
        ("default", 100 * 2**30),
        ("7", 7),
    ]:
        changed = printed(await run("company", "quota", company.id, size, **served.variables))
        assert changed["company"]["max_stored_bytes"] == expected
    for size in ("1,000", "2 GiB or so", "9999999TiB", ""):
        failed(await run("company", "quota", company.id, size, **served.variables), "SIZE")

    usage, shown = printed(await run("usage", "--json")), await run("usage")
    assert [row[:2] for row in rows(shown)] == [["billing", "clerk"], ["billing", "-"]]
    assert sum(int(row[2]) for row in rows(shown)) == usage["stored_bytes"]
    assert "of its 7 bytes" in shown.stderr
    listed = printed(await run("company", "list", **served.variables))["companies"]
    (own,) = [each for each in listed if each["company_id"] == company.id]
    assert (own["stored_bytes"], own["max_stored_bytes"]) == (usage["stored_bytes"], 7)


async def test_the_operator_suspends_and_resumes(run, served, company):
    printed(await run("company", "suspend", company.id, **served.variables))
    refused(await company.admin.get("/identity"), 403, "company_suspended")
    failed(await run("whoami"), "suspended", code=4)

    printed(await run("company", "resume", company.id, **served.variables))
    output(await run("whoami"))
    failed(await run("company", "suspend", "nobody", **served.variables), "no company")
