"""Random operations give the same results from `LedgerStore` as from `InMemoryStore`.

The comparison allows for the differences that docs/langgraph.md lists, and for no others.
"""

import json
import random

import pytest
from langgraph.store.base import GetOp, ListNamespacesOp, MatchCondition, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from tests.frameworks.support import second_label, store_on

STEPS = 80
ALL = 1000
ROOTS = ["users", "users", "user", "Users", "%"]
LABELS = [
    "dana",
    "dan",
    "dana b",
    "Dana",
    "é",
    "e\u0301",
    "日本",
    "😀",
    "\uffff",
    "a_b",
    "a/b",
    "*",
]
KEYS = ["k", "K", "", " ", "a.b", "50%", "\x00", "ключ", "😀", "x" * 3000]
SCALARS = [None, True, False, 0, 1, 1.0, -2.5, 2**63, 1e300, "", "1", "tea", "Tea", "\x00\u2028😀"]
NUMBERS = [0, 1, 2, 10, 1.5, -3, "2", True]
FIELDS = ["a", "b", "a.b", "é"]
OWNERS = {
    "second label": second_label,
    "last label": lambda namespace: namespace[-1],
    "only at one depth": lambda namespace: namespace[1] if len(namespace) == 3 else None,
    "nobody": None,
}


class Chance(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.namespaces = [
            (self.choice(ROOTS), *self.choices(LABELS[: self.choice([3, ALL])], k=depth))
            for depth in self.choices([1, 1, 2, 2, 3], k=14)
        ]

    def some(self, choices, most):
        return self.sample(choices, self.randint(0, most))

    def anything(self, depth=2):
        shape = self.random() if depth else 1
        if shape < 0.25:
            return {field: self.anything(depth - 1) for field in self.some(FIELDS, 2)}
        if shape < 0.4:
            return [self.anything(depth - 1) for _ in range(self.randint(0, 2))]
        return self.choice(SCALARS)

    def value(self):
        # Each has a number, since `InMemoryStore` fails on comparing one that is absent.
        members = {field: self.anything() for field in self.some(FIELDS, 3)}
        return {"n": self.choice(NUMBERS), **members}

    def condition(self):
        if self.random() < 0.4:
            operators = self.sample(
                ["$gt", "$gte", "$lt", "$lte", "$eq", "$ne"], self.randint(1, 2)
            )
            return "n", {operator: self.choice(NUMBERS) for operator in operators}
        wanted = self.anything()
        return self.choice(FIELDS), self.choice([wanted, wanted, {"$eq": wanted}, {"$ne": wanted}])

    def prefix(self):
        return self.choice(self.namespaces)[: self.randint(0, 3)]

    def match(self):
        side, namespace = self.choice(["prefix", "suffix"]), self.choice(self.namespaces)
        length = self.randint(1, 3)
        path = namespace[:length] if side == "prefix" else namespace[-length:]
        return MatchCondition(side, tuple(self.choice([label, label, "*"]) for label in path))

    def window(self):
        return {"limit": self.choice([0, 1, 3, 10, 200]), "offset": self.choice([0, 0, 0, 1, 4])}

    def operation(self):
        address = self.choice(self.namespaces), self.choice(KEYS[: self.choice([2, ALL])])
        match self.choices(["put", "delete", "get", "search", "list"], [8, 2, 4, 5, 3])[0]:
            case "put":
                return PutOp(*address, self.value(), index=self.choice([None, False, ["a"]]))
            case "delete":
                return PutOp(*address, None)
            case "get":
                return GetOp(*address)
            case "search":
                filter = dict(self.condition() for _ in range(self.choice([0, 1, 1, 2])))
                query = self.choice([None, None, None, "", " ", "?", "tea", "tea 日本 " * 1000])
                return SearchOp(self.prefix(), filter, query=query, **self.window())
            case "list":
                conditions = tuple(self.match() for _ in range(self.randint(0, 3)))
                return ListNamespacesOp(conditions, self.choice([None, 1, 2, 5]), **self.window())


def exactly(item):
    """As text, in which 1, 1.0 and True differ."""
    return item and (item.namespace, item.key, json.dumps(item.value, sort_keys=True))


def without_empty_namespaces(store):
    """`InMemoryStore` lists every namespace that was ever named, if only by a `get`."""
    fresh = InMemoryStore()
    fresh.batch(PutOp(item.namespace, item.key, item.value) for item in store.search((), limit=ALL))
    return fresh


@pytest.mark.parametrize("owners", OWNERS)
@pytest.mark.parametrize("manner", ["sync", "async"])
async def test_random_batches_give_equal_results(ledger, manner, owners):
    chance = Chance(f"{manner} {owners}")
    ours, theirs = store_on(ledger, OWNERS[owners]), InMemoryStore()
    not_empty = set()

    async def run(store, ops):
        return store.batch(ops) if manner == "sync" else await store.abatch(ops)

    for _ in range(STEPS):
        ops = [chance.operation() for _ in range(chance.choice([1, 1, 2, 6]))]
        # The orders differ, so a page is compared with its place among all that match.
        whole = {
            place: op._replace(offset=0, limit=ALL)
            for place, op in enumerate(ops)
            if isinstance(op, SearchOp)
        }
        before = without_empty_namespaces(theirs)
        got = await run(ours, [*ops, *whole.values()])
        expected = await run(theirs, ops)
        got_whole = dict(zip(whole, got[len(ops) :], strict=True))

        for place, op in enumerate(ops):
            if isinstance(op, SearchOp):
                every, (wanted,) = got_whole[place], before.batch([whole[place]])
                assert sorted(map(exactly, every)) == sorted(map(exactly, wanted)), op
                assert got[place] == every[op.offset : op.offset + op.limit], op
                assert len(got[place]) == len(expected[place]), op
                dates = [item.updated_at for item in every if item.score is None]
                assert dates == sorted(dates, reverse=True), op
            elif isinstance(op, ListNamespacesOp):
                assert [got[place]] == before.batch([op]), op
            else:
                assert exactly(got[place]) == exactly(expected[place]), op
            if got[place]:
                not_empty.add(type(op))

    assert not_empty == {GetOp, SearchOp, ListNamespacesOp}
    left = [sorted(map(exactly, store.search((), limit=ALL))) for store in (ours, theirs)]
    assert left[0] == left[1]
