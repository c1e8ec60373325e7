"""Values that databases choke on, in every member of every route, one at a time.

Random requests seldom put one of them into a request that is otherwise sound.
"""

from collections import Counter

from tests.fuzz.valid import ROUTES_IN_ORDER, ValidRequests, send
from tests.support.contract import document

EXTREMES = {"string": ["a\x00b"], "integer": [2**31, 2**63 - 1, 2**64 - 1], "number": [1e308]}


def alternatives(schema):
    if "$ref" in schema:
        yield from alternatives(document()["components"]["schemas"][schema["$ref"].split("/")[-1]])
    elif options := schema.get("anyOf") or schema.get("oneOf"):
        for option in options:
            yield from alternatives(option)
    else:
        yield schema


def extremes(schema, valid):
    """What may stand in for a valid value, which is None for a member that was left out."""
    for option in alternatives(schema):
        kind = option.get("type")
        if kind == "object":
            given = valid or {}
            if not isinstance(given, dict) or not given.keys() >= set(option.get("required", ())):
                continue
            for name, member in option.get("properties", {}).items():
                yield from (given | {name: each} for each in extremes(member, given.get(name)))
            if option.get("additionalProperties"):
                yield given | {"a\x00b": "a\x00b"}
        elif kind == "array":
            first, *rest = valid or [None]
            yield from ([each, *rest] for each in extremes(option.get("items", {}), first))
        elif not option.keys() & {"const", "enum"}:
            values = EXTREMES.get(kind, ())
            yield from {min(v, option["maximum"]) if "maximum" in option else v for v in values}


def request_schema(route):
    operation = document()["paths"][route.path_format][route.method.lower()]
    parts = {
        part: {
            "type": "object",
            "properties": {
                each["name"]: each["schema"]
                for each in operation.get("parameters", ())
                if each["in"] == place
            },
        }
        for part, place in [("path_parameters", "path"), ("query", "query")]
    }
    if route.body_model:
        parts["body"] = operation["requestBody"]["content"]["application/json"]["schema"]
    return {"type": "object", "properties": parts}


async def test_no_extreme_value_gets_a_500_or_spoils_the_ledger(running, company):
    valid, statuses, faults = ValidRequests(company), Counter(), []
    await valid.plant()

    for route in ROUTES_IN_ORDER:
        schema = request_schema(route)
        request, token = await valid.make(route.name)
        for number in range(len(list(extremes(schema, request)))):
            changed = list(extremes(schema, request))[number]
            response = await send(running.http, route, changed, token)
            statuses[response.status_code] += 1
            if response.is_server_error:
                faults.append((route.name, changed))
            if response.is_success:
                request, token = await valid.make(route.name)

    print(dict(statuses))
    assert faults == []
    assert statuses[200] > statuses.total() / 10
