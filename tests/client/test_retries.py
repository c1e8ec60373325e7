"""A request is sent again only where that cannot do anything twice."""

import httpx
import pytest

from learning_ledger import errors, models
from tests.client.support import LESSON, NOTE, answering, every, raising, refusing
from tests.support.api import PRIVATE, SHARED
from tests.support.conversations import user
from tests.support.samples import context

LOST_ANSWER = raising(httpx.ReadError, after_sending=True)
IN_DOUBT = {
    "lost": (raising(httpx.RemoteProtocolError), errors.Unreachable),
    "database": (refusing(503, "storage_unavailable"), errors.StorageUnavailable),
    "proxy": (answering(502, text="Bad Gateway"), errors.Unreachable),
}
TURNED_AWAY = {
    "not-connected": raising(httpx.ConnectError),
    "limited": refusing(429, "login_rate_limited"),
    "busy": refusing(503, "login_busy"),
}
WRITES = {
    "note": lambda ledger: ledger.notes.save(**NOTE, content="Close on the third."),
    "note-null-id": lambda ledger: ledger.notes.save(**NOTE, content="Third.", request_id=None),
    "change": lambda ledger: ledger.learners.propose_change(scope=PRIVATE, change=LESSON),
    "change-as-model": lambda ledger: ledger.learners.propose_change(
        scope=PRIVATE, change=models.LearnerProposal(**LESSON)
    ),
    "message": lambda ledger: ledger.conversations.append(
        scope=SHARED, thread="chat", started_by="erin", messages=[user()]
    ),
    "context": lambda ledger: ledger.contexts.register(id="invoices", context=context()),
}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
async def test_a_write_whose_answer_was_lost_is_stored_once(agent, wire, write):
    wire.faults.append(LOST_ANSWER)
    answer = await write(agent)
    first, second = wire.answers
    assert answer.to_dict() == first.json() == second.json()


async def test_each_call_has_its_own_id_unless_it_is_given_one(agent):
    async def proposed(change):
        return (await agent.learners.propose_change(scope=PRIVATE, change=change)).change

    change = dict(LESSON)
    assert (await proposed(change)).id != (await proposed(change)).id
    assert change == LESSON
    assert (await proposed(LESSON | {"request_id": "mine"})).request_id == "mine"


async def test_an_id_that_names_a_record_is_never_made_up(agent):
    with pytest.raises(TypeError, match="request_id"):
        await agent.tools.read_development(scope=SHARED)
    with pytest.raises(TypeError, match="request_id"):
        await agent.tools.command_development(scope=SHARED, command={})


@pytest.mark.parametrize(("fault", "error"), IN_DOUBT.values(), ids=IN_DOUBT)
async def test_in_doubt_only_what_is_repeatable_is_sent_again(admin, wire, fault, error):
    for call in (
        admin.identity.read,
        admin.catalog.summarize,
        lambda: every(admin.review.query_changes()),
        lambda: every(admin.audit.verify()),
        lambda: admin.erasure.forget(user_id="erin", project_id=None, dry_run=True),
    ):
        wire.faults.append(fault)
        await call()
    assert len(wire.requests) == 10

    spec = {"subject_id": "erin", "capabilities": ["memory_read"], "grants": [SHARED]}
    for call in (
        admin.snapshots.take,
        lambda: admin.snapshots.roll_back(index=0),
        lambda: admin.credentials.issue(spec=spec),
        lambda: admin.credentials.rotate("id", expected_revision=1),
        lambda: admin.erasure.forget(user_id="erin", project_id=None),
    ):
        wire.faults.append(fault)
        with pytest.raises(error):
            await call()
    assert len(wire.requests) == 15


@pytest.mark.parametrize("fault", TURNED_AWAY.values(), ids=TURNED_AWAY)
async def test_what_never_began_is_always_sent_again(admin, wire, fault):
    wire.faults += [fault, fault]
    taken = await admin.snapshots.take()
    assert await every(admin.snapshots.list()) == [taken.snapshot]


@pytest.mark.parametrize(
    "fault",
    [refusing(500, "internal_error"), refusing(409, "learning_frozen"), raising(httpx.ReadTimeout)],
    ids=["fault", "freeze", "time-out"],
)
async def test_what_a_repeat_would_not_mend_is_raised_at_once(admin, wire, pauses, fault):
    wire.faults.append(fault)
    with pytest.raises(errors.LedgerError):
        await admin.identity.read()
    assert pauses == []


@pytest.mark.parametrize(("options", "count"), [({}, 4), ({"retries": 0}, 0), ({"retries": 7}, 7)])
async def test_pauses_grow_up_to_a_bound_and_then_the_error_is_raised(
    connect, wire, pauses, options, count
):
    wire.faults += [refusing(503, "retrieval_busy")] * 20
    with pytest.raises(errors.RetrievalBusy):
        await connect("llk1_x", **options).catalog.summarize()
    for pause, longest in zip(pauses, [0.5, 1, 2, 4, 8, 8, 8][:count], strict=True):
        assert longest / 2 <= pause <= longest


@pytest.mark.parametrize(("asked", "waited"), [("25", [25, 25]), ("60", [60]), ("9" * 400, [])])
async def test_retry_after_is_obeyed_for_a_minute_in_all(admin, wire, pauses, asked, waited):
    wire.faults += [refusing(429, "login_rate_limited", retry_after=asked)] * 5
    with pytest.raises(errors.LoginRateLimited):
        await admin.identity.read()
    assert pauses == waited


async def test_an_outage_after_a_lost_answer_says_that_the_write_is_in_doubt(agent, wire):
    wire.faults += [LOST_ANSWER, *[raising(httpx.ConnectError)] * 4]
    with pytest.raises(errors.Unreachable, match="may or may not") as caught:
        await WRITES["note"](agent)
    assert not isinstance(caught.value, errors.NotConnected)
