"""Text, numbers and fields: kept exactly, or refused by name."""

import json
from urllib.parse import quote

import pytest

from app.core.types import Whole
from app.mcp.tools import TOOLS
from app.wiring import ROUTES
from tests.support.api import SHARED, refused, succeeded
from tests.support.samples import artifact, context, policy

CONTEXTS = "/learning/contexts"
QUERY = "/company/learning/query"


def with_literal(literal, **members):
    """A body in which the text `literal` stands for the value "?"."""
    return json.dumps({"contract_version": 1, **members}).replace('"?"', literal)


def artifact_holding(literal):
    return with_literal(literal, scope=SHARED, artifact=artifact(input_schema={"const": "?"}))


def policy_with(parameter, literal):
    return with_literal(literal, id="p", definition=policy(**{parameter: "?"}))


@pytest.mark.sqlite
async def test_half_an_emoji_is_refused_anywhere(dana):
    for members, named in [
        ({"id": "cut \ud83d", "context": context()}, "id"),
        ({"id": "c", "context": context(task="\ude00 cut")}, "context.task"),
        ({"id": "c", "context": context(tools={"\ud83d": "v"})}, "context.tools"),
        ({"id": "c", "context": context(), "\ud83d": 1}, "\\ud83d"),
    ]:
        error = refused(await dana.post(CONTEXTS, **members), 400, naming=named)
        assert "surrogate" in error["message"]
    free_form = await dana.send("/tools/artifacts", artifact_holding(r'[{"k": "\uD83D"}]'))
    refused(free_form, 400, naming="input_schema.const[0].k")


async def test_an_escaped_pair_is_one_character_and_an_escaped_backslash_is_text(dana):
    body = with_literal(r'"\ud83d\ude00 \\ud83d"', id="c", context=context(task="?"))
    assert succeeded(await dana.send(CONTEXTS, body))["entry"]["payload"]["task"] == "😀 \\ud83d"


async def test_nul_is_kept_in_text_and_replaced_in_a_title(company, dana):
    given = context(task="a\x00b", tools={"k\x00": "v\x00"})
    await dana.ok(CONTEXTS, id="c", context=given)
    assert succeeded(await dana.get(f"{CONTEXTS}/c"))["entry"]["payload"] == given
    page = (await company.admin.ok(QUERY, query={"kind": "context"}))["page"]
    assert [entry["title"] for entry in page["entries"]] == ["a\ufffdb"]


async def test_nul_is_refused_in_ids_names_filters_and_paths(company, dana):
    refused(await dana.post(CONTEXTS, id="a\x00", context=context()), 400, naming="id")
    refused(await dana.get(f"{CONTEXTS}/a%00"), 400, naming="id")
    scope = SHARED | {"agent_id": "a\x00"}
    response = await dana.post("/tools/artifacts", scope=scope, artifact=artifact())
    refused(response, 400, naming="scope.agent_id")
    query = {"kind": "context", "filter": {"text": "\x00"}}
    refused(await company.admin.post(QUERY, query=query), 400, naming="query.filter.text")
    refused(await company.admin.get("/credentials", subject_id="\x00"), 400, naming="subject_id")


async def test_ids_in_paths_are_exact(dana):
    ids = ["a", "A", " a ", "a/", "a/b", "a%2Fb", "a\n", "a?b#c", "é", "e\u0301", "\ufffd"]
    for each in ids:
        await dana.ok(CONTEXTS, id=each, context=context())
    for each in ids:
        assert (
            succeeded(await dana.get(f"{CONTEXTS}/{quote(each, safe='')}"))["entry"]["id"] == each
        )
    refused(await dana.get(f"{CONTEXTS}/%FF"), 400, naming="path")


@pytest.mark.sqlite
async def test_blank_means_unicode_white_space(dana):
    refused(await dana.post(CONTEXTS, id="\u3000\x85", context=context()), 400, naming="blank")
    await dana.ok(CONTEXTS, id="\x1c", context=context())


@pytest.mark.parametrize("number", [9007199254740993, 2**64 - 1, -(2**63)])
async def test_large_integers_keep_every_digit(dana, number):
    succeeded(await dana.send("/tools/artifacts", artifact_holding(str(number))))
    read = await dana.post("/tools/artifacts/read", scope=SHARED, artifact_id=artifact()["id"])
    assert f'"const":{number}}}' in read.text
    succeeded(
        await dana.send("/learning/policies", policy_with("max_cost_units", f"{abs(number)}"))
    )
    assert f'"max_cost_units":{abs(number)},' in (await dana.get("/learning/policies/p")).text


@pytest.mark.sqlite
@pytest.mark.parametrize("literal", [str(2**64), str(-(2**63) - 1), "NaN", "-Infinity", "1e400"])
async def test_a_free_number_that_cannot_be_kept_is_refused(dana, literal):
    response = await dana.send("/tools/artifacts", artifact_holding(literal))
    refused(response, 400, "invalid_request", naming="artifact.input_schema")


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("parameter", "literals"),
    [
        (
            "max_cost_units",
            [
                "10.5",
                "1e-2",
                "9007199254740993.0",
                "1e400",
                "NaN",
                '"1"',
                "true",
                "null",
                "-1",
                str(2**64),
            ],
        ),
        ("min_improvement", ['"0.5"', "true", "NaN", "1e400", "1" + "0" * 400]),
    ],
)
async def test_nothing_is_coerced_to_a_number(dana, parameter, literals):
    for literal in literals:
        response = await dana.send("/learning/policies", policy_with(parameter, literal))
        refused(response, 400, "invalid_request", naming=f"definition.parameters.{parameter}: ")


@pytest.mark.sqlite
async def test_a_whole_number_with_a_point_is_that_integer_with_the_same_digest(company, dana):
    first = await dana.send("/learning/policies", policy_with("max_cost_units", "100"))
    for literal in ("100.0", "1e2", "1.00E+2"):
        again = await dana.send("/learning/policies", policy_with("max_cost_units", literal))
        assert (again.is_success, again.text) == (True, first.text)
    listed = await company.admin.get("/credentials", limit="1.0", contract_version="1.0")
    assert len(succeeded(listed)["page"]["items"]) == 1


def integers_of(schema, named, takes_floats=False):
    """For each integer in a core schema, whether `Whole` stands before it."""
    if isinstance(schema, list):
        for item in schema:
            yield from integers_of(item, named)
    elif isinstance(schema, dict):
        if schema.get("type") == "int":
            yield named, takes_floats
        if schema.get("type") == "function-before":
            takes_floats = schema["function"]["function"] is Whole.func
        for name, inner in schema.items():
            label = (
                name if isinstance(inner, dict) and inner.get("type") == "model-field" else named
            )
            yield from integers_of(inner, label, takes_floats and name == "schema")


def test_every_integer_of_every_request_may_have_a_point():
    models = [route.body_model for route in ROUTES if route.body_model]
    models += [tool.takes for tool in TOOLS]
    found = [
        (model.__name__, *each)
        for model in models
        for each in integers_of(model.__pydantic_core_schema__, "")
    ]
    assert len(found) > len(ROUTES)
    assert [(model, name) for model, name, takes_floats in found if not takes_floats] == []


async def test_an_integer_literal_for_a_float_is_that_float(dana):
    first = succeeded(await dana.send("/learning/policies", policy_with("min_improvement", "1")))
    again = await dana.send("/learning/policies", policy_with("min_improvement", "1.0"))
    assert succeeded(again) == first
    assert '"min_improvement":1.0,' in again.text


@pytest.mark.sqlite
async def test_unknown_fields_are_refused_at_any_depth(company):
    for members, named in [
        ({"query": {"kind": "context"}, "company_id": "acme"}, "company_id"),
        ({"query": {"kind": "context", "filter": {"txt": "a"}}}, "query.filter.txt"),
        ({"query": {"knid": "context"}}, "query.knid"),
        ({"query": {"kind": "context", "\x1b[2J": 1}}, "query.\\x1b[2J"),
    ]:
        response = await company.admin.post(QUERY, **members)
        assert refused(response, 400)["message"] == f"{named}: is not a known field"


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("target", "code", "named"),
    [
        ("identity?company=acme", "invalid_request", "company: is not a known field"),
        ("identity?contract_version=2", "unsupported_contract_version", "must be 1"),
        ("identity?contract_version=one", "invalid_request", "must be an integer"),
        ("credentials?limit=0", "invalid_request", "limit: must be between 1 and 100"),
        ("credentials?limit=1.5", "invalid_request", "limit: must be an integer"),
        ("credentials?limit=1&limit=2", "invalid_request", "limit: is given more than once"),
        ("credentials?subject_id=%FF", "invalid_request", "UTF-8"),
    ],
)
async def test_bad_query_parameters_are_refused(company, target, code, named):
    response = await company.admin.http.get(f"/api/v1/{target}", headers=company.admin.headers)
    refused(response, 400, code, naming=named)


@pytest.mark.sqlite
async def test_only_an_integer_is_a_version(company):
    succeeded(await company.admin.get("/identity", contract_version=1))
    for code, versions in [
        ("unsupported_contract_version", [0, 2, -1, 2**70]),
        ("invalid_request", ["1", 1.5, True, None]),
    ]:
        for version in versions:
            response = await company.admin.post(
                QUERY, query={"kind": "context"}, contract_version=version
            )
            refused(response, 400, code, naming="contract_version")
    absent = await company.admin.send(QUERY, '{"query": {"kind": "context"}}')
    refused(absent, 400, "invalid_request", naming="contract_version: is required")
