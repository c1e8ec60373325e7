"""One resource of each kind with its evidence, which rest on one another as real ones do."""

from tests.support import development, experiences, procedures, samples
from tests.support.api import SHARED, succeeded
from tests.support.procedures import Lab

UNSCOPED = {"policy": "standard", "context": "invoices", "executor": "sandbox"}
SCOPED = {
    "experience": "run",
    "procedure": "match",
    "strategy": "drawn",
    "tool_development": "build",
    "tool_artifact": "tool-of-build",
}


def resource(kind):
    if kind in UNSCOPED:
        return {"kind": kind, "id": UNSCOPED[kind]}
    return {"kind": kind, "id": SCOPED[kind], "scope": SHARED}


async def stock(company, said=lambda kind: f"said-by-{kind}."):
    """Each content field holds what is `said` for its kind. Gives the lab, whose key does all."""
    key = await company.key("judge")
    lab = Lab(key, SHARED)
    # The two must agree on this, so it is neither's alone.
    contract = {"evaluation_contract": said("contract")}
    definition = samples.policy(**procedures.QUICK, **contract)
    await key.ok("/learning/policies", id="standard", definition=definition)
    context = {name: f"{name} {said('context')}" for name in samples.context()}
    context |= contract | {"tools": {said("context"): said("context")}}
    await key.ok("/learning/contexts", id="invoices", context=context)
    revisions = dict.fromkeys(["environment_revision", "permissions_revision"], said("executor"))
    await key.ok("/tools/executors", profile=samples.profile(subject_id="judge", **revisions))

    artifact = await _build_a_tool(key, said)
    event = await _attempt(key, said("experience"))
    succeeded(await experiences.post_binding(key, artifact, "run"))

    trial = {"baseline_revision": context["baseline_revision"]}
    await lab.propose("match", instructions=said("procedure"), source_refs=[said("procedure")])
    words = said("strategy")
    extractor = dict.fromkeys(procedures.strategy(event)["extractor"], words)
    drawn = {"instructions": words, "preconditions": [words], "counterexamples": [words]}
    succeeded(await lab.try_strategy(event, id="drawn", extractor=extractor, **drawn))
    for kind in ("procedure", "strategy"):
        for case in ("case-1", "case-2"):
            evidence = {"evidence_ref": f"{case} {said(kind)}", "detail": said(kind)}
            await lab.submit(case, to=SCOPED[kind], **trial, **evidence)
    return lab


async def _attempt(key, words):
    evidence = {"reference": words, "sha256": "0" * 64}
    receipt = await experiences.register(key, "run", accounting_unit=words, input=evidence)
    return await experiences.report(key, receipt, evidence=evidence)


async def _build_a_tool(key, said):
    await key.ok("/tools/artifacts", scope=SHARED, artifact=samples.artifact(id="broken"))
    words, code = said("tool_development"), said("tool_artifact")
    repair = {"parent_artifact_id": "broken", "repair_evidence_ref": said("repair")}
    asked = await development.open_request(key, "build", objective=words, **repair)
    built = development.built(
        asked,
        **dict.fromkeys(["source", "dependency_lock", "entrypoint"], code),
        input_schema={code: code},
        output_schema={code: code},
        source_refs=["development:build", code],
    )
    await development.command(key, asked, development.cancellation(words))
    done = development.report(asked, "succeeded", artifact=built, evidence_ref=words, detail=words)
    await development.command(key, asked, done, revision=2)
    return (await key.ok("/tools/artifacts/read", scope=SHARED, artifact_id=built["id"]))[
        "artifact"
    ]
