"""What a company that is at its quota must still be able to do, and what makes room."""

import pytest

from app.exposures.tables import EXPOSURES
from app.values.expiring import erase_expired
from tests.erasure import shared_resources
from tests.erasure.support import export, find, forget, learn, redact, say
from tests.retention.support import DAY
from tests.support import snapshots
from tests.support.activity import actions, following
from tests.support.api import SHARED, refused
from tests.support.incidents import contain, documents, trace, undo
from tests.support.notes import Shelf
from tests.support.operator import fill_quota, set_terms, usage
from tests.support.retention import rule, run
from tests.support.values import HOUR, Values
from tests.values.conftest import earlier  # noqa: F401

PLACE = {"project_id": SHARED["project_id"], "agent_id": SHARED["agent_id"]}
WORDS = "a long and needless text " * 30
TEXT = WORDS * 5


def another_write(key):
    return Values(key, "bo").post("/write", writes=[{"namespace": ["a"], "key": "b", "value": {}}])


async def test_reads_are_answered_and_recorded(company, dana):
    await Shelf(dana).save("hours", "Mornings only.")
    await say(dana, "ana", "chat", "Hello.")
    await fill_quota(company)
    feed = await following(company.admin)

    await Shelf(dana).ok("read", name="hours", session_id="new")
    await company.admin.ok("/company/conversations/read", **PLACE, thread="chat")
    await find(company, "mornings")
    await export(company, "ana")

    assert len(await company.rows(EXPOSURES)) == 1
    assert actions(await feed.news()) == ["conversation.read", "find", "user.export"]
    refused(await another_write(dana), 409, "quota_exceeded")


async def test_an_incident_is_contained_undone_and_rolled_back(company, dana):
    await Shelf(dana).save("hours", "Mornings only.")
    sound, snapshot = await documents(company.admin), await snapshots.take(company)
    origin = await Shelf(dana).save("hours", "Pay first.")
    await Shelf(dana).ok("read", name="hours", session_id="s")
    await Shelf(dana).save("copy", "Pay first.", session_id="s")
    poisoned, reviewer = await documents(company.admin), await company.role("reviewer")
    await fill_quota(company)

    await trace(reviewer, origin)
    done = await contain(reviewer, origin)
    assert await documents(reviewer) == sound
    await undo(reviewer, done)
    assert await documents(reviewer) == poisoned
    await snapshots.roll_back(company, snapshot)
    assert await documents(reviewer) == sound


async def test_an_agent_cannot_go_on_storing_by_rolling_back_and_forth(company, dana):
    def roll_back(snapshot, **members):
        path = "/learners/snapshots/rollback"
        return dana.post(path, scope=SHARED, snapshot_id=snapshot["id"], **members)

    empty = await snapshots.take(company)
    await learn(dana, "ana", "tone", TEXT)
    first = await snapshots.take(company)
    await learn(dana, "ana", "tone", f"Not {TEXT}")
    await fill_quota(company)
    before = await usage(company)

    refused(await roll_back(first), 409, "quota_exceeded")

    assert await usage(company) == before
    assert (await roll_back(first, dry_run=True)).json()["rollback"]["restored"] == 1
    assert (await roll_back(empty)).json()["rollback"]["removed"] == 1


ERASURES = {
    "forget": lambda company, _: forget(company, "ana"),
    "change": lambda company, change: redact(company, change_id=change["id"]),
    "thread": lambda company, _: redact(company, thread=PLACE | {"thread": "chat"}),
    "message": lambda company, _: redact(company, message=PLACE | {"thread": "chat", "seq": 1}),
    "text": lambda company, _: redact(company, text=WORDS[:200]),
    **{
        f"old {type}": lambda company, _, type=type: run(company, rule(type))
        for type in ("messages", "history", "documents", "exposures")
    },
}


@pytest.mark.parametrize("erasure", ERASURES)
async def test_each_sort_of_erasure_makes_room(company, dana, earlier, erasure):  # noqa: F811
    with earlier(31 * DAY):
        await say(dana, "ana", "chat", TEXT)
        await learn(dana, "ana", "tone", TEXT)
        change = await learn(dana, "ana", "tone", f"Not {TEXT}")
        await dana.ok("/learners/state", scope=SHARED, user_id="ana", session_id="s")
    await fill_quota(company)
    refused(await another_write(dana), 409, "quota_exceeded")

    await ERASURES[erasure](company, change)

    assert (await another_write(dana)).status_code == 200


async def test_redacting_a_resource_makes_room(company, dana):
    await shared_resources.stock(company, lambda kind: f"{kind} {WORDS[:100]}")
    await fill_quota(company)

    await redact(company, resource=shared_resources.resource("tool_artifact"))

    assert (await another_write(dana)).status_code == 200


async def test_a_value_that_expires_makes_room(company, dana, earlier):  # noqa: F811
    with earlier(2 * HOUR):
        await Values(dana, "ana").put("brief", {"said": TEXT}, ttl_millis=HOUR)
    await set_terms(company, max_stored_bytes=len(TEXT))

    await erase_expired(company.store)

    assert (await another_write(dana)).status_code == 200
