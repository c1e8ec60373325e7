"""Which texts of a value a query searches. Paths are written as in LangGraph's `index`."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from app.core.bounds import invalid

_NAME = r"[^.\[\]{}]+"
_PLACE = r"\[(?:\*|-?[0-9]{1,9})\]"
_STEP = re.compile(f"{_PLACE}|{_NAME}")
_STEPS = re.compile(rf"(?:{_NAME}|{_PLACE})(?:\.{_NAME}|\.?{_PLACE})*")
_CHOICE = re.compile(r"([^{]*?)\.?\{([^{}]*)\}")
_WHOLE = "$"

Tree = dict[str | int | None, "Tree"]
"""The steps that paths take from one place: a name, a position, or None where one ends."""


def checked_field_path(path: str) -> str:
    if not all(map(_STEPS.fullmatch, _alternatives(path))):
        raise invalid("must be a path such as `title`, `notes[*].text` or `{title,author.name}`")
    return path


def searched_texts(body: dict[str, Any]) -> list[str]:
    """The strings and numbers in the fields that a stored value's `index` names, or in all."""
    paths = body.get("index")
    return list(_texts(body["value"], [_tree([_WHOLE] if paths is None else paths)]))


def _alternatives(path: str) -> list[str]:
    if not (choice := _CHOICE.fullmatch(path)):
        return [path]
    stem = f"{choice[1]}." if choice[1] else ""
    return [stem + each.strip() for each in choice[2].split(",")]


def _tree(paths: Iterable[str]) -> Tree:
    root: Tree = {}
    for path in chain.from_iterable(map(_alternatives, paths)):
        node = root
        for step in [] if path == _WHOLE else _STEP.findall(path):
            is_position = step.startswith("[") and step != "[*]"
            node = node.setdefault(int(step[1:-1]) if is_position else step, {})
        node[None] = {}
    return root


def _texts(value: Any, trees: list[Tree]) -> Iterator[str]:
    """It follows all paths at once, so a text that several name comes once."""
    ended = [tree for tree in trees if None in tree][:1]
    if isinstance(value, dict | list):
        for steps, member in _members(value):
            if onward := ended or [tree[step] for tree in trees for step in steps if step in tree]:
                yield from _texts(member, onward)
    elif ended and type(value) in (str, int, float):
        yield str(value)


def _members(value: dict[str, Any] | list[Any]) -> Iterator[tuple[set[str | int], Any]]:
    """Each with the steps that lead to it."""
    if isinstance(value, dict):
        return (({name, "*"}, member) for name, member in value.items())
    return (({at, at - len(value), "*", "[*]"}, item) for at, item in enumerate(value))
