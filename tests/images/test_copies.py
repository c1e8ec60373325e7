"""A copy leaves the image directory alone, and a real restore goes on writing there."""

import asyncio
import shutil
from contextlib import AsyncExitStack, suppress

import pytest

from app.core.errors import SetupError
from app.images.deleting import delete_company
from app.images.folder import Folder
from app.images.periodic import refresh_images
from app.images.restoring import apply_tombstones
from app.store.database.url import SQLITE_FILE
from tests.erasure.support import FORGET, forget, learn
from tests.images.support import load, text_of
from tests.support.api import refused
from tests.support.deployment import Deployment, empty_database, run_sql
from tests.support.learners import AGENT_TARGET, COMPANY_TARGET
from tests.support.processes import failed, printed


class Site:
    """A deployment with an image directory, whose company has one image and a later freeze."""

    def __init__(self, deployment, tmp_path, stack):
        self.directory, self._tmp_path, self._stack = tmp_path / "images", tmp_path, stack
        self.live = deployment.configured(image_dir=self.directory)

    async def fill(self):
        async with self.live.running() as running, running.company() as company:
            for name in ("ana", "bo"):
                await learn(await company.key(), name, "taste", f"a-marker-of-{name}")
            await refresh_images(running.service, company.store)
            await company.admin.ok("/company/freezes", target=AGENT_TARGET, mode="off")
        self.company, self.folder = company, Folder(self.directory, company.store)
        (self.image,) = self.folder.images()

    async def another_database(self, **options):
        url = self.live.url
        url = url and await self._stack.enter_async_context(empty_database(url, **options))
        return Deployment.of(self._tmp_path / "another", url).configured(image_dir=self.directory)

    async def backup(self):
        """Another database with all that the live one holds now."""
        if self.live.url:
            ((name,),) = await self.live.sql("SELECT current_database()")
            return await self.another_database(options=f"TEMPLATE {name}")
        shutil.copytree(self.live.settings().data_dir, self._tmp_path / "another")
        return await self.another_database()

    async def lose_the_database(self):
        if self.live.url:
            await run_sql(self.live.url, "DROP SCHEMA public CASCADE")
            await run_sql(self.live.url, "CREATE SCHEMA public")
        else:
            shutil.rmtree(self.live.settings().data_dir)

    def files(self):
        return {path: path.read_bytes() for path in self.directory.rglob("*") if path.is_file()}

    async def tenant_of(self, running):
        return await running.tenant(self.company.id, self.company.admin)

    async def assert_kept_by(self, deployment):
        async with deployment.running() as running:
            receipt = await forget(await self.tenant_of(running), "bo")
        entries = self.folder.read_tombstones()
        assert (entries.forgotten, len(entries.freezes)) == ([receipt["tombstone"]], 1)
        assert [b"a-marker-of-bo" in text_of(each) for each in self.folder.images()] == [False]


@pytest.fixture
async def site(fresh, tmp_path):
    async with AsyncExitStack() as stack:
        site = Site(fresh, tmp_path, stack)
        await site.fill()
        yield site


async def use_up(site, copy):
    """All that would write in the folder."""
    async with copy.running() as running:
        company = await site.tenant_of(running)
        await forget(company, "ana")
        await company.admin.ok("/company/freezes/lift", target=AGENT_TARGET, mode="off")
        await refresh_images(running.service, company.store)
        persisted = await company.admin.post("/company/snapshots", persist=True)
        await delete_company(running.store, company.id)
    return persisted


async def test_a_rehearsal_changes_nothing_in_the_directory(site):
    before, copy = site.files(), await site.another_database()

    await load(copy, site.image)
    persisted = await use_up(site, copy)

    assert site.files() == before
    refused(persisted, 409, "invalid_state", naming="--take-over")
    await site.assert_kept_by(site.live)


async def test_nor_does_one_from_a_backup_of_the_database(site):
    before, copy = site.files(), await site.backup()

    async with copy.running() as running:
        company = await site.tenant_of(running)
        with suppress(SetupError):
            await refresh_images(running.service, company.store)
        response = await company.admin.post(FORGET, user_id="ana", project_id=None)
        assert site.files() == before
        refused(response, 503, naming="the change is made")
        assert (await apply_tombstones(copy.settings(), company.store, None)).is_copy
    await use_up(site, copy)

    assert site.files() == before
    await site.assert_kept_by(site.live)


async def test_a_restore_in_the_lost_database_s_place_goes_on_recording(site):
    await site.lose_the_database()
    assert not (await load(site.live, site.image)).restored.is_copy
    await site.assert_kept_by(site.live)


@pytest.mark.sqlite
async def test_a_copy_in_that_place_can_be_asked_for(site):
    before = site.files()
    await site.lose_the_database()
    await load(site.live, site.image, take_over=False)
    await use_up(site, site.live)
    assert site.files() == before


@pytest.mark.parametrize("when", ["at the load", "afterwards"])
async def test_a_restore_elsewhere_takes_over_when_it_is_told_to(site, when):
    successor = await site.another_database()

    async def command(*arguments):
        return await asyncio.to_thread(successor.command, *arguments)

    if when == "at the load":
        done = await command("image", "load", site.image, "--take-over")
    else:
        loaded = await command("image", "load", site.image)
        assert printed(loaded)["copy"]
        done = await command(*loaded.stderr.partition("run: learning-ledger ")[2].split())
    assert (printed(done)["copy"], done.stderr) == (False, "")
    await site.assert_kept_by(successor)

    before = site.files()
    async with site.live.running() as running:
        original = await site.tenant_of(running)
        refused(await original.admin.post(FORGET, user_id="ana", project_id=None), 503)
    assert site.files() == before


@pytest.mark.sqlite
async def test_a_database_that_went_back_drops_no_freeze_from_the_file(site):
    backup = await site.backup()
    async with site.live.running() as running:
        company = await site.tenant_of(running)
        await company.admin.ok("/company/freezes", target=COMPANY_TARGET, mode="frozen")
    before = site.files()
    shutil.copy(backup.settings().data_dir / SQLITE_FILE, site.live.settings().data_dir)

    async with site.live.running() as running:
        company = await site.tenant_of(running)
        with pytest.raises(SetupError, match="tombstones apply"):
            await refresh_images(running.service, company.store)
        assert site.files() == before
        restored = await apply_tombstones(site.live.settings(), company.store, None)
        assert (restored.applied["freezes"], restored.is_copy) == (1, False)
        await company.admin.ok("/company/freezes/lift", target=COMPANY_TARGET, mode="frozen")
    await site.assert_kept_by(site.live)


@pytest.mark.sqlite
async def test_a_folder_with_no_keeper_goes_to_the_service_and_not_to_a_copy(site):
    (site.folder.path / "keeper.json").unlink()
    await site.live.sql("DELETE FROM folder_claims")
    before, copy = site.files(), await site.another_database()

    await load(copy, site.image)
    await use_up(site, copy)

    assert site.files() == before
    await site.assert_kept_by(site.live)


@pytest.mark.sqlite
async def test_a_dump_claims_the_folder_before_the_first_heartbeat(site, tmp_path):
    shutil.rmtree(site.directory)
    printed(site.live.command("image", "dump", site.company.id, tmp_path / "dumped"))
    assert (await load(await site.another_database(), tmp_path / "dumped")).restored.is_copy


@pytest.mark.sqlite
async def test_the_file_beside_an_image_in_a_copied_directory_is_used(site, tmp_path):
    elsewhere = (await site.another_database()).configured(image_dir=None)
    alone = shutil.copy(site.image, tmp_path / "alone")
    failed(elsewhere.command("image", "load", alone), "there is no tombstone file")
    failed(elsewhere.command("image", "load", site.image, "--take-over"), "needs LEDGER_IMAGE_DIR")

    loaded = printed(elsewhere.command("image", "load", site.image))

    assert loaded["tombstone_files"] == [str(site.folder.tombstone_file)]
    assert loaded["applied"]["freezes"] == 1
