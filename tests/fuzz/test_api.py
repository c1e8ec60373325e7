"""Schemathesis against a server process, over every route.

A request that is generated whole names nothing that exists. So each is also taken apart, and its
members are put, one at a time, into a request that would succeed.
"""

import copy
import json
import random
from collections import Counter
from functools import cache

import schemathesis
from hypothesis import given
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.errors import FailureGroup
from schemathesis.specs.openapi import checks

from tests.fuzz.valid import ROUTES_IN_ORDER, ValidRequests
from tests.support.contract import document
from tests.support.fuzzing import SEED, fuzzed

EXAMPLES = {GenerationMode.POSITIVE: 3, GenerationMode.NEGATIVE: 2}
ANSWER_CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
CHECKS = [*ANSWER_CHECKS, checks.negative_data_rejection]


@cache
def schema():
    loaded = schemathesis.openapi.from_dict(copy.deepcopy(document()))
    loaded.config.generation.update(with_security_parameters=False)
    # Too large a body is refused before it is read.
    loaded.config.checks.negative_data_rejection.expected_statuses.append("413")
    return loaded


@cache
def generate(route_name):
    """Generating costs far more than sending, so both databases get the same cases."""
    operation, cases = schema().find_operation_by_id(route_name), []
    for mode, examples in EXAMPLES.items():

        @fuzzed(examples)
        @given(operation.as_strategy(mode))
        def collect(case):
            cases.append(case)

        try:
            collect()
        except Unsatisfiable:
            # A route that takes no input cannot be given a wrong one.
            assert mode is GenerationMode.NEGATIVE, operation.label
            assert not operation.body, operation.label
    return cases


def members(generated, valid):
    """Each generated value, with the place in the valid request where it would go."""
    for key, value in generated.items():
        if key != "contract_version":
            yield valid, key, value
        if isinstance(value, dict) and isinstance(valid.get(key), dict):
            yield from members(value, valid[key])
        if isinstance(value, list) and isinstance(valid.get(key), list):
            for item, valid_item in zip(value, valid[key], strict=False):
                if isinstance(item, dict) and isinstance(valid_item, dict):
                    yield from members(item, valid_item)


def graft(case, request, chance):
    """Changes one member of the request, and says whether the case had any to give."""
    places = [
        place
        for part in request
        if isinstance(generated := getattr(case, part), dict)
        for place in members(generated, request[part])
    ]
    if places:
        holder, key, value = chance.choice(places)
        holder[key] = value
    return bool(places)


async def send(http, case, token, failures):
    """The client holds each response against the document too, JSON Lines and error codes."""
    given = case.as_transport_kwargs(base_url=str(http.base_url))
    content = json.dumps(given["json"]) if "json" in given else given.get("data")
    response = await http.request(
        given["method"],
        given["url"],
        params=given["params"],
        content=content,
        headers={**given["headers"], "Authorization": f"Bearer {token}"},
    )
    # An empty list or object has no form in a URL, so what made the case invalid was never sent.
    is_whole = set(case.query or ()) <= set(response.request.url.params)
    try:
        case.validate_response(response, checks=CHECKS if is_whole else ANSWER_CHECKS)
    except FailureGroup as group:
        # It is no `Exception`, and would stop the event loop that all tests share.
        failures.append(f"{case.operation.label}: {group.message}")
    return response


async def test_no_request_gets_a_500_or_an_answer_outside_the_schema(deployment, company, serve):
    server = await serve(deployment.configured(log_level="error"))
    valid, chance = ValidRequests(company), random.Random(SEED)
    await valid.plant()
    whole, grafted, failures = Counter(), Counter(), []

    for route in ROUTES_IN_ORDER:
        operation = schema().find_operation_by_id(route.name)
        request, token = await valid.make(route.name)
        response = await send(server.http, operation.Case(**request), token, failures)
        assert response.is_success, f"tests/fuzz/valid.py must fit {route.name}: {response.text}"
        for case in generate(route.name):
            request, token = await valid.make(route.name)
            whole[(await send(server.http, case, token, failures)).status_code] += 1
            if graft(case, request, chance):
                response = await send(server.http, operation.Case(**request), token, failures)
                grafted[response.status_code] += 1

    print(f"generated whole: {dict(whole)}\ngrafted: {dict(grafted)}")
    assert not failures, "\n".join(failures)
    assert server.log == []
    assert grafted[200] + grafted[201] > grafted.total() / 4
    assert (whole + grafted)[401] < (whole + grafted).total() / 20
