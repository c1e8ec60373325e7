"""Verifies one company, in one snapshot and in bounded memory."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import sqlalchemy as sa

from app.store.database.statement import Statement, Values
from app.store.declarations import Chained, Derived, Totals
from app.store.forget import FORGET, erased_by
from app.store.ledger import HEADS, Body, LedgerRow
from app.store.reader import Reader
from app.store.tables import ERASED_ROWS, LEAVES, SEAL_QUEUE
from app.store.verify.balance import Balance
from app.store.verify.chains import ChainWalk
from app.store.verify.report import Report

Progress = Callable[[Report], None]

_HASHES = {
    table: Statement(sa.select(table.c.row_id, table.c.hash).where(table.of_company))
    for table in (SEAL_QUEUE, LEAVES, ERASED_ROWS)
}
_DAMAGE = (TypeError, ValueError, AttributeError, LookupError)


async def verify(reader: Reader, progress: Progress = lambda _: None) -> Report:
    """Checks every chain, and that the stored and derived rows are those the chains account for."""
    verification = _Verification(reader, progress)
    report = await verification.run()
    if any([balance.trace() for balance in verification.balances]):  # noqa: C419 - all must trace
        report = await verification.run()
        await verification.name_differences()
    return report


class _Verification:
    def __init__(self, reader: Reader, progress: Progress) -> None:
        self._reader = reader
        self._progress = progress
        self._report = Report()
        self._stored = Balance()
        self._sealed = Balance()
        self._derived = {
            table: Balance() for table in reader.schema.derived if not isinstance(table, Totals)
        }
        self.balances = [self._stored, self._sealed, *self._derived.values()]
        self._forgets: list[tuple[str, object, object]] = []

    async def run(self) -> Report:
        self._report, self._forgets = Report(), []
        await ChainWalk(self._reader, self._report).run(self._visit, self._tick)
        for table in self._reader.schema.chained:
            await self._check_table(table)
        await self._check_sealing()
        return self._report

    def _tick(self) -> None:
        self._progress(self._report)

    def _visit(self, row: LedgerRow, body: Body | None) -> None:
        self._sealed.expect([(row.id, row.hash)], row.chain_key)
        if body is None:
            return
        place = (row.chain_key, row.id)
        try:
            self._stored.expect(map(tuple, body.wrote), place)
            if body.deleted:
                self._stored.withdraw(map(tuple, body.deleted), place)
        except TypeError:
            self._report.add("the ledger row's body is unreadable", *place)
        if row.kind == FORGET and row.row_type == "fact":
            facts = body.facts
            self._forgets.append((row.id, facts.get("erased_rows"), facts.get("erased_digest")))

    async def _check_table(self, table: Chained[Any]) -> None:
        company_id = self._reader.company_id
        totals: dict[Derived[Any], Counter[Values]] = {
            derived: Counter() for derived in self._reader.schema.derived_from(table)
        }
        async for batch in self._reader.stream(table.all_rows, table.batch):
            for values in batch:
                if not table.is_intact(company_id, values):
                    reason = f"a row of `{table.name}` was changed: it does not match its digest"
                    self._report.add(reason, await self._chain_key(values[-4]))
                self._stored.withdraw([(table.name, values[-1])], values[-4])
            if totals:
                self._derive([table.load(values) for values in batch], totals)
            self._report.stored_rows += len(batch)
            self._tick()
        for derived, sums in totals.items():
            await self._check_derived(derived, sums)

    def _derive(self, rows: Sequence[Any], totals: dict[Derived[Any], Counter[Values]]) -> None:
        for table, sums in totals.items():
            balance = self._derived.get(table)
            for row in rows:
                try:
                    if balance is not None:
                        balance.expect(table.derive(row), row.seal.chain)
                        continue
                    for part in table.derive(row):
                        sums[part[:-1]] += part[-1]
                except _DAMAGE:
                    continue  # The row is reported as changed, and its derived rows as extra.

    async def _check_derived(self, table: Derived[Any], sums: Counter[Values]) -> None:
        balance = self._derived.get(table)
        async for batch in self._reader.stream(table.all_rows, table.batch):
            if balance is not None:
                balance.withdraw(map(tuple, batch))
            else:
                for *key, total in batch:
                    if sums.pop(tuple(key), 0) != total:
                        self._report.add(f"a total in `{table.name}` is wrong")
            self._tick()
        if any(sums.values()):
            self._report.add(f"a total in `{table.name}` is missing")

    async def _check_sealing(self) -> None:
        """Every ledger row is queued or sealed, and every such entry has its row or its forget."""
        for table, statement in _HASHES.items():
            async for batch in self._reader.stream(statement, table.batch):
                if table is ERASED_ROWS:
                    self._sealed.expect(map(tuple, batch))
                    self._report.erased_rows += len(batch)
                else:
                    self._sealed.withdraw(map(tuple, batch))
        accounted_for = 0
        for row_id, *committed in self._forgets:
            erased = await erased_by(self._reader, row_id)
            accounted_for += erased[0]
            if list(erased) != committed:
                reason = "`erased_rows` does not hold the rows that this forget committed to"
                self._report.add(reason, "c", row_id)
        if accounted_for != self._report.erased_rows:
            self._report.add("`erased_rows` holds rows that no forget accounts for")

    async def name_differences(self) -> None:
        report = self._report
        for item, missing, origin in self._stored.differences():
            table = item[0] if isinstance(item, tuple) and item else None
            place = origin if isinstance(origin, tuple) else (await self._chain_key(origin),)
            if missing:
                report.add(f"a row of `{table}` that this ledger row wrote is missing", *place)
            else:
                report.add(f"a row of `{table}` is unaccounted for by the ledger", *place)
        for item, missing, origin in self._sealed.differences():
            row_id = item[0] if isinstance(item, tuple) else None
            if missing:
                report.add("the ledger row is neither sealed nor queued for it", origin, row_id)
            else:
                report.add("a ledger row is gone, and no forget accounts for it", None, row_id)
        for derived, balance in self._derived.items():
            for _, missing, origin in balance.differences():
                fault = "is missing" if missing else "is unaccounted for"
                report.add(f"a row of `{derived.name}` {fault}", await self._chain_key(origin))
        if report.ok:
            report.add("stored rows differ from what the ledger accounts for")

    async def _chain_key(self, chain: object) -> str | None:
        if not isinstance(chain, bytes) or self._report.is_full:
            return None
        head = await self._reader.row(HEADS, chain)
        return head.chain_key if head else None
