"""From a text to its places, and to a receipt; and redacting one message or resource."""

import asyncio
import shlex

from playwright.async_api import expect

from tests.erasure.shared_resources import stock
from tests.erasure.support import find, learn, read_every_resource, redact, say
from tests.retention.support import texts
from tests.support.procedures import Lab

SECRET = "Tr0ub4dor&3"


async def test_a_secret_is_found_and_removed_and_its_receipt_checked_offline(
    person, company, dana, site
):
    await say(dana, "erin", "chat", f"My password is <b>{SECRET}</b>.")
    await learn(dana, "omar", "login", f"Sign in with {SECRET.lower()}")
    await (await Lab.open(company)).propose("by-number", instructions=f"Use {SECRET}.")
    await person.open(company.admin)
    await person.go("Find")
    await person.enter("Text", SECRET)
    await person.press("Find")

    await expect(person.row("Message 1 of chat")).to_contain_text(f"<b>{SECRET}</b>")
    await expect(person.row("Lessons: login").locator("mark")).to_have_text(SECRET.lower())
    assert "4dor" not in person.page.url
    await person.follow("Message 1 of chat")
    await expect(person.title).to_have_text("chat")
    await person.page.go_back()
    await person.press("Redact it everywhere…")
    await expect(person.dialog).to_contain_text("Suspended procedures")
    await person.press("Redact for good")
    file = await person.save("Download the receipt")
    await person.confirm("Close")

    await expect(person.main).to_contain_text("No places")
    assert await texts(company) == ["My password is <b>[redacted]</b>."]
    assert "4dor" not in file.read_text()
    await person.go("Receipts")
    await person.press("Show the command")
    _, *command = shlex.split(await person.main.locator("pre").inner_text())
    command[command.index("FILE")] = file
    result = await asyncio.to_thread(site.command, *command)
    assert (result.returncode, result.stdout[:20]) == (0, "Sound: the redaction"), result.stderr


async def test_a_persons_page_leads_to_their_name_in_others_words(console, company, dana):
    await say(dana, "omar", "one", "Hello.")
    await say(dana, "erin", "two", "Ask Omar about it.")
    await console.open(company.admin, "person", id="omar")
    await console.follow("find their name in other people's words")

    await expect(console.row("Ask Omar about it.")).to_contain_text("erin")
    await expect(console.row("Message 1 of one")).to_contain_text("it is a name or an id")


async def test_a_viewer_finds_and_cannot_redact(console, company, dana):
    await say(dana, "erin", "chat", SECRET)
    await console.open(await company.key("vera", "company_read"), "find")
    await console.enter("Text", "ab")
    await console.press("Find")
    await expect(console.alert).to_contain_text("at least 3")
    await console.enter("Text", SECRET)
    await console.press("Find")

    await expect(console.rows).to_have_count(1)
    await expect(console.button("Redact it everywhere…")).to_have_count(0)


async def test_one_message_is_redacted(console, company, dana):
    await say(dana, "erin", "chat", "one", "two")
    await console.open(
        company.admin, "conversation", project="billing", agent="clerk", thread="chat"
    )
    await console.press("Redact this message…", console.row("one"))
    await console.confirm("Redact for good")

    await expect(console.rows).to_have_count(1)
    assert await texts(company) == ["two"]


async def test_a_resource_is_redacted_from_its_page(console, company):
    await (await Lab.open(company)).propose("by-number", instructions=f"Use {SECRET}.")
    where = {"project": "billing", "agent": "clerk"}
    await console.open(company.admin, "resource", kind="procedure", id="by-number", **where)
    await console.press("Redact…")
    await console.confirm("Redact for good")

    await expect(console.main).to_contain_text("Its content was redacted")
    assert await find(company, SECRET) == []


async def test_every_kind_of_redacted_resource_still_opens(console, company):
    await stock(company)
    resources = [each["resource"] for each in (await read_every_resource(company)).values()]
    for resource in resources:
        await redact(company, resource=resource)
    await console.open(company.admin)
    await expect(console.row("Redacted")).to_have_count(len(resources))

    for resource in resources:
        scope = resource["scope"] or {}
        where = {name: scope.get(f"{name}_id") or "" for name in ("project", "agent", "mission")}
        await console.visit("resource", kind=resource["kind"], id=resource["id"], **where)
        await expect(console.main).to_contain_text("Its content was redacted")


async def test_the_question_names_what_was_found_and_not_what_was_typed_since(
    console, company, dana
):
    await learn(dana, "erin", "logins", [SECRET] * 60)
    await console.open(company.admin, "find")
    await console.enter("Text", SECRET)
    await console.enter("Person", "erin")
    await console.press("Find")
    await expect(console.main).to_contain_text("50 shown, and there are more")
    await console.enter("Text", "another")
    await console.press("Redact it everywhere…")

    await expect(console.dialog).to_contain_text(f"the person “erin”, each “{SECRET}” becomes")
    await expect(console.dialog).to_contain_text("Records that will be rewritten")
    await console.confirm("Cancel")
