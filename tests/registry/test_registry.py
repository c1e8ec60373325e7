import hashlib
import json
from urllib.parse import quote

import pytest

from tests.support import samples
from tests.support.api import refused, succeeded

POLICIES, CONTEXTS = "/learning/policies", "/learning/contexts"


async def test_a_policy_has_the_published_digest(company):
    definition = samples.policy(qualification_trials=32)

    entry = (await company.admin.ok(POLICIES, id="p", definition=definition))["entry"]

    assert entry.pop("recorded_at_millis") > 0
    assert entry == {
        "schema_version": 1,
        "tenant": company.id,
        "id": "p",
        "payload": definition,
        "payload_digest": "55fc268ccba242493fa16edccb22371dcacc7ec7697f638bc774bba4fd558905",
        "registered_by": f"{company.admin.credential['id']}:admin",
    }


async def test_a_contexts_digest_sorts_its_tools_bytewise_and_keeps_nul(company):
    tools = {"😀": "1", "\uffff": "2", "b\x00": "3", "B": "4"}

    body = await company.admin.ok(CONTEXTS, id="c", context=samples.context(tools=tools))

    in_order = samples.context(tools={"B": "4", "b\x00": "3", "\uffff": "2", "😀": "1"})
    spelled = json.dumps(in_order, separators=(",", ":"), ensure_ascii=False)
    assert body["entry"]["payload_digest"] == hashlib.sha256(spelled.encode()).hexdigest()
    assert body["entry"]["payload"] == in_order


async def test_equal_content_replays_for_any_subject_and_other_content_conflicts(company, dana):
    first = await company.admin.ok(POLICIES, id="p", definition=samples.policy(min_improvement=0))
    before = await company.dump()

    assert await dana.ok(POLICIES, id="p", definition=samples.policy(min_improvement=0.0)) == first
    other = await dana.post(POLICIES, id="p", definition=samples.policy())
    refused(other, 409, "idempotency_conflict", naming="id")
    out_of_bounds = await dana.post(POLICIES, id="p", definition=samples.policy(min_improvement=2))
    refused(out_of_bounds, 400, "invalid_request")
    assert await company.dump() == before


async def test_bounds(company):
    for name, value in [
        ("qualification_trials", 1),
        ("qualification_trials", 1_000_001),
        ("qualification_trials", 32.5),
        ("confidence_delta", 0),
        ("confidence_delta", 0.5),
        ("confidence_delta", float("nan")),
        ("min_improvement", True),
        ("min_improvement", 10**400),
        ("min_candidate_utility", "0.7"),
        ("max_cost_units", 2**64),
        ("max_failure_streak", 0),
        ("evaluator_id", "a\x00"),
    ]:
        response = await company.admin.post(
            POLICIES, id="p", definition=samples.policy(**{name: value})
        )
        refused(response, 400, "invalid_request", naming=f"definition.parameters.{name}")
    for tools in ({str(n): "v" for n in range(129)}, {" ": "v"}, {"k": ""}):
        response = await company.admin.post(CONTEXTS, id="c", context=samples.context(tools=tools))
        refused(response, 400, "invalid_request", naming="context.tools")


@pytest.mark.parametrize("id", ["a/b", "a//b/", "100%", "a b?c#d", "line\nbreak\n", "內部", "%2F"])
async def test_any_id_can_be_read_back_from_its_path(company, id):
    context = await company.admin.ok(CONTEXTS, id=id, context=samples.context())
    policy = await company.admin.ok(POLICIES, id=id, definition=samples.policy())

    assert succeeded(await company.admin.get(f"{CONTEXTS}/{quote(id, safe='')}")) == context
    assert succeeded(await company.admin.get(f"{POLICIES}/{quote(id, safe='')}")) == policy


async def test_an_unknown_or_malformed_id(company):
    refused(await company.admin.get(f"{POLICIES}/absent"), 404, "record_not_found")
    for id in ("%00", "%FF", "%20", "x" * 513):
        refused(await company.admin.get(f"{POLICIES}/{id}"), 400, "invalid_request")
