"""The rule itself, within a write. Its route and the bytes on disk are tested with erasure."""

import pytest

from app.core.errors import RecordNotFound
from app.erasure.redaction import redact_within
from app.erasure.schemas import ErasureRedactRequest
from app.memory.record_types import CHANGE
from app.memory.tables import CHANGES
from app.store.erasure.redact import redact
from app.store.ledger.reads import candidate_rows
from tests.support.api import refused

SECRET = "hunter2"
TELLING = {"after": SECRET, "evidence": SECRET, "reason": SECRET}
EMPTIED = dict.fromkeys(("before", "after", "evidence", "reason")) | {"redacted": True}


async def redact_change(write, change_id):
    return await redact_within(write, ErasureRedactRequest(contract_version=1, change_id=change_id))


async def redact_changes(write, change_ids):
    return await redact(write, "change", CHANGE, change_ids)


async def redacted(company, rule, argument):
    async with company.store.write_alone(company.admin.credential["id"]) as write:
        return await rule(write, argument)


async def test_a_document_goes_with_the_content_of_every_change_to_it(company, ana, ben):
    first = await ana.decided(await ana.pending(**TELLING), "kept", reason=SECRET)
    second = await ana.kept(after="harmless, but its `before` is not")
    waiting = await ana.pending(**TELLING)
    spared = [(ana, await ana.kept(subject="other")), (ana, await ana.kept(kind="skill"))]
    spared.append((ben, await ben.kept()))

    result = await redacted(company, redact_change, second["id"])

    assert result.deleted == {"changes": 3, "lessons": 1}
    assert result.ids == [first["id"], second["id"], waiting["id"]]
    assert SECRET not in repr(await company.dump())
    history = [first["history"][0] | {"reason": None}]
    assert await ana.read(first) == first | EMPTIED | {"history": history}
    assert list(await ana.docs()) == ["other"]
    for learner, change in spared:
        assert await learner.read(change) == change
    assert {row.id for row in await company.rows(CHANGES) if not row.request_digest} == {
        *result.ids
    }


async def test_a_pending_change_is_rejected_and_none_takes_another_verdict(company, ana):
    kept, waiting = await ana.kept(request_id="r", **TELLING), await ana.pending()

    await redacted(company, redact_change, kept["id"])

    assert (await ana.read(waiting))["verdict"] == "rejected"
    async with company.store.read() as reader:
        assert (await candidate_rows(reader, waiting["id"]))[-1].verdict == "rejected"
    for change in (kept, waiting):
        for verdict in ("kept", "rejected", "reverted"):
            refused(await ana.decide(change, verdict), 409, "invalid_state", naming="redacted")
    retry = await ana.propose(request_id="r", keep=True, **TELLING)
    refused(retry, 409, "idempotency_conflict", naming="redacted")


async def test_the_name_can_be_used_again_and_a_repeat_spares_it(company, ana):
    first = await ana.kept(**TELLING)
    await redacted(company, redact_change, first["id"])
    await ana.kept(after="new")

    again = await redacted(company, redact_change, first["id"])

    assert (again.deleted, again.ids) == ({}, [])
    assert await ana.docs() == {"currency": ("new", 1)}


async def test_an_external_change_goes_alone(company, agent):
    first, second = [await agent.pending(kind="external") for _ in range(2)]

    assert (await redacted(company, redact_change, first["id"])).deleted == {"changes": 1}

    assert await agent.pages("/changes/pending", created_before_millis=2**62) == [second]


async def test_given_ids_take_a_document_only_if_one_of_them_wrote_it_last(company, ana):
    overwritten, _ = await ana.kept(subject="a"), await ana.kept(subject="a", after="later")
    current = await ana.kept(subject="b")

    result = await redacted(company, redact_changes, [overwritten["id"], "unknown", current["id"]])

    assert result.deleted == {"changes": 2, "lessons": 1}
    assert await ana.docs() == {"a": ("later", 2)}


async def test_a_history_longer_than_a_batch_goes_whole(company, ana, monkeypatch):
    monkeypatch.setattr(CHANGES, "batch", 2)
    changes = [await ana.pending(after=[SECRET, n], keep=n % 2 == 0) for n in range(5)]

    result = await redacted(company, redact_change, changes[0]["id"])

    assert result.deleted == {"changes": 5, "lessons": 1}
    assert SECRET not in repr(await company.dump())


async def test_an_unknown_change_is_not_found(company):
    with pytest.raises(RecordNotFound):
        await redacted(company, redact_change, "unknown")
