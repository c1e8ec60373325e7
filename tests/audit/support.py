"""Short ways to grow a ledger, and to call its routes."""

import json

from app.store import Chain

AGENT = Chain("a", "billing", "clerk")
ALICE = Chain("u", "billing", "clerk", "alice")


async def append(store, chain=AGENT, count=1):
    """Appends rows that commit to nothing, in one write, and gives their ids."""
    async with store.write(None, chain) as write:
        return [(await write.append(chain, "noted")).id for _ in range(count)]


async def checkpoint(admin):
    return (await admin.ok("/company/ledger/checkpoint"))["checkpoint"]


async def inclusion(admin, row_id, size):
    return (await admin.ok("/company/ledger/inclusion", row_id=row_id, size=size))["proof"]


async def consistency(admin, from_size, to_size):
    answer = await admin.ok("/company/ledger/consistency", from_size=from_size, to_size=to_size)
    return answer["proof"]["hashes"]


async def all_rows(admin):
    """Every ledger row, in the order of their ids."""
    rows = []
    for head in await admin.pages("/company/ledger/chains"):
        rows += await admin.pages("/company/ledger/rows", chain_key=head["chain_key"], limit=100)
    return sorted(rows, key=lambda row: row["id"])


async def verify_lines(admin, note=None):
    response = await admin.post("/company/ledger/verify", checkpoint=note)
    assert response.status_code == 200, response.text
    return [json.loads(line) for line in response.iter_lines()]


async def report(admin, note=None):
    return (await verify_lines(admin, note))[-1]["report"]


def reasons(report):
    return "\n".join(problem["reason"] for problem in report["problems"])
