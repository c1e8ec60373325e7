from playwright.async_api import expect

from tests.support.receiver import Receiver, answer
from tests.webhooks.support import listed


async def test_a_webhook_is_added_tested_and_deleted(person, company):
    async with Receiver().listening() as receiver:
        await person.open(company.admin)
        await person.go("Webhooks")
        await person.press("Add a webhook…")
        await person.enter("URL", receiver.url.replace("//", "//dana:pw@"))
        await person.choose("Events", "Only these")
        await person.press("Add")
        await expect(person.dialog).to_contain_text("Tick at least one event")
        await person.tick("Set a freeze")
        await person.press("Add")
        await expect(person.dialog).to_contain_text("must not hold a user name")
        await person.enter("URL", receiver.url)
        await person.press("Add")
        receiver.secret = await person.take_secret()
        await expect(person.row(receiver.url)).to_contain_text("Set a freeze")

        receiver.answer_with(answer(404))
        await person.press("Test")
        await expect(person.dialog).to_contain_text("the receiver answered 404")
        await person.confirm("Close")
        assert [event["action"] for event in receiver.events] == ["webhook.test"]

    await person.press("Delete…")
    await person.confirm("Delete")
    assert await listed(company) == []
