"""The type in `toy.py` gets all that a company can do to its data, by being declared."""

import pytest

from app import wiring
from app.core.errors import LearningFrozen, UserForgotten
from app.images import dumping, loading
from app.images.verifying import verify_image
from app.store import Learner, Store
from app.store.declaring import schema_of
from app.store.erasure.redact import redact
from tests.erasure.support import export, forget, tables_holding
from tests.images.support import dump, save_tombstones
from tests.store.toy import BOOKMARK, BOOKMARKS, save
from tests.support.retention import hold, release, rule, run

ANA, BEN = Learner("billing", "clerk", "ana"), Learner("billing", "clerk", "ben")
WITH_TOY = schema_of([*wiring.DECLARATIONS, BOOKMARK])


@pytest.fixture
async def running(fresh, monkeypatch):
    """The service with one more declaration, and the table that a migration would make."""
    monkeypatch.setattr(wiring, "SCHEMA", WITH_TOY)
    async with fresh.running() as running:
        await running.store.administer(BOOKMARKS.sql.create)
        yield running


@pytest.fixture(autouse=True)
async def bookmarks(company):
    await save(company.store, ANA, "one", "zq-ana")
    await save(company.store, BEN, "two", "zq-ben")


async def remarks(company):
    return sorted(row.remark for row in await company.rows(BOOKMARKS))


async def test_it_is_exported_and_forgotten(running, company):
    lines, counts = await export(company, "ana")
    assert {"table": "bookmarks", "row": {"id": "one", "remark": "zq-ana"}} in lines
    assert counts["bookmarks"] == 1

    assert (await forget(company, "ana"))["deleted"] == counts
    assert await remarks(company) == ["zq-ben"]
    assert not await tables_holding(running, company, "zq-ana")
    with pytest.raises(UserForgotten):
        await save(company.store, ANA, "three", "again")


async def test_it_is_redacted(company):
    async with company.store.write_alone(None) as write:
        redacted = await redact(write, "bookmark", BOOKMARK, ["one", "unknown"])

    assert (redacted.ids, redacted.deleted) == (["one"], {"bookmarks": 1})
    assert await remarks(company) == ["zq-ben"]


async def test_it_is_frozen_although_its_write_never_asks(company):
    target = {"type": "learner", **ANA._asdict()}
    await company.admin.ok("/company/freezes", target=target, mode="frozen")

    with pytest.raises(LearningFrozen):
        await save(company.store, ANA, "three", "refused")
    await save(company.store, BEN, "four", "learned")
    assert await remarks(company) == ["learned", "zq-ana", "zq-ben"]


async def test_it_is_verified(company):
    assert (await company.verify()).problems == []
    await company.alter(BOOKMARKS, (await company.rows(BOOKMARKS))[0], remark="altered")

    (problem,) = (await company.verify()).problems
    assert "bookmark" in str(problem)


async def test_it_is_imaged(fresh, running, company, tmp_path):
    path, before = tmp_path / "acme.image", await company.rows(BOOKMARKS)
    assert (await dumping.dump(running.store, company.store, path))["bookmarks"] == 2
    assert (await verify_image(WITH_TOY, path, tmp_path))[1].problems == []

    await running.store.delete_company(company.id)
    assert await remarks(company) == []
    await loading.load(Store(fresh.settings(), WITH_TOY), path, no_tombstones=True)
    assert sorted(await company.rows(BOOKMARKS)) == sorted(before)


async def test_it_ages_unless_it_is_held_and_stays_gone(fresh, running, company, tmp_path):
    image = await dump(running, company, tmp_path / "image")
    placed = await hold(company, user_id="ben")

    done = await run(company, rule("bookmarks", 1e-9))

    assert (done["erased"]["bookmarks"], done["held"]["bookmarks"]) == (1, 1)
    assert done["receipt"]["deleted"]["bookmarks"] == 1
    assert await remarks(company) == ["zq-ben"]
    await release(company, placed)
    file = await save_tombstones(company, tmp_path / "tombstones")
    await running.store.delete_company(company.id)
    await loading.load(Store(fresh.settings(), WITH_TOY), image, tombstone_file=file)
    assert await remarks(company) == ["zq-ben"]
