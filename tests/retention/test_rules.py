"""What each type of rule takes, and what it leaves."""

import pytest

from app.conversations.tables import MESSAGES
from app.erasure.signatures import require_signed
from app.learners.sight import NOTE_STEPS
from app.memory.tables import CHANGES
from app.store.tree.sealing import verifier_key_of
from app.values.expiring import erase_expired
from tests.audit.support import checkpoint, report
from tests.erasure.support import (
    files_holding,
    forget,
    learn,
    nonzero,
    redact,
    retained,
    say,
    stable_dump,
    summarise,
    tables_holding,
)
from tests.retention.support import DAY, texts
from tests.support import snapshots
from tests.support.api import SHARED, refused, succeeded
from tests.support.conversations import Conversation, assistant, calls, result, user
from tests.support.learners import Learning
from tests.support.notes import Shelf
from tests.support.retention import hold, release, rule, run, set_rules, stores
from tests.support.values import Values

RETENTION = "/company/retention"


async def test_with_no_rule_everything_is_kept(company, dana, earlier):
    with earlier(4000 * DAY):
        await say(dana, "ana", "chat", "Long ago.")
    before = await stable_dump(company)

    answer = await run(company)

    assert (nonzero(answer["erased"]), answer["receipt"]) == ({}, None)
    assert await stable_dump(company) == before
    assert succeeded(await company.admin.get(RETENTION))["rules"] == []


async def test_old_messages_go_with_their_summaries(running, company, dana, earlier):
    chat = Conversation(dana, "chat")
    with earlier(31 * DAY):
        await chat.append(user("zq-gone"), calls("c1", input={"q": "zq-gone"}), started_by="ana")
        await say(dana, "ben", "idle", *["zq-gone"] * 60)
        await say(dana, "ben", "idle", *["zq-gone"] * 60)
    with earlier(29 * DAY):
        await chat.append(result("c1"), assistant("stays"), started_by="ana")
    await summarise(dana, "chat", "zq-gone", 4)
    await say(dana, "cy", "fresh", "fresh")
    await summarise(dana, "fresh", "fresh summary", 1)
    kept = await checkpoint(company.admin)
    before = await stable_dump(company)

    preview = (await set_rules(company, rule("messages"), dry_run=True))["preview"]
    assert await stable_dump(company) == before
    await set_rules(company, rule("messages"))
    dry = await run(company, dry_run=True)
    done = await run(company)

    assert preview["erased"] == dry["erased"] == done["erased"]
    assert (nonzero(done["erased"]), dry["receipt"]) == ({"messages": 122}, None)
    assert await texts(company) == ["fresh", "fresh summary", "stays"]
    assert await tables_holding(running, company, "zq-gone") == set()
    assert files_holding(running.deployment, "zq-gone") == set()
    assert "stays" in repr(await chat.context())
    assert sorted(each["thread"] for each in await chat.threads()) == ["chat", "fresh"]
    assert (await report(company.admin, kept["note"]))["ok"]

    receipt = done["receipt"]
    assert (receipt["type"], nonzero(receipt["deleted"])) == ("retention", {"messages": 123})
    require_signed(verifier_key_of(company.store), receipt)
    assert (await run(company))["receipt"] is None
    assert await company.admin.pages("/company/receipts/query") == [receipt]


async def test_the_most_specific_rule_decides(company, dana, earlier):
    for project, agent in [(project, agent) for project in "pqr" for agent in "abc"]:
        scope = SHARED | {"project_id": project, "agent_id": agent}
        with earlier(50 * DAY):
            await Conversation(dana, "chat", scope).append(user(project + agent))

    await run(
        company,
        rule("messages", 10),
        rule("messages", 90, project_id="p"),
        rule("messages", 20, project_id="q"),
        rule("messages", 70, agent_id="a"),
        rule("messages", 30, agent_id="b"),
        rule("messages", 40, project_id="p", agent_id="a"),
        rule("messages", 60.5, project_id="r", agent_id="b"),
    )

    assert await texts(company) == ["pb", "pc", "qa", "ra", "rb"]


async def test_history_loses_its_content_and_the_document_stays(company, dana, earlier):
    ana = Learning(dana, SHARED, "ana")
    with earlier(40 * DAY):
        first = await ana.kept(after="zq-first", evidence="zq-evidence", reason="zq-reason")
        last = await ana.kept(after="current", request_id="once")
        await ana.decided(await ana.pending(subject="no", after="zq-no"), "rejected", reason="zq-")
        waiting = await ana.pending(subject="waiting", after="waits")
        late = await ana.pending(subject="late", after="decided lately")
    await ana.decided(late, "rejected")

    done = await run(company, rule("history"))

    assert nonzero(done["erased"]) == {"history": 3}
    assert not await stores(company, "zq-")
    assert await ana.docs() == {"currency": ("current", 2)}
    blank = await ana.read(first)
    assert (blank["redacted"], blank["past_retention"], blank["verdict"]) == (True, True, "kept")
    assert [(await ana.read(each))["after"] for each in (waiting, late)] == [
        "waits",
        "decided lately",
    ]
    refused(await ana.decide(last, "reverted"), 409, "invalid_state", naming="retention")
    refused(await ana.propose(after="current", request_id="once", keep=True), 409)
    await ana.decided(await ana.kept(after="newer"), "reverted")
    assert await ana.docs() == {"currency": ("current", 4)}


async def test_a_document_without_history_is_still_listed_redacted_and_expired(
    company, dana, earlier
):
    with earlier(40 * DAY):
        note = await Shelf(dana, user_id="ana").save("hours", "zq-note")
        await Values(dana, "ben").put("k", {"v": "zq-value"}, ttl_millis=35 * DAY)
    await run(company, rule("history"))

    listed = await company.admin.pages("/company/memory/query", table="notes", agent_id="clerk")
    assert [each["id"] for each in listed] == ["hours"]
    assert retained(await forget(company, "ana"), "project_notes")["ids"] == [note["id"]]
    assert all(row.aged for row in await company.rows(CHANGES))
    await redact(company, change_id=note["id"])
    await erase_expired(company.store)
    assert not await stores(company, "zq-")


async def test_a_host_sees_the_same_notes_afterwards(company, dana, earlier):
    capabilities = ("memory_read", "memory_write", "learner_host")
    host = await company.key("host", *capabilities, grants=[SHARED])
    here = Shelf(dana, "user", user_id="ana")
    with earlier(40 * DAY):
        await here.but(project_id="legal").save("private")
        await here.but(project_id="legal").save("shared", "From legal.")
        await here.forget("shared")
        await here.save("shared", "From billing.")
    steps = sorted(await company.rows(NOTE_STEPS))

    assert (await run(company, rule("history")))["erased"]["history"] == 4

    assert sorted(await company.rows(NOTE_STEPS)) == steps
    seen = here.but(client=host)
    assert (await seen.read("shared"))["content"] == "From billing."
    refused(await seen.post("read", name="private"), 404)


async def test_a_rollback_leaves_alone_what_it_cannot_know(company, dana, earlier):
    with earlier(50 * DAY):
        for subject in ("lost", "known"):
            await learn(dana, "ana", subject, "before")
        snapshot = await snapshots.take(company)
    with earlier(40 * DAY):
        await learn(dana, "ana", "lost", "after")
        await learn(dana, "ana", "new", "after")
    await learn(dana, "ana", "known", "after")
    await run(company, rule("history"))

    for dry_run in (True, False):
        rollback = await snapshots.roll_back(company, snapshot, dry_run=dry_run)
        assert [rollback[each] for each in ("restored", "removed", "left_alone")] == [1, 1, 1]
        assert [each["id"] for each in rollback["past_retention"]] == ["lost"]
    bodies = {key[-1]: body for key, body in (await snapshots.memory(company)).items()}
    assert bodies == {"lost": "after", "known": "before"}


async def test_idle_documents_go_with_their_history(running, company, dana, earlier):
    ana, own, shared = (
        Learning(dana, SHARED, "ana"),
        Shelf(dana, "user", user_id="ana"),
        Shelf(dana),
    )
    with earlier(40 * DAY):
        await ana.kept(subject="idle", after="zq-idle-1")
        await ana.kept(subject="idle", after="zq-idle-2")
        await ana.pending(subject="idle", after="zq-idle-3")
        await Values(dana, "ana").put("k", {"v": "zq-idle"})
        for shelf in (own, shared):
            await shelf.save("idle", "zq-idle")
            await shelf.save("deleted", "zq-idle")
            await shelf.forget("deleted")
            await shelf.save("busy", "first draft")
        await ana.kept(subject="busy", after="first draft")
        await ana.kept(subject="proposed", after="stands")
    for shelf in (own, shared):
        await shelf.save("busy", "second draft")
    await ana.kept(subject="busy", after="second draft")
    await ana.pending(subject="proposed", after="may come")

    dry = await run(company, rule("documents"), dry_run=True)
    done = await run(company)

    assert nonzero(done["erased"]) == nonzero(dry["erased"]) == {"documents": 4, "history": 4}
    assert await tables_holding(running, company, "zq-idle") == set()
    assert sorted(key[-1] for key in await snapshots.memory(company)) == ["busy"] * 3 + ["proposed"]
    assert not any(row.blank for row in await company.rows(CHANGES) if row.subject == "busy")


@pytest.mark.parametrize("names", [{}, {"project_id": "billing"}, {"user_id": "ana"}], ids=str)
async def test_it_passes_over_what_is_held_and_counts_it(company, dana, earlier, names):
    elsewhere = SHARED | {"project_id": "legal"}
    with earlier(40 * DAY):
        await say(dana, "ana", "chat", "zq-held")
        await summarise(dana, "chat", "zq-held summary", 1)
        await learn(dana, "ana", "tone", "zq-held")
        await Shelf(dana, "user", user_id="ana").save("own", "zq-held")
        await Shelf(dana, user_id="ana").save("for-ana", "zq-held")
        await Conversation(dana, "chat", elsewhere).append(user("zq-free"), started_by="ben")
        await Values(dana, "ana").put("k", {"v": "zq-held"}, ttl_millis=DAY)
    placed = await hold(company, **names)
    before = await company.rows(CHANGES)

    done = await run(company, *map(rule, ("messages", "history", "documents")))

    free = 1 if names else 0
    held = {"messages": 2 - free, "history": 4, "documents": 4, "expired_values": 1}
    assert (nonzero(done["held"]), sum(done["erased"].values())) == (held, free)
    assert await company.rows(CHANGES) == before
    assert len(await snapshots.memory(company)) == 4
    assert (await texts(company))[-2:] == ["zq-held", "zq-held summary"]
    if free:
        assert retained(done["receipt"], "legal_holds")["count"] == 9

    await release(company, placed)
    await run(company)
    assert not await stores(company, "zq-")


async def test_a_summary_stays_while_it_repeats_someone_held(company, dana, earlier):
    with earlier(40 * DAY):
        await say(dana, "ben", "chat", "ben")
        await say(dana, "ana", "chat", "ana")
        await summarise(dana, "chat", "both", 1)
    placed = await hold(company, user_id="ana")

    await run(company, rule("messages"))
    assert await texts(company) == ["ana", "both"]
    await release(company, placed)
    await run(company)
    assert await texts(company) == []


async def test_damage_keeps_one_record_and_not_the_rest(company, dana, earlier, caplog):
    await say(dana, "ana", "chat", "backdated")
    await company.alter(MESSAGES, (await company.rows(MESSAGES))[0], recorded_at=1)
    with earlier(40 * DAY):
        await say(dana, "ben", "other", "old")
        changes = [await learn(dana, "ana", subject, subject) for subject in "abc"]
    (middle,) = [row for row in await company.rows(CHANGES) if row.id == changes[1]["id"]]
    await company.alter(CHANGES, middle, proposed_by="someone else")

    await run(company, rule("messages"), rule("documents"))

    assert await texts(company) == ["backdated"]
    assert list((await snapshots.memory(company)).values()) == ["b"]
    assert "2 damaged records" in caplog.text


async def test_bad_rules_change_nothing(company, dana):
    await say(dana, "ana", "chat", "Hello.")
    first = await set_rules(company, rule("history", 0.5))

    async def send(*rules, **members):
        return await company.admin.post(RETENTION, rules=rules, **members)

    for days in (0, -1, "30", None, 1e300):
        refused(await send(rule("messages", days)), 400, naming="rules[0].days")
    refused(await send(rule("history"), rule("letters")), 400, naming="rules[1].type: must be one")
    refused(
        await send(rule("messages", 1), rule("messages", 2)), 400, naming="rules[0] and rules[1]"
    )
    refused(await send(rule("messages", project_id="Billing")), 409, "near_match")
    refused(await send(expected_revision="none"), 409, "revision_conflict")
    stale = await company.admin.post(f"{RETENTION}/run", expected_revision="none")
    refused(stale, 409, "revision_conflict")

    shown = succeeded(await company.admin.get(RETENTION))
    assert shown["rules"] == [rule("history", 0.5, project_id=None, agent_id=None)]
    assert shown["revision"] == first["revision"]
    assert not (await set_rules(company, rule("messages", project_id="unheard-of")))["known"]
