"""The models' modules: one for each area, and `common` for those of none."""

from collections.abc import Iterator, Mapping, Sequence

from pydantic import BaseModel

from codegen.homes import COMMON, find_homes
from codegen.operations import Operation
from codegen.schemas import Node, Schemas, default_of, description, identifier, references
from codegen.source import MARK, docstring, module

_SECRETS = {"client_secret", "password", "secret", "token"}
# A field of such a name would hide a method of the model, or a type that another field needs.
_TAKEN = {*dir(BaseModel), "to_dict", "bool", "dict", "float", "int", "list", "str"}


class Models:
    def __init__(self, schemas: Schemas, areas: Mapping[str, Sequence[Operation]]) -> None:
        self._schemas = schemas
        sent = {area: schemas.reached_from(_sent(each)) for area, each in areas.items()}
        received = {area: schemas.reached_from(_received(each)) for area, each in areas.items()}
        self._sent = set[str]().union(*sent.values())
        self._received = set[str]().union(*received.values())
        needs = {area: self._needs(sent[area] | received[area]) for area in areas}
        self._homes = find_homes(areas, needs, self._uses)

    def files(self) -> Iterator[tuple[str, str]]:
        homes = sorted(set(self._homes.values()))
        yield "_models/__init__.py", f"{MARK}\n"
        for home in homes:
            summary = "several areas" if home == COMMON else f"`ledger.{home}`"
            text = module(f"The models of {summary}.", self._definitions(home), self.imports(home))
            yield f"_models/{home}.py", text
        lines = [
            MARK,
            '"""Every model. `XDict` is the model `X` as a plain dict, and `XLike` is either."""',
            "# ruff: noqa: F403",
            "from learning_ledger._model import Model as Model, Unknown as Unknown",
            *(f"from learning_ledger._models.{home} import *" for home in homes),
        ]
        yield "models.py", "\n".join(lines)

    def imports(self, into: str | None = None) -> Iterator[str]:
        for name, home in sorted(self._homes.items()):
            if home != into:
                like = f", {name}Like" if self._has_dict(name) else ""
                yield f"from learning_ledger._models.{home} import {name}{like}"

    def _has_dict(self, name: str) -> bool:
        return name in self._sent and "properties" in self._schemas.named[name]

    def _twins(self, name: str) -> list[str]:
        """The models of answers that can be sent back in its place, such as `Scope`."""
        if not self._has_dict(name) or name in self._received:
            return []
        members = self._schemas.named[name]["properties"].keys()
        return [
            other
            for other in sorted(self._received)
            if other == name.removesuffix("Input")
            or (
                len(members) > 3
                and members == self._schemas.named[other].get("properties", {}).keys()
            )
        ]

    def _uses(self, name: str) -> list[str]:
        return [*references(self._schemas.named[name]), *self._twins(name)]

    def _needs(self, names: set[str]) -> set[str]:
        twins = [{"$ref": twin} for name in names for twin in self._twins(name)]
        return names | self._schemas.reached_from(twins)

    def _definitions(self, home: str) -> list[str]:
        """Each after those that it uses."""
        lines: list[str] = []
        begun: set[str] = set()
        undefined = {name for name, its_home in self._homes.items() if its_home == home}

        def define(name: str) -> None:
            if name in undefined and name not in begun:
                begun.add(name)
                for used in self._uses(name):
                    define(used)
                lines.extend(self._definition(name, undefined))
                undefined.remove(name)

        for name in sorted(undefined):
            define(name)
        return lines

    def _definition(self, name: str, undefined: set[str]) -> Iterator[str]:
        def quoted(annotation: str, member: Node) -> str:
            return repr(annotation) if undefined.intersection(references(member)) else annotation

        schema = self._schemas.named[name]
        if "properties" not in schema:
            yield f"{name}: TypeAlias = {self._schemas.field_type(schema)}"
            return
        members, required = schema["properties"].items(), schema.get("required", ())
        yield f"class {name}(Model):"
        yield from docstring(description(schema), 1) or ([] if members else ["    pass"])
        for key, member in members:
            always_there = key in required or default_of(member) is not None
            shape = member if always_there else {"anyOf": [member, {"type": "null"}]}
            annotation = quoted(self._schemas.field_type(shape), member)
            yield f"    {_field(key, annotation, member, required=key in required)}"
            yield from docstring(description(member), 1)
        if self._has_dict(name):
            types = {}
            for key, member in members:
                annotation = quoted(self._schemas.argument_type(member), member)
                types[key] = annotation if key in required else f"NotRequired[{annotation}]"
            yield from _typed_dict(f"{name}Dict", types)
            yield f"{name}Like: TypeAlias = {' | '.join([name, f'{name}Dict', *self._twins(name)])}"


def _sent(operations: Sequence[Operation]) -> list[Node]:
    return [argument.schema for each in operations for argument in each.keyword_arguments]


def _received(operations: Sequence[Operation]) -> list[Node | None]:
    return [each.answer or each.line for each in operations]


def _field(key: str, annotation: str, member: Node, *, required: bool) -> str:
    name = f"{key}_" if key in _TAKEN else identifier(key)
    default = default_of(member)
    options = [f"alias={key!r}"] if name != key else []
    options += ["repr=False"] if key in _SECRETS else []
    if options or (not required and isinstance(default, list | dict)):
        value = (
            f" = Field({', '.join(options if required else [f'default={default!r}', *options])})"
        )
    else:
        value = "" if required else f" = {default!r}"
    return f"{name}: {annotation}{value}{'' if name.islower() else '  # noqa: N815'}"


def _typed_dict(name: str, types: Mapping[str, str]) -> Iterator[str]:
    if types and all(identifier(key) == key for key in types):
        yield f"class {name}(TypedDict):"
        yield from (f"    {key}: {annotation}" for key, annotation in types.items())
    else:
        members = ", ".join(f"{key!r}: {annotation}" for key, annotation in types.items())
        yield f"{name} = TypedDict({name!r}, {{{members}}})"
