"""Verifies one company, in one view and in bounded memory."""

from typing import Any

from app.core.errors import StorageInconsistency
from app.store.ledger.rows import HEADS, LEDGER
from app.store.tables.declarations import Table
from app.store.tables.own import ERASED_ROWS, LEAVES, SEAL_QUEUE
from app.store.tables.schema import Schema
from app.store.transaction import Reader
from app.store.tree.checkpoints import VerifierKey, require_checkpoint
from app.store.tree.tables import CHECKPOINTS, TREE_NODES
from app.store.verify import wording
from app.store.verify.balance import Balance
from app.store.verify.chains import ChainWalk
from app.store.verify.report import Place, Report
from app.store.verify.scan import OnProgress, Scan, Unreadable
from app.store.verify.sealed import SealedRows
from app.store.verify.stored import StoredRows
from app.store.verify.tree import TreeCheck


async def verify(
    reader: Reader,
    key: VerifierKey | None = None,
    checkpoint: str | None = None,
    progress: OnProgress | None = None,
) -> Report:
    """Checks the chains, the rows that they account for and the tree. It needs no secret.

    `checkpoint` is a signed note that was kept elsewhere. Without a `key`, signatures are checked
    against the one that is stored beside them.
    """
    if checkpoint is not None:
        require_checkpoint(checkpoint, "checkpoint:", reader.company_id)
    scan = Scan(reader, progress)
    stored, sealed = StoredRows(scan), SealedRows(scan)
    balances = [*stored.balances, sealed.balance]

    async def one_pass() -> None:
        await scan.begin_pass(verified_tables(reader.schema))
        tree = TreeCheck(scan)
        await tree.begin(key, checkpoint)
        async for entries in ChainWalk(scan).batches():
            stored.follow([(row, body) for row, body in entries if body is not None])
            await sealed.follow(entries)
        await sealed.check(tree)
        await tree.finish()
        await stored.check()

    try:
        await one_pass()
        if not all(balance.is_even for balance in balances):
            for narrow in (Balance.split, Balance.trace):
                for balance in balances:
                    narrow(balance)
                await one_pass()
            await stored.name_differences()
            await sealed.name_differences()
    except StorageInconsistency as damage:
        item = wording.whole_table(damage.table) if isinstance(damage, Unreadable) else None
        await scan.fault(f"verification stopped early: {damage.message}", Place(item=item))
    return scan.report


def verified_tables(schema: Schema) -> list[Table[Any]]:
    sealing: list[Table[Any]] = [SEAL_QUEUE, LEAVES, ERASED_ROWS, TREE_NODES, CHECKPOINTS]
    return [LEDGER, HEADS, *sealing, *schema.chained, *schema.derived]
