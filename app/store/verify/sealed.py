"""Every ledger row is sealed or queued, and every such entry has its row or a forget's account."""

from collections.abc import Sequence

from app.store.erasure.forget import FORGET, erased_by
from app.store.ledger.rows import Body, LedgerRow
from app.store.tables.own import ERASED_ROWS, LEAVES, SEAL_QUEUE
from app.store.verify import wording
from app.store.verify.balance import Balance
from app.store.verify.report import Place
from app.store.verify.scan import Scan, in_key_order
from app.store.verify.tree import TreeCheck


class SealedRows:
    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        self.balance = Balance()
        self._accounted_for = 0

    async def follow(self, entries: Sequence[tuple[LedgerRow, Body | None]]) -> None:
        self.balance.expect(
            [(row.id, row.hash) for row, _ in entries],
            (Place(row.chain_key, item=wording.ledger_row(row)) for row, _ in entries),
        )
        for row, body in entries:
            if row.kind == FORGET and row.row_type == "fact" and body is not None:
                await self._check_forget(row, body)

    async def check(self, tree: TreeCheck) -> None:
        """The `tree` is given the leaves, so that they are read only once."""
        scan = self._scan
        async for batch in scan.batches(ERASED_ROWS):
            self.balance.expect(row[1:] for row in batch)
            scan.report.erased_rows += len(batch)
        if scan.report.erased_rows != self._accounted_for:
            place = Place(item=wording.whole_table(ERASED_ROWS))
            await scan.fault("`erased_rows` holds rows that no forget accounts for", place)
        self._accounted_for = 0
        async for batch in scan.batches(SEAL_QUEUE):
            self.balance.withdraw(batch)
        async for batch in scan.batches(LEAVES, in_key_order(LEAVES)):
            positions, row_ids, hashes = zip(*batch, strict=True)
            self.balance.withdraw(zip(row_ids, hashes, strict=True))
            await tree.add_leaves(positions, hashes)

    async def name_differences(self) -> None:
        for (row_id, _), missing, place in self.balance.differences():
            if missing:
                reason = "the ledger row is neither sealed nor queued for sealing"
            else:
                reason = (
                    "a ledger row that was sealed or queued is gone or changed, "
                    "and no forget accounts for it"
                )
            item = place.item or f"ledger row {row_id}"
            await self._scan.fault(reason, Place(place.chain, row_id, item))

    async def _check_forget(self, row: LedgerRow, body: Body) -> None:
        count, digest = await erased_by(self._scan.reader, row.id)
        self._accounted_for += count
        if (count, digest) != (body.facts.get("erased_rows"), body.facts.get("erased_digest")):
            reason = "`erased_rows` does not hold the rows that this forget committed to"
            await self._scan.fault(reason, Place(row.chain_key, row.id, wording.ledger_row(row)))
