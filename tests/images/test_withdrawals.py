"""Items and withdrawals in an image."""

from tests.images.support import dump, restore
from tests.support.conversations import Conversation, item, seqs, user


async def test_the_largest_item_travels_and_stays_withdrawn(
    running, company, dana, target, tmp_path
):
    chat = Conversation(dana)
    await chat.append(user(), started_by="erin")
    await chat.append(item('"' * (4 * 2**20 - 200)))  # An image escapes each once more.
    withdrawn = await chat.withdraw(last=1, request_id="undo")

    copy = await restore(target, company, await dump(running, company, tmp_path / "image"))

    restored = Conversation(dana.through(target.http))
    assert await restored.withdraw(last=1, request_id="undo") == withdrawn
    assert seqs(await restored.messages()) == [1]
    assert (await copy.verify()).problems == []
