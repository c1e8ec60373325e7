import asyncio
import base64
import itertools
from operator import attrgetter

import pytest

from app.core.errors import Unauthorized
from app.identity.tables import CREDENTIALS
from app.store import COMPANY_CHAIN, Chain, Person
from app.store.database.base import Lock
from app.store.ledger.rows import LEDGER
from app.store.tables.own import LEAVES, SEAL_QUEUE
from app.store.tree import sealing
from app.store.tree.checkpoints import Checkpoint, Signer
from app.store.tree.reading import position_of
from app.store.tree.sealing import SEAL_LOCK, seal, seal_within
from app.store.tree.tables import CHECKPOINTS, TREE_NODES
from tests.audit import outsider
from tests.audit.support import AGENT, ALICE, append, checkpoint, consistency, reasons, report
from tests.support.api import refused
from tests.support.stored import forget


async def assert_sealed_once_and_in_order(company):
    rows, leaves = await company.rows(LEDGER), sorted(await company.rows(LEAVES))
    position = {leaf.row_id: leaf.position for leaf in leaves}
    assert [leaf.position for leaf in leaves] == list(range(len(rows)))
    assert set(position) == {row.id for row in rows}
    along_chains = sorted(rows, key=attrgetter("chain", "seq"))
    assert along_chains == sorted(rows, key=lambda row: (row.chain, position[row.id]))


async def test_two_processes_seal_beside_slow_writers(company, deployment, serve):
    remote = company.admin.through((await serve(deployment)).http)
    taken = []

    async def write_slowly(number):
        chain = Chain("a", "billing", f"agent-{number}")
        for turn in range(12):
            async with company.store.write(None, chain) as write:
                await write.append(chain, "noted")
                await write.apply()
                await asyncio.sleep((number * turn % 4) / 100)
                await write.append(chain, "noted")

    async def write_and_seal(admin):
        for turn in range(12):
            issued = await admin.key(f"user-{turn}")
            taken.append(sealed := await checkpoint(admin))
            async with company.store.read() as reader:
                stored = await reader.row(CREDENTIALS, issued.credential["id"])
                row = await reader.row(LEDGER, stored.anchor.chain, stored.anchor.seq)
                assert await position_of(reader, row.id) < sealed["size"]

    sealers = map(write_and_seal, [remote, remote, company.admin])
    await asyncio.gather(*map(write_slowly, range(3)), *sealers)
    last = await checkpoint(remote)

    await assert_sealed_once_and_in_order(company)
    assert last["size"] == 1 + 3 * 12 * 2 + 3 * 12
    for each in taken:
        _, size, root = outsider.open_note(each["note"], last["verifier_key"])
        hashes = await consistency(remote, size, last["size"])
        assert outsider.extends(root, size, base64.b64decode(last["root"]), last["size"], hashes)


@pytest.mark.postgresql
async def test_a_row_that_commits_after_later_ones_were_sealed_is_not_missed(company):
    async with company.store.write(None, ALICE) as slow:
        early = (await slow.append(ALICE, "noted")).id
        await slow.apply()
        await append(company.store, count=3)
        assert (await seal(company.store)).size == 4

    assert (await seal(company.store)).size == 5
    assert max(await company.rows(LEAVES)).row_id == early


@pytest.mark.postgresql
async def test_sealing_and_writing_do_not_wait_for_each_other(company):
    async with asyncio.timeout(60):
        async with company.store.write_alone(None):
            assert (await seal(company.store)).size == 1
        async with company.store.transaction(Lock(SEAL_LOCK)):
            await append(company.store)


async def test_a_checkpoint_never_holds_part_of_a_write(company, monkeypatch):
    monkeypatch.setattr(sealing, "BATCH", 4)

    async def write(chain):
        for _ in range(8):
            await append(company.store, chain, 5)

    async def sizes():
        return [(await seal(company.store)).size for _ in range(10)]

    *_, first, second = await asyncio.gather(write(AGENT), write(ALICE), sizes(), sizes())
    assert {size % 5 for size in first + second} == {1}
    await seal(company.store)
    await assert_sealed_once_and_in_order(company)


async def test_a_write_under_the_gate_seals_its_own_rows_or_nothing(company):
    async def seal_and(finish):
        async with company.store.write_alone(None) as write:
            await write.append(COMPANY_CHAIN, "noted")
            sealed = await seal_within(write, company.store)
            await write.append(COMPANY_CHAIN, "noted")
            return finish(sealed)

    before = await company.dump()
    with pytest.raises(ZeroDivisionError):
        await seal_and(lambda _: 1 / 0)
    assert await company.dump() == before

    sealed = await seal_and(lambda sealed: sealed)
    assert (sealed.size, len(await company.rows(SEAL_QUEUE))) == (2, 1)
    assert (await report(company.admin, sealed.note))["ok"]


async def test_a_company_deleted_in_mid_seal_leaves_no_rows(running, company, monkeypatch):
    monkeypatch.setattr(sealing, "BATCH", 2)
    company.damaged = True
    await append(company.store, count=2000)
    sealer = asyncio.create_task(seal(company.store))
    while not await company.rows(LEAVES):
        await asyncio.sleep(0)
    await running.store.delete_company(company.id)

    with pytest.raises(Unauthorized):
        await sealer
    assert not any((await company.dump()).values())


@pytest.mark.parametrize("table", [LEAVES, TREE_NODES], ids=lambda table: table.name)
async def test_an_altered_tree_is_not_signed(company, table):
    await append(company.store, count=17)
    await seal(company.store)
    row = max(await company.rows(table))
    await company.alter(table, row, hash=row.hash[::-1])
    await append(company.store)
    before = await company.dump()

    refused(await company.admin.post("/company/ledger/checkpoint"), 500, "storage_inconsistency")
    assert await company.dump() == before


async def test_a_checkpoint_stored_under_another_key_is_not_believed(company):
    _, *real = await seal(company.store)
    forger = Signer(company.id, bytes(32))
    (row,) = await company.rows(CHECKPOINTS)
    forged = {"note": forger.sign(Checkpoint(*real)), "verifier_key": forger.verifier_key.text}
    await company.alter(CHECKPOINTS, row, **forged)

    assert "the stored checkpoint is not valid" in reasons(await report(company.admin))
    refused(await company.admin.post("/company/ledger/checkpoint"), 500, "storage_inconsistency")


async def test_a_sound_ledger_is_never_faulted_while_writes_go_on(company):
    kept = (await seal(company.store)).note
    stop = asyncio.Event()

    async def repeat(action):
        for turn in itertools.count():
            await action(turn)
            if stop.is_set():
                return

    async def come_and_go(turn):
        await append(company.store, Chain("u", "billing", "clerk", f"user-{turn}"), 3)
        await forget(company.store, None, Person(f"user-{turn}"))

    async def issue_and_revoke(turn):
        key = (await company.key(f"key-{turn}")).credential["id"]
        await company.admin.ok(f"/credentials/{key}/revoke", expected_revision=1)
        await seal(company.store)

    async def verify_until_it_has_seen_changes():
        seen = set()
        try:
            while len(seen) < 6:
                found = await report(company.admin, kept)
                assert found["problems"] == []
                seen.add(found["rows"])
        finally:
            stop.set()

    await asyncio.gather(
        repeat(come_and_go), repeat(issue_and_revoke), verify_until_it_has_seen_changes()
    )
