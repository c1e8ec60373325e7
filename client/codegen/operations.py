"""What each route becomes: its area and name, its arguments, and whether it may be repeated."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from codegen.schemas import Node, Schemas, Unsupported, identifier

# `ledger.ledger` would read badly.
_RENAMED_AREAS = {"ledger": "audit", "incident": "incidents"}
# A POST whose name begins with one of these changes nothing that a repeat would change again.
_READING = {
    *("block", "checkpoint", "consistency", "context", "export", "inclusion", "lineage", "list"),
    *("namespaces", "query", "read", "search", "select", "summarize", "verify"),
}
# Their `request_id` names a development request, and not the write.
_REQUEST_ID_NAMES_A_RECORD = {"tool_command_development"}


@dataclass(frozen=True)
class Argument:
    name: str
    schema: Node
    required: bool


@dataclass(frozen=True)
class Paging:
    page: Node
    items: str
    """The page's member that holds them."""
    item: Node


@dataclass(frozen=True)
class Operation:
    schemas: Schemas
    method: str
    path: str
    node: Node

    @property
    def id(self) -> str:
        return str(self.node["operationId"])

    @property
    def name(self) -> str:
        if "_" not in self.id:
            raise Unsupported(f"{self.id}: an operation id is an area and a verb, as `note_save`")
        return identifier(self.id.partition("_")[2])

    @property
    def public(self) -> bool:
        return not self.node.get("security")

    @property
    def body(self) -> Node | None:
        if "requestBody" not in self.node:
            return None
        return self.schemas.resolve(
            self.node["requestBody"]["content"]["application/json"]["schema"]
        )

    @property
    def path_arguments(self) -> list[Argument]:
        return self._parameters("path")

    @property
    def query_members(self) -> list[Argument]:
        """A body's `query` object is spread among the arguments."""
        query = self.schemas.members(self.body or {}).get("query", {})
        return self._members(query) if self.schemas.is_model(query) else []

    @property
    def keyword_arguments(self) -> list[Argument]:
        if self.body is None:
            arguments = self._parameters("query")
        elif self._parameters("query"):
            raise Unsupported(f"{self.id}: it takes both a body and query parameters")
        else:
            arguments = self._members(self.body)
        if self.query_members:
            arguments = [each for each in arguments if each.name != "query"] + self.query_members
        names = ["self", *(each.name for each in self.path_arguments + arguments)]
        if len(set(names)) < len(names):
            raise Unsupported(f"{self.id}: two of its arguments have one name")
        return sorted(arguments, key=lambda each: not each.required)

    @property
    def answer(self) -> Node | None:
        """None if a success is not a JSON object, as with a stream or a redirect."""
        schema = self._success.get("application/json", {}).get("schema", {})
        return schema if self.schemas.is_model(schema) else None

    @property
    def line(self) -> Node | None:
        line: Node | None = self._success.get("application/x-ndjson", {}).get("x-item-schema")
        return line

    @property
    def paging(self) -> Paging | None:
        if self.answer is None or "cursor" not in (each.name for each in self.keyword_arguments):
            return None
        for page in (self.answer, self.schemas.members(self.answer).get("page", {})):
            members = self.schemas.members(page)
            if "next_cursor" in members:
                lists = [name for name, each in members.items() if each.get("type") == "array"]
                items = "items" if "items" in lists else lists[0]
                return Paging(page, items, members[items]["items"])
        raise Unsupported(f"{self.id}: it takes a `cursor`, and gives no `next_cursor`")

    @property
    def repeatable(self) -> bool:
        return self._only_reads or self._knows_a_repeat

    @property
    def request_id(self) -> tuple[tuple[str, ...], Node] | None:
        """The way to the id by which the service knows a repeat, and the schema that holds it."""
        if not self._knows_a_repeat or self._only_reads or self.id in _REQUEST_ID_NAMES_A_RECORD:
            return None
        members = self.schemas.members(self.body or {})
        if self.body is not None and "request_id" in members:
            return ("request_id",), self.body
        for name, member in members.items():
            if "request_id" in self.schemas.members(member):
                return (name, "request_id"), self.schemas.resolve(member)
        return None

    def refusals(self) -> Iterator[tuple[int, str, str]]:
        """The status, the code and the meaning of each."""
        for status, response in self.node["responses"].items():
            _, *parts = re.split(r"`(\w+)`: ", response["description"])
            meanings = dict(reversed(list(zip(parts[::2], parts[1::2], strict=True))))
            for code in response.get("x-error-codes", ()):
                yield int(status), code, meanings[code].strip()

    @property
    def _only_reads(self) -> bool:
        verb = self.name.removeprefix("company_").partition("_")[0]
        is_retrieval = self.paging is not None or self._can_give("retrieval_busy")
        return self.method == "GET" or is_retrieval or verb in _READING

    @property
    def _knows_a_repeat(self) -> bool:
        """A route that can refuse an id for its content answers the same content as before."""
        return self._can_give("idempotency_conflict")

    @property
    def _success(self) -> Node:
        status = min(self.node["responses"])
        return dict(self.node["responses"][status].get("content", {})) if status < "300" else {}

    def _can_give(self, code: str) -> bool:
        return any(code == each for _, each, _ in self.refusals())

    def _members(self, schema: Node) -> list[Argument]:
        required = self.schemas.resolve(schema).get("required", ())
        return [
            Argument(name, member, name in required)
            for name, member in self.schemas.members(schema).items()
            if name != "contract_version"
        ]

    def _parameters(self, place: str) -> list[Argument]:
        return [
            Argument(each["name"], each["schema"], each["required"])
            for each in self.node.get("parameters", ())
            if each["in"] == place and each["name"] != "contract_version"
        ]


def read_operations(document: Node, schemas: Schemas) -> dict[str, list[Operation]]:
    """By area, which is the first word of an operation's id."""
    segments = {segment for path in document["paths"] for segment in path.split("/")}
    areas: dict[str, list[Operation]] = {}
    for path, methods in document["paths"].items():
        for method, node in methods.items():
            area = _area(node["operationId"].partition("_")[0], segments)
            operation = Operation(schemas, method.upper(), path, node)
            _make_request_id_optional(operation)
            areas.setdefault(area, []).append(operation)
    return dict(sorted(areas.items()))


def _area(word: str, segments: set[str]) -> str:
    """In the plural if the API's paths have it so: `notes`, but `catalog`."""
    plural = re.sub("(?<![aeiou])y$", "ie", word) + "s"
    return identifier(_RENAMED_AREAS.get(word, plural if plural in segments else word))


def _make_request_id_optional(operation: Operation) -> None:
    if operation.request_id is not None:
        _, holder = operation.request_id
        holder["required"] = [name for name in holder.get("required", ()) if name != "request_id"]
        holder["properties"]["request_id"]["description"] = (
            "Makes a repeat harmless. By default a new one, which the client's retries share."
        )
