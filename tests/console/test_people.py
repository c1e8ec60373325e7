import json
import re

from playwright.async_api import expect

from tests.support import conversations as say
from tests.support.api import SHARED, refused
from tests.support.learners import Learning, learner_target


async def exported(company):
    response = await company.admin.post("/company/learners/export", user_id="omar", project_id=None)
    return response.raise_for_status().text.splitlines(keepends=True)


async def test_a_person_is_looked_up_exported_and_forgotten(person, company, dana):
    omar = Learning(dana, SHARED, "omar")
    for learner in (omar, omar.about("omar", agent_id="helper"), omar.about("lee")):
        await learner.kept()
    turn = [say.user(), say.calls("1", "2"), say.result("1"), say.failure("2"), say.assistant()]
    await say.Conversation(dana).append(*turn, say.summary(5), started_by="omar")
    await person.open(company.admin)
    await person.go("People")
    await expect(person.rows.locator("td:first-child a")).to_have_text(["lee", "omar"])
    await person.follow("omar")
    await expect(person.section("Memory").get_by_role("article")).to_have_count(2)

    await person.follow("chat")
    speakers = ["omar", "Assistant", "search answered", "search failed", "Assistant", "Summary up"]
    await expect(person.rows.locator("strong")).to_contain_text(speakers)
    await person.page.go_back()
    await expect(person.link("chat")).to_be_focused()

    await person.press("Export…")
    export = (await person.save("Download")).read_text()
    assert export.splitlines(keepends=True)[1:] == (await exported(company))[1:]
    assert say.user()["text"] in export

    await person.press("Forget…")
    await person.press("Start the dry run")
    await person.enter("Type “omar” to confirm", "Omar")
    await person.press("Forget for good")
    await expect(person.alert).to_contain_text("Nothing was erased.")
    assert await omar.docs() != {}
    await person.enter("Type “omar” to confirm", "omar")
    await person.press("Forget for good")
    receipt = json.loads((await person.save("Download the receipt")).read_text())
    assert (receipt["dry_run"], receipt["deleted"]["lessons"]) == (False, 2)
    await person.confirm("Close")
    await expect(person.rows).to_have_text([re.compile("^Forget")])
    refused(await omar.propose(), 410, "user_forgotten")
    assert await omar.about("lee").docs() != {}


async def test_forgetting_in_one_project_leaves_the_others(console, company, dana):
    # Nobody could type this name from the sight of it.
    billing = Learning(dana, SHARED, "Zoe\N{COMBINING DIAERESIS}  K")
    support = billing.about(billing.user_id, project_id="support")
    await billing.kept()
    await support.kept()
    await console.open(company.admin, "person", id=billing.user_id)
    await console.press("Forget…")
    await console.choose("Where", "One project")
    await console.enter("Project", "billing")
    await console.press("Start the dry run")
    await console.dialog.get_by_label("to confirm").fill(
        "Zo\N{LATIN SMALL LETTER E WITH DIAERESIS} K"
    )
    await console.press("Forget for good")
    await console.confirm("Close")
    await expect(console.section("Known to").get_by_role("cell").first).to_have_text(
        "support / clerk"
    )
    refused(await billing.propose(), 410, "user_forgotten")
    assert await support.docs() != {}


async def test_an_export_that_was_cut_short_is_not_saved(console, company, dana):
    await Learning(dana, SHARED, "omar").kept()
    cut = "".join((await exported(company))[:-1])
    await console.open(company.admin, "person", id="omar")
    await console.page.route("**/export", lambda route: route.fulfill(body=cut))
    await console.press("Export…")
    await console.press("Download")
    await expect(console.alert).to_contain_text("The export was cut short.")


async def test_the_freezes_that_hold_for_a_person_show(console, company, dana):
    for name, agent in [("omar", "clerk"), ("lee", "clerk"), ("kim", "helper")]:
        await Learning(dana, SHARED | {"agent_id": agent}, name).kept()
    helper = {"type": "agent", "agent_id": "helper"}
    await company.admin.ok("/company/freezes", target=helper, mode="off")
    await company.admin.ok(
        "/company/freezes", target=learner_target("omar"), mode="frozen", reason="On request."
    )
    await console.open(company.admin, "people")
    rows = ["kimbilling / helper Off", "leebilling / clerk", "omarbilling / clerk Frozen"]
    await expect(console.rows).to_have_text(rows)
    await console.follow("omar")
    await expect(console.section("Freezes").locator("[data-row]")).to_contain_text(["On request."])
    await expect(console.section("Freezes")).not_to_contain_text("helper")
