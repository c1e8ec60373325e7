"""What only a checkpoint kept elsewhere can show."""

import base64

import pytest

from app.store import Person
from app.store.ledger.rows import HEADS, LEDGER
from app.store.tables.own import ERASED_ROWS, LEAVES, SEAL_QUEUE, ErasedRow, QueuedRow
from app.store.tree.sealing import start_new_origin
from app.store.tree.tables import CHECKPOINTS, TREE_NODES
from app.wiring import SCHEMA
from tests.audit import outsider
from tests.audit.damage import update, wipe
from tests.audit.support import AGENT, ALICE, append, checkpoint, reasons, report
from tests.support.api import refused
from tests.support.stored import forget


@pytest.fixture
async def kept(company):
    await append(company.store, AGENT, 20)
    await append(company.store, ALICE, 3)
    return (await checkpoint(company.admin))["note"]


async def remove_chain(company, chain):
    for table in (LEDGER, HEADS):
        await company.tamper(wipe(table, table.c.chain == chain.id))


async def cover_tracks(company):
    """Has the service seal what is left from the start, as if nothing else had ever been."""
    for table in (LEAVES, TREE_NODES, CHECKPOINTS, SEAL_QUEUE):
        if await company.rows(table):
            await company.tamper(wipe(table))
    left = [QueuedRow(row.id, row.hash) for row in await company.rows(LEDGER)]
    await company.tamper(SEAL_QUEUE.inserts(left))
    await checkpoint(company.admin)


async def put_back(company, dump):
    async with company.store.transaction() as transaction:
        for table in reversed(SCHEMA.tables):
            await transaction.apply(wipe(table))
        for table in SCHEMA.tables:
            await transaction.apply(table.inserts(map(table.load, dump[table.name])))


async def only_the_checkpoint_shows(company, kept, reason):
    assert (await report(company.admin))["ok"]
    found = await report(company.admin, kept)
    assert not found["ok"]
    assert reason in reasons(found)


async def test_every_earlier_checkpoint_holds_as_the_ledger_grows(company):
    notes = []
    for count in (1, 14, 1, 15, LEAVES.batch - 32, 1, 5):
        await append(company.store, count=count)
        notes.append((await checkpoint(company.admin))["note"])
    await append(company.store)
    for note in notes:
        assert (await report(company.admin, note))["problems"] == []


async def test_a_cut_tail_fails(company, kept):
    *_, before, last = sorted(await company.rows(LEDGER), key=lambda row: row.id)
    (head,) = (head for head in await company.rows(HEADS) if head.chain == last.chain)
    await company.remove(LEDGER, last)
    await company.tamper(
        update(HEADS, head, last_id=before.id, last_hash=before.hash, seq=before.seq)
    )
    (problem,) = (await report(company.admin, kept))["problems"]
    assert problem["row_id"] == last.id
    assert "no forget accounts for it" in problem["reason"]

    await cover_tracks(company)
    await only_the_checkpoint_shows(company, kept, "covers 24 rows, and the tree only 23")


async def test_a_removed_chain_fails(company, kept):
    await remove_chain(company, ALICE)
    assert "no forget accounts for it" in reasons(await report(company.admin, kept))

    await cover_tracks(company)
    await only_the_checkpoint_shows(company, kept, "covers 24 rows, and the tree only 21")


async def test_a_chain_rewritten_with_fresh_hashes_fails(company, kept):
    await remove_chain(company, ALICE)
    await append(company.store, ALICE, 3)
    assert "no forget accounts for it" in reasons(await report(company.admin, kept))

    await cover_tracks(company)
    await only_the_checkpoint_shows(company, kept, "the first 24 leaves do not give the root")


async def test_an_older_database_put_back_fails_even_once_it_has_grown_again(company, kept):
    older = await company.dump()
    await append(company.store, count=2)
    later = (await checkpoint(company.admin))["note"]
    await put_back(company, older)

    await only_the_checkpoint_shows(company, later, "an older database was put back")
    await append(company.store, count=5)
    await checkpoint(company.admin)
    await only_the_checkpoint_shows(company, later, "the first 26 leaves do not give the root")
    assert (await report(company.admin, kept))["ok"]


async def test_a_new_origin_keeps_the_tree_the_key_and_the_checkpoints_it_covers(company, kept):
    older = await company.dump()
    await append(company.store)
    lost = await checkpoint(company.admin)
    await put_back(company, older)
    async with company.store.write_alone(None) as write:
        await start_new_origin(write, company.store)

    key = lost["verifier_key"]
    old_origin, *old_tree = outsider.open_note(kept, key)
    new_origin, *new_tree = outsider.open_note((await checkpoint(company.admin))["note"], key)
    assert (new_origin != old_origin, new_tree) == (True, old_tree)
    await append(company.store)
    assert (await checkpoint(company.admin))["note"].startswith(f"{new_origin}\n25\n")
    assert (await report(company.admin, kept))["ok"]
    await only_the_checkpoint_shows(company, lost["note"], "another origin")


async def test_a_new_origin_can_start_before_anything_is_sealed(company):
    async with company.store.write_alone(None) as write:
        empty = await start_new_origin(write, company.store)

    assert (empty.size, empty.root) == (0, outsider.tree_hash([]))
    assert (await report(company.admin, empty.note))["ok"]
    assert (await checkpoint(company.admin))["note"].startswith(f"{empty.origin}\n1\n")
    assert (await report(company.admin, empty.note))["ok"]


async def test_a_forget_passes_whether_its_rows_were_sealed_or_queued(company, kept):
    await append(company.store, ALICE, 2)
    await forget(company.store, None, Person("alice"))
    expected = {"ok": True, "chains": 2, "rows": 22, "erased_rows": 5, "problems": []}

    assert await report(company.admin, kept) == expected
    assert (await checkpoint(company.admin))["size"] == 27
    assert await report(company.admin, kept) == expected


@pytest.mark.parametrize(
    ("blame", "reason"),
    [("real", "this forget committed to"), ("invented", "that no forget accounts for")],
)
async def test_removed_rows_cannot_be_put_down_to_a_forget(company, kept, blame, reason):
    real = (await forget(company.store, None, Person("alice"))).ledger_row_id
    rows = [row for row in await company.rows(LEDGER) if row.chain == AGENT.id]
    await remove_chain(company, AGENT)
    forget_id = real if blame == "real" else "invented"
    await company.tamper(ERASED_ROWS.inserts(ErasedRow(forget_id, r.id, r.hash) for r in rows))

    assert reason in reasons(await report(company.admin, kept))


async def test_an_edited_checkpoint_is_a_problem_of_that_checkpoint(company, kept):
    (problem,) = (await report(company.admin, kept.replace("\n24\n", "\n23\n")))["problems"]

    assert problem["item"] == "the checkpoint that you gave"
    assert "signature does not match" in problem["reason"]
    assert "another copy" in problem["advice"]


async def test_what_is_no_checkpoint_of_the_company_raises_no_alarm(company, other_company, kept):
    for note, named in [
        (
            (await checkpoint(other_company.admin))["note"],
            f"but of learning-ledger/{other_company.id}",
        ),
        ("", "checkpoint: is not a checkpoint"),
        ("Dear diary,\n" * 9, "checkpoint: is not a checkpoint"),
        ("\x00" + kept, "not an origin"),
    ]:
        response = await company.admin.post("/company/ledger/verify", checkpoint=note)
        refused(response, 400, "invalid_request", naming=named)


async def test_sixteen_long_signatures_of_witnesses_are_passed_over(company, kept):
    signature = base64.b64encode(bytes(4 + 49_856)).decode()  # The longest of SLH-DSA.
    witnessed = kept + "".join(f"\u2014 witness-{nth} {signature}\n" for nth in range(16))

    assert (await report(company.admin, witnessed))["ok"]
