"""Compares two collections of any size, in any order, without holding either."""

import marshal
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, repeat
from operator import neg
from typing import NamedTuple

from app.store.database.statement import Values
from app.store.verify.report import MAX_PROBLEMS, NOWHERE, Place

_BUCKETS = 1 << 16
# The last version that writes equal values alike, whichever objects hold them.
_MARSHAL_VERSION = 2
_ONCE = repeat(1)
_UNPLACED = repeat(NOWHERE)


class Difference(NamedTuple):
    item: Values
    missing: bool
    """Whether less of it was found than was expected, and not more."""
    place: Place


class Balance:
    """Sums the hashes of expected and found items in buckets, where equal items cancel.

    If a bucket does not come to zero, `trace` prepares a second pass over the same items, which
    keeps those of at most a hundred such buckets and so can name them. Only that pass reads the
    `places`, one for each item, so they cost nothing as a generator.
    """

    def __init__(self) -> None:
        # Unknown to whoever altered the database, who therefore cannot make two changes cancel.
        self._key = secrets.token_bytes(16)
        self._sums = [0] * _BUCKETS
        self._suspects: set[int] | None = None
        self._amounts: Counter[bytes] = Counter()
        self._places: dict[bytes, Place] = {}

    @property
    def is_even(self) -> bool:
        return not any(self._sums)

    def expect(
        self,
        items: Iterable[Values],
        places: Iterable[Place] = _UNPLACED,
        *,
        amounts: Iterable[int] = _ONCE,
    ) -> None:
        # As bytes, because Python gives one hash to -1 and -2, and to "a" and b"a".
        encoded = map(marshal.dumps, map(tuple, items), repeat(_MARSHAL_VERSION))
        keyed = map(self._key.__add__, encoded)
        if self._suspects is None:
            sums = self._sums
            for value, amount in zip(map(hash, keyed), amounts, strict=False):
                sums[value % _BUCKETS] += amount * value
            return
        for item, amount, place in zip(keyed, amounts, places, strict=False):
            if hash(item) % _BUCKETS in self._suspects:
                self._amounts[item] += amount
                self._places[item] = place

    def withdraw(
        self,
        items: Iterable[Values],
        places: Iterable[Place] = _UNPLACED,
        *,
        amounts: Iterable[int] = _ONCE,
    ) -> None:
        """Takes away items that were found, or that are no longer expected."""
        self.expect(items, places, amounts=map(neg, amounts))

    def trace(self) -> None:
        uneven = (bucket for bucket, total in enumerate(self._sums) if total)
        self._suspects = set(islice(uneven, MAX_PROBLEMS))

    def differences(self) -> Iterator[Difference]:
        """What the second pass found."""
        for keyed, amount in self._amounts.items():
            if amount:
                item = marshal.loads(keyed.removeprefix(self._key))
                yield Difference(item, amount > 0, self._places[keyed])
