"""One score from an entry's words and its meaning."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from app.search.reading import Place

_WEIGHT = 2.3
# A question's best match by words earns about so many times what the rarest word is worth.
_USUAL_BEST = 1.6
_STANDING_OUT = 100
_WEIGHT_WITHIN_THE_CROWD = 0.02
# A short turn such as "Sounds great!" is near to many questions, and answers few.
_WORDS_OF_A_FULL_TURN = 40
_SHORTNESS = 0.35


class Near(NamedTuple):
    """An entry, by its nearest passage."""

    closeness: float
    """From 0, where a text only begins to have to do with the question, to 1."""
    start: int
    length: int
    """How many words the entry has."""


class Fused(NamedTuple):
    scores: dict[Place, float]
    starts: dict[Place, int]
    """Where the nearest passage begins, in the entries that owe more to meaning than to words."""


def fuse(by_words: Mapping[Place, float], near: Mapping[Place, Near], entries: int) -> Fused:
    """Meaning counts as far as it stands out: much of what one person says is somewhat alike."""
    ordered = sorted((each.closeness for each in near.values()), reverse=True)
    middle = min(_STANDING_OUT, (entries + 1) // 2)
    crowd = ordered[middle] if middle < len(ordered) else 0
    # In step with the words, whose scores grow with the question's length and with what is stored.
    scale = _WEIGHT * max([_USUAL_BEST * math.log(2 + entries), *by_words.values()])
    fused = Fused(dict(by_words), {})
    for place, (closeness, start, length) in near.items():
        points = scale * (max(0, closeness - crowd) + _WEIGHT_WITHIN_THE_CROWD * closeness)
        if place[2]:
            points *= min(1, (length + 1) / _WORDS_OF_A_FULL_TURN) ** _SHORTNESS
        if points > by_words.get(place, 0):
            fused.starts[place] = start
        fused.scores[place] = by_words.get(place, 0) + points
    return fused
