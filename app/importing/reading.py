"""The objects in a JSON file of any size: in lists, on lines, or in a wrapper's list."""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TextIO

from ijson import JSONError, ObjectBuilder, sendable_list

# The faster backend, YAJL, rewrites half of a surrogate pair without a word.
from ijson.backends.python import basic_parse_coro

from app.core.errors import InvalidRequest, explaining
from app.core.types import MAX_U64, MIN_I64
from app.importing.records import MAX_BYTES, TOO_LARGE, Unfit

Members = dict[str, Any]
_Event = tuple[str, Any]
_Events = Iterator[_Event]

_PIECE_CHARACTERS = 65_536
_MAX_DEPTH = 60
_STEPS = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}


class ExportFile:
    def __init__(self, path: Path, list_member: str) -> None:
        """An object with a list under `list_member` is a wrapper, and no record."""
        self._path = path
        self._list_member = list_member
        self.missing_pages = 0
        """How many more wrappers name a next page than a previous one."""
        self.has_relations = False

    def __iter__(self) -> Iterator[Members | Unfit]:
        with (
            explaining(f"read {self._path}"),
            self._path.open(encoding="utf-8-sig") as file,
            closing(self._events(file)) as events,
        ):
            yield from self._entries(events, self._list_member)

    def _events(self, file: TextIO) -> Generator[_Event, None, None]:
        parsed = sendable_list()
        parser = basic_parse_coro(parsed, multiple_values=True, use_float=True)
        line, line_ended = 0, True
        try:
            for piece in _pieces(file):
                line, line_ended = line + line_ended, piece.endswith("\n")
                parser.send(piece.encode())
                yield from parsed
                parsed.clear()
            parser.close()
            yield from parsed
        except (JSONError, ValueError) as failure:
            if isinstance(failure, UnicodeDecodeError):
                cause = "is not UTF-8; it may be UTF-16, Windows-1252 or compressed"
            elif line == 0:
                cause = "is empty"
            else:
                cause = f"is not valid JSON at line {line}: {failure!s:.200}"
            raise InvalidRequest(f"{self._path} {cause}") from None
        finally:
            with suppress(JSONError):  # Left halfway, it would complain when it is collected.
                parser.close()

    def _entries(self, events: _Events, list_member: str | None) -> Iterator[Members | Unfit]:
        """Up to the end of the list that is open, or of the file."""
        depth = 0
        for event, _ in events:
            if event == "start_map":
                yield from self._object(events, list_member)
            elif event not in _STEPS:
                yield Unfit("it is not a JSON object")
            elif (depth := depth + _STEPS[event]) < 0:
                return

    def _object(self, events: _Events, list_member: str | None) -> Iterator[Members | Unfit]:
        builder = _BoundedBuilder()
        is_wrapper = at_list = False
        for event, value in events:
            if at_list and event == "start_array":
                is_wrapper = True
                yield from self._entries(events, None)
            else:
                builder.add(event, value)
            if builder.depth == 0:
                break
            at_list = (event, value, builder.depth) == ("map_key", list_member, 1)
        members = builder.members
        if is_wrapper:
            self.missing_pages += bool(members.get("next")) - bool(members.get("previous"))
            self.has_relations |= bool(members.get("relations"))
        else:
            yield Unfit(builder.flaw) if builder.flaw else members


class _BoundedBuilder:
    """Builds an object that has begun. Past a limit it only follows along to the object's end."""

    def __init__(self) -> None:
        self._builder = ObjectBuilder()
        self._builder.event("start_map", None)
        self._size = 0
        self.members: Members = self._builder.value
        self.depth = 1
        self.flaw: str | None = None

    def add(self, event: str, value: Any) -> None:
        self.depth += _STEPS.get(event, 0)
        self._size += len(value) + 2 if isinstance(value, str) else 1
        if self._size > MAX_BYTES:
            self.flaw = TOO_LARGE
        elif self.depth > _MAX_DEPTH:
            self.flaw = f"it nests more than {_MAX_DEPTH} levels deep"
        elif isinstance(value, int) and not MIN_I64 <= value <= MAX_U64:
            self.flaw = "it holds an integer of more than 64 bits"
        if self.flaw is None:
            self._builder.event(event, value)


def _pieces(file: TextIO) -> Iterator[str]:
    """Lines, and long ones in parts."""
    rest = ""
    while more := file.readline(_PIECE_CHARACTERS):
        text = rest + more
        # The parser lets go of what it has read only when a piece ends between two tokens.
        end = len(text) if text.endswith("\n") else text.rfind("}") + 1 or len(text)
        yield text[:end]
        rest = text[end:]
    if rest:
        yield rest
