"""The document's schemas, as Python's types."""

import keyword
import re
from collections.abc import Iterable, Iterator
from typing import Any

Node = dict[str, Any]

_SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
# Nearly every member has one of these, and the service names a limit when it is passed.
_BOILERPLATE = re.compile(r"^At most \d+ UTF-8 bytes[^.]*\.|The default is `(null|false|\[\])`\.$")


class Unsupported(Exception):
    """The document holds something for which the generator has no rule."""


class Schemas:
    def __init__(self, named: dict[str, Node]) -> None:
        self.named = named

    def resolve(self, schema: Node) -> Node:
        return self.named[name_of(schema)] if "$ref" in schema else schema

    def members(self, schema: Node) -> dict[str, Node]:
        return dict(self.resolve(schema).get("properties", {}))

    def is_model(self, schema: Node) -> bool:
        return "$ref" in schema and "properties" in self.resolve(schema)

    def reached_from(self, node: object) -> set[str]:
        reached: set[str] = set()
        waiting = list(references(node))
        while waiting:
            if (name := waiting.pop()) not in reached:
                reached.add(name)
                waiting += references(self.named[name])
        return reached

    def field_type(self, schema: Node) -> str:
        """The type of a model's field."""
        if "$ref" in schema:
            return name_of(schema)
        if values := _values(schema):
            are_text = all(isinstance(value, str) for value in values)
            return f"Annotated[{_literal(values)}, OPEN]" if are_text else _literal(values)
        if choices := variants(schema):
            models = [name_of(each) for each in choices if self.is_model(each)]
            others = [self.field_type(each) for each in choices if not self.is_model(each)]
            if len(models) > 1 and others in ([], ["None"]):
                tag = schema.get("discriminator", {}).get("propertyName")
                models = [f"Annotated[{_union(models)}, Variants({repr(tag) if tag else ''})]"]
            return _union([*models, *others])
        match schema.get("type"):
            case "array":
                return f"list[{self.field_type(schema.get('items', {}))}]"
            case "object":
                return f"dict[str, {self.field_type(_map_values(schema))}]"
        return _scalar(schema)

    def argument_type(self, schema: Node) -> str:
        """The type of what a caller may pass: any sequence or mapping, and a dict for a model."""
        if "$ref" in schema:
            return name_of(schema) + ("Like" if self.is_model(schema) else "")
        if values := _values(schema):
            return _literal(values)
        if choices := variants(schema):
            return _union(map(self.argument_type, choices))
        match schema.get("type"):
            case "array":
                return f"Sequence[{self.argument_type(schema.get('items', {}))}]"
            case "object":
                return f"Mapping[str, {self.argument_type(_map_values(schema))}]"
        return _scalar(schema)


def name_of(reference: Node) -> str:
    return str(reference["$ref"]).rpartition("/")[2]


def references(node: object) -> Iterator[str]:
    if isinstance(node, list):
        for item in node:
            yield from references(item)
    elif isinstance(node, dict):
        if isinstance(node.get("$ref"), str):
            yield name_of(node)
        yield from references(list(node.values()))


def variants(schema: Node) -> list[Node]:
    direct: list[Node] = schema.get("anyOf") or schema.get("oneOf") or []
    return [each for choice in direct for each in _spread(choice)]


def description(schema: Node) -> str:
    text: str = schema.get("description", "")
    return _BOILERPLATE.sub("", text).strip()


def default_of(schema: Node) -> object:
    return schema.get("x-default", schema.get("default"))


def identifier(name: str) -> str:
    if not name.isidentifier() or name.endswith("_"):
        raise Unsupported(f"{name!r} cannot be a name in Python")
    return f"{name}_" if keyword.iskeyword(name) else name


def camel_case(name: str) -> str:
    return name.title().replace("_", "")


def _spread(choice: Node) -> list[Node]:
    """A union with a discriminator stays whole within another, or it would lose that."""
    return [choice] if "discriminator" in choice else variants(choice) or [choice]


def _values(schema: Node) -> list[object]:
    return [schema["const"]] if "const" in schema else list(schema.get("enum", []))


def _literal(values: list[object]) -> str:
    return f"Literal[{', '.join(map(repr, values))}]"


def _union(types: Iterable[str]) -> str:
    distinct = sorted(dict.fromkeys(types), key=lambda each: each == "None")
    return "Any" if "Any" in distinct else " | ".join(distinct)


def _map_values(schema: Node) -> Node:
    if "properties" in schema:
        raise Unsupported(f"an object with members needs a name: {schema}")
    patterned = list(schema.get("patternProperties", {}).values())
    values = patterned[0] if len(patterned) == 1 else schema.get("additionalProperties")
    return values if isinstance(values, dict) else {}


def _scalar(schema: Node) -> str:
    if "allOf" in schema or isinstance(schema.get("type"), list):
        raise Unsupported(f"there is no rule for the schema {schema}")
    return _SCALARS[schema["type"]] if "type" in schema else "Any"
