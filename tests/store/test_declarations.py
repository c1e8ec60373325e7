"""What must hold of every declaration, so that nothing stored escapes an erasure."""

import random
import re
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

import pytest
from pydantic import BaseModel

import app.store
from app.core.marks import Holds, Mark, Prose, Ref
from app.core.types import Model
from app.records.kind import Kind
from app.store import Derived, RecordType
from app.store.declaring import schema_of
from app.wiring import DECLARATIONS, SCHEMA

RECORD_TYPES = SCHEMA.declared(RecordType)


def unmarked(annotation, place):
    """The places within a type where a string is classed as neither content nor identifier."""
    if get_origin(annotation) is Annotated:
        inner, *marks = get_args(annotation)
        held = [mark.model for mark in marks if isinstance(mark, Holds)]
        if not any(isinstance(mark, Mark) for mark in marks):
            yield from unmarked(held[0] if held else inner, place)
    elif get_origin(annotation) is not Literal:
        if annotation in (str, bytes, object, Any, dict, list):
            yield place
        for argument in get_args(annotation):
            yield from unmarked(argument, place)
        for name, field in fields_of(annotation).items():
            yield from unmarked(field, f"{place}.{name}")


def fields_of(annotation):
    if annotation is Model:
        return {kind.name: kind.model for kind in SCHEMA.declared(Kind)}
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return {name: field.rebuild_annotation() for name, field in annotation.model_fields.items()}
    return get_type_hints(annotation, include_extras=True) if hasattr(annotation, "_fields") else {}


def test_every_stored_string_is_content_or_an_identifier():
    # A derived row is computed anew, or erased, whenever its source is.
    stored = [table for table in SCHEMA.tables if not isinstance(table, Derived)]
    assert [place for table in stored for place in unmarked(table.row_type, table.name)] == []


def test_a_string_without_a_mark_is_found_at_any_depth():
    class Body(Model):
        said: list[Prose]
        headers: dict[Ref, str | None]
        anything: Any

    class Row(NamedTuple):
        id: Ref
        state: Literal["new"]
        remark: bytes | None
        body: Annotated[bytes, Holds(Body)]

    assert list(unmarked(Row, "row")) == ["row.remark", "row.body.headers", "row.body.anything"]


def test_every_chained_table_has_one_record_type():
    assert [each.table for each in RECORD_TYPES] == SCHEMA.chained


@pytest.mark.parametrize("record_type", RECORD_TYPES, ids=lambda each: each.table.name)
def test_a_record_type_names_columns_that_it_has(record_type):
    table = record_type.table
    for column, sort in [(record_type.ref, str), (record_type.written_at, int)]:
        assert column is None or table.c[column].type.python_type is sort


@pytest.mark.parametrize("seed", range(5))
def test_a_table_follows_those_that_it_refers_to_however_they_are_listed(seed):
    shuffled = random.Random(seed).sample(DECLARATIONS, len(DECLARATIONS))
    order = [table.name for table in schema_of(shuffled).tables]

    assert sorted(order) == sorted(table.name for table in SCHEMA.tables)
    for referred, referring in [
        ("threads", "messages"),
        ("sessions", "messages"),
        ("credentials", "changes"),
        ("records", "record_terms"),
    ]:
        assert order.index(referred) < order.index(referring)


def test_the_store_names_no_feature():
    features = re.compile(
        r"\b(experience|procedure|strateg|artifact|executor|lesson|trait|skill|document|conversation"
        r"|catalog|notes\b|messages\b)",
        re.IGNORECASE,
    )
    found = [
        f"{path.name}: {line.strip()}"
        for path in Path(app.store.__file__).parent.rglob("*.py")
        for line in path.read_text().splitlines()
        if features.search(line.replace("signed notes", ""))
    ]
    assert found == []
