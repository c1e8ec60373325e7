"""Chained rows against their digests and the ledger, and derived rows against their sources."""

from collections.abc import Sequence
from itertools import chain, repeat
from typing import Any

from app.store.database.statement import Values
from app.store.ledger.rows import Body, LedgerRow
from app.store.record_type import RecordType
from app.store.tables.declarations import Chained, Derived, Feed, Totals
from app.store.usage import STORED_BYTES
from app.store.verify import wording
from app.store.verify.balance import Balance
from app.store.verify.report import Place
from app.store.verify.scan import Scan

_CHAIN, _DIGEST = -4, -1


class StoredRows:
    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        self._schema = scan.reader.schema
        self._faults = {each.table: each.faults for each in self._schema.declared(RecordType)}
        self._chained = Balance()
        self._derived = {table: Balance() for table in self._schema.derived}
        self.balances = [self._chained, *self._derived.values()]

    def follow(self, entries: Sequence[tuple[LedgerRow, Body]]) -> None:
        """What the ledger wrote, and did not delete again, must be there."""
        self._chained.expect(
            chain.from_iterable([body.wrote for _, body in entries]),
            (_place_of(row) for row, body in entries for _ in body.wrote),
        )
        self._chained.withdraw(
            chain.from_iterable([body.deleted for _, body in entries]),
            (_place_of(row) for row, body in entries for _ in body.deleted),
        )

    async def check(self) -> None:
        for chained in self._schema.chained:
            async for batch in self._scan.batches(chained):
                await self._check_chained(chained, batch)
        for table, balance in self._derived.items():
            async for batch in self._scan.batches(table):
                if isinstance(table, Totals):
                    keys = [row[:-1] for row in batch]
                    balance.withdraw(keys, amounts=[row[-1] for row in batch])
                else:
                    balance.withdraw(batch)

    async def name_differences(self) -> None:
        for (name, _), missing, place in self._chained.differences():
            fault = "that this ledger row wrote is missing" if missing else "is unaccounted for"
            if place.row_id is not None:  # It is known only from the ledger.
                place = place._replace(item=wording.lost_row(name, place.item))
            await self._scan.fault(f"a row of `{name}` {fault}", place)
        is_sound = not self._scan.report.problems
        for table, balance in self._derived.items():
            if table is STORED_BYTES and not is_sound:
                continue  # Nearly any fault alters a size, so this would only repeat it.
            for _, missing, place in balance.differences():
                if isinstance(table, Totals):
                    reason = f"a total in `{table.name}` is too {'low' if missing else 'high'}"
                else:
                    fault = "is missing" if missing else "is unaccounted for"
                    reason = f"a row of `{table.name}` {fault}"
                place = place._replace(item=place.item or wording.whole_table(table))
                await self._scan.fault(reason, place, wording.REBUILD)

    async def _check_chained(self, table: Chained[Any], batch: Sequence[Values]) -> None:
        company_id = self._scan.reader.company_id
        intact = []
        for values in batch:
            if table.is_intact(company_id, values):
                intact.append(values)
            else:
                reason = f"a row of `{table.name}` was changed: it does not match its digest"
                await self._scan.fault(reason, _place_in(table, values))
        if faults := self._faults.get(table):
            async for row, fault in faults(self._scan.reader, list(map(table.load, intact))):
                place = _place_in(table, table.values(row))
                await self._scan.fault(f"a row of `{table.name}` {fault}", place)
        self._chained.withdraw(
            [(table.name, values[_DIGEST]) for values in batch],
            (_place_in(table, values) for values in batch),
        )
        if feeds := self._schema.feeds_from(table):
            sources = list(map(table.load, batch))
            for feed in feeds:
                for portion in feed.in_portions(sources):
                    self._expect_derived(feed, *portion)

    def _expect_derived(
        self,
        feed: Feed,
        table: Derived[Any],
        sources: Sequence[Any],
        groups: Sequence[Sequence[Values]],
    ) -> None:
        rows = list(chain.from_iterable(groups))
        if isinstance(table, Totals):
            keys = [row[:-1] for row in rows]
            self._derived[table].expect(keys, amounts=[row[-1] for row in rows])
        else:
            pairs = zip(sources, groups, strict=True)
            places = chain.from_iterable(
                repeat(_place_in(feed.source, feed.source.values(source)), len(group))
                for source, group in pairs
            )
            self._derived[table].expect(rows, places)


def _place_of(row: LedgerRow) -> Place:
    return Place(row.chain_key, row.id, wording.ledger_row(row))


def _place_in(table: Chained[Any], values: Values) -> Place:
    return Place(values[_CHAIN], item=wording.stored_row(table, values))
