"""Reading and changing the strings of a stored row, guided by their marks alone."""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from types import UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin, get_type_hints

import orjson
from pydantic import BaseModel

from app.core.digest import encode
from app.core.marks import Content, Copy, Holds, Identifier, Mark
from app.core.sought import MASK, glance_at
from app.store.record_type import RecordType
from app.store.tables.declarations import R

Path = tuple[str | int, ...]
_Visit = Callable[[Path, Any, Mark], Any]


class String(NamedTuple):
    """One string of a row. Within free-form JSON, keys and numbers count as strings too."""

    path: Path
    """It begins with a column, or with a member of the `body`'s model."""
    text: str
    mark: Mark


@dataclass(frozen=True)
class _Shape:
    """Where the marks lie within a value. One with a `mark` has that throughout."""

    mark: Mark | None = None
    members: Mapping[str, "_Shape"] = field(default_factory=dict)
    keys: "_Shape | None" = None
    items: "_Shape | None" = None


class _Column(NamedTuple):
    name: str
    shape: _Shape
    is_json: bool


_UNMARKED, _CONTENT = _Shape(), _Shape(Content)


def strings_of(record_type: RecordType[R], row: R) -> list[String]:
    """Its content and its identifiers, in the order in which they are stored."""
    found = []

    def collect(path: Path, value: Any, mark: Mark) -> Any:
        def note(path: Path, text: str) -> str:
            found.append(String(path, text, mark))
            return text

        return _with_texts(value, path, note)

    _visited(record_type, row, collect)
    return found


def with_content(record_type: RecordType[R], row: R, change: Callable[[str], str]) -> R:
    def visit(path: Path, value: Any, mark: Mark) -> Any:
        return _with_texts(value, path, lambda _, text: change(text)) if mark is Content else value

    return _visited(record_type, row, visit)


def content_of(record_type: RecordType[R], row: R) -> set[bytes]:
    """Each of its content fields whole, in the form that `blanked` takes."""
    found = set()

    def collect(_: Path, value: Any, mark: Mark) -> Any:
        if mark is Content:
            found.add(encode(value))
        return value

    _visited(record_type, row, collect)
    return found


def blanked(record_type: RecordType[R], row: R, only: Container[bytes] | None = None) -> R:
    """Without any content, or without `only` these fields. Each keeps its sort of value."""

    def visit(_: Path, value: Any, mark: Mark) -> Any:
        if mark is not Content or (only is not None and encode(value) not in only):
            return value
        if isinstance(value, dict | list):
            return type(value)()
        return value if isinstance(value, bool) else MASK

    return _visited(record_type, row, visit)


def glance(record_type: RecordType[R], row: R) -> str | None:
    """All its strings at once and undecoded, which rules most rows out of a search cheaply."""
    values = (getattr(row, column.name) for column in _columns(record_type))
    return glance_at("\n".join(map(_as_text, filter(None, values))))


@cache
def has_content(record_type: RecordType[Any]) -> bool:
    def within(shape: _Shape | None) -> bool:
        inner = [shape.keys, shape.items, *shape.members.values()] if shape else []
        return bool(shape and shape.mark is Content) or any(map(within, inner))

    depends = record_type.rewriting.holds is not None
    return depends or any(within(column.shape) for column in _columns(record_type))


def _visited(record_type: RecordType[R], row: R, visit: _Visit) -> R:
    """The row with what `visit` makes of each marked value. Unchanged columns keep their bytes."""
    changes = {}
    for name, shape, is_json in _columns(record_type):
        if (stored := getattr(row, name)) is None:
            continue
        if name == "body" and (holds := record_type.rewriting.holds):
            shape = _shape_of(holds(row))
        try:
            old = orjson.loads(stored) if is_json else _as_text(stored)
        except ValueError:  # It is damaged, and may hold anything.
            old, shape, is_json = _as_text(stored), _CONTENT, False
        new = _walk(old, shape, () if name == "body" and shape.members else (name,), visit)
        if new != old:
            written = encode(new) if is_json else new.encode()
            changes[name] = written if isinstance(stored, bytes) else written.decode()
    return row._replace(**changes) if changes else row


def _walk(value: Any, shape: _Shape, path: Path, visit: _Visit) -> Any:
    if value is None:
        return None
    if shape.mark:
        return visit(path, value, shape.mark)
    # What the model does not know may be anything.
    inner = shape.items or _CONTENT
    if isinstance(value, list):
        return [_walk(item, inner, (*path, at), visit) for at, item in enumerate(value)]
    if isinstance(value, dict):
        keys = [_walk(key, shape.keys or _UNMARKED, (*path, key), visit) for key in value]
        members = (
            _walk(member, shape.members.get(key, inner), (*path, key), visit)
            for key, member in value.items()
        )
        return _renamed(value, keys, members)
    return value


def _with_texts(value: Any, path: Path, change: Callable[[Path, str], str]) -> Any:
    if isinstance(value, str):
        return change(path, value)
    if isinstance(value, list):
        return [_with_texts(item, (*path, at), change) for at, item in enumerate(value)]
    if isinstance(value, dict):
        keys = [change((*path, key), key) for key in value]
        members = (_with_texts(member, (*path, key), change) for key, member in value.items())
        return _renamed(value, keys, members)
    if value is None or isinstance(value, bool):
        return value
    digits = encode(value).decode()
    return value if (changed := change(path, digits)) == digits else changed


def _renamed(old: Mapping[str, Any], keys: list[str], members: Iterable[Any]) -> dict[str, Any]:
    """Keys that became alike are numbered, so that no member is lost."""
    renamed: dict[str, Any] = {}
    repeats: dict[str, int] = {}
    for old_key, key, member in zip(old, keys, members, strict=True):
        free = key
        while free != old_key and (free in renamed or free in old):
            repeats[key] = repeats.get(key, 1) + 1
            free = f"{key} ({repeats[key]})"
        renamed[free] = member
    return renamed


def _as_text(stored: object) -> str:
    return stored.decode(errors="replace") if isinstance(stored, bytes) else str(stored)


@cache
def _columns(record_type: RecordType[Any]) -> list[_Column]:
    """Those that hold text. An identifier that is kept as bytes is a hash or a key."""
    table, columns = record_type.table, []
    for name, annotation in get_type_hints(table.row_type, include_extras=True).items():
        if name == "anchor":
            continue
        options = get_args(annotation) if _is_union(annotation) else [annotation]
        is_json = any(isinstance(each, Holds) for option in options for each in get_args(option))
        shape, is_bytes = _shape_of(annotation), table.c[name].type.python_type is bytes
        if is_json or shape.mark is Content or (shape.mark is Identifier and not is_bytes):
            columns.append(_Column(name, shape, is_json))
    return columns


def _shape_of(annotation: Any) -> _Shape:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        inner, *extras = arguments
        marks = [each for each in extras if isinstance(each, Mark)]
        held = [each.model for each in extras if isinstance(each, Holds)]
        return _Shape(marks[-1]) if marks else _shape_of(held[0] if held else inner)
    if _is_union(annotation):
        return _merged(map(_shape_of, arguments))
    if origin is dict:
        return _Shape(keys=_shape_of(arguments[0]), items=_shape_of(arguments[1]))
    if origin in (list, tuple):
        return _Shape(items=_merged(map(_shape_of, arguments)))
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return _shape_of_model(annotation)
    return _UNMARKED


@cache
def _shape_of_model(model: type[BaseModel]) -> _Shape:
    fields = model.model_fields.items()
    return _Shape(
        members={each.alias or name: _shape_of(each.rebuild_annotation()) for name, each in fields}
    )


def _merged(options: Iterable[_Shape | None]) -> _Shape:
    """That of a union. Where its options disagree, a string is taken for content."""
    shapes = [each for each in options if each and each != _UNMARKED]
    if len(shapes) < 2:
        return shapes[0] if shapes else _UNMARKED
    for mark in (Content, Identifier, Copy):
        if any(each.mark is mark for each in shapes):
            return _Shape(mark)
    names = {name for each in shapes for name in each.members}
    return _Shape(
        members={name: _merged(each.members.get(name) for each in shapes) for name in names},
        keys=_merged(each.keys for each in shapes),
        items=_merged(each.items for each in shapes) if any(e.items for e in shapes) else None,
    )


def _is_union(annotation: object) -> bool:
    return get_origin(annotation) in (Union, UnionType)
