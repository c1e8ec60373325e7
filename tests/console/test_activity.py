"""The Activity screen, and the ways to it."""

from playwright.async_api import expect

from tests.support import experiences, samples
from tests.support.api import SHARED
from tests.support.learners import AGENT_TARGET, Learning


async def test_an_administrator_finds_their_verdict_under_their_name(console, company, dana):
    change = await Learning(dana, SHARED, "omar").pending()
    await console.open_as(company, "olivia")
    await console.visit("change", id=change["id"])
    await console.press("Keep")
    await expect(console.main).to_contain_text("Kept")

    await console.go("Activity")
    await console.choose("Action", "Kept a change")
    await expect(console.rows).to_contain_text(["olivia"])
    await expect(console.rows).to_have_count(1)
    await console.enter("Person", "nobody")
    await expect(console.main).to_contain_text("Nothing matches")
    assert console.page.url.endswith("#/activity?actions=change.keep&person=nobody")

    await console.visit("activity", actions="change.keep,login", since="2020-01-01T00:00")
    await expect(console.rows).to_contain_text(["Kept a change", "Signed in"])
    await console.follow(f"Lesson …{change['id'][-8:]}")
    await expect(console.main).to_contain_text("Quote in euros.")


async def test_a_person_an_agent_a_key_and_a_resource_link_to_their_history(console, company, dana):
    await company.admin.ok("/learning/contexts", id="invoices", context=samples.context())
    await experiences.reported(dana, "run-9")
    await Learning(dana, SHARED | {"agent_id": "helper"}, "omar").pending()
    await company.admin.ok("/company/freezes", target=AGENT_TARGET, mode="frozen")
    await console.open(company.admin)
    reported = ["Reported on an experience", "Registered an experience"]
    resource = {"kind": "experience", "id": "run-9", "project": "billing", "agent": "clerk"}
    key = {"id": dana.credential["id"]}

    for path, parameters, name, history in [
        ("person", {"id": "omar"}, "Activity", ["Proposed a change"]),
        ("freezes", {}, "clerk", ["Set a freeze", *reported]),
        ("key", key, "Activity", ["Proposed a change", *reported]),
        ("key", key, "Changes to it", ["Issued a key"]),
        ("resource", resource, "Activity", reported),
    ]:
        await console.visit(path, **parameters)
        await console.follow(name, console.main)
        await expect(console.title).to_have_text("Activity")
        await expect(console.rows).to_have_count(len(history))
        await expect(console.rows).to_contain_text(history)
