"""Failures are exceptions that a program can tell apart, and that give no secret away."""

import pickle
import socket
import traceback

import pytest

from learning_ledger import errors
from tests.client.support import LESSON, NOTE, answering, every, refusing
from tests.support.api import SHARED


@pytest.fixture
def nowhere():
    """A port of ours on which nothing listens."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}"


async def raised(call):
    with pytest.raises(errors.LedgerError) as caught:
        await call
    return caught.value


async def test_a_freeze_a_forget_an_absence_and_an_outage_are_distinct(
    admin, agent, connect, dana, nowhere
):
    await admin.erasure.forget(user_id="erin", project_id=None)
    forgotten = await raised(
        agent.learners.propose_change(scope=SHARED, user_id="erin", change=LESSON)
    )
    absent = await raised(agent.notes.read(**NOTE))
    await admin.freezes.set(target={"type": "company"}, mode="frozen")
    frozen = await raised(agent.notes.save(**NOTE, content="Close on the third."))
    outage = await raised(connect(dana.secret, nowhere, direct=True).notes.read(**NOTE))

    found = [forgotten, absent, frozen, outage]
    expected = [errors.UserForgotten, errors.NotFound, errors.LearningFrozen, errors.Unreachable]
    for error, kind in zip(found, expected, strict=True):
        assert [each for each in expected if isinstance(error, each)] == [kind]
    assert type(absent) is errors.RecordNotFound
    assert type(outage) is errors.NotConnected
    assert nowhere in outage.message


async def test_an_error_holds_what_the_service_said_and_can_cross_processes(admin, agent, wire):
    await agent.learners.propose_change(scope=SHARED, user_id="erin", change=LESSON)
    error = await raised(admin.erasure.forget(user_id="Erin", project_id=None))
    said = wire.answers[-1]
    for each in (error, pickle.loads(pickle.dumps(error))):
        assert (type(each), each.status, each.code) == (errors.NearMatch, 409, "near_match")
        assert str(each) == each.message == said.json()["error"]["message"]
        assert each.details == {"near_matches": [{"field": "user_id", "name": "erin"}]}
        assert each.request_id == said.headers["X-Request-Id"]


@pytest.mark.parametrize(
    ("status", "family"),
    [
        (403, errors.NotAllowed),
        (409, errors.Conflict),
        (429, errors.TryAgain),
        (451, errors.Refused),
    ],
)
async def test_an_unknown_code_gets_the_class_of_its_status(connect, wire, status, family):
    wire.faults.append(refusing(status, "of_a_later_release"))
    error = await raised(connect("llk1_x", retries=0).identity.read())
    assert (type(error), error.code) == (family, "of_a_later_release")


@pytest.mark.parametrize(
    "stranger",
    [
        answering(200, html="<h1>Welcome</h1>"),
        answering(200, json={"page": {"items": [], "next_cursor": None}}),
        answering(200, json=[]),
        answering(404, json={"detail": "Not Found"}),
        answering(307, headers={"Location": "/elsewhere"}),
        answering(502, text="Bad Gateway"),
    ],
    ids=["page", "json", "list", "404", "redirect", "proxy"],
)
async def test_a_strangers_answer_is_never_taken_for_an_empty_one(connect, wire, stranger):
    ledger = connect("llk1_x", retries=0, http={"follow_redirects": True})
    for call in (ledger.freezes.list, ledger.audit.verify):
        wire.faults.append(stranger)
        with pytest.raises(errors.UnexpectedAnswer, match="is not Learning Ledger"):
            await every(call())
    assert len(wire.requests) == 2


async def test_an_answer_that_lacks_a_member_names_it_and_not_its_content(admin, wire):
    wire.faults.append(answering(200, json={"contract_version": 1, "secret": "llk1_new"}))
    error = await raised(admin.credentials.rotate("id", expected_revision=1))
    assert "credential: Field required" in error.message
    assert "llk1_new" not in "".join(traceback.format_exception(error))


async def test_no_repr_or_error_holds_a_token(admin, connect, company, nowhere):
    token = company.admin.secret
    shown = []
    for ledger in (connect(token + "x"), connect(token, nowhere, direct=True)):
        error = await raised(ledger.identity.read())
        report = traceback.TracebackException.from_exception(error, capture_locals=True)
        shown += [repr(error), repr(vars(error))]
        shown += [line for line in report.format() if "learning_ledger" in line.split("\n")[0]]

    spec = {"subject_id": "erin", "capabilities": ["memory_read"], "grants": [SHARED]}
    issued = await admin.credentials.issue(spec=spec)
    assert issued.secret.startswith("llk1_")
    assert "llk1_" not in "".join([*shown, repr(issued), str(issued)])
