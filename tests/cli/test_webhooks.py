from tests.cli.support import rows
from tests.support.processes import failed
from tests.support.receiver import Receiver, answer


async def test_a_webhook_is_created_tested_and_deleted(run):
    async with Receiver().listening() as receiver:
        failed(await run("webhook", "create", receiver.url, "--action", "freeze"), "actions")
        created = await run("webhook", "create", receiver.url, "--action", "freeze.set")
        receiver.secret = created.stdout.strip()
        ((id, *listed),) = rows(await run("webhook", "list"))
        assert listed == [receiver.url, "freeze.set", "0", "nothing sent yet"]

        assert (await run("webhook", "test", id)).stdout.startswith("Delivered")
        assert [event["action"] for event in receiver.events] == ["webhook.test"]
        receiver.answer_with(answer(404))
        failed(await run("webhook", "test", id), "the receiver answered 404")

    assert (await run("webhook", "delete", id)).returncode == 1
    assert (await run("webhook", "delete", id, "--yes")).stdout == "Deleted.\n"
    assert rows(await run("webhook", "list")) == []
