"""The block for a system prompt: notes packed into a budget of bytes."""

from collections.abc import Mapping, Sequence
from itertools import islice

from app.memory.schemas import Shelf
from app.notes.schemas import NoteBlock, NoteShown
from app.notes.tables import Section

_TITLE = "# Memory\n"
_SHELF_HEADINGS: Mapping[Shelf, str] = {
    "user": "\n## User notes\n",
    "project": "\n## Project notes\n",
}
_RULE = "\n---\n\n"
_MOST_NAMED = 50


class Packing:
    """Chooses by size alone: each note, in the block's order, that fits the room which is left."""

    def __init__(self, sizes: Mapping[Shelf, Mapping[str, int]], budget: int) -> None:
        self._sizes = sizes
        self._total = sum(map(len, sizes.values()))
        self._room = budget - len(_TITLE) - sum(len(_SHELF_HEADINGS[shelf]) for shelf in sizes)
        if sum(sum(each.values()) for each in sizes.values()) > self._room:
            self._room -= len(_RULE + _count(self._total, self._total))
        self.chosen: dict[Shelf, list[str]] = {shelf: [] for shelf in sizes}
        for shelf, notes in sizes.items():
            for name, size in notes.items():
                if size <= self._room:
                    self._room -= size
                    self.chosen[shelf].append(name)

    def block(self, sections: Mapping[Shelf, Sequence[Section]]) -> NoteBlock:
        """Takes the sections of the chosen notes."""
        text, shown = _TITLE, []
        for shelf, rows in sections.items():
            text += _SHELF_HEADINGS[shelf] + b"".join(row.text for row in rows).decode()
            shown += [NoteShown(shelf=shelf, name=row.name, hash=row.hash) for row in rows]
        if omitted := self._total - len(shown):
            text += _RULE + self._left_out(omitted) + _count(omitted, self._total)
        return NoteBlock(text=text, shown=shown, omitted=omitted)

    def _left_out(self, omitted: int) -> str:
        """As many names as the room allows."""
        chosen = {shelf: set(names) for shelf, names in self.chosen.items()}
        left_out = (
            f"{shelf}/{name}"
            for shelf, notes in self._sizes.items()
            for name in notes
            if name not in chosen[shelf]
        )
        names = list(islice(left_out, _MOST_NAMED))
        for count in range(len(names), 0, -1):
            others = " and others" if count < omitted else ""
            line = f"Left out: {', '.join(names[:count])}{others}.\n"
            if len(line) <= self._room:
                return line
        return ""


def _count(omitted: int, total: int) -> str:
    return f"Not shown: {omitted} of {total} notes. Use memory search to read them.\n"
