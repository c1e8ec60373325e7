"""Previews that bind, mistyped names, and the receipts that erasures leave."""

import asyncio
import json
import re
import shlex

from playwright.async_api import expect

from tests.support import conversations as say
from tests.support.api import SHARED, refused, succeeded
from tests.support.learners import Learning
from tests.support.notes import Shelf
from tests.support.procedures import Lab


async def start_forgetting(console, client, name):
    await console.open(client, "person", id=name)
    await console.press("Forget…")
    await console.press("Start the dry run")


async def forget(console, name, button="Forget for good"):
    await console.enter(f"Type “{name}” to confirm", name)
    await console.press(button)


async def test_a_forget_that_would_reach_more_than_its_preview_shows_a_new_one(
    console, company, dana
):
    omar = Learning(dana, SHARED, "omar")
    lessons = console.dialog.locator('dt:text-is("Lessons") + dd')
    await omar.kept()
    await start_forgetting(console, company.admin, "omar")
    await expect(lessons).to_have_text("1")
    await omar.kept(subject="tone")

    await forget(console, "omar")
    await expect(console.alert).to_contain_text("Nothing was changed.")
    await expect(lessons).to_have_text("2")
    assert len(await omar.docs()) == 2
    await forget(console, "omar")
    await expect(console.dialog).to_contain_text("omar is forgotten")


async def test_so_does_a_redaction(console, company, dana):
    chat = say.Conversation(dana)
    await chat.append(say.user(), started_by="omar")
    await console.open(company.admin, "conversations")
    await console.follow("chat")
    await console.press("Redact…")
    await expect(console.dialog).to_contain_text("What will be erased")
    await chat.append(say.assistant(), started_by="omar")

    await console.press("Redact for good")
    await expect(console.alert).to_contain_text("Nothing was changed.")
    await console.confirm("Redact for good")
    await expect(console.rows).to_have_count(0)


async def test_a_nearly_known_name_is_offered_for_an_export_and_a_forget(person, company, dana):
    omar = Learning(dana, SHARED, "omar")
    await omar.kept()
    await person.open(company.admin, "person", id="Omar")
    await person.press("Export…")
    await person.press("Download")
    await expect(person.dialog).to_contain_text("Did you mean “omar”?")
    assert "Quote in euros." in (await person.save("Download")).read_text()

    await person.press("Forget…")
    await person.press("Start the dry run")
    await expect(person.dialog).to_contain_text("Did you mean “omar”?")
    await person.press("Start the dry run")
    await forget(person, "omar")
    await expect(person.dialog).to_contain_text("omar is forgotten")
    refused(await omar.propose(), 410, "user_forgotten")


async def test_an_unknown_name_is_exported_or_forgotten_only_after_a_question(console, company):
    await start_forgetting(console, company.admin, "nobody")
    await expect(console.dialog).to_contain_text("knows nothing of the person “nobody”")
    await forget(console, "nobody", "Forget anyway")
    await expect(console.dialog).to_contain_text("nobody is forgotten")

    await console.visit("person", id="stranger")
    await console.press("Export…")
    await console.press("Download")
    await expect(console.dialog).to_contain_text("knows nothing of the person “stranger”")
    last = (await console.save("Download anyway")).read_text().splitlines()[-1]
    assert json.loads(last)["known"] is False


async def test_forgetting_oneself_warns_and_still_gives_the_receipt(console, company):
    lee = await company.key("lee", "credential_admin")
    await start_forgetting(console, lee, "lee")
    await expect(console.dialog).to_contain_text("This is you. Your keys are revoked")
    await forget(console, "lee")
    assert json.loads((await console.save("Download the receipt")).read_text())["signature"]
    await console.confirm("Close")
    await expect(console.title).to_have_text("Sign in")


async def test_receipts_are_listed_found_by_person_and_verify_when_downloaded(
    person, company, dana, site
):
    change = await Learning(dana, SHARED, "lee").kept()
    await Learning(dana, SHARED, "omar").kept()
    await company.admin.ok("/company/learners/forget", user_id="omar", project_id=None)
    await company.admin.ok("/company/redact", change_id=change["id"])
    await person.open(company.admin)
    await person.go("Receipts")
    await expect(person.rows).to_have_text([re.compile("^Redaction"), re.compile("^Forget")])
    await person.enter("Person", "omar")
    await expect(person.rows).to_have_text([re.compile("^Forget")])

    file = await person.save("Download")
    await person.press("Show the command")
    _, *command = shlex.split(await person.main.locator("pre").inner_text())
    command[command.index("FILE")] = file
    result = await asyncio.to_thread(site.command, *command)
    assert (result.returncode, result.stdout[:17]) == (0, "Sound: the forget"), result.stderr

    await person.visit("person", id="omar")
    await expect(person.section("Receipts").get_by_role("cell").first).to_contain_text("Forget")


async def test_the_ids_in_a_receipt_lead_to_what_stays(console, company, dana):
    lab = await Lab.open(company)
    await lab.run_by(dana).propose("by-number")
    note = await Shelf(dana).save("month-end")
    await say.Conversation(dana).append(say.user(), started_by="dana")
    await say.Conversation(dana).append(say.user(), started_by="lee")
    await say.Conversation(dana, "other").append(say.user(), started_by="lee")
    members = {"username": "dk", "password": "pale-otter-lamp"}
    made = await company.admin.ok("/login-accounts", **members, credential_id=dana.credential["id"])
    succeeded(await company.admin.post("/company/learners/forget", user_id="dana", project_id=None))
    await console.open(company.admin, "receipts")
    await console.press("Open…")

    async with console.new_tab() as second:
        for id, shown in {
            "by-number": "Match invoice lines",
            note["id"]: "month-end",
            "chat": "chat",
            dana.credential["id"]: "Revoked",
            made["account"]["id"]: "A forgotten person",
        }.items():
            address = await console.link(id, console.dialog).get_attribute("href")
            await second.page.goto(f"{console.url}/console{address}")
            await expect(second.main).to_contain_text(shown)
            assert await second.row("other").count() == 0
