import asyncio
from itertools import product

import pytest

from app.memory.sessions import SESSIONS
from app.memory.tables import CHANGES
from app.store.ledger.rows import LEDGER
from tests.support.api import refused

VERDICTS = ("pending", "kept", "rejected", "reverted")
WAY_TO = {
    "pending": [],
    "kept": ["kept"],
    "rejected": ["rejected"],
    "reverted": ["kept", "reverted"],
}


async def test_a_proposal_is_recorded_whole_and_applies_nothing(own, dana):
    change = await own.pending(
        request_id="r1", session_id="s", after={"n": 1}, evidence=["turn 3"], reason="Said twice."
    )

    assert change == {
        "id": change["id"],
        "request_id": "r1",
        "project_id": "billing",
        "agent_id": "clerk",
        "user_id": "dana",
        "turn_user_id": None,
        "session_id": "s",
        "kind": "lesson",
        "shelf": None,
        "subject": "currency",
        "before": None,
        "after": {"n": 1},
        "evidence": ["turn 3"],
        "reason": "Said twice.",
        "base_version": 0,
        "verdict": "pending",
        "proposed_by": dana.credential["id"],
        "created_at_millis": change["created_at_millis"],
        "history": [],
        "redacted": False,
    }
    assert await own.read(change) == change
    assert await own.docs() == {}


async def test_every_application_adds_one_to_the_version_and_a_new_document_starts_again(ana):
    await ana.kept(after="one")
    second = await ana.kept(after="two")
    assert (second["before"], second["base_version"]) == ("one", 1)
    assert await ana.docs() == {"currency": ("two", 2)}

    await ana.decided(second, "reverted")
    assert await ana.docs() == {"currency": ("one", 3)}
    await ana.kept(after="one")
    assert await ana.docs() == {"currency": ("one", 4)}

    deletion = await ana.kept(after=None)
    assert await ana.docs() == {}
    await ana.decided(deletion, "reverted")
    assert await ana.docs() == {"currency": ("one", 1)}


async def test_reverting_a_creation_deletes_and_deleting_nothing_does_nothing(ana):
    await ana.decided(await ana.kept(), "reverted")
    await ana.decided(await ana.kept(after=None), "reverted")

    assert await ana.docs() == {}


@pytest.mark.parametrize("body", [False, 0, "", [], {}])
async def test_an_empty_body_is_still_a_document(ana, body):
    await ana.kept(after=body)
    await ana.decided(await ana.kept(after="full"), "reverted")

    assert await ana.docs() == {"currency": (body, 3)}


async def test_each_kind_has_documents_of_its_own(ana):
    for kind in ("trait", "lesson", "skill", "outcome", "external"):
        await ana.kept(kind=kind, subject="traits", after=kind)

    state = await ana.state()
    assert (state["mode"], state["traits"]["body"]) == ("on", "trait")
    for kind in ("lesson", "skill", "outcome"):
        assert [doc["body"] for doc in state[f"{kind}s"]["items"]] == [kind]


async def test_only_three_steps_lead_from_one_verdict_to_another(ana):
    steps = {("pending", "kept"), ("pending", "rejected"), ("kept", "reverted")}
    for current, wanted in product(VERDICTS, VERDICTS):
        change = await ana.pending(subject=f"{current} {wanted}")
        for verdict in WAY_TO[current]:
            change = await ana.decided(change, verdict)

        if (current, wanted) in steps:
            assert (await ana.decided(change, wanted))["verdict"] == wanted
            continue
        if current == wanted:
            assert await ana.decided(change, wanted, reason="Again.") == change
        else:
            refused(await ana.decide(change, wanted), 409, "invalid_state", naming=current)
        assert await ana.read(change) == change


async def test_history_lists_each_verdict_with_its_author(company, ana):
    change = await ana.decided(await ana.pending(), "kept", reason="Right.")
    answer = await company.admin.ok(
        "/company/changes/decide", change_id=change["id"], verdict="reverted"
    )

    assert [
        (each["verdict"], each["reason"], each["credential_id"])
        for each in answer["change"]["history"]
    ] == [
        ("kept", "Right.", ana.client.credential["id"]),
        ("reverted", None, company.admin.credential["id"]),
    ]


async def test_the_ledger_holds_a_candidate_and_its_verdicts_but_no_content(company, ana):
    change = await ana.kept(subject="marker-1", after="marker-2", reason="marker-3")
    await ana.decided(change, "reverted", reason="marker-4")

    rows = sorted(row for row in await company.rows(LEDGER) if row.candidate_id == change["id"])
    assert [(row.chain_key, row.seq, row.row_type, row.verdict) for row in rows] == [
        ("u|billing|clerk|ana", 1, "candidate", None),
        ("u|billing|clerk|ana", 2, "verdict", "kept"),
        ("u|billing|clerk|ana", 3, "verdict", "reverted"),
    ]
    assert rows[0].id == change["id"]
    assert not any(b"marker" in row.body for row in rows)


async def test_a_change_against_a_document_that_moved_on_stays_pending(company, ana):
    stale = await ana.pending(after="stale")
    await ana.kept(after="fresh")
    before = await company.dump()

    refused(await ana.decide(stale, "kept"), 409, "revision_conflict")

    assert await company.dump() == before
    assert (await ana.decided(stale, "rejected"))["verdict"] == "rejected"


async def test_a_revert_waits_for_the_later_changes_to_be_reverted(ana):
    first, second = await ana.kept(after=1), await ana.kept(after=True)

    refused(await ana.decide(first, "reverted"), 409, "revision_conflict")
    assert (await ana.read(first))["verdict"] == "kept"

    await ana.decided(second, "reverted")
    await ana.decided(first, "reverted")
    assert await ana.docs() == {}


async def test_keeping_goes_by_the_body_and_not_the_version(ana):
    await ana.kept(after={"a": 1, "b": 2})
    waiting = await ana.pending(after="next")
    await ana.kept(after={"b": 2, "a": 1})

    assert (await ana.decided(waiting, "kept"))["base_version"] == 1
    assert await ana.docs() == {"currency": ("next", 3)}


async def test_of_rival_changes_kept_at_once_one_wins(ana):
    rivals = [await ana.pending(after=number) for number in range(6)]

    answers = await asyncio.gather(*(ana.decide(change, "kept") for change in rivals))

    statuses = [answer.status_code for answer in answers]
    assert sorted(statuses) == [200, *[409] * 5]
    assert await ana.docs() == {"currency": (statuses.index(200), 1)}


async def test_a_stale_expected_version_stores_nothing_and_joins_no_session(company, ana):
    await ana.kept(expected_version=0)
    before = await company.dump()

    for version in (0, 2, 2**64 - 1):
        answer = await ana.propose(expected_version=version, session_id="s")
        refused(answer, 409, "revision_conflict", naming="version 1")

    assert await company.dump() == before
    await ana.pending(expected_version=1, session_id="s")
    assert len(await company.rows(SESSIONS)) == 1


async def test_an_equal_change_replays_as_it_now_stands(company, ana):
    first = await ana.kept(request_id="r", after={"a": 1, "b": 2}, expected_version=0)
    reverted = await ana.decided(first, "reverted")
    before = await company.dump()

    again = await ana.kept(request_id="r", after={"b": 2, "a": 1}, expected_version=0, reason=None)

    assert again == reverted
    assert await company.dump() == before


async def test_another_change_under_a_used_request_id_is_refused(ana, ben):
    await ana.pending(request_id="r", after=1)

    for other in (
        {"after": True},
        {"after": 1.0},
        {"kind": "skill"},
        {"subject": "other"},
        {"evidence": []},
        {"reason": "Why."},
        {"expected_version": 0},
        {"session_id": "s"},
    ):
        answer = await ana.propose(**{"request_id": "r", "after": 1} | other)
        refused(answer, 409, "idempotency_conflict", naming="request_id")
    assert (await ben.pending(request_id="r", after=2))["after"] == 2


async def test_equal_proposals_sent_at_once_make_one_change(company, ana):
    changes = await asyncio.gather(*(ana.kept(request_id="r", session_id="s") for _ in range(6)))

    assert all(change == changes[0] for change in changes)
    assert len(await company.rows(CHANGES)) == 1


async def test_the_agent_itself_proposes_only_external_changes(company, agent):
    refused(await agent.propose(), 409, "invalid_state", naming="external")

    change = await agent.kept(kind="external", session_id="s")

    assert (change["user_id"], change["turn_user_id"], change["session_id"]) == (None, None, "s")
    assert [row.chain_key for row in await company.rows(CHANGES)] == ["a|billing|clerk"]
    assert await company.rows(SESSIONS) == []
    assert (await agent.decided(change, "reverted"))["verdict"] == "reverted"


async def test_a_malformed_change_is_refused_by_name(ana):
    for members, field in [
        ({"kind": "trait", "subject": "tone"}, "change.subject: must be `traits`"),
        ({"kind": "note"}, "change.kind"),
        ({"subject": " "}, "change.subject"),
        ({"expected_version": -1}, "change.expected_version"),
        ({"reason": "é" * 1025}, "change.reason"),
        ({"before": 1}, "change.before"),
    ]:
        refused(await ana.propose(**members), 400, "invalid_request", naming=field)


async def test_a_damaged_change_is_not_served_or_applied(company, ana):
    change = await ana.pending(after="sound")
    (row,) = await company.rows(CHANGES)
    await company.alter(CHANGES, row, body=row.body.replace(b"sound", b"false"))

    refused(await ana.decide(change, "kept"), 500, "storage_inconsistency")
    refused(await ana.post("/changes/query"), 500, "storage_inconsistency")
    assert await ana.docs() == {}


async def test_an_older_version_of_a_change_put_back_is_not_served(company, ana):
    change = await ana.pending()
    (pending,) = await company.rows(CHANGES)
    await ana.decided(change, "rejected")
    (rejected,) = await company.rows(CHANGES)
    await company.tamper(*CHANGES.steps([CHANGES.replace(rejected, pending)]))

    response = await ana.post("/changes/read", change_id=change["id"])

    refused(response, 500, "storage_inconsistency", naming="verify")
