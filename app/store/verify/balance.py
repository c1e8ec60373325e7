"""Compares two collections of any size, in any order, without holding either."""

import marshal
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, repeat
from operator import mul, neg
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
    """Sums the hashes of expected and found items, so that equal items cancel.

    If the sum is not zero, two more passes over the same items can name those that differ. After
    `split`, the second sums by bucket. After `trace`, the third keeps the items of at most a
    hundred uneven buckets. Only that pass reads the `places`, one for each item, so they cost
    nothing as a generator.
    """

    def __init__(self) -> None:
        # Unknown to whoever altered the database, who therefore cannot make two changes cancel.
        self._key = secrets.token_bytes(16)
        self._sums = [0]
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
        if len(self._sums) == 1:
            self._sums[0] += sum(map(mul, map(hash, keyed), amounts))
        elif self._suspects is None:
            for value, amount in zip(map(hash, keyed), amounts, strict=False):
                self._sums[value % _BUCKETS] += amount * value
        else:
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

    def split(self) -> None:
        if not self.is_even:
            self._sums = [0] * _BUCKETS

    def trace(self) -> None:
        uneven = (bucket for bucket, total in enumerate(self._sums) if total)
        self._suspects = set(islice(uneven, MAX_PROBLEMS))

    def differences(self) -> Iterator[Difference]:
        """What the third pass found."""
        for keyed, amount in self._amounts.items():
            if amount:
                item = marshal.loads(keyed.removeprefix(self._key))
                yield Difference(item, amount > 0, self._places[keyed])
