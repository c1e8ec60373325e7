"""`receipt list` and `receipt verify`."""

import asyncio
import json

import pytest

from app.retention.running import Run
from tests.audit.support import checkpoint
from tests.cli.support import lines, output, rows
from tests.erasure.support import say
from tests.support.processes import failed, printed
from tests.support.retention import rule, set_rules


@pytest.fixture
async def answer(run, dana):
    await say(dana, "erin", "чат", "Hello")
    return printed(await run("forget", "erin", "--yes"))


@pytest.fixture
async def verify(run, company, tmp_path):
    own_key = (await checkpoint(company.admin))["verifier_key"]

    async def verify(saved, key=own_key):
        path = tmp_path / "receipt.json"
        path.write_bytes(saved if isinstance(saved, bytes) else json.dumps(saved).encode())
        nothing_else = {"LEDGER_URL": "", "LEDGER_TOKEN": "", "LEDGER_DATABASE_URL": "none"}
        return await run("receipt", "verify", path, "--key", key, **nothing_else)

    return verify


async def test_receipts_are_listed_and_found_by_the_name_that_they_do_not_hold(run, answer):
    receipt = answer["receipt"]
    printed(await run("forget", "frank", "--yes"))

    assert len(rows(await run("receipt", "list"))) == 2
    assert lines(await run("receipt", "list", "--user", "erin", "--json")) == [receipt]
    assert printed(await run("forget", "erin", "--yes"))["receipt"] == receipt


async def test_a_receipt_verifies_however_it_was_saved(verify, answer):
    receipt = answer["receipt"]
    pretty = json.dumps(receipt, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    for saved in (
        answer,
        dict(reversed(receipt.items())),
        json.loads(json.dumps(receipt), parse_int=float),
        pretty.encode("utf-8-sig"),
        pretty.encode("utf-16"),
    ):
        assert output(await verify(saved)).startswith(f"Sound: the forget {receipt['id']}")


async def test_any_edit_fails_with_one_line(verify, answer):
    receipt = answer["receipt"]
    edits = [{name: "other"} for name in receipt if name != "signature"]
    edits += [{"note": "added"}, {"deleted": receipt["deleted"] | {"messages": 0}}]
    for edit in edits:
        failed(await verify(receipt | edit), "signature does not match")
    for number in (1.5, float("nan")):
        actor = receipt["actor"] | {"account_id": number}
        failed(await verify(receipt | {"actor": actor}), "not whole")
    twice = '{"deleted":{"messages":900},' + json.dumps(receipt)[1:]
    failed(await verify(twice.encode()), "twice")
    failed(await verify(receipt | {"id": "\ud800"}), "no receipt has")


async def test_what_is_no_receipt_of_this_key_is_called_that(run, verify, answer, other_company):
    others = (await checkpoint(other_company.admin))["verifier_key"]
    failed(await verify(answer, key=others), "no signature of the key")
    failed(await verify(answer, key="nonsense"), "a verifier key reads")
    failed(await verify(printed(await run("forget", "gail", "--dry-run"))), "dry run")
    for saved, cause in [
        (b"", "not one JSON value"),
        (json.dumps(answer).encode()[:-9], "not one JSON value"),
        (b'{"a":"\xe9"}', "UTF-8"),
        (b"[" * 100_000, "not a receipt"),
        ({"receipt": None}, "not a receipt"),
    ]:
        failed(await verify(saved), cause)
    failed(await run("receipt", "verify", "absent.json", "--key", others), "cannot read")


async def test_the_heartbeats_receipt_is_listed_and_verifies(run, verify, running, company, dana):
    await say(dana, "erin", "chat", "Hello")
    await set_rules(company, rule("messages", 1e-9))
    await asyncio.sleep(0.002)
    await Run(running.store, company.store, None).complete()

    ((id, type, _, by, count),) = rows(await run("receipt", "list"))
    (receipt,) = lines(await run("receipt", "list", "--json"))

    assert (type, by, count) == ("retention", "(the heartbeat)", "1")
    assert output(await verify(receipt)).startswith(f"Sound: the retention {id}")
