import json

from app.store import Chain
from app.store.ledger.rows import GENESIS, LEDGER
from tests.audit import outsider
from tests.audit.support import AGENT, append
from tests.support.api import refused

CHAINS, ROWS = "/company/ledger/chains", "/company/ledger/rows"


async def test_a_chain_can_be_checked_from_its_pages_alone(company):
    visitor = Chain("t", "billing", "clerk", "zoë\u2028")
    ids = await append(company.store, visitor, 11)
    rows = await company.admin.pages(ROWS, chain_key=visitor.key, limit=4)
    heads = {head["chain_key"]: head for head in await company.admin.pages(CHAINS)}

    hashes = [outsider.sha256(row["body"].encode()).hex() for row in rows]
    assert [(row["seq"], row["id"]) for row in rows] == list(enumerate(ids, 1))
    assert [row["hash"] for row in rows] == hashes
    assert [json.loads(row["body"])["prev_hash"] for row in rows] == [GENESIS, *hashes[:-1]]
    assert (rows[0]["user_id"], rows[0]["turn_user_id"]) == (None, visitor.user_id)
    assert heads[visitor.key] == {
        "chain_key": "t|billing|clerk|zoë\u2028",
        "namespace": "billing",
        "agent_key": "clerk",
        "user_id": visitor.user_id,
        "last_id": ids[-1],
        "last_hash": hashes[-1],
        "seq": 11,
        "forgotten": False,
    }


async def test_chains_whose_names_join_up_or_are_longest_stay_apart(company, other_company):
    pairs = [("a|b", "c"), ("a", "b|c"), ("a%7Cb", "c"), ("%", "_")]
    chains = [*(Chain("a", *pair) for pair in pairs), Chain("u", *["|" * 256] * 3)]
    written = {chain.key: await append(company.store, chain) for chain in chains}

    heads = await company.admin.pages(CHAINS, limit=2)
    assert sorted(head["chain_key"] for head in heads) == sorted([*written, "c"])
    for key, ids in written.items():
        assert [row["id"] for row in await company.admin.pages(ROWS, chain_key=key)] == ids
        assert await other_company.admin.pages(ROWS, chain_key=key) == []


async def test_bad_chain_keys_and_borrowed_cursors_are_refused(company):
    await append(company.store, count=2)
    page = (await company.admin.ok(ROWS, chain_key=AGENT.key, limit=1))["page"]
    cursor = page["next_cursor"]

    refused(await company.admin.post(ROWS, chain_key="c", cursor=cursor), 400, naming="cursor")
    refused(await company.admin.post(CHAINS, cursor=cursor), 400, naming="cursor")
    for key in (None, "", "c\x00", "c" * 3000):
        refused(await company.admin.post(ROWS, chain_key=key), 400, naming="chain_key")


async def test_a_damaged_row_is_shown_as_it_is_if_it_is_text(company):
    (row,) = await company.rows(LEDGER)
    await company.alter(LEDGER, row, body=b"altered")
    assert (await company.admin.pages(ROWS, chain_key="c"))[0]["body"] == "altered"

    await company.alter(LEDGER, row, body=b"\xff")
    refused(await company.admin.post(ROWS, chain_key="c"), 500, "storage_inconsistency")
