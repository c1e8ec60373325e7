"""Damage for any declared table, done in a transaction that is then rolled back."""

import itertools
import sqlite3
from contextlib import suppress

import asyncpg
import sqlalchemy as sa

from app.core.errors import StorageInconsistency
from app.store import Statement, Step
from app.store.tree.sealing import verifier_key_of
from app.store.verify.verification import verify

_REFUSED = (sqlite3.IntegrityError, asyncpg.IntegrityConstraintViolationError, StorageInconsistency)
_IN_PLACE_OF_NULL = {str: "x", bytes: b"x", int: 1, bool: True}


class _RollBack(Exception):
    pass


async def problems_after(company, attempts, note=None):
    """What `verify` finds after the first list of steps that the table's constraints allow."""
    report = None
    for steps in attempts:
        with suppress(_RollBack):
            async with company.store.transaction() as transaction:
                try:
                    counts = [await transaction.apply(step) for step in steps]
                except _REFUSED:
                    raise _RollBack from None
                assert [0] not in counts, "the damage missed"
                report = await verify(transaction, verifier_key_of(company.store), note)
                raise _RollBack
        if report is not None:
            return report.problems
    raise AssertionError("the constraints allowed none of the damage")


def update(table, row, **columns):
    key = [table.c[part] == getattr(row, part) for part in table.key]
    change = sa.update(table.sql).where(table.of_company, *key).values(columns)
    return Step(Statement(change), [{}])


def wipe(table, *conditions):
    return Step(Statement(sa.delete(table.sql).where(table.of_company, *conditions)), [{}])


def changed(table, column, value):
    """The value with one bit changed."""
    kind = table.c[column].type.python_type
    if kind is bool:
        return not value
    if value in (None, "", b""):
        return _IN_PLACE_OF_NULL[kind]
    if kind is int:
        return value ^ 1024
    middle = len(value) // 2
    flipped = chr(ord(value[middle]) ^ 1) if kind is str else bytes([value[middle] ^ 1])
    return value[:middle] + flipped + value[middle + 1 :]


def with_columns(table, row, **columns):
    return table.load(tuple((table.params(row) | columns).values()))


def changes(table, rows, column):
    """A changed bit or, where a constraint forbids that, another row's value."""
    values = [table.params(row)[column] for row in rows]
    yield [update(table, rows[0], **{column: changed(table, column, values[0])})]
    for (row, own), other in itertools.product(zip(rows, values, strict=True), set(values)):
        if other != own:
            yield [update(table, row, **{column: other})]


def copy_of(table, row):
    """The row, changed only where it has to be unique."""
    unique = [index.columns.keys()[-1] for index in table.sql.indexes if index.unique]
    values = table.params(row)
    columns = {name: changed(table, name, values[name]) for name in (table.key[-1], *unique)}
    return with_columns(table, row, **columns)


def swaps(table, rows):
    """Two rows trade a part of their keys."""
    for part, (first, second) in itertools.product(
        table.key[::-1], itertools.combinations(rows, 2)
    ):
        traded = [
            with_columns(table, first, **{part: getattr(second, part)}),
            with_columns(table, second, **{part: getattr(first, part)}),
        ]
        if not set(traded) & set(rows):
            yield [table.deletes([first, second]), table.inserts(traded)]
