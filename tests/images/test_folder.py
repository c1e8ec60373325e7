"""The image directory: periodic images, the tombstone file, and deleting a company."""

import asyncio
import json
import shutil
import stat

import pytest

from app.core.errors import InvalidState, SetupError, StorageInconsistency
from app.images import periodic
from app.images.deleting import delete_company
from app.images.folder import Folder
from app.images.periodic import persist_image, refresh_images
from app.images.restoring import apply_tombstones
from app.store.ledger.rows import LEDGER
from app.store.tables.own import TOMBSTONES
from app.store.tree.tables import CHECKPOINTS
from tests.audit.support import append
from tests.erasure.support import FORGET, forget, learn, redact, tables_holding
from tests.images.support import load, problems_in, text_of
from tests.support.api import refused
from tests.support.processes import eventually, printed


@pytest.fixture
async def company(imaging):
    async with imaging.company() as company:
        yield company


@pytest.fixture
def folder(imaging, company):
    return Folder(imaging.store.settings.image_dir, company.store)


@pytest.fixture
def beat(imaging, company):
    return lambda: refresh_images(imaging.service, company.store)


def numbers(folder):
    return [int(image.name[:8]) for image in folder.images()]


async def test_only_a_change_makes_an_image_and_the_newest_are_kept(company, folder, beat):
    await beat()
    await beat()
    assert numbers(folder) == [1]

    (folder.path / "before-the-upgrade.image").write_text("The operator's own.")
    for _ in range(4):
        await append(company.store)
        await beat()
    assert numbers(folder) == [3, 4, 5]
    assert (folder.path / "before-the-upgrade.image").exists()
    assert await problems_in(folder.images()[-1]) == []
    assert stat.S_IMODE(folder.path.stat().st_mode) == 0o700


async def test_replicas_at_once_write_one_image(imaging, company, folder, beat):
    await asyncio.gather(beat(), beat(), persist_image(imaging.service, company.store))
    assert numbers(folder) == [1]


def holding_marker(folder):
    return [b"a-marker" in text_of(image) for image in folder.images()]


@pytest.mark.parametrize("erasure", ["forget", "redaction"])
async def test_an_erasure_replaces_every_image_before_it_is_answered(
    company, dana, folder, beat, erasure
):
    for subject in ("one", "two"):
        change = await learn(dana, "ana", "taste", f"a-marker {subject}")
        await beat()
    assert holding_marker(folder) == [True, True]

    await (
        forget(company, "ana") if erasure == "forget" else redact(company, change_id=change["id"])
    )
    entries = json.loads(folder.tombstone_file.read_text())["tombstones"]
    assert entries["forgotten" if erasure == "forget" else "redacted_changes"]
    assert '"ana"' not in folder.tombstone_file.read_text()
    assert holding_marker(folder) == [False]
    assert await problems_in(folder.images()[0]) == []


@pytest.mark.parametrize("damaged", ["ledger", "checkpoint", "tombstone"])
async def test_no_image_outlives_a_forget_in_a_damaged_company(
    company, dana, folder, beat, damaged
):
    await forget(company, "someone-earlier")
    await learn(dana, "ana", "taste", "a-marker")
    await beat()
    if damaged == "ledger":
        row = next(row for row in await company.rows(LEDGER) if row.chain_key == "c")
        await company.alter(LEDGER, row, kind="another")
    elif damaged == "checkpoint":
        await company.alter(CHECKPOINTS, (await company.rows(CHECKPOINTS))[0], note="spoilt")
    else:
        await company.remove(TOMBSTONES, (await company.rows(TOMBSTONES))[0])

    await forget(company, "ana")

    # A database that lacks an erasure gives no image at all.
    assert holding_marker(folder) == ([] if damaged == "tombstone" else [False])


async def test_an_image_that_was_begun_before_a_forget_does_not_outlive_it(
    company, dana, folder, beat, monkeypatch
):
    await learn(dana, "ana", "taste", "a-marker")
    begun, go_on, write_image = asyncio.Event(), asyncio.Event(), periodic.write_image

    async def write_slowly(*arguments):
        begun.set()
        await go_on.wait()
        return await write_image(*arguments)

    async def is_recorded():
        return bool(folder.read_tombstones().forgotten)

    monkeypatch.setattr(periodic, "write_image", write_slowly)
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(beat())
        await begun.wait()
        tasks.create_task(forget(company, "ana"))
        await eventually(is_recorded)
        go_on.set()

    assert holding_marker(folder) == [False]


async def test_forgets_at_once_leave_one_image_without_any_of_them(company, dana, folder, beat):
    people = [f"person-{number}" for number in range(4)]
    for person in people:
        await learn(dana, person, "taste", "a-marker")
    await beat()
    await asyncio.gather(*(forget(company, person) for person in people))
    assert holding_marker(folder) == [False]


@pytest.mark.sqlite
async def test_the_old_images_go_even_if_no_new_one_can_be_written(
    company, dana, folder, beat, monkeypatch
):
    await learn(dana, "ana", "taste", "a-marker")
    await beat()
    with monkeypatch.context() as patch:
        patch.setattr(Folder, "next_image", lambda _: folder.path / "absent" / "image")
        await forget(company, "ana")
    assert folder.images() == []
    await beat()
    assert holding_marker(folder) == [False]


async def test_a_deleted_company_loses_its_images_and_keeps_its_tombstones(
    imaging, company, dana, folder, beat, tmp_path
):
    await learn(dana, "ana", "taste", "a-marker-of-ana")
    await beat()
    kept_elsewhere = shutil.copy(folder.images()[0], tmp_path / "kept")
    await forget(company, "ana")

    assert (await delete_company(imaging.store, company.id))["images"] == 1
    assert folder.images() == []
    async with imaging.company(company.id) as namesake:
        assert Folder(folder.path.parent, namesake.store).path != folder.path
    await delete_company(imaging.store, company.id)

    restored = (await load(imaging.deployment, kept_elsewhere)).restored
    assert (restored.files, restored.applied["forgets"]) == ([folder.tombstone_file], 1)
    assert await tables_holding(imaging, company, "a-marker-of-ana") == set()


@pytest.mark.sqlite
async def test_a_company_can_be_replaced_by_its_own_image(imaging, company, dana, folder, beat):
    await learn(dana, "ana", "taste", "a-marker-of-ana")
    await beat()
    await company.admin.ok("/company/freezes", target={"type": "company"}, mode="off")
    (image,) = folder.images()
    command = imaging.deployment.command

    with pytest.raises(InvalidState, match="company delete --keep-images"):
        await load(imaging.deployment, image)
    deleted = printed(command("company", "delete", company.id, "--keep-images", "--yes"))["deleted"]
    assert (deleted["companies"], deleted["images"]) == (1, 0)
    loaded = command("image", "load", image)
    assert (printed(loaded)["applied"]["freezes"], loaded.stderr) == (1, "")
    await forget(company, "ana")
    assert holding_marker(folder) == [False]


async def test_no_image_is_made_of_a_restore_that_lacks_erasures(
    imaging, deployment, company, dana, folder, beat, tmp_path
):
    await learn(dana, "ana", "taste", "a-marker-of-ana")
    await beat()
    old = shutil.copy(folder.images()[0], tmp_path / "old")
    await forget(company, "ana")
    await beat()
    await imaging.store.delete_company(company.id)
    await load(deployment, old)

    with pytest.raises(SetupError, match="tombstones apply"):
        await beat()
    assert numbers(folder) == [2]
    await apply_tombstones(imaging.store.settings, company.store, folder.tombstone_file)
    await beat()
    assert holding_marker(folder) == [False, False]


async def test_a_damaged_company_does_not_push_out_sound_images(company, folder, beat):
    await beat()
    await append(company.store)
    await company.alter(LEDGER, (await company.rows(LEDGER))[0], kind="another")
    with pytest.raises(StorageInconsistency, match="not sound"):
        await beat()
    assert numbers(folder) == [1]


@pytest.mark.sqlite
async def test_a_forget_that_cannot_be_recorded_says_so_and_can_be_repeated(company, folder):
    folder.path.parent.write_text("In the directory's way.")
    response = await company.admin.post(FORGET, user_id="ana", project_id=None)
    error = refused(response, 503, naming="tombstone file could not be written")
    assert str(folder.path.parent) not in error["message"]

    folder.path.parent.unlink()
    receipt = await forget(company, "ana")
    assert folder.read_tombstones().forgotten == [receipt["tombstone"]]


@pytest.mark.sqlite
async def test_a_spoilt_tombstone_file_is_set_aside_and_written_anew(company, folder):
    receipts = [await forget(company, "ana")]
    folder.tombstone_file.write_text("{")
    receipts.append(await forget(company, "bo"))

    assert set(folder.read_tombstones().forgotten) == {each["tombstone"] for each in receipts}
    assert [path.read_text() for path in folder.path.glob("tombstones.refused-*")] == ["{"]


@pytest.mark.sqlite
async def test_a_company_s_name_is_never_a_path(imaging):
    async with imaging.company("../../up/\\ привіт") as company:
        await persist_image(imaging.service, company.store)
    (image,) = imaging.store.settings.image_dir.glob("up-*/*.image")
    assert await problems_in(image) == []
