import json

import pytest

from app.conversations.tables import MESSAGES
from app.memory.tables import CHANGES
from app.store import Chain
from app.store.erasure import text as text_redaction
from tests.erasure import shared_resources
from tests.erasure.support import (
    REDACT,
    find,
    learn,
    nonzero,
    own_tables_holding,
    read_every_resource,
    redact,
    retained,
    say,
    stable_dump,
    summarise,
)
from tests.support import experiences, samples, snapshots
from tests.support.api import SHARED, refused
from tests.support.conversations import Conversation, summary, user
from tests.support.learners import Learning
from tests.support.notes import Shelf
from tests.support.procedures import Lab
from tests.support.values import HOUR, Values

THREAD = {"project_id": "billing", "agent_id": "clerk", "thread": "chat"}


async def texts(host, thread="chat"):
    return [message["text"] for message in await Conversation(host, thread).messages()]


async def test_the_rest_of_each_record_stays(company, dana):
    await say(dana, "ana", "chat", "It is Hunter2, or hunter2.", "Hello.")
    body = {"hunter2": 1, "HUNTER2": 2.5, "[redacted]": 3, "list": [None, True, "a hunter2"]}
    await learn(dana, "ana", "keys", body)

    receipt = await redact(company, text="hunter2")

    assert nonzero(receipt["deleted"]) == {"messages": 1, "lessons": 1, "changes": 1}
    assert await texts(dana) == ["It is [redacted], or [redacted].", "Hello."]
    masked = {"[redacted]": 3, "[redacted] (2)": 2.5, "[redacted] (3)": 1}
    assert await Learning(dana, SHARED, "ana").docs() == {
        "keys": (masked | {"list": [None, True, "a [redacted]"]}, 1)
    }


async def test_a_value_keeps_its_name_and_its_times(company, dana):
    values = Values(dana, "ana")
    await values.put("k-3600", {"pin": 3600, "near": 360}, ttl_millis=HOUR)

    receipt = await redact(company, text="3600")

    item = await values.item("k-3600")
    assert (item["value"], item["ttl_millis"]) == ({"pin": "[redacted]", "near": 360}, HOUR)
    left = retained(receipt, "identifiers")
    assert (left["count"], left["ids"]) == (2, ["changes", "values"])


async def test_verdicts_and_rollbacks_work_as_before_and_bring_nothing_back(company, dana):
    learning = Learning(dana, SHARED, "ana")
    await learn(dana, "ana", "login", "First hunter2")
    snapshot = await snapshots.take(company)
    second = await learn(dana, "ana", "login", "Second hunter2")
    shelf = Shelf(dana)
    await shelf.save("wifi", "It is hunter2 today.")
    asking = shelf.but(client=await company.key("asker", "memory_write"))
    pending = await asking.patch("wifi", "hunter2 today", "hunter2 now")

    await redact(company, text="hunter2")

    await learning.decided(second, "reverted")
    assert (await learning.docs())["login"][0] == "First [redacted]"
    await shelf.decide(pending, "kept")
    assert (await shelf.read("wifi"))["content"] == "It is [redacted] now."
    await learn(dana, "ana", "login", "Third")
    await snapshots.roll_back(company, snapshot)
    assert (await learning.docs())["login"][0] == "First [redacted]"
    assert await own_tables_holding(company, "hunter2") == set()


async def test_a_pending_patch_cannot_complete_the_text_again(company, dana):
    shelf = Shelf(dana)
    await shelf.save("wifi", "It is hunt?.")
    asking = shelf.but(client=await company.key("asker", "memory_write"))
    pending = await asking.patch("wifi", "?", "er2")

    await redact(company, text="hunter2")
    await shelf.decide(pending, "kept")

    assert (await shelf.read("wifi"))["content"] == "It is [redacted]."


async def test_a_retry_does_not_bring_it_back(company):
    lab = await Lab.open(company)
    key, artifact = lab.judge, samples.artifact(source="hunter2")
    lesson = {"request_id": "r", "kind": "lesson", "subject": "s", "after": "hunter2"}
    value = {"namespace": ["n"], "key": "k", "value": {"a": "hunter2"}}
    writes = [
        lambda: key.post("/learners/changes", scope=SHARED, user_id="ana", change=lesson),
        lambda: Shelf(key).post("save", name="n", content="hunter2", request_id="r"),
        lambda: Values(key, "ana").post("/write", writes=[value], request_id="r"),
        lambda: Conversation(key, "chat").try_append(
            user("hunter2"), started_by="ana", request_id="r"
        ),
        lambda: lab.try_propose(instructions="hunter2"),
        lambda: lab.try_submit(detail="hunter2"),
        lambda: key.post("/tools/artifacts", scope=SHARED, artifact=artifact),
    ]
    assert [(await write()).status_code for write in writes] == [200] * len(writes)
    digests = {row.request_digest for row in await company.rows(CHANGES)}

    await redact(company, text="hunter2")

    for write in writes:
        refused(await write(), 409, "idempotency_conflict")
    assert await own_tables_holding(company, "hunter2") == set()
    assert digests.isdisjoint(row.request_digest for row in await company.rows(CHANGES))


async def test_a_summary_that_was_begun_before_is_refused(company, dana):
    await say(dana, "ana", "chat", "hunter2")
    await redact(company, text="hunter2")

    late = await Conversation(dana, "chat").try_append(summary(1, "She said hunter2"))

    refused(late, 409, "invalid_state")


async def test_filters_spare_others_but_not_what_must_agree(company, dana):
    await say(dana, "ana", "chat", "hunter2")
    await say(dana, "ben", "chat", "hunter2")
    await summarise(dana, "chat", "Both said hunter2", 2)
    shelf = Shelf(dana)
    await shelf.save("wifi", "hunter2")
    elsewhere = shelf.but(agent_id="scribe")
    last = await elsewhere.patch("wifi", "hunter2", "hunter2!")

    await redact(company, text="hunter2", user_id="ana")
    assert await texts(dana) == ["[redacted]", "hunter2", "Both said [redacted]"]

    dry_run = await redact(company, text="hunter2", agent_id="scribe", dry_run=True)
    assert nonzero(dry_run["deleted"]) == {"notes": 1, "changes": 2}
    await redact(company, text="hunter2", agent_id="scribe")
    await elsewhere.decide(last, "reverted")
    assert [item["user_id"] for item in await find(company, "hunter2")] == ["ben"]


@pytest.mark.parametrize("kind", ["procedure", "strategy"])
async def test_a_procedure_whose_instructions_changed_is_stopped(company, kind):
    lab = await Lab.open(company)
    make = getattr(lab, kind)
    await make("active", "Active", instructions='Log in as "root".')
    await make("candidate", instructions='Ask "root".')
    await lab.procedure("citing", "Active", source_refs=['"root"'])

    receipt = await redact(company, text='"root"')

    assert retained(receipt, "suspended_procedures")["ids"] == ["active", "candidate"]
    resources = await read_every_resource(company)
    assert [resources[kind, id]["status"] for id in ("active", "candidate")] == [
        "suspended",
        "rejected",
    ]
    assert await lab.selected() == "citing"
    assert "root" not in json.dumps(list(resources.values()))


async def test_a_tool_whose_code_changed_is_withdrawn(company, dana):
    for id, members in [("code", {"source": "hunter2"}), ("citing", {"source_refs": ["hunter2"]})]:
        await dana.ok("/tools/artifacts", scope=SHARED, artifact=samples.artifact(id=id, **members))

    receipt = await redact(company, text="hunter2")

    assert retained(receipt, "withdrawn_tools")["ids"] == ["code"]
    assert retained(receipt, "digests")["ids"] == ["citing", "code"]
    read = "/tools/artifacts/read"
    refused(await dana.post(read, scope=SHARED, artifact_id="code"), 404, naming="withdrawn")
    await dana.ok(read, scope=SHARED, artifact_id="citing")
    query = {"kind": "tool_artifact", "status": "withdrawn"}
    (listed,) = (await company.admin.ok("/company/learning/search", query=query))["page"]["items"]
    assert listed["resource"]["id"] == "code"
    repair = samples.artifact(id="again", parent_artifact_id="code", repair_evidence_ref="x")
    await dana.ok("/tools/artifacts", scope=SHARED, artifact=repair)


async def test_work_goes_on_under_a_rewritten_context(company):
    lab = await shared_resources.stock(company)

    await redact(company, text="said-by-context")
    await redact(company, text="said-by-experience")

    assert await lab.selected() == "drawn"
    event = await lab.event("later")
    assert (await lab.try_strategy(event, id="later")).status_code == 200
    assert ("strategy", "later") in await read_every_resource(company)


async def test_a_title_that_cut_the_text_short_is_computed_again(company, dana):
    context = samples.context(task=f"{'a' * 150} zqsecret-0123456789")
    await dana.ok("/learning/contexts", id="invoices", context=context)
    await experiences.reported(dana)

    await redact(company, text="zqsecret-0123456789")

    titles = {each["title"] for each in (await read_every_resource(company)).values()}
    assert titles == {f"{'a' * 150} [redacted"}
    assert await own_tables_holding(company, "zqsecret") == set()


async def test_a_receipt_does_not_repeat_the_text_from_an_id(company, dana):
    artifact = samples.artifact(id="tool-hunter2", source="hunter2")
    await dana.ok("/tools/artifacts", scope=SHARED, artifact=artifact)

    receipt = await redact(company, text="hunter2")

    assert retained(receipt, "withdrawn_tools")["ids"] == ["tool-[redacted]"]
    assert "hunter2" not in json.dumps(receipt)


async def test_a_plan_holds_the_call_to_what_was_shown(company, dana):
    await say(dana, "ana", "chat", "hunter2 and swordfish")
    plan = (await company.admin.ok(REDACT, text="hunter2", dry_run=True))["plan"]

    for other in ({"text": "swordfish"}, {"text": "hunter2", "user_id": "ana"}):
        refused(await company.admin.post(REDACT, plan=plan, **other), 409, "revision_conflict")
    receipt = await redact(company, text="hunter2", plan=plan)
    assert await redact(company, text="hunter2", plan=plan) == receipt
    await say(dana, "ana", "chat", "hunter2")
    refused(await company.admin.post(REDACT, text="hunter2", plan=plan), 409, "revision_conflict")
    assert await texts(dana) == ["[redacted] and swordfish", "hunter2"]


async def test_nothing_that_is_kept_depends_on_what_the_text_was(company, dana):
    await say(dana, "ana", "chat", "It is hunter2.")
    chain, plans = Chain("u", "billing", "clerk", "ana"), []
    for said in ("swordfi", "hunter2"):
        async with company.store.write_alone(None) as write:
            (old,) = await write.rows(MESSAGES, MESSAGES.all_rows)
            new = old._replace(text=f"It is {said}.".encode())
            await write.append(chain, "edited", MESSAGES.replace(old, new))
        answer = await company.admin.ok(REDACT, text=said, dry_run=True)
        plans.append((answer["plan"], answer["receipt"]["target"]))

    assert plans[0] == plans[1]


@pytest.mark.parametrize(
    ("members", "naming"),
    [
        ({}, "exactly one"),
        ({"text": "hunter2", "thread": THREAD}, "exactly one"),
        ({"note": "hunter2"}, "note: is not a known field"),
        ({"thread": THREAD, "user_id": "ana"}, "limit a text"),
        ({"text": "[Redacted]"}, "what a redaction leaves"),
        ({"message": THREAD | {"seq": 0}}, "message.seq"),
        ({"resource": {"kind": "note", "id": "x"}}, "resource.kind"),
    ],
)
async def test_an_unclear_target_erases_nothing(company, dana, members, naming):
    await say(dana, "ana", "chat", "hunter2")
    before = await stable_dump(company)

    refused(await company.admin.post(REDACT, **members), 400, naming=naming)
    assert await stable_dump(company) == before


async def test_a_damaged_row_is_reported_and_stops_no_other(company, dana):
    await say(dana, "ana", "chat", "hunter2", "hunter2")
    await company.alter(MESSAGES, (await company.rows(MESSAGES))[0], text=b"hunter2!")

    receipt = await redact(company, text="hunter2")

    assert retained(receipt, "damaged_rows")["ids"] == ["messages"]
    assert {row.text for row in await company.rows(MESSAGES)} == {b"hunter2!", b"[redacted]"}
    assert not (await company.verify()).ok


async def test_a_row_that_would_outgrow_an_image_is_blanked(company, dana, monkeypatch):
    monkeypatch.setattr(text_redaction, "_LARGEST_ROW_BYTES", 1000)
    await say(dana, "ana", "chat", "abc" * 200, "abc" * 2)

    await redact(company, text="abc")

    assert await texts(dana) == ["[redacted]", "[redacted]" * 2]
