"""Keeps the derived tables in step with the chained rows that a transaction changes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from app.store.database.statement import Step, Values
from app.store.tables.declarations import Feed, Totals
from app.store.tables.schema import Schema


class Derivation:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._totals: defaultdict[Totals[Any], Counter[Values]] = defaultdict(Counter)

    def follow(self, feeds: Iterable[Feed], gone: Sequence[Any], new: Sequence[Any]) -> list[Step]:
        """The steps for rows that went and came. What they add to totals waits until the end."""
        steps = []
        for feed in feeds:
            if (erasure := feed.outdated(gone, new)) and erasure.rows:
                steps.append(erasure)
            went, came = list(map(feed.derive, gone)), list(map(feed.derive, new))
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

    def total_steps(self) -> list[Step]:
        """In one order for all writers, since totals are the only rows that chains share."""
        return [
            table.adds(table.load((*key, total)) for key, total in sorted(changes.items()) if total)
            for table in self._schema.derived
            if isinstance(table, Totals) and any((changes := self._totals[table]).values())
        ]

    def cleanup_steps(self, *, alone: bool) -> list[Step]:
        """Drops the totals that fell to zero, whose keys could outlive what was erased.

        Those that chains share are dropped only by a write that is `alone` in its company.
        """
        return [
            table.drops_zeros(key for key, total in sorted(changes.items()) if total < 0)
            for table, changes in self._totals.items()
            if (alone or table.per_chain) and any(total < 0 for total in changes.values())
        ]

    def _add(self, table: Totals[Any], rows: Iterable[Any], sign: int) -> None:
        totals = self._totals[table]
        for row in rows:
            totals[row[:-1]] += sign * row[-1]
