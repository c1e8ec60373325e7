"""The comparisons catch what would break a client or a script, and let additions pass."""

from copy import deepcopy
from typing import Annotated, Literal

import pytest
import typer

from tests.promises import commands, routes
from tests.promises.answers import losses
from tests.promises.schemas import Comparison
from tests.support.contract import document

GONE = object()
QUERY = ("paths", "/api/v1/company/learning/query", "post")
KEYS = ("paths", "/api/v1/credentials", "get")
LOGIN = ("paths", "/api/v1/login", "post")
LINES = ("paths", "/api/v1/company/learners/export", "post", "responses", "200", "content")
TEXT, NULL, NUMBER = {"type": "string"}, {"type": "null"}, {"type": "number"}


def schema(name, *inner):
    return ("components", "schemas", name, *inner)


ASKED = schema("CompanyLearningQuery")
LIMIT = (*ASKED, "properties", "limit")
ENTRY = schema("CompanyLearningEntry")
TITLE = (*ENTRY, "properties", "title")
DETAILS = schema("CompanyLearningReadResponse", "properties", "details", "oneOf")


def changed(value, path, change):
    """A copy in which the value at the path is GONE, replaced, or passed through a function."""
    step, *rest = path
    copy = value.copy()
    if rest:
        copy[step] = changed(value[step], rest, change)
    elif change is GONE:
        del copy[step]
    else:
        copy[step] = change(value[step]) if callable(change) else change
    return copy


def plus(item):
    return lambda items: [*items, item]


def cases(table):
    return [pytest.param(*case, id=name) for name, case in table.items()]


BREAKS = {
    "route": (QUERY, GONE, "POST /api/v1/company/learning/query is gone"),
    "operation id": ((*QUERY, "operationId"), "walk", "is no longer called catalog_query"),
    "token": ((*LOGIN, "security"), [{"bearer": []}], "login needs another sort of token"),
    "capability": ((*QUERY, "description"), "Needs `tool_admin`.", "now needs tool_admin"),
    "role": ((*QUERY, "description"), "Needs `credential_admin`.", "now needs credential_admin"),
    "body": ((*KEYS, "requestBody"), {"required": True}, "now needs a body"),
    "parameter": ((*KEYS, "parameters"), [], "credentials query.cursor: is gone"),
    "required parameter": ((*KEYS, "parameters", 0, "required"), True, "is now required"),
    "request member": (LIMIT, GONE, "request.query.limit: is gone"),
    "required member": ((*ASKED, "required"), plus("limit"), "query.limit: is now required"),
    "ceiling": ((*LIMIT, "maximum"), 49, "query.limit: `maximum` is now 49"),
    "floor": ((*LIMIT, "minimum"), 2, "query.limit: `minimum` is now 2"),
    "default": ((*LIMIT, "default"), 10, "query.limit: the default was 25, and is 10"),
    "request type": ((*LIMIT, "type"), "string", "the type was integer, and is string"),
    "choice": ((*LIMIT, "enum"), [25], "query.limit: is now limited to [25]"),
    "unknown keyword": ((*LIMIT, "multipleOf"), 5, "query.limit: `multipleOf` changed"),
    "null refused": ((*ASKED, "properties", "filter", "anyOf", 1), GONE, "the type was null"),
    "pattern": (
        schema("CompanyLearningFilter", "properties", "text", "anyOf", 0, "pattern"),
        "^[a-z]+$",
        "request.query.filter.text: `pattern` is now",
    ),
    "status": ((*QUERY, "responses", "200"), GONE, "query no longer answers 200"),
    "error code": ((*QUERY, "responses", "403", "x-error-codes"), ["denied"], "forbidden is gone"),
    "response member": (TITLE, GONE, "200.page.entries[].title: is gone"),
    "optional member": ((*ENTRY, "required"), ["resource"], "[].title: may now be absent"),
    "response type": (TITLE, NUMBER, "[].title: the type was string, and is number"),
    "null sent": (TITLE, {"anyOf": [TEXT, NULL]}, "[].title: the type was string, and is null"),
    "renamed value": (
        schema("CompanyLearningStopReason", "enum", 0),
        "done",
        "stop_reason: the value 'exhausted' is gone",
    ),
    "variant": ((*DETAILS, -1), GONE, "200.details.kind: the value 'executor' is gone"),
    "media type": ((*LINES, "application/x-ndjson"), GONE, "is no longer application/x-ndjson"),
    "line of a stream": (schema("ErasureExportRow", "properties", "row"), GONE, "200.row: is gone"),
}

ADDITIONS = {
    "route": (("paths", "/api/v1/new"), {"get": {}}),
    "role": ((*KEYS, "description"), "Needs `company_read`, or `credential_admin`."),
    "schema": (schema("New"), TEXT),
    "parameter": ((*KEYS, "parameters"), plus({"name": "new", "in": "query", "schema": TEXT})),
    "request member": ((*ASKED, "properties", "new"), TEXT),
    "optional member": ((*ASKED, "required"), []),
    "higher ceiling": ((*LIMIT, "maximum"), 500),
    "null accepted": (LIMIT, lambda limit: {"anyOf": [limit, NULL], "default": 25}),
    "response member": (
        ENTRY,
        lambda entry: (
            changed(entry, ("properties", "new"), TEXT) | {"required": [*entry["required"], "new"]}
        ),
    ),
    "null no longer sent": ((*ENTRY, "properties", "revision", "anyOf", 1), GONE),
    "value": (schema("CompanyLearningStopReason", "enum"), plus("time")),
    "tagged variant": (DETAILS, plus({"type": "object", "properties": {"kind": {"const": "new"}}})),
    "error code": ((*QUERY, "responses", "403", "x-error-codes"), plus("new")),
    "wording": ((*LIMIT, "description"), "Other words."),
}


@pytest.mark.parametrize(("path", "change", "told"), cases(BREAKS))
def test_a_break_of_the_api_is_named(path, change, told):
    assert told in "\n".join(routes.breaks(document(), changed(document(), path, change)))


@pytest.mark.parametrize(("path", "change"), cases(ADDITIONS))
def test_an_addition_to_the_api_passes(path, change):
    later = changed(document(), path, change)
    assert later != document()
    assert routes.breaks(document(), later) == []


def test_a_renamed_schema_is_a_break_and_its_members_are_still_compared():
    later = deepcopy(document())
    named = later["components"]["schemas"]
    named["Renamed"] = changed(named.pop("ErasureExportRow"), ("properties", "row"), GONE)
    line = (*LINES, "application/x-ndjson", "x-item-schema", "anyOf", 0, "$ref")
    assert routes.breaks(document(), changed(later, line, "#/components/schemas/Renamed")) == [
        "the schema ErasureExportRow is gone",
        "POST /api/v1/company/learners/export 200.row: is gone",
    ]


def test_a_schema_that_holds_itself_is_compared_to_the_end():
    tree = {"$ref": "#/components/schemas/Tree"}
    old, new = ({"Tree": {"properties": {"child": tree, "leaf": leaf}}} for leaf in (TEXT, NUMBER))
    found = Comparison(old, new, sent=True).breaks(tree, tree)
    assert found == [".leaf: the type was string, and is number"]


def command_line(command, name="show"):
    application = typer.Typer(add_completion=False)
    application.callback()(lambda: None)
    application.command(name)(command)
    return commands.describe(application)


Kind = Annotated[Literal["policy", "context"], typer.Argument()]
OneKind = Annotated[Literal["policy"], typer.Argument()]
AnyKind = Annotated[str, typer.Argument()]
Required = Annotated[str, typer.Option()]
Few = Annotated[int, typer.Option(max=50)]
AgentOrA = Annotated[list[str] | None, typer.Option("--agent", "-a")]


def released(kind: Kind, id: str, agent: str | None = None, limit: int = 25): ...
def renamed_flag(kind: Kind, id: str, who: str | None = None, limit: int = 25): ...
def required_flag(kind: Kind, id: str, agent: Required, limit: int = 25): ...
def flag_without_value(kind: Kind, id: str, agent: bool = False, limit: int = 25): ...
def other_default(kind: Kind, id: str, agent: str | None = None, limit: int = 10): ...
def new_bound(kind: Kind, id: str, agent: str | None = None, limit: Few = 25): ...
def lost_choice(kind: OneKind, id: str, agent: str | None = None, limit: int = 25): ...
def swapped_arguments(id: str, kind: Kind, agent: str | None = None, limit: int = 25): ...
def new_argument(kind: Kind, id: str, at: str, agent: str | None = None, limit: int = 25): ...
def widened(what: AnyKind, id: str, agent: AgentOrA = None, limit: int = 25, new: bool = False): ...


@pytest.mark.parametrize(
    ("later", "told"),
    [
        (renamed_flag, "--agent: is gone"),
        (required_flag, "--agent: is now required"),
        (flag_without_value, "--agent: the type was string, and is boolean"),
        (other_default, "--limit: the default was 25, and is 10"),
        (new_bound, "--limit: `maximum` is now 50"),
        (lost_choice, "argument 1: the value 'context' is gone"),
        (swapped_arguments, "argument 2: is now limited to ['policy', 'context']"),
        (new_argument, "argument 3: is now required"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_break_of_a_command_is_named(later, told):
    found = commands.breaks(command_line(released), command_line(later))
    assert found == [f"learning-ledger show {told}"]


def test_a_command_or_a_variable_that_is_gone_is_named():
    later = command_line(released, name="read")
    del later["environment"]["properties"]["LEDGER_POOL_SIZE"]
    assert commands.breaks(command_line(released), later) == [
        "learning-ledger show: is gone",
        "environment LEDGER_POOL_SIZE: is gone",
    ]


def test_a_command_may_accept_more_but_not_less_again():
    assert commands.breaks(command_line(released), command_line(widened)) == []
    taken_back = commands.breaks(command_line(widened), command_line(released))
    assert "learning-ledger show --agent: `maxItems` is now 1" in taken_back


def test_an_answer_may_gain_members_and_lose_nothing():
    was = {"items": [{"id": "a", "count": 1}]}
    assert list(losses(was, {"items": [{"id": "a", "count": 1, "new": 2}], "more": 3})) == []
    for now, told in [
        ({"items": [{"id": "a"}]}, ".items[0].count: is gone"),
        ({"items": [{"id": "a", "count": True}]}, ".items[0].count: was 1, and is True"),
        ({"items": []}, ".items: had 1 items, and has 0"),
    ]:
        assert list(losses(was, now)) == [told]
