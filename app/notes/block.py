"""The block for a system prompt: notes packed into a budget of bytes."""

from collections.abc import Iterable, Mapping, Sequence

from app.learners.schemas import Shelf
from app.notes.markdown import NOTE_LEVEL, contained
from app.notes.schemas import Note, NoteBlock, NoteShown

_TITLE = "# Memory\n"
_SHELF_HEADINGS: Mapping[Shelf, str] = {
    "user": "\n## User notes\n",
    "project": "\n## Project notes\n",
}
_RULE = "\n---\n\n"
_MOST_NAMED = 50
# Each cost a parse, so a shelf that is full of them must not be tried to the end.
_MOST_NEAR_MISSES = 100


class Packing:
    """Takes notes in the order of the block, and keeps each that fits in the room that is left."""

    def __init__(
        self, names: Mapping[Shelf, Sequence[str]], budget: int, *, expect_all: bool
    ) -> None:
        """`names` are of all the notes. With `expect_all`, no room is kept to count the rest."""
        self._names = names
        self._total = sum(map(len, names.values()))
        self._sections: dict[Shelf, list[str]] = {each: [_SHELF_HEADINGS[each]] for each in names}
        self._shown: list[NoteShown] = []
        self._near_misses = 0
        self._room = budget - len(self._text())
        if not expect_all:
            self._room -= len(_RULE + _count(self._total, self._total))

    @property
    def omitted(self) -> int:
        return self._total - len(self._shown)

    def may_fit(self, name: str, size: int) -> bool:
        """Whether to offer a note whose content and description have `size` bytes."""
        return self._near_misses < _MOST_NEAR_MISSES and least_bytes(name, size) <= self._room

    def offer(self, notes: Iterable[Note]) -> None:
        for note in notes:
            size = len((note.content + note.meta.get("description", "")).encode())
            if not self.may_fit(note.name, size):
                continue
            section = _section(note)
            if (needed := len(section.encode())) > self._room:
                self._near_misses += 1
                continue
            self._room -= needed
            self._sections[note.shelf].append(section)
            self._shown.append(NoteShown(shelf=note.shelf, name=note.name, hash=note.hash))

    def block(self) -> NoteBlock:
        text = self._text()
        if self.omitted:
            text += _RULE + self._left_out() + _count(self.omitted, self._total)
        return NoteBlock(text=text, shown=self._shown, omitted=self.omitted)

    def _text(self) -> str:
        return _TITLE + "".join(part for parts in self._sections.values() for part in parts)

    def _left_out(self) -> str:
        """As many names as the room allows."""
        shown = {(each.shelf, each.name) for each in self._shown}
        names = [
            f"{shelf}/{name}"
            for shelf, names in self._names.items()
            for name in names
            if (shelf, name) not in shown
        ]
        for count in range(min(len(names), _MOST_NAMED), 0, -1):
            others = " and others" if count < len(names) else ""
            line = f"Left out: {', '.join(names[:count])}{others}.\n"
            if len(line) <= self._room:
                return line
        return ""


def least_bytes(name: str, size: int) -> int:
    """The room that a note is taken to need before it is rendered."""
    # Less the line break, with which the content may already end.
    return len(_heading(name, 0, "")) + size


def _section(note: Note) -> str:
    description = note.meta.get("description", "")
    as_text = description.replace("\\", "\\\\").replace("<", "\\<").replace("\x00", "\ufffd")
    return f"{_heading(note.name, len(note.content.encode()), as_text)}{contained(note.content)}\n"


def _heading(name: str, size: int, description: str) -> str:
    described = f": {description}" if description else ""
    return f"\n{'#' * NOTE_LEVEL} {name} ({size} bytes){described}\n\n"


def _count(omitted: int, total: int) -> str:
    return f"Not shown: {omitted} of {total} notes. Use memory search to read them.\n"
