"""With a marker in every content field that is declared, no answer to an auditor holds it."""

from app.conversations.tables import MESSAGES
from app.web.permissions import COMPANY_AUDIT
from app.wiring import ROUTES
from tests.audit.support import all_rows, checkpoint, consistency, inclusion, verify_lines
from tests.erasure import shared_resources
from tests.erasure.support import export, find, forget, holds, learn, redact, say
from tests.erasure.test_every_field import SECRET, WORD, plant, running  # noqa: F401
from tests.retention.support import DAY
from tests.support import snapshots
from tests.support.activity import actions, every_event
from tests.support.api import SHARED, succeeded
from tests.support.incidents import contain, trace, undo
from tests.support.retention import hold, release, rule, run
from tests.values.conftest import earlier  # noqa: F401


async def oversee(company, earlier):  # noqa: F811
    """Does what leaves events, receipts and entries in the tombstone file, all with the marker."""
    admin, host = company.admin, await company.key("host")
    with earlier(31 * DAY):
        await say(host, "old", "aged", SECRET)
    snapshot = await snapshots.take(company, label=SECRET)
    changes = [await learn(host, name, "tone", SECRET, reason=SECRET) for name in ("bo", "cy")]
    for thread in ("redacted", "forgotten"):
        await say(host, "cy", thread, f"{SECRET} and more")
    place = {"project_id": SHARED["project_id"], "agent_id": SHARED["agent_id"]}

    await find(company, SECRET)
    await admin.ok("/company/recall", **place, user_id="bo", query=SECRET)
    await export(company, "cy")
    await trace(admin, changes[0])
    await undo(admin, await contain(admin, changes[0]))
    await snapshots.roll_back(company, snapshot, user_id="bo")
    await release(company, await hold(company, SECRET, user_id="bo"))
    await run(company, rule("messages"))
    await redact(company, text=f"{SECRET} and", user_id="cy")
    await redact(company, change_id=changes[1]["id"])
    await redact(company, thread=place | {"thread": "redacted"})
    await redact(company, resource=shared_resources.resource("tool_artifact"))
    await forget(company, "cy")


async def test_no_answer_to_an_auditor_holds_content(company, earlier):  # noqa: F811
    await plant(company)
    await oversee(company, earlier)
    auditor = await company.role("auditor")
    rows, latest = await all_rows(auditor), await checkpoint(auditor)
    sound = await verify_lines(auditor)
    answers = {
        "ledger_chains": await auditor.pages("/company/ledger/chains"),
        "ledger_rows": rows,
        "ledger_checkpoint": latest,
        "ledger_inclusion": await inclusion(auditor, rows[0]["id"], latest["size"]),
        "ledger_consistency": await consistency(auditor, 1, latest["size"]),
        "activity_query": await every_event(auditor),
        "erasure_receipts": await auditor.pages("/company/receipts/query"),
        "tombstones_read": succeeded(await auditor.get("/company/tombstones")),
        "usage_read": succeeded(await auditor.get("/company/usage")),
    }
    message = next(row for row in await company.rows(MESSAGES) if holds([row.text], WORD))
    await company.alter(MESSAGES, message, text=SECRET.encode() * 2)
    damaged = await verify_lines(auditor)
    answers["ledger_verify"] = [sound, damaged]

    assert [name for name, answer in answers.items() if holds([answer], WORD)] == []
    assert answers.keys() == {
        route.name for route in ROUTES if route.declared.permission == COMPANY_AUDIT
    }
    assert {"find", "trace", "contain", "hold.place"} <= {*actions(answers["activity_query"])}
    assert {each["type"] for each in answers["erasure_receipts"]} == {
        "forget",
        "redaction",
        "retention",
    }
    assert damaged[-1]["report"]["problems"]
