"""An older image, loaded with the newer tombstone file, lacks what was redacted since."""

import json

from tests.erasure import shared_resources
from tests.erasure.support import (
    files_holding,
    find,
    forget,
    learn,
    read_every_resource,
    redact,
    say,
    summarise,
    tables_holding,
)
from tests.images.support import dump, restore, save_tombstones, text_of
from tests.images.test_tombstones import entries_of
from tests.support.api import SHARED
from tests.support.conversations import Conversation, seqs
from tests.support.learners import Learning, learner_target
from tests.support.notes import Shelf

SECRET = 'zqsecret "É'


async def restored(target, company, image):
    tombstones = await save_tombstones(company, image.with_name("tombstones"))
    assert "zqsecret" not in tombstones.read_text()
    copy = await restore(target, company, image, tombstone_file=tombstones)
    assert await entries_of(copy) == await entries_of(company)
    assert (await copy.verify()).problems == []
    return copy


async def texts(key):
    return [message["text"] for message in await Conversation(key, "chat").messages()]


async def test_every_kind_comes_up_as_the_redactions_left_it(running, company, target, tmp_path):
    lab = await shared_resources.stock(company, lambda kind: f"{kind}-words {SECRET}")
    await say(lab.judge, "ana", "chat", "Hello.", "One message.")
    await summarise(lab.judge, "chat", "One message.", 2)
    image = await dump(running, company, tmp_path / "image")
    await redact(company, resource=shared_resources.resource("experience"))
    await redact(company, text=SECRET.upper())
    await redact(company, resource=shared_resources.resource("context"))
    thread = {"project_id": "billing", "agent_id": "clerk", "thread": "chat"}
    await redact(company, message=thread | {"seq": 2})

    copy = await restored(target, company, image)

    for gone in ("zqsecret", "experience-words", "context-words", "One message."):
        assert await tables_holding(target, copy, gone) == set()
        assert files_holding(target.deployment, gone) == set()
    here, there = await read_every_resource(company), await read_every_resource(copy)
    for member in ("title", "status", "redacted"):
        assert [each.get(member) for each in there.values()] == [
            each.get(member) for each in here.values()
        ]
    assert "procedure-words [redacted]" in json.dumps(list(there.values()))
    assert seqs(await Conversation(lab.judge.through(target.http), "chat").messages()) == [1]


async def test_versions_that_had_moved_on_or_gone_lose_it_too(
    running, company, dana, target, tmp_path
):
    first = await learn(dana, "ana", "moved", f"It is {SECRET}.")
    await learn(dana, "ana", "innocent", "Harmless.!!")
    pending = await learn(dana, "ana", "decided", SECRET, keep=False)
    frozen = {"target": learner_target("ben"), "mode": "off"}
    await company.admin.ok("/company/freezes", **frozen, reason=SECRET)
    image = await dump(running, company, tmp_path / "image")
    await learn(dana, "ana", "moved", f"Now, further on, it is {SECRET}.")
    await learn(dana, "ana", "innocent", SECRET)
    await Learning(dana, SHARED, "ana").decided(pending, "rejected", reason=SECRET)
    await company.admin.ok("/company/freezes/lift", **frozen)
    await redact(company, text=SECRET)
    await company.admin.ok("/company/freezes", **frozen)

    copy = await restored(target, company, image)

    assert await tables_holding(target, copy, "zqsecret") == set()
    learning = Learning(dana.through(target.http), SHARED, "ana")
    assert await learning.docs() == {
        "moved": ("It is [redacted].", 1),
        "innocent": ("Harmless.!!", 1),
    }
    await learning.decided(first, "reverted")


async def test_a_patch_that_was_kept_on_another_text_misleads_no_restore(
    running, company, dana, target, tmp_path
):
    shelf = Shelf(dana)
    await shelf.save("wifi", "harmless, today")
    asking = shelf.but(client=await company.key("asker", "memory_write"))
    pending = await asking.patch("wifi", "today", "later")
    image = await dump(running, company, tmp_path / "image")
    await shelf.save("wifi", "zqsecret, today")
    await shelf.decide(pending, "kept")
    await redact(company, text="zqsecret")

    copy = await restored(target, company, image)

    assert await find(copy, "[redacted]") == []


async def test_redactions_are_repeated_in_order_and_within_their_filters(
    running, company, dana, target, tmp_path
):
    await say(dana, "ana", "chat", "abc zqsecret and zqother")
    await say(dana, "ben", "chat", "abc zqsecret and zqother")
    await say(dana, "cy", "other", "zqsecret")
    await redact(company, text="and")
    await say(dana, "ben", "chat", "and again")
    image = await dump(running, company, tmp_path / "image")
    await redact(company, text="abc")
    await redact(company, text="zqsecret", user_id="ana")
    await redact(company, text="zqother")
    await forget(company, "cy")

    await restored(target, company, image)

    assert await texts(dana.through(target.http)) == await texts(dana)
    assert await texts(dana) == [
        "[redacted] [redacted] [redacted] [redacted]",
        "[redacted] zqsecret [redacted] [redacted]",
        "and again",
    ]


async def test_the_image_directory_is_rid_of_it_before_the_reply(imaging, tmp_path):
    async with imaging.company() as company:
        await say(await company.key(), "ana", "chat", "zqsecret", "Harmless.")
        await company.admin.ok("/company/snapshots", persist=True)

        await redact(company, text="zqsecret")

        (image,) = (tmp_path / "images").rglob("*.image")
        (tombstones,) = (tmp_path / "images").rglob("tombstones*.json")
        assert b"zqsecret" not in text_of(image)
        assert len(json.loads(tombstones.read_text())["tombstones"]["redacted_texts"]) == 1
