"""An answer seldom repeats the words of its question, so a message earns from those beside it."""

import heapq
from collections.abc import Mapping

from app.search.reading import Place

# What a message lends, by how many places later the other comes.
_SHARES = {1: 0.5, 2: 0.3, -1: 0.3, -2: 0.2}
_LENDERS_FOR_EACH_WANTED = 4


def with_neighbours(scores: Mapping[Place, float], count: int) -> dict[Place, float]:
    """Exact around the best. Some of the places that it adds hold no entry."""
    in_sequence = (place for place in scores if place[2])
    around = {
        (view, slot, position + step)
        for view, slot, position in heapq.nlargest(
            count * _LENDERS_FOR_EACH_WANTED, in_sequence, key=scores.__getitem__
        )
        for step in (0, *_SHARES)
        if position + step > 0
    }
    earned = dict(scores)
    for place in around:
        view, slot, position = place
        total = scores.get(place, 0)
        for step, share in _SHARES.items():
            total += share * scores.get((view, slot, position - step), 0)
        earned[place] = total
    return earned
