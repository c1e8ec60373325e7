"""BM25, in which a word of the query stands for all the words that it begins."""

import math
from dataclasses import dataclass

_SATURATION = 1.2
_LENGTH_WEIGHT = 0.75


@dataclass(frozen=True)
class Bm25:
    notes: int
    words: int
    """In all the notes together."""

    def rarity(self, matching_notes: float) -> float:
        return math.log(1 + (self.notes - matching_notes + 0.5) / (matching_notes + 0.5))

    def weight(self, occurrences: int, length: int) -> float:
        """What a word's rarity is multiplied by, in a note of `length` words."""
        relative_length = length * self.notes / self.words
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * relative_length)
        return occurrences * (_SATURATION + 1) / (occurrences + damping)
