"""Which rows go into a model's context, and in what order."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Outline(NamedTuple):
    """A row without its content."""

    position: int
    call_position: int | None
    size: int

    @property
    def anchor(self) -> int:
        """The row that this one must stay with: its call, or itself."""
        return self.call_position or self.position


def choose(rows: Iterable[Outline], *, limit: int, room: int) -> list[int]:
    """The positions of the newest rows that fit, each result directly after its call.

    A call and its results go in together or not at all. Only the newest of these groups is
    exempt: it may pass the `limit`, and loses its older results if it overflows the `room`.
    """
    groups: defaultdict[int, list[Outline]] = defaultdict(list)
    for row in sorted(rows):
        groups[row.anchor].append(row)
    chosen: list[Outline] = []
    for group in sorted(groups.values(), key=lambda group: group[-1].position, reverse=True):
        size = sum(row.size for row in group)
        if not chosen and size > room:
            chosen = _shortened(group, room)
            break
        if chosen and (size > room or len(chosen) + len(group) > limit):
            break
        chosen += group
        room -= size
    return [row.position for row in sorted(chosen, key=lambda row: (row.anchor, row.position))]


def _shortened(group: Sequence[Outline], room: int) -> list[Outline]:
    call, *results = group
    kept = [call]
    room -= call.size
    while results and results[-1].size <= room:
        room -= results[-1].size
        kept.append(results.pop())
    return kept
