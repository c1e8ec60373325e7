"""Redacting a text from documents whose history retention has blanked."""

import pytest

from app.learners.sight import NOTE_STEPS
from tests.erasure.support import find, learn, redact, retained, tables_holding
from tests.images.support import dump, restore, save_tombstones
from tests.retention.support import DAY
from tests.support.api import SHARED, refused
from tests.support.learners import Learning
from tests.support.notes import Shelf
from tests.support.retention import rule, run


@pytest.fixture
async def host(company):
    capabilities = ("memory_read", "memory_write", "learner_host")
    return await company.key("host", *capabilities, grants=[SHARED])


@pytest.fixture
def restored(company, target, tmp_path):
    async def load(image):
        file = await save_tombstones(company, tmp_path / "tombstones")
        copy = await restore(target, company, image, tombstone_file=file)
        assert (await copy.verify()).problems == []
        return copy

    return load


async def fingerprints(company):
    steps = await company.rows(NOTE_STEPS)
    return {text for step in steps for text in (step.old_text, step.new_text) if text}


@pytest.mark.parametrize("image_is_aged", [False, True])
async def test_a_host_sees_the_same_notes_and_no_digest_of_the_old_texts_stays(
    running, company, dana, host, earlier, target, restored, tmp_path, image_is_aged
):
    here = Shelf(dana, "user", user_id="ana")
    with earlier(40 * DAY):
        for name in ("idle", "edited", "hidden"):
            await here.but(project_id="legal").save(name, "From legal: zqsecret")
        for name in ("idle", "edited"):
            await here.forget(name)
            await here.save(name, "From billing: zqsecret")
    await here.save("edited", "Again from billing: zqsecret")
    before = await fingerprints(company)
    if image_is_aged:
        await run(company, rule("history"))
    image = await dump(running, company, tmp_path / "image")
    await run(company, rule("history"))

    receipt = await redact(company, text="zqsecret")

    copy = await restored(image)
    for client in (host, host.through(target.http)):
        seen = here.but(client=client)
        assert (await seen.read("idle"))["content"] == "From billing: [redacted]"
        assert (await seen.read("edited"))["content"] == "Again from billing: [redacted]"
        refused(await seen.post("read", name="hidden"), 404)
    # The two texts from legal were gone before the redaction, which could not tell what they held.
    assert len(before & await fingerprints(company)) == 2
    assert len(before & await fingerprints(copy)) <= 2
    assert retained(receipt, "note_digests")["count"] == 7
    assert (await company.verify()).problems == []


async def test_receipts_tell_of_the_digests_only_where_some_stay(company, dana, earlier):
    with earlier(40 * DAY):
        await learn(dana, "ana", "tone", "brief")
        await Shelf(dana).save("wifi")
    assert "note_digests" not in str(await run(company, rule("history")))

    with earlier(40 * DAY):
        await Shelf(dana, "user", user_id="ana").save("wifi")
    assert retained((await run(company))["receipt"], "note_digests")
    for user_id, count in [("ana", 1), ("ben", 0)]:
        receipt = await redact(company, text="zqsecret", user_id=user_id)
        assert retained(receipt, "note_digests")["count"] == count


async def test_a_text_that_was_edited_out_and_then_redacted_stays_out_of_a_restore(
    running, company, dana, earlier, target, restored, tmp_path
):
    with earlier(40 * DAY):
        await Shelf(dana).save("wifi", "It is zqsecret-one.")
        late = await learn(dana, "ana", "login", {"a": "b", "c": "zqsecret-two"}, keep=False)
    with earlier(35 * DAY):
        await Learning(dana, SHARED, "ana").decided(late, "kept")
    await run(company, rule("history"))
    image = await dump(running, company, tmp_path / "image")
    await Shelf(dana).save("wifi", "Ask for it.")
    await learn(dana, "ana", "login", None)
    for text in ("zqsecret-one", "zqsecret-two"):
        await redact(company, text=text)

    copy = await restored(image)

    assert await tables_holding(target, copy, "zqsecret") == set()
    assert (await Shelf(dana.through(target.http)).read("wifi"))["content"] == "It is [redacted]."


async def test_a_restore_does_not_mistake_an_earlier_document_of_the_same_name(
    running, company, dana, earlier, restored, tmp_path
):
    with earlier(40 * DAY):
        await learn(dana, "ana", "login", "harmless")
    await run(company, rule("history"))
    image = await dump(running, company, tmp_path / "image")
    for after in (None, "zqsecret", "Ask for it."):
        await learn(dana, "ana", "login", after)
    await redact(company, text="zqsecret")

    assert await find(await restored(image), "[redacted]") == []


async def test_a_restore_repeats_redactions_from_before_and_after_a_run(
    running, company, dana, earlier, restored, tmp_path
):
    with earlier(40 * DAY):
        await learn(dana, "ana", "login", "zqfirst and zqsecond")
    image = await dump(running, company, tmp_path / "image")
    await learn(dana, "ana", "login", "Ask for it.")
    await redact(company, text="zqfirst")
    await run(company, rule("history"))
    await redact(company, text="zqsecond")

    copy = await restored(image)

    assert [await find(copy, text) for text in ("zqfirst", "zqsecond")] == [[], []]
