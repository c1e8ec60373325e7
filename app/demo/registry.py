"""The demo's policies, contexts, executors and directly registered tools."""

from app.demo.access import new_key, scope
from learning_ledger import AsyncLedger, models

IMAGE = "sha256:4f1c2a9d7be05386c1d4e8a27b9f30c65ad1e7482b6c90f3d5a8e1b47c2069de"

# Few trials, so that the demo starts quickly.
POLICIES = {"standard": (24, 0.05), "cautious": (128, 0.01)}
CONTEXTS = {
    "invoice-matching": "Match invoice lines to purchase orders",
    "refund-triage": "Decide whether a refund request needs a human",
    "ticket-routing": "Route a support ticket to the right queue",
    "release-notes": "Draft release notes from merged pull requests",
}
_NORMALISE_AMOUNT = '''\
from decimal import Decimal


def normalise_amount(text: str) -> str:
    """Reads 1.234,50 and 1,234.50 alike."""
    whole, cents = text[:-3], text[-2:]
    return str(Decimal("".join(filter(str.isdigit, whole)) + "." + cents))
'''
_SPLIT_THREAD = """\
import re


def split_thread(mail: str) -> list[str]:
    return re.split(r"(?m)^On .+ wrote:$", mail)
"""


def tool(id: str, entrypoint: str, source: str, *source_refs: str) -> models.ToolProposalInputDict:
    return {
        "id": id,
        "source": source,
        "dependency_lock": "",
        "runtime_image_digest": IMAGE,
        "entrypoint": entrypoint,
        "input_schema": {"type": "string"},
        "output_schema": True,
        "source_refs": source_refs,
    }


async def fill(admin: AsyncLedger) -> None:
    for name, (trials, delta) in POLICIES.items():
        parameters: models.PolicyParametersDict = {
            "qualification_trials": trials,
            "confidence_delta": delta,
            "min_improvement": 0.05,
            "min_candidate_utility": 0.7,
            "max_cost_units": 10_000,
            "max_latency_ms": 60_000,
            "max_failure_streak": 3,
            "evaluator_id": "judge",
            "evaluation_contract": "graded-rubric-2",
        }
        definition: models.PolicyDefinitionDict = {
            "algorithm": "fixed_budget_hoeffding_v1",
            "parameters": parameters,
        }
        await admin.policies.register(id=name, definition=definition)

    for name, task in CONTEXTS.items():
        context: models.ContextDefinitionDict = {
            "task": task,
            "baseline_revision": "prompt-12",
            "model_provider": "self-hosted",
            "model_revision": "assistant-8b-r3",
            "tools": {"search": "2.4", "calculator": "1.0"},
            "environment_revision": "staging-41",
            "evaluation_contract": "graded-rubric-2",
            "dataset_revision": f"{name}-7",
            "harness_revision": "harness-5",
            "permissions_revision": "read-only-1",
        }
        await admin.contexts.register(id=name, context=context)

    platform = await new_key(admin, "platform-team", "tool_admin", "tool_develop")
    profile: models.ToolProfileDict = {
        "id": "python-sandbox",
        "subject_id": "tool-builder",
        "runtime_image_digest": IMAGE,
        "environment_revision": "python-3.12-slim",
        "permissions_revision": "no-network-1",
        "max_cost_units": 5_000,
        "max_latency_ms": 120_000,
    }
    await platform.tools.register_executor(profile=profile)
    await platform.tools.register_artifact(
        scope=scope("billing", "clerk"),
        artifact=tool("normalise-amount", "normalise_amount", _NORMALISE_AMOUNT, "ticket:482"),
    )
    dana = await new_key(admin, "dana", "tool_develop")
    await dana.tools.register_artifact(
        scope=scope("support", "helper", "private"),
        artifact=tool("split-thread", "split_thread", _SPLIT_THREAD, "mailbox:support"),
    )
