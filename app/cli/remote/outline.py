"""A JSON value as indented lines that a person can read, and the difference between two."""

import json
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from app.cli.remote.terminal import moment

_INDENT = "  "


def outline(value: object, *, exact: bool = False) -> Iterator[str]:
    """With `exact`, no two values look alike: text is quoted, and a time stays a number."""
    if isinstance(value, dict) and value:
        for name, member in value.items():
            is_time = name.endswith("_at_millis") and type(member) is int and not exact
            label = name if name.isidentifier() else _literal(name)
            yield from _member(
                f"{label}:", member, exact, f" ({moment(member)})" if is_time else ""
            )
    elif isinstance(value, list) and value:
        for item in value:
            first, *rest = outline(item, exact=exact)
            yield f"- {first}"
            yield from (_INDENT + line for line in rest)
    elif isinstance(value, str) and value and not exact:
        lines = value.removesuffix("\n").split("\n")
        yield from (f"| {line}" for line in lines) if "\n" in value else lines
    else:
        yield _literal(value)


def difference(before: object, after: object) -> Iterator[str]:
    """Both documents whole, each line marked with `-`, `+` or a space. Null is no document."""
    old, new = ([] if each is None else list(outline(each, exact=True)) for each in (before, after))
    for step, old_from, old_to, new_from, new_to in SequenceMatcher(None, old, new).get_opcodes():
        if step == "equal":
            yield from (f"  {line}" for line in old[old_from:old_to])
        else:
            yield from (f"- {line}" for line in old[old_from:old_to])
            yield from (f"+ {line}" for line in new[new_from:new_to])


def _member(label: str, value: object, exact: bool, remark: str) -> Iterator[str]:
    lines = list(outline(value, exact=exact))
    if len(lines) > 1 or (isinstance(value, dict | list) and value):
        yield label
        yield from (_INDENT + line for line in lines)
    else:
        yield f"{label} {lines[0]}{remark}"


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def name_of(sort: str, id: str, *bodies: Any) -> str:
    """A document of this kind or table as people know it, which for a value is not by its id."""
    body = next(filter(None, bodies), None) if sort in ("value", "values") else None
    return "/".join([*body["namespace"], body["key"]]) if body else id
