"""Which rows go into a model's context, and in what order."""

from collections.abc import Iterable, Iterator, Sequence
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


def stretches(rows: Iterable[Outline]) -> Iterator[list[Outline]]:
    """The rows, newest first, cut wherever that parts no result from its call."""
    stretch: list[Outline] = []
    start = 0
    for row in sorted(rows, reverse=True):
        start = min(start, row.anchor) if stretch else row.anchor
        stretch.append(row)
        if row.position == start:
            yield stretch
            stretch = []
    if stretch:
        yield stretch


def size_of(rows: Iterable[Outline]) -> int:
    return sum(row.size for row in rows)


def choose(rows: Iterable[Outline], *, limit: int, room: int) -> list[int]:
    """The positions of the newest rows that fit, each result directly after its call.

    A stretch goes in whole or not at all. Only the newest is exempt: it may pass the `limit`, and
    loses its older rows if it overflows the `room`.
    """
    chosen: list[Outline] = []
    for stretch in stretches(rows):
        size = size_of(stretch)
        if not chosen and size > room:
            chosen = _shortened(stretch, room)
            break
        if chosen and (size > room or len(chosen) + len(stretch) > limit):
            break
        chosen += stretch
        room -= size
    return [row.position for row in sorted(chosen, key=lambda row: (row.anchor, row.position))]


def _shortened(stretch: Sequence[Outline], room: int) -> list[Outline]:
    """Its newest rows that fit, with the calls that they answer."""
    at = {row.position: row for row in stretch}
    kept: set[Outline] = set()
    for row in stretch:
        added = {row, at[row.anchor]} - kept
        room -= size_of(added)
        if kept and room < 0:
            break
        kept |= added
    return list(kept)
