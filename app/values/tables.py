"""What search and the list of namespaces derive from values, which themselves lie in `documents`.

Each value is listed twice: under its owner, and under all the users of its agent. So either sort
of request reads one range of a primary key, and no planner has an index to choose.
"""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import orjson

from app.memory.documents import DOCUMENTS, Document
from app.store import Derived, Learner
from app.values.bodies import dates
from app.values.paths import label_codes, path_of

_BRANCH_BYTES = 16


class Owners(NamedTuple):
    """Whose values a request is about."""

    learner: Learner
    all_users: bool = False
    """The `learner` is then the agent itself."""

    def branch(self, prefix: Sequence[str] = ()) -> bytes:
        """Names all their values under a prefix."""
        name = orjson.dumps([*self.learner, self.all_users, prefix])
        return hashlib.sha256(name).digest()[:_BRANCH_BYTES]


class Listed(NamedTuple):
    """A value under one prefix of its namespace."""

    branch: bytes
    updated_at: int
    seq: int
    """Orders one owner's writes within a millisecond."""
    id: str
    user_id: str
    chain: bytes
    size: int


class Placed(NamedTuple):
    """A value in its namespace."""

    branch: bytes
    path: bytes
    chain: bytes
    id: str
    user_id: str


def owner_of(row: Document) -> Learner:
    return Learner(row.namespace, row.agent_key, row.user_id or None)


def _listed_for(row: Document) -> tuple[Owners, Owners]:
    owner = owner_of(row)
    return Owners(owner), Owners(owner._replace(user_id=None), all_users=True)


def _address_and_date(row: Document) -> Iterator[tuple[list[str], int]]:
    """Its namespace and when it was updated, if it is a value."""
    if row.table_name != "values":
        return
    try:
        body = orjson.loads(row.body)
        found = list(map(str, body["namespace"])), int(dates(row, body)[1])
    except (ValueError, LookupError, TypeError, AttributeError):
        return  # Damage must not stand in the way of an erasure.
    yield found


def _listed(row: Document) -> Iterator[Listed]:
    chain, seq, *_ = row.anchor
    for namespace, updated_at in _address_and_date(row):
        for owners in _listed_for(row):
            for depth in range(len(namespace) + 1):
                branch = owners.branch(namespace[:depth])
                yield Listed(branch, updated_at, seq, row.id, row.user_id, chain, len(row.body))


def _placed(row: Document) -> Iterator[Placed]:
    for namespace, _ in _address_and_date(row):
        path = path_of(label_codes(namespace))
        for owners in _listed_for(row):
            yield Placed(owners.branch(), path, row.anchor.chain, row.id, row.user_id)


VALUE_PREFIXES = Derived(
    "value_prefixes", Listed, key=Listed._fields[:5], source=DOCUMENTS, derive=_listed
)
VALUE_NAMESPACES = Derived(
    "value_namespaces", Placed, key=Placed._fields[:4], source=DOCUMENTS, derive=_placed
)
