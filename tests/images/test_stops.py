"""A restore lifts no freeze, and puts no stopped procedure back in service."""

import pytest

from tests.erasure.support import forget, tables_holding
from tests.images.support import dump, restore, save_tombstones
from tests.support.api import PRIVATE, SHARED, refused, succeeded
from tests.support.learners import AGENT_TARGET, COMPANY_TARGET, Learning, learner_target
from tests.support.procedures import LOSS, Lab

FREEZES = "/company/freezes"
LIFT = f"{FREEZES}/lift"
ANA = learner_target("ana")


@pytest.fixture
def restored(company, target, tmp_path):
    """Loads an image with the newest tombstone file of `source`, in place of any earlier copy."""

    async def load(image, source=company):
        tombstones = await save_tombstones(source, tmp_path / "tombstones")
        if source is not company:
            await target.store.delete_company(company.id)
        return await restore(target, company, image, tombstone_file=tombstones)

    return load


async def freezes_of(company):
    items = succeeded(await company.admin.get(FREEZES))["page"]["items"]
    return [(item["target"], item["mode"]) for item in items]


async def suspend(company, lab, id, kind="procedure"):
    resource = lab.resource(id, kind)
    await company.admin.ok("/company/learning/suspend", resource=resource, reason="a-reason")


@pytest.mark.parametrize(
    ("frozen", "mode"), [(COMPANY_TARGET, "frozen"), (AGENT_TARGET, "off"), (ANA, "off")]
)
async def test_a_freeze_outlives_a_restore(
    running, company, dana, target, restored, tmp_path, frozen, mode
):
    await Learning(dana, SHARED, "ana").kept()
    image = await dump(running, company, tmp_path / "image")
    await company.admin.ok(FREEZES, target=frozen, mode=mode, reason="a-reason")

    copy = await restored(image)

    ana = Learning(dana.through(target.http), SHARED, "ana")
    refused(await ana.propose(), 409, "learning_frozen")
    assert await freezes_of(copy) == [(frozen, mode)]
    text = (tmp_path / "tombstones").read_text()
    assert [word for word in ("ana", "clerk", "billing", "a-reason") if word in text] == []
    assert (await copy.admin.ok(LIFT, target=frozen, mode=mode))["lifted"]
    await ana.kept()
    assert (await copy.verify()).problems == []


@pytest.mark.parametrize("frozen", [AGENT_TARGET, ANA], ids=["agent", "learner"])
@pytest.mark.parametrize("lifted_by", ["name", "hash", "setting it again"])
async def test_a_freeze_holds_for_someone_whom_the_image_lacks(
    running, company, dana, target, restored, tmp_path, frozen, lifted_by
):
    image = await dump(running, company, tmp_path / "image")
    await company.admin.ok(FREEZES, target=frozen, mode="off")

    copy = await restored(image, await restored(image))

    ana = Learning(dana.through(target.http), SHARED, "ana")
    refused(await ana.propose(), 409, "learning_frozen")
    assert (await ana.state())["mode"] == "off"
    await ana.about("bo", agent_id="another").kept()
    ((unnamed, _),) = await freezes_of(copy)
    assert unnamed["type"] == "unnamed"
    if lifted_by == "setting it again":
        await copy.admin.ok(FREEZES, target=frozen, mode="off")
        assert await freezes_of(copy) == [(frozen, "off")]
    lifted = await copy.admin.ok(
        LIFT, target=unnamed if lifted_by == "hash" else frozen, mode="off"
    )
    assert lifted["lifted"]
    await ana.kept()
    assert await freezes_of(await restored(image, copy)) == []


async def test_a_lift_ends_a_later_freeze_but_not_one_in_the_image(
    running, company, dana, restored, tmp_path
):
    await Learning(dana, SHARED, "ana").kept()
    await company.admin.ok(FREEZES, target=AGENT_TARGET, mode="off")
    image = await dump(running, company, tmp_path / "image")
    await company.admin.ok(FREEZES, target=ANA, mode="frozen")
    await company.admin.ok(LIFT, target=ANA, mode="frozen")
    await company.admin.ok(LIFT, target=AGENT_TARGET, mode="off")

    assert await freezes_of(await restored(image)) == [(AGENT_TARGET, "off")]


async def test_a_forgotten_person_s_freeze_goes_with_them(
    running, company, target, restored, tmp_path
):
    await company.admin.ok(FREEZES, target=learner_target("a-marker"), mode="frozen")
    image = await dump(running, company, tmp_path / "image")
    await company.admin.ok(FREEZES, target=learner_target("a-marker"), mode="off")
    await forget(company, "a-marker")

    copy = await restored(image)

    assert await freezes_of(copy) == []
    assert await tables_holding(target, copy, "a-marker") == set()


@pytest.mark.parametrize("scope", [SHARED, PRIVATE], ids=["shared", "private"])
async def test_a_stopped_procedure_stays_stopped(
    running, company, target, restored, tmp_path, scope
):
    lab = await Lab.open(company, scope)
    for id in ("by-hand", "by-monitoring", "untouched"):
        await lab.procedure(id, "Active")
    await lab.strategy("of-a-strategy", "Active")
    for id in ("not-yet-active", "failed-later"):
        await lab.procedure(id)
    image = await dump(running, company, tmp_path / "image")
    await lab.drive("not-yet-active", "Active")
    await lab.drive("failed-later", "Rejected")
    await lab.submit("live-case", to="by-monitoring", phase="Monitoring", **LOSS)
    for id in ("by-hand", "not-yet-active"):
        await suspend(company, lab, id)
    await suspend(company, lab, "of-a-strategy", "strategy")

    copy = await restored(image)

    lab = lab.run_by(lab.judge.through(target.http))
    await lab.drive("not-yet-active", "Active")
    listed = await lab.judge.pages("/learning/procedures/query", scope=scope)
    assert {item["id"]: item["state"] for item in listed} == {
        "by-hand": "Suspended",
        "by-monitoring": "Suspended",
        "of-a-strategy": "Suspended",
        "not-yet-active": "Rejected",
        "failed-later": "Rejected",
        "untouched": "Active",
    }
    assert await lab.selected() == "untouched"
    text = (tmp_path / "tombstones").read_text()
    assert [word for word in ("judge", "by-hand", "a-reason") if word in text] == []
    assert (await copy.verify()).problems == []


async def test_a_stopped_procedure_that_the_image_lacks_cannot_come_again(
    running, company, target, restored, tmp_path
):
    lab = await Lab.open(company)
    older = await dump(running, company, tmp_path / "older")
    await lab.procedure("harmful", "Active")
    newer = await dump(running, company, tmp_path / "newer")
    await suspend(company, lab, "harmful")

    copy = await restored(older)

    lab = lab.run_by(lab.judge.through(target.http))
    refused(await lab.try_propose("harmful"), 409, "idempotency_conflict", naming="was stopped")
    refused(await lab.try_strategy(await lab.event(), id="harmful"), 409, naming="was stopped")
    await lab.within(SHARED | {"agent_id": "another"}).propose("harmful")
    await restored(newer, copy)
    assert await lab.selected() is None
