"""Keeps the derived tables in step with the chained rows that a transaction changes."""

from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any

from app.store.database.statement import Step, Values
from app.store.tables.declarations import MOST_DERIVED_AT_ONCE, Edit, Feed, Totals
from app.store.tables.schema import Schema


class Derivation:
    def __init__(self, schema: Schema, apply: Callable[..., Awaitable[object]]) -> None:
        """`apply` takes the steps that are too many to wait, as those of long texts can be."""
        self._schema = schema
        self._apply = apply
        self._totals: defaultdict[Totals[Any], Counter[Values]] = defaultdict(Counter)

    async def follow(self, feeds: Iterable[Feed], edits: Sequence[Edit]) -> list[Step]:
        """The steps that remain to be taken. What the edits add to totals waits until the end."""
        gone, new = [old for _, old, _ in edits if old], [new for _, _, new in edits if new]
        steps = []
        for feed in feeds:
            if (erasure := feed.outdated(gone, new)) and erasure.rows:
                steps.append(erasure)
            went: list[Sequence[Sequence[Values]]] = []
            came: list[Sequence[Sequence[Values]]] = []
            held = 0
            for edit in edits:
                for row, derived in ((edit.old, went), (edit.new, came)):
                    if row:
                        derived.append(feed.derive(row))
                        held += sum(map(len, derived[-1]))
                if held >= MOST_DERIVED_AT_ONCE:
                    await self._apply(*self._difference(feed, went, came))
                    await self._settle_large_totals()
                    went, came, held = [], [], 0
            steps += self._difference(feed, went, came)
        await self._settle_large_totals()
        return steps

    def total_steps(self) -> list[Step]:
        """In one order for all writers, since totals are the only rows that chains share."""
        return [
            step
            for table in self._schema.derived
            if isinstance(table, Totals) and table in self._totals
            for step in _settling(table, self._totals[table])
        ]

    def cleanup_steps(self) -> list[Step]:
        """Drops the shared totals that fell to zero, whose keys could outlive what was erased.

        Only for a write that is alone in its company.
        """
        return [
            table.drops_zeros(fallen)
            for table, changes in self._totals.items()
            if not table.per_chain
            and (fallen := [key for key, total in sorted(changes.items()) if total < 0])
        ]

    def _difference(
        self,
        feed: Feed,
        went: Sequence[Sequence[Sequence[Values]]],
        came: Sequence[Sequence[Sequence[Values]]],
    ) -> list[Step]:
        steps = []
        for number, table in enumerate(feed.tables):
            before = [derived for rows in went for derived in rows[number]]
            after = [derived for rows in came for derived in rows[number]]
            if isinstance(table, Totals):
                self._add(table, before, -1)
                self._add(table, after, +1)
                continue
            if dropped := set(before).difference(after):
                steps.append(table.deletes(dropped))
            if added := set(after).difference(before):
                steps.append(table.inserts(added))
        return steps

    def _add(self, table: Totals[Any], rows: Iterable[Any], sign: int) -> None:
        totals = self._totals[table]
        for row in rows:
            totals[row[:-1]] += sign * row[-1]

    async def _settle_large_totals(self) -> None:
        """Those of one chain need not wait, since its lock keeps other writers from them."""
        for table, changes in self._totals.items():
            if table.per_chain and len(changes) >= MOST_DERIVED_AT_ONCE // 2:
                await self._apply(*_settling(table, changes))
                changes.clear()


def _settling(table: Totals[Any], changes: Counter[Values]) -> list[Step]:
    rows = [table.load((*key, total)) for key, total in sorted(changes.items()) if total]
    if not table.per_chain:
        return [table.adds(rows)] if rows else []
    steps = [
        *table.subtracts([row for row in rows if row[-1] < 0]),
        table.adds(row for row in rows if row[-1] > 0),
    ]
    return [step for step in steps if step.rows]
