import base64
import itertools

import pytest

from app.store import Person
from app.store.tables.own import LEAVES
from app.store.tree.sealing import BATCH
from app.store.tree.tables import TREE_NODES
from tests.audit import outsider
from tests.audit.support import AGENT, ALICE, all_rows, append, checkpoint, consistency, inclusion
from tests.support.api import refused
from tests.support.stored import forget

LARGEST = 64


def opened(taken):
    origin, size, root = outsider.open_note(taken["note"], taken["verifier_key"])
    assert (size, root) == (taken["size"], base64.b64decode(taken["root"]))
    return origin, size, root


async def test_an_outsider_accepts_every_signature_and_proof_up_to_size_64(company):
    admin, taken = company.admin, []
    for chain in itertools.islice(itertools.cycle([AGENT, ALICE]), LARGEST - 1):
        taken.append(await checkpoint(admin))
        await append(company.store, chain)
    taken.append(await checkpoint(admin))
    origins, sizes, roots = zip(*map(opened, taken), strict=True)
    rows = await all_rows(admin)
    leaves = [outsider.sha256(row["body"].encode()) for row in rows]

    assert len(set(origins)) == len({each["verifier_key"] for each in taken}) == 1
    assert sizes == tuple(range(1, LARGEST + 1))
    assert list(roots) == [outsider.tree_hash(leaves[:size]) for size in sizes]
    for small, large in itertools.combinations_with_replacement(sizes, 2):
        old, new, index = roots[small - 1], roots[large - 1], small - 1
        hashes = await consistency(admin, small, large)
        assert outsider.extends(old, small, new, large, hashes)
        assert not outsider.extends(old[::-1], small, new, large, hashes)
        proof = await inclusion(admin, rows[index]["id"], large)
        assert (proof["index"], proof["size"]) == (index, large)
        assert outsider.includes(new, large, index, leaves[index], proof["hashes"])
        assert not outsider.includes(new, large, index, leaves[index - 1], proof["hashes"])


async def test_a_tree_sealed_in_several_batches_has_the_same_root_and_proofs(company):
    await append(company.store, count=36)
    _, small, old = opened(await checkpoint(company.admin))
    ids = await append(company.store, count=2 * BATCH + 11)
    _, size, root = opened(await checkpoint(company.admin))
    leaves = [bytes.fromhex(leaf.hash) for leaf in sorted(await company.rows(LEAVES))]

    assert (size, root) == (small + len(ids), outsider.tree_hash(leaves))
    assert outsider.extends(old, small, root, size, await consistency(company.admin, small, size))
    for index in (small, BATCH, 1024, size - 1):
        proof = await inclusion(company.admin, ids[index - small], size)
        assert outsider.includes(root, size, index, leaves[index], proof["hashes"])


async def test_an_erased_row_keeps_its_proof(company):
    await append(company.store, ALICE)
    row = (await all_rows(company.admin))[-1]
    await forget(company.store, None, Person("alice"))
    _, size, root = opened(await checkpoint(company.admin))

    proof = await inclusion(company.admin, row["id"], size)
    assert outsider.includes(root, size, 1, bytes.fromhex(row["hash"]), proof["hashes"])


async def test_a_checkpoint_stays_the_same_until_something_is_written(company):
    assert await checkpoint(company.admin) == await checkpoint(company.admin)


async def test_any_company_name_makes_a_valid_key_name(running):
    async with running.company("a+b c/\u2028é%" + "內" * 80) as company:
        assert opened(await checkpoint(company.admin))[1] == 1


async def test_proofs_beyond_the_tree_are_refused(company, other_company):
    async def ask(route, **members):
        return await company.admin.post(f"/company/ledger/{route}", **members)

    refused(await ask("consistency", from_size=1, to_size=1), 400, naming="at most 0")
    (sealed,) = await append(company.store)
    (foreign,) = await append(other_company.store)
    await checkpoint(company.admin)
    await checkpoint(other_company.admin)
    (queued,) = await append(company.store)

    for row_id in (queued, foreign, "no such row"):
        refused(await ask("inclusion", row_id=row_id, size=2), 404, "record_not_found")
    for size in (0, 1):
        refused(await ask("inclusion", row_id=sealed, size=size), 400, naming="at least 2")
    for size in (3, 2**64 - 1):
        refused(await ask("inclusion", row_id=sealed, size=size), 400, naming="at most 2")
        refused(await ask("consistency", from_size=1, to_size=size), 400, naming="to_size")
    refused(await ask("inclusion", row_id="\x00", size=2), 400, naming="row_id")
    refused(await ask("consistency", from_size=2, to_size=1), 400, naming="from_size")
    assert await consistency(company.admin, 0, 2) == []


@pytest.mark.parametrize("table", [LEAVES, TREE_NODES], ids=lambda table: table.name)
async def test_no_proof_is_made_from_a_tree_with_holes(company, table):
    await append(company.store, count=17)
    await checkpoint(company.admin)
    await company.remove(table, max(await company.rows(table)))

    response = await company.admin.post("/company/ledger/consistency", from_size=17, to_size=18)
    refused(response, 500, "storage_inconsistency", naming="verify")
