"""Compares two collections of any size, in any order, in bounded memory."""

import secrets
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from itertools import islice, repeat

from app.store.verify.report import MAX_PROBLEMS

_BUCKETS = 1 << 16
_MOST_TRACED = 200_000


class Balance:
    """Sums the hashes of expected and found items in buckets, where equal items cancel.

    If a bucket does not come to zero, `trace` prepares a second pass over the same items, which
    keeps only those of such buckets and so can name them.
    """

    def __init__(self) -> None:
        # Unknown to whoever altered the database, who therefore cannot make two changes cancel.
        self._key = secrets.token_hex(16)
        self._sums = [0] * _BUCKETS
        self._suspects: set[int] | None = None
        self._counts: Counter[Hashable] = Counter()
        self._origins: dict[Hashable, object] = {}

    def expect(self, items: Iterable[Hashable], origin: object = None) -> None:
        self._add(items, +1, origin)

    def withdraw(self, items: Iterable[Hashable], origin: object = None) -> None:
        """Takes away items that were found, or that are no longer expected."""
        self._add(items, -1, origin)

    def trace(self) -> bool:
        """Ends the first pass, and says whether anything differs."""
        uneven = (bucket for bucket, total in enumerate(self._sums) if total)
        self._suspects = set(islice(uneven, MAX_PROBLEMS))
        return bool(self._suspects)

    def differences(self) -> Iterator[tuple[Hashable, bool, object]]:
        """After the second pass: each item, whether it is missing (or extra), and its origin."""
        for item, count in self._counts.items():
            yield item, count > 0, self._origins[item]

    def _add(self, items: Iterable[Hashable], sign: int, origin: object) -> None:
        keyed = zip(repeat(self._key), items)
        if self._suspects is None:
            sums = self._sums
            for value in map(hash, keyed):
                sums[value % _BUCKETS] += sign * value
            return
        for pair in keyed:
            item = pair[1]
            if hash(pair) % _BUCKETS in self._suspects and len(self._counts) < _MOST_TRACED:
                self._counts[item] += sign
                self._origins[item] = origin
                if not self._counts[item]:
                    del self._counts[item], self._origins[item]
