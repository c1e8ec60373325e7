"""`retention` and `hold`."""

import asyncio

from tests.cli.support import rows
from tests.erasure.support import say
from tests.retention.support import texts
from tests.support.processes import failed, printed


async def test_a_rule_is_previewed_saved_applied_and_removed(run, company, dana):
    await say(dana, "erin", "chat", "one", "two")
    await asyncio.sleep(0.002)
    brief = ("retention", "set", "messages", "1e-9", "--project", "billing")

    unconfirmed = await run(*brief)
    assert (unconfirmed.returncode, "2  messages\n" in unconfirmed.stderr) == (1, True)
    assert (await run("retention", "list", "--json")).stdout == ""

    await run(*brief, "--yes")
    await run("retention", "set", "history", "10", "--yes")
    await run("retention", "set", "history", "30", "--yes")
    listed = [row[:2] for row in rows(await run("retention", "list"))]
    assert listed == [["messages", "1e-09"], ["history", "30"]]
    assert printed(await run("retention", "run", "--dry-run"))["erased"]["messages"] == 2
    assert await texts(company) == ["one", "two"]
    assert printed(await run("retention", "run", "--yes"))["receipt"]["deleted"]["messages"] == 2

    failed(await run("retention", "remove", "messages", "--yes"), "no such rule", code=5)
    failed(await run("retention", "set", "messages", "0", "--yes"), "days: must be above 0")
    await run("retention", "remove", "messages", "--project", "billing", "--yes")
    assert [row[0] for row in rows(await run("retention", "list"))] == ["history"]


async def test_a_hold_stops_a_forget_and_the_deletion_of_the_company(run, served, company, dana):
    await say(dana, "erin", "chat", "Hello.")
    failed(await run("hold", "place", "--reason", "Claim"), "--user")
    placed = await run("hold", "place", "--user", "erin", "--reason", "Claim", "--json")
    id = printed(placed)["hold"]["id"]

    assert [row[:2] for row in rows(await run("hold", "list"))] == [[id, "the person erin"]]
    failed(await run("forget", "erin", "--yes"), id)
    failed(await run("company", "delete", company.id, "--yes", **served.variables), id)
    assert (await run("hold", "release", id)).returncode == 1
    assert (await run("hold", "release", id, "--yes")).stdout == "Released.\n"
    assert printed(await run("forget", "erin", "--yes"))["receipt"]["deleted"]["messages"] == 1
