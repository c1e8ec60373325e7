"""The methods' modules: a sync and an async class for each area."""

import json
from collections.abc import Iterator, Mapping, Sequence

from codegen.models import Models
from codegen.operations import Argument, Operation
from codegen.schemas import Unsupported, camel_case, description, identifier, name_of, variants
from codegen.source import MARK, docstring, module

_MODES = ("", "Async")


def method_files(
    areas: Mapping[str, Sequence[Operation]], models: Models
) -> Iterator[tuple[str, str]]:
    yield "_api/__init__.py", f"{MARK}\n"
    yield "_api/_areas.py", _index(areas)
    for area, operations in areas.items():
        if len({each.name for each in operations}) < len(operations):
            raise Unsupported(f"two methods of `{area}` have one name")
        lines = [_route(each) for each in operations]
        for mode in _MODES:
            lines.append(f"class {mode}{camel_case(area)}Api({mode}Area):")
            for operation in operations:
                lines += _method(operation, mode)
        yield f"_api/{area}.py", module(f"`ledger.{area}`.", lines, models.imports())


def _index(areas: Mapping[str, object]) -> str:
    def importing(area: str, mode: str) -> str:
        return f"from learning_ledger._api.{area} import {mode}{camel_case(area)}Api"

    lines = ["if TYPE_CHECKING:"]
    lines += [f"    {importing(area, mode)}" for area in areas for mode in _MODES]
    for mode in _MODES:
        lines.append(f"class {mode}Areas({mode}Area):")
        for area in areas:
            api = f"{mode}{camel_case(area)}Api"
            lines += [
                "    @cached_property",
                f"    def {area}(self) -> {api!r}:",
                f"        {importing(area, mode)}",
                f"        return {api}(self._connection)",
            ]
    return module("The areas of a client. Each is loaded, with its models, on first use.", lines)


def _route(operation: Operation) -> str:
    way, _ = operation.request_id or ((), None)
    options = {
        "members_in": "url" if operation.body is None else None,
        "public": operation.public,
        "repeatable": operation.repeatable,
        "request_id": way,
        "query": tuple(each.name for each in operation.query_members),
    }
    given = "".join(f", {name}={value!r}" for name, value in options.items() if value)
    return f"_{operation.name.upper()} = Route({operation.method!r}, {operation.path!r}{given})"


def _method(operation: Operation, mode: str) -> Iterator[str]:
    schemas = operation.schemas
    given = f"_{operation.name.upper()}, locals()"
    awaited = bool(mode)
    if operation.line is not None:
        lines = [name_of(each) for each in variants(operation.line) or [operation.line]]
        returns = f"{mode}Generator[{' | '.join(lines)}, None{'' if mode else ', None'}]"
        call, awaited = f"stream({given}, {', '.join(lines)})", False
    elif operation.answer is None:
        returns, call = "httpx.Response", f"send({given})"
    elif paging := operation.paging:
        returns = f"{mode}Listing[{schemas.field_type(paging.item)}, {name_of(paging.page)}]"
        call, awaited = f"listing({given}, {name_of(operation.answer)}, {paging.items!r})", False
    else:
        returns = name_of(operation.answer)
        call = f"call({given}, {returns})"

    def parameter(argument: Argument) -> str:
        name, annotation = identifier(argument.name), schemas.argument_type(argument.schema)
        if argument.required:
            return f"{name}: {annotation}"
        return f"{name}: {annotation} | Omit = OMIT".replace("| None | Omit", "| Omit | None")

    parameters = ["self", *map(parameter, operation.path_arguments)]
    if operation.keyword_arguments:
        parameters += ["*", *map(parameter, operation.keyword_arguments)]
    define, wait = ("async def", "await ") if awaited else ("def", "")
    yield f"    {define} {operation.name}({', '.join(parameters)}) -> {returns}:"
    yield from docstring(
        f"{operation.node['summary']}.\n\n{operation.node.get('description', '')}".strip(),
        2,
        [each for each in map(_explained, operation.keyword_arguments) if each],
    )
    yield f"        return {wait}self._connection.{call}"


def _explained(argument: Argument) -> str:
    text = description(argument.schema)
    if argument.schema.get("default") not in (None, False, []):
        text = f"{text} By default {json.dumps(argument.schema['default'])}.".strip()
    return text and f"{identifier(argument.name)}: {text}"
