"""Each route has a method, whose model holds all of the real answer."""

import json
import re
from functools import cached_property

import pytest

from learning_ledger import Ledger
from learning_ledger.models import Model, Unknown
from tests.client.support import every
from tests.fuzz.valid import ROUTES_IN_ORDER, ValidRequests
from tests.support.contract import document


def place_of(operation_id):
    word, _, method = operation_id.partition("_")
    names = [word, f"{word}s", re.sub("y$", "ies", word), {"ledger": "audit"}.get(word, word)]
    area = next(n for n in names if isinstance(getattr(Ledger, n, None), cached_property))
    return area, method


def models_in(value):
    if isinstance(value, Model):
        yield value
        value = dict(value)
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from models_in(each)


def assert_holds(parsed, answer):
    assert json.dumps(parsed.to_dict(), sort_keys=True) == json.dumps(answer, sort_keys=True)
    assert [m for m in models_in(parsed) if m.model_extra or isinstance(m, Unknown)] == []


async def test_every_route_can_be_called(company, connect, wire):
    valid = ValidRequests(company)
    await valid.plant()
    for route in ROUTES_IN_ORDER:
        request, token = await valid.make(route.name)
        members = dict(request.get("body", request["query"]))
        members.pop("contract_version", None)
        if isinstance(members.get("query"), dict):
            members |= members.pop("query")
        area, name = place_of(route.name)
        method = getattr(getattr(connect(token), area), name)
        call = method(*request["path_parameters"].values(), **members)

        operation = document()["paths"][route.path_format][route.method.lower()]
        fields = (route.query_model or route.body_model or Model).model_fields
        takes = getattr(fields["query"].annotation, "model_fields", {}) if "query" in fields else {}
        if "x-item-schema" in str(operation["responses"]):
            parsed = await every(call)
            answers = map(json.loads, wire.answers[-1].content.splitlines())
        elif "cursor" in fields | takes:
            parsed = [await call.page()]
            answers = [wire.answers[-1].json().get("page") or wire.answers[-1].json()]
        else:
            parsed, answers = [await call], [wire.answers[-1].json()]

        assert route.path_regex.match(wire.requests[-1].url.path), route.name
        if "body" in request:
            sent = json.loads(wire.requests[-1].content)
            assert sent.items() >= request["body"].items(), route.name
        for model, answer in zip(parsed, answers, strict=True):
            assert_holds(model, answer)


@pytest.mark.filterwarnings("error")
async def test_every_kind_is_read_as_its_own_model(company, admin, wire):
    await ValidRequests(company).plant()
    kinds = set()
    async for entry in admin.catalog.search():
        read = await admin.catalog.read(resource=entry.resource)
        assert_holds(read, wire.answers[-1].json())
        kind = entry.resource.kind.title().replace("_", "")
        assert type(read.details).__name__ == f"CompanyLearning{kind}Details"
        kinds.add(kind)
    assert len(kinds) == 8
