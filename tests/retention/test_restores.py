"""What retention erased does not return with a restore, and what it spared is not lost by one."""

import pytest

from app.images.restoring import apply_tombstones
from app.memory.tables import CHANGES
from app.store.erasure import ageing
from tests.audit.support import checkpoint, report
from tests.erasure.support import files_holding, learn, nonzero, say, summarise, tables_holding
from tests.images.support import dump, restore, save_tombstones, text_of
from tests.retention.support import DAY, cut_off, texts
from tests.support import snapshots
from tests.support.api import SHARED, succeeded
from tests.support.conversations import Conversation, user
from tests.support.learners import Learning
from tests.support.retention import hold, holds, release, rule, run, set_rules


@pytest.fixture
def restored(company, target, tmp_path):
    async def load(image):
        file = await save_tombstones(company, tmp_path / "tombstones")
        copy = await restore(target, company, image, tombstone_file=file)
        assert (await copy.verify()).problems == []
        return copy

    return load


async def entries(company):
    return succeeded(await company.admin.get("/company/tombstones"))["tombstones"]


async def test_an_older_image_comes_up_as_the_company_is_now(
    running, company, dana, earlier, target, restored, tmp_path
):
    ana = Learning(dana, SHARED, "ana")
    with earlier(40 * DAY):
        await say(dana, "ana", "chat", "zq-aged")
        await summarise(dana, "chat", "zq-aged", 1)
        await say(dana, "held", "theirs", "held")
        archive = SHARED | {"project_id": "zq-archive"}
        await Conversation(dana, "chat", archive).append(user("kept longer"))
        await ana.kept(subject="idle", after="zq-aged")
        await ana.kept(subject="busy", after="draft", evidence="zq-aged")
        await ana.pending(subject="waiting", after="waits")
        decided_later = await ana.pending(subject="later", after="zq-aged")
    await ana.kept(subject="busy", after="final")
    await say(dana, "ana", "chat", "recent")
    kept = await checkpoint(company.admin)
    image = await dump(running, company, tmp_path / "image")
    with earlier(35 * DAY):
        await ana.decided(decided_later, "rejected")
    await hold(company, user_id="held")
    longer = rule("messages", 90, project_id="zq-archive")
    await run(company, *map(rule, ("messages", "history", "documents")), longer)
    await hold(company)

    copy = await restored(image)

    assert b"zq-aged" in text_of(image)
    assert "zq-" not in (tmp_path / "tombstones").read_text()
    assert await tables_holding(target, copy, "zq-aged") == set()
    assert files_holding(target.deployment, "zq-aged") == set()
    assert await texts(copy) == await texts(company) == ["held", "kept longer", "recent"]
    assert await snapshots.memory(copy) == await snapshots.memory(company)
    here, there = [
        sorted((row.id, row.verdict, row.blank) for row in await each.rows(CHANGES))
        for each in (company, copy)
    ]
    assert here == there
    assert len(await holds(copy)) == 2
    assert len(succeeded(await copy.admin.get("/company/retention"))["rules"]) == 4
    assert (await report(copy.admin, kept["note"]))["ok"]
    assert await entries(copy) == await entries(company)
    assert (await run(copy))["receipt"]["deleted"]["messages"] == 2


async def test_each_run_is_made_again_under_its_own_rules_and_holds(
    running, company, dana, earlier, restored, tmp_path
):
    with earlier(40 * DAY):
        for name in ("early", "spared", "free"):
            await say(dana, name, name, name)
    early = await hold(company, user_id="early")
    image = await dump(running, company, tmp_path / "image")
    await release(company, early)
    spared = await hold(company, user_id="spared")
    await run(company, rule("messages"))
    await set_rules(company)
    await release(company, spared)

    copy = await restored(image)

    await run(copy)
    assert await texts(copy) == await texts(company) == ["spared"]


async def test_a_run_that_was_cut_off_spares_a_later_hold(
    running, company, dana, earlier, restored, tmp_path, monkeypatch
):
    monkeypatch.setattr(ageing, "_ROWS_AT_ONCE", 1)
    for days, name in [(50, "ana"), (40, "ben")]:
        with earlier(days * DAY):
            await say(dana, name, name, name)
    image = await dump(running, company, tmp_path / "image")
    await set_rules(company, rule("messages"))
    await cut_off(running, company, after_pages=1)
    await hold(company, user_id="ben")

    assert await texts(await restored(image)) == await texts(company) == ["ben"]


async def test_the_tombstone_file_does_not_grow_with_runs(company, dana, earlier, tmp_path):
    await set_rules(company, rule("messages"), rule("history"))
    sizes = set()
    for number in range(3):
        with earlier(40 * DAY):
            await say(dana, "ana", "chat", "old")
            await learn(dana, "ana", "tone", number)
        assert nonzero((await run(company))["erased"]) == {"messages": 1, "history": 1}
        sizes.add((await save_tombstones(company, tmp_path / "file")).stat().st_size)
    assert len(sizes) == 1


async def test_the_image_directory_learns_of_a_run_before_its_answer(imaging, earlier):
    async with imaging.company() as company:
        with earlier(40 * DAY):
            await say(await company.key(), "ana", "chat", "old")
        await run(company, rule("messages"))

        directory = imaging.store.settings.image_dir
        assert any(b"/finished" in each.read_bytes() for each in directory.rglob("*.json"))
        again = await apply_tombstones(imaging.store.settings, company.store, None)
        assert nonzero(again.applied) == {}
